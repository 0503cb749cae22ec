"""JavaScript sources: reading them and checking their syntax."""

from __future__ import annotations

import re
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

import _quickjs

from ..running.sources import read_source, refuse_too_long
from ._resolve import package_around

Kind = Literal["commonjs", "script", "module", "eval"]
_TYPESCRIPT_SUFFIXES = (".ts", ".mts", ".cts")


class Source(NamedTuple):
    text: str
    filename: str
    kind: Kind
    typed: str = ""  # the TypeScript from which the text was stripped

    def wrap(self, code: str) -> str:
        """Code that is no module, in the form in which it is evaluated."""
        if self.kind == "commonjs":
            return f"(function(exports,require,module,__filename,__dirname){{{code}\n}})"
        # A script's last value would cross to Python, which can't take every value.
        return f"{code}\n;void 0" if self.kind == "script" else code

    def syntax_error(self, message: str, line: int) -> SyntaxError:
        lines = (self.typed or self.text).rstrip("\n").split("\n")
        line = min(line, len(lines))
        return SyntaxError(message, (self.filename, line, None, lines[line - 1]))


def clean(text: str) -> str:
    """The text without BOM, shebang and carriage returns, and with the same line numbers."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    # The engine takes C strings. These can only stand in literals, where an escape is the same.
    text = re.sub("[\0\ud800-\udfff]", lambda match: f"\\u{ord(match[0]):04x}", text)
    return "//" + text[2:] if text.startswith("#!") else text


class _Fault(NamedTuple):
    line: int
    message: str


def _fault_in(source: Source) -> _Fault | None:
    context = _quickjs.Context()
    try:
        if source.kind == "module":
            context.module("throw 0;" + source.text)  # parses all of it and runs none
        else:
            context.compile(source.wrap(source.text) if source.kind == "commonjs" else source.text)
    except _quickjs.StackOverflow:
        raise source.syntax_error("the code is nested too deeply", 1) from None
    except _quickjs.JSException as error:
        message, _, stack = str(error).partition("\n")
        if message.startswith("SyntaxError"):
            place = re.search(r"<input>:(\d+):\d+", stack)
            return _Fault(int(place[1]) if place else 1, message.partition(": ")[2])
    return None


def _explained(source: Source, fault: _Fault) -> _Fault:
    """The engine's words for the commonest slips point away from their cause."""
    if source.kind == "commonjs":  # an unmatched bracket pairs with one of the wrapper's
        bare = _fault_in(source._replace(kind="script"))
        fault = bare if bare and "return" not in bare.message else fault
    lines = source.text.split("\n")
    if fault.line > len(lines) or fault.message.endswith(": ''"):
        return fault._replace(message="unexpected end of input")
    lines[fault.line - 1], count = re.subn(r"\bawait\b", "", lines[fault.line - 1])
    if count:
        without = _fault_in(source._replace(text="\n".join(lines)))
        if not without or without.line > fault.line:
            message = "await is only valid in async functions and at the top level of a module"
            return fault._replace(message=message)
    return fault


def _without_types(source: Source) -> Source:
    if not source.filename.lower().endswith(_TYPESCRIPT_SUFFIXES):
        return source
    from ._typescript import UnstrippableError, strip_types

    try:
        return source._replace(text=strip_types(source.text), typed=source.text)
    except UnstrippableError as error:
        raise source.syntax_error(str(error), error.line) from None
    except RecursionError:
        raise source.syntax_error("the code is nested too deeply", 1) from None


@lru_cache(maxsize=256)
def checked(text: str, filename: str, kinds: tuple[Kind, ...]) -> Source:
    """The source as the first of these kinds for which it is valid; otherwise SyntaxError."""
    refuse_too_long(len(text), filename)
    faults = []
    source = _without_types(Source(clean(text), filename, kinds[0]))
    for kind in kinds:
        source = source._replace(kind=kind)
        if not (fault := _fault_in(source)):
            return source
        faults.append(_explained(source, fault))
    # The reading that got furthest is the one that was meant.
    line, message = max(faults, key=lambda fault: fault.line)
    raise source.syntax_error(message, line)


def kinds_for(filename: str, plain: Kind, module: bool | None = None) -> tuple[Kind, ...]:
    """What a file may be, by Node's rules: its suffix, then its package, then its syntax."""
    path = Path(filename)
    suffix = path.suffix.lower().replace("ts", "js")
    if module is None and suffix in (".mjs", ".cjs"):
        module = suffix == ".mjs"
    if module is None and suffix == ".js" and path.is_file():
        package = package_around(path)[1]
        module = {"module": True, "commonjs": False}.get(package.get("type", ""))
    if module is None:
        return (plain, "module")
    return ("module",) if module else (plain,)


def read(path: str) -> str:
    with open(path, "rb") as file:
        return read_source(file, path).decode("utf-8-sig", "replace")
