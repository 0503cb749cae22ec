"""The few facts about a function that only its bytecode gives."""

from __future__ import annotations

import dis
import re
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import NamedTuple

_RESUME = dis.opmap.get("RESUME")
_NOT_STARTED = -2  # Python 3.10's instruction -1, in bytes
_CALLS = ("CALL", "CALL_KW", "CALL_METHOD", "CALL_FUNCTION", "CALL_FUNCTION_KW", "CALL_FUNCTION_EX")
_EFFECTS = {
    *_CALLS,
    *(f"{verb}_{what}" for verb in ("STORE", "DELETE") for what in ("ATTR", "SUBSCR", "GLOBAL")),
    *("STORE_SLICE", "STORE_DEREF", "STORE_NAME", "INPLACE_ADD", "RAISE_VARARGS"),
}
_AWAITING = {"LOAD_CONST", "LOAD_COMMON_CONSTANT", "SEND", "YIELD_FROM", "YIELD_VALUE", "RESUME"}
_AWAITS = {"GET_AWAITABLE", "GET_ANEXT"}
_remembered = lru_cache(maxsize=4096)


@_remembered
def shape_of(code: CodeType) -> tuple[int, int, int]:
    """The instruction at which a call is reported, the first line, and how many lines follow."""
    entry = _NOT_STARTED if _RESUME is None else 2 * code.co_code[::2].find(_RESUME)
    lines = [code.co_firstlineno, *(line for _, _, line in code.co_lines() if line)]
    return entry, min(lines), max(lines) - min(lines) + 1


class _Instruction(NamedTuple):
    offset: int
    operation: str
    argument: str
    line: int | None


@_remembered
def _instructions(code: CodeType) -> list[_Instruction]:
    lines = {at: line for start, end, line in code.co_lines() for at in range(start, end, 2)}
    return [
        _Instruction(one.offset, one.opname, one.argrepr, lines.get(one.offset))
        for one in dis.get_instructions(code)
    ]


def _rest_of_line(code: CodeType, instruction: int) -> Iterator[_Instruction]:
    rest = [one for one in _instructions(code) if one.offset >= instruction]
    for one in rest:
        if one.line not in (rest[0].line, None) or one.operation.startswith("RETURN"):
            return
        yield one


@_remembered
def effects_after(code: CodeType, instruction: int) -> int:
    """How often the rest of the line may do what other code can notice: call, or store."""
    rest = _rest_of_line(code, instruction)
    return sum(one.operation in _EFFECTS or one.argument == "+=" for one in rest)


@_remembered
def names_after(code: CodeType, instruction: int) -> frozenset[str]:
    """The names that the rest of the line reads."""
    loads = (one for one in _rest_of_line(code, instruction) if one.operation.startswith("LOAD"))
    return frozenset(name for one in loads for name in re.findall(r"\w+", one.argument))


@_remembered
def await_at(code: CodeType, instruction: int) -> tuple[bool, int | None]:
    """Whether this instruction is in an `await`, and for `await f()` the line of the call."""
    before = [one for one in _instructions(code) if one.offset <= instruction]
    while before and before[-1].operation in _AWAITING:
        before.pop()
    if not before or before.pop().operation not in _AWAITS:
        return False, None
    return True, before[-1].line if before[-1].operation in _CALLS else None
