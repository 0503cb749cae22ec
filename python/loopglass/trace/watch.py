"""Follows the user's code while a loop runs, with python/native/watch.c."""

from __future__ import annotations

import functools
import os
import site
from typing import TYPE_CHECKING, Any, NamedTuple

from ..binding import checks, ffi, lib
from ..binding.hooks import PACKAGE_PATH
from .gists import clipped, value_gist

if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType

    from .._native import RawSite
    from . import TraceLoop
    from .coroutine_check import CoroutineCheck

DEFAULT_STACK_EVENTS = 100_000
_STACK_EVENTS_A_PROMISE_EVENT = 20  # The player lists each promise, so it can take fewer.


def library_paths() -> tuple[str, ...]:
    """How the names of the files that are not the user's begin."""
    standard = os.path.dirname(functools.__file__)  # Under Pyodide, `os` names another folder.
    folders = [standard, *site.getsitepackages(), site.getusersitepackages()]
    # Pyodide has no user folder. Windows lists an environment's top, which may be the user's too.
    libraries = (folder for folder in folders if folder and folder not in site.PREFIXES)
    prefixes = (os.path.normpath(folder) + os.sep for folder in libraries)
    return "<frozen ", PACKAGE_PATH, *prefixes


@functools.cache
def is_library(file: str) -> bool:
    return file.startswith(library_paths())


def _is_generated(code: CodeType) -> bool:
    """The code that namedtuple and dataclass write, and the frames of a worker's traceback."""
    if code.co_varnames == ("_not_the_users",):
        return True
    is_method = code.co_name.startswith(("__", "<module>")) or code.co_varnames[:1] == ("_cls",)
    return code.co_filename == "<string>" and is_method


def _pointer(value: object) -> Any:
    return ffi.cast("void *", id(value))


class Function(NamedTuple):
    """One of the user's functions, with its lgpy_function and the lines that this points to."""

    code: CodeType
    state: Any
    lines: Any


class Watcher:
    """Records calls and lines, up to `max_marks` events, and feeds the check of coroutines.

    It follows Python code while it is entered. A program in another language gives its `main` the
    attribute `traces_itself = True`, and leaves its own marks with `mark_stack`.
    """

    look: Callable[[FrameType], None]  # set by whoever sets state.lines_to_look

    def __init__(self, loop: TraceLoop, max_marks: int, checks_coroutines: bool) -> None:
        self.max_marks = max_marks
        self.functions: list[Function] = []
        self.functions_named: dict[tuple[str, str], list[Function]] = {}
        self.core = loop.core
        self.sites: list[RawSite] = loop.sites
        self._addresses: dict[int, int] = {}
        self._kept: list[object] = []  # so that no id in _addresses is ever reused
        self._text_sites: dict[str, int] = {}
        self._program_file = ""
        self._follows_python = True
        self._was_blind = False
        self.state = ffi.new("lgpy_watcher *")
        self.state.core = loop.core
        self.state.owner = _pointer(self)
        self.state.functions = _pointer(self._addresses)
        self.state.marks_left = max_marks or -1
        if max_marks:
            promise_marks = -(-max_marks // _STACK_EVENTS_A_PROMISE_EVENT)
            lib.lgpy_promise_marks_of(loop.core)[0] = promise_marks, 0, True
        self.check: CoroutineCheck | None = None
        if checks_coroutines:
            from . import coroutine_check

            self.check = coroutine_check.CoroutineCheck(self)
            self.state.check = _pointer(self.check)

    def expect(self, main: object) -> None:
        """The program's own file counts as the user's even if it is installed like a library."""
        file = getattr(getattr(main, "__code__", None), "co_filename", "")
        self._program_file = "" if file.startswith(PACKAGE_PATH) else file
        if getattr(main, "traces_itself", False):
            self._follows_python = False
            lib.lgpy_promise_marks_of(self.core).of_core = False
            self.stop_checking()

    def stop_checking(self) -> None:
        self.check = None
        self.state.check = ffi.NULL

    def __enter__(self) -> None:
        if self.check:
            self.check.begin()
        if self._follows_python:
            self._was_blind |= lib.lgpy_tracing_depth() > 0
            lib.lgpy_watch(self.state)

    def __exit__(self, error_type: object, *_: object) -> None:
        if self._follows_python:
            lib.lgpy_unwatch(self.state)
        if self.check:
            self.check.end(raises=error_type is None)

    @property
    def notes(self) -> list[str]:
        notes = self.check.notes[:] if self.check else []
        if self._was_blind:
            notes.append(
                "At a debugger's prompt Python reports no calls, so none were recorded "
                "and plain coroutines were not checked."
            )
        if self.max_marks and self.state.marks_left < 0:
            notes.append(
                f"Calls and lines were recorded for the first {self.max_marks:,} events; "
                "for more, pass a larger number as stack=."
            )
        return notes

    def site_of_text(self, text: str) -> int:
        """A site whose name is the start of the text, for a promise's outcome."""
        if text not in self._text_sites:
            self.sites.append((clipped(text), None, None, 0))
            self._text_sites[text] = len(self.sites)
        return self._text_sites[text]

    def site_of_value(self, value: object) -> int:
        return self.site_of_text(value_gist(value))

    def _new_site(self, code: CodeType) -> int:
        name = code if code.co_name == "<lambda>" else code.co_name
        self.sites.append(((name, code.co_filename, code.co_firstlineno), None, None, 0))
        return len(self.sites)

    def learn(self, code: CodeType) -> None:
        """Called at the first call of each function."""
        file, state = code.co_filename, ffi.NULL
        if (file == self._program_file or not is_library(file)) and not _is_generated(code):
            from .bytecode import has_silent_loop, shape_of  # which JavaScript never needs

            entry, first_line, line_count = shape_of(code)
            lines = ffi.new("lgpy_line[]", line_count)
            number = self._new_site(code)
            fields = number, len(self.functions), entry, first_line, line_count, lines
            state = ffi.new("lgpy_function *", fields)
            state.counts_instructions = bool(self.state.lines_to_look) and has_silent_loop(code)
            function = Function(code, state, lines)
            self.functions.append(function)
            self.functions_named.setdefault((file, code.co_name), []).append(function)
        elif code.co_name == "_drive" and file.startswith(PACKAGE_PATH):
            state = ffi.new("lgpy_function *")
        elif code.co_name == "_find_and_load" and file.startswith("<frozen importlib"):
            state = ffi.new("lgpy_function *", {"is_import": True})
        self._kept += code, state
        self._addresses[id(code)] = int(ffi.cast("uintptr_t", state))


def watcher_for(loop: TraceLoop, stack: bool | int, inline: bool) -> Watcher:
    if not loop.recording:
        raise ValueError("stack= and inline=False need a loop with trace=True")
    if not inline and loop.clock != "virtual":
        raise ValueError("inline=False needs the virtual clock")
    if isinstance(stack, bool) or stack == 0:
        return Watcher(loop, DEFAULT_STACK_EVENTS if stack else 0, not inline)
    return Watcher(loop, checks.count("stack", stack, lib.LG_NO_ID), not inline)
