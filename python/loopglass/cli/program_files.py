"""Loads the program that a file holds."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ..api import Loop


class NotAProgram(Exception):
    """The file can't be read, or holds no program."""


def _load_javascript(path: str) -> Callable[[Loop], Any]:
    try:
        from .. import js
    except ImportError as error:
        raise NotAProgram(str(error)) from None
    return js.load(path)


def load_program(path: str) -> Callable[[Loop], Any]:
    try:
        if path.lower().endswith((".js", ".mjs", ".cjs")):
            return _load_javascript(path)
        with open(path, "rb") as file:
            source = file.read()
    except OSError as error:
        raise NotAProgram(f"can't read {path}: {error.strerror}") from None
    # As for `python FILE`, it can import its neighbours; but its `__main__` block doesn't run.
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    module = sys.modules["__program__"] = ModuleType("__program__")
    module.__file__ = path
    exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    main: Callable[[Loop], Any] | None = getattr(module, "main", None)
    if not callable(main):
        raise NotAProgram(f"{path} has no function to run: start it with `def main(loop):`")
    return main
