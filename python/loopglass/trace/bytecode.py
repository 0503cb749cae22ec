"""The few facts about a function that only its bytecode gives."""

from __future__ import annotations

import dis
import re
import sys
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
_AWAITS = {"GET_AWAITABLE", "GET_ANEXT"}
_AWAITING = ("LOAD", "PUSH", "SEND", "YIELD", "RESUME", "EXTENDED_ARG")
_CALL_SETUP = ("PRECALL", "KW_NAMES", "LOAD_CONST", "LOAD_FAST", "LOAD_DEREF", "LOAD_SMALL_INT")
_LEAVING_EXPRESSION = ("STORE", "POP", "JUMP", "FOR", "YIELD", "RESUME", "RETURN")
_remembered = lru_cache(maxsize=4096)


@_remembered
def shape_of(code: CodeType) -> tuple[int, int, int]:
    """The instruction at which a call is reported, the first line, and how many lines follow."""
    entry = _NOT_STARTED if _RESUME is None else 2 * code.co_code[::2].find(_RESUME)
    lines = [code.co_firstlineno, *(line for _, _, line in code.co_lines() if line)]
    return entry, min(lines), max(lines) - min(lines) + 1


@_remembered
def has_silent_loop(code: CodeType) -> bool:
    """`while True: pass` on one line is a jump to itself, which is no new line before 3.12."""
    return sys.version_info < (3, 12) and any(
        "JUMP" in one.opname and one.argval == one.offset for one in dis.get_instructions(code)
    )


class _Instruction(NamedTuple):
    offset: int
    operation: str
    argument: str
    line: int | None
    pushes: int

    @property
    def names(self) -> list[str]:
        """Those that it reads."""
        return re.findall(r"\w+", self.argument) if self.operation.startswith("LOAD") else []


@_remembered
def _instructions(code: CodeType) -> list[_Instruction]:
    lines = {at: line for start, end, line in code.co_lines() for at in range(start, end, 2)}
    return [
        _Instruction(
            one.offset,
            one.opname,
            one.argrepr,
            lines.get(one.offset),
            dis.stack_effect(one.opcode, one.arg),
        )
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
    return frozenset(name for one in _rest_of_line(code, instruction) for name in one.names)


@_remembered
def await_at(code: CodeType, instruction: int) -> tuple[bool, int | None]:
    """Whether this instruction is in an `await`, and for `await f()` the line of the call."""
    before = [one for one in _instructions(code) if one.offset <= instruction]
    while before and before[-1].operation.startswith(_AWAITING):
        before.pop()
    if not before or before.pop().operation not in _AWAITS:
        return False, None
    return True, before[-1].line if before[-1].operation in _CALLS else None


@_remembered
def is_passed_at_once(code: CodeType, instruction: int, name: str, line: int) -> bool:
    """Whether the call at this instruction gets what `name(...)` on that line has just given.

    So it does in `spawn(f())` and `all([g(), f(1), f(2)])`, but not in `all([f(), g()])`.
    """
    before = [one for one in _instructions(code) if one.offset <= instruction][:-1]
    start = len(before)
    while start and not before[start - 1].operation.startswith(_LEAVING_EXPRESSION):
        start -= 1
    expression = before[start:]
    last = next(
        (one for one in expression[::-1] if not one.operation.startswith(_CALL_SETUP)), None
    )
    if last and last.operation in _CALLS and last.line == line:
        return True
    is_made, depth = False, None  # of the stack, from the name until its call
    for one in expression:
        if depth is None and name in one.names:
            depth = 0
        if depth is not None:
            depth += one.pushes
        if one.operation in _CALLS and depth is not None and depth <= 1:
            is_made, depth = is_made or one.line == line, None
        elif one.operation in _CALLS and is_made:
            return False
    return is_made
