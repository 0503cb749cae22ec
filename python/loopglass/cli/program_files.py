"""Loads the program that a file holds."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

from ..api import Loop
from ..running.sources import UnreadableSourceError, read_source

Main = Callable[[Loop], Any]
KINDS = ("py", "js", "mjs", "cjs", "ts", "mts", "cts", "html", "htm")
STANDARD_INPUT = "-"
# A Python program has to define a function, and no line of JavaScript starts like this.
_PYTHON = re.compile(rb"^(async +)?def +\w+ *\(", re.MULTILINE)
_RUNS_ASYNCIO = re.compile(
    rb"^[^#\n]*\b((asyncio|anyio)\.run\(|asyncio\.Runner\(|run_app\(|run_until_complete\("
    rb"|run_forever\b)|^from asyncio import (.*|\([^)]*)\b(run|Runner)\b"
    rb"|^import asyncio as (?P<alias>\w+)[\s\S]*\b(?P=alias)\.(run|Runner)\(",
    re.MULTILINE,
)


class NotAProgram(Exception):
    """The file can't be read, or holds no program."""


def _suffix(path: str) -> str:
    return os.path.splitext(path)[1][1:].lower()


def is_saved_trace(path: str, kind: str | None) -> bool:
    return not kind and _suffix(path) == "json"


def _read(path: str) -> bytes:
    if path == STANDARD_INPUT:
        return read_source(sys.stdin.buffer, "the input")
    with open(path, "rb") as file:
        return read_source(file, path)


def _kind_of(path: str, source: bytes) -> str:
    if path == STANDARD_INPUT:
        code = source.removeprefix(b"\xef\xbb\xbf")
        return "html" if code.lstrip()[:1] == b"<" else "py" if _PYTHON.search(code) else "js"
    if _suffix(path) in KINDS:
        return _suffix(path)
    inner = _suffix(os.path.splitext(path)[0])
    likely = inner if inner in KINDS else "js"
    raise NotAProgram(
        f"can't tell the language of {path}: rename it to end in .{', .'.join(KINDS)}, "
        f"or say which it is, as in --as {likely}"
    )


def _load_javascript(path: str, source: bytes, kind: str, **options: Any) -> Main:
    name = "stdin" if path == STANDARD_INPUT else os.path.realpath(path)
    filename = name if _suffix(name) == kind else f"{name}.{kind}"
    try:
        from .. import js

        return js.program(source.decode("utf-8-sig", "replace"), filename=filename, **options)
    except (ImportError, ValueError) as error:
        raise NotAProgram(error) from None


def _load_python(path: str, source: bytes, arguments: list[str]) -> Main:
    # As for `python FILE`, it can import its neighbours; but its `__main__` block doesn't run.
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    sys.argv = [path, *arguments]
    name = "<stdin>" if path == STANDARD_INPUT else path
    if path == STANDARD_INPUT:  # Traces and tracebacks show its lines.
        import linecache

        lines = source.decode("utf-8-sig", "replace").splitlines(keepends=True)
        linecache.cache[name] = (len(source), None, lines, name)
    if _RUNS_ASYNCIO.search(source):
        from ..asyncio.script import from_file

        return from_file(name, source, arguments)  # type: ignore[return-value]
    module = sys.modules["__program__"] = ModuleType("__program__")
    module.__file__ = name
    exec(compile(source, name, "exec", dont_inherit=True), vars(module))
    main: Main | None = getattr(module, "main", None)
    if not callable(main):
        raise NotAProgram(f"{name} has no function to run: start it with `def main(loop):`")
    return main


def load_program(
    path: str, kind: str | None, arguments: list[str], clicks: Sequence[str] = ()
) -> Main:
    try:
        source = _read(path)
    except OSError as error:
        raise NotAProgram(f"can't read {path}: {error.strerror}") from None
    except UnreadableSourceError as error:
        raise NotAProgram(error) from None
    kind = kind or _kind_of(path, source)
    if kind == "py" and clicks:
        raise NotAProgram("--click is for a page: a Python program calls loop.user.click()")
    if kind == "py":
        return _load_python(path, source, arguments)
    return _load_javascript(path, source, kind, args=arguments, click=clicks)


def host_for(main: Main, has_routes: bool) -> str:
    """The host for a program that was given none. A choice other than Node is announced."""
    if own := getattr(main, "host", None):
        return str(own)
    find_reason = getattr(main, "reason_for_a_page", None)
    if not (reason := find_reason and find_reason(has_routes)):
        return "node"
    print(f"loopglass: the host is browser, because the program {reason}", file=sys.stderr)
    return "browser"
