"""An unmodified asyncio script, or a notebook's cell, as a program."""

from __future__ import annotations

import ast
import asyncio
import os
import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable


def from_file(path: str, source: bytes, arguments: list[str]) -> Callable[[], object]:
    """Each run of it executes the file anew, as `python FILE` does."""
    code = compile(source, path, "exec", dont_inherit=True)
    warned: dict[object, object] = {}  # so that a search shows each warning once

    def script() -> None:
        module, outer = ModuleType("__main__"), (sys.modules["__main__"], sys.argv)
        vars(module).update(__file__=os.path.abspath(path), __warningregistry__=warned)
        sys.modules["__main__"], sys.argv = module, [path, *arguments]
        try:
            exec(code, vars(module))
        finally:
            sys.modules["__main__"], sys.argv = outer

    script.host = "asyncio"  # type: ignore[attr-defined]
    script.entry_code = code  # type: ignore[attr-defined]
    return script


def from_cell(source: str, file: str, names: dict[str, Any]) -> Callable[..., object]:
    """The cell may call asyncio.run. Or else it may `await`, and has asyncio's loop as `loop`."""
    code = compile(source, file, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    code = code.replace(co_name="script")

    def script(loop: asyncio.AbstractEventLoop) -> object:
        return eval(code, {**names, "__name__": "__main__", "asyncio": asyncio, "loop": loop})

    script.entry_code = code  # type: ignore[attr-defined]
    return script
