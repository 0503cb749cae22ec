"""Captures what a recorded loop prints. Other threads' prints pass through."""

from __future__ import annotations

import sys
from _thread import RLock, get_ident

from ..binding import check, lib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

OUTPUT_MARK: int = lib.LG_MARK_OUTPUT
_TEXT_MARK = lib.LG_MARK_TEXT
_tracing_depth, _record_mark = lib.lgpy_tracing_depth, lib.lg_record_mark  # used for every print
_charge = lib.lg_charge


class _Router:
    """Stands in for sys.stdout while any thread is capturing."""

    def __init__(self) -> None:
        self.stream: Any = None
        self.captures: dict[int, Output] = {}

    def write(self, text: str) -> int:
        capture = self.captures.get(get_ident())
        # A debugger's prompt is for the user, not for the trace.
        if capture is not None and _tracing_depth() <= capture.tracing_depth:
            capture.write(text)
            if not capture.echo:
                return len(text)
        if self.stream is not None:
            self.stream.write(text)
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


# Reentrant, because Python 3.14 can raise Ctrl-C between taking a lock and entering its `with`.
_lock = RLock()
# Never freed: before Python 3.12, print() in another thread uses sys.stdout without a reference.
_idle_routers: list[_Router] = []


class Output:
    """One loop's printed lines. While entered, it gets this thread's prints."""

    # What the next line costs in a simulation, once and for every line.
    first_print_ms = print_ms = 0.0

    _router: _Router | None = None

    def __init__(self, core: Any, echo: bool = True) -> None:
        self.echo = echo
        self.tracing_depth = 0
        self._core = core
        self._lines: list[str] = []
        self._unfinished: list[str] = []

    @property
    def lines(self) -> list[str]:
        return [*self._lines, "".join(self._unfinished)] if self._unfinished else self._lines[:]

    def write(self, text: str) -> None:
        # print() writes the text and the newline apart, so those two cases come first.
        if text == "\n":
            if self._core:
                _record_mark(self._core, OUTPUT_MARK, len(self._lines), 0)
            self._lines.append("".join(self._unfinished))
            self._unfinished.clear()
            if self.print_ms:
                self._charge_line()
        elif str.__contains__(text, "\n"):
            *ends, rest = text.split("\n")
            for end in ends:
                self._unfinished.append(end)
                self.write("\n")
            self.write(rest)
        elif text:
            if self._core:
                _record_mark(self._core, _TEXT_MARK, 0, len(text))
            self._unfinished.append(text)

    def load_console(self) -> None:
        """Takes the time that the engine does to load it, unless it has already."""
        if first_ms := self.first_print_ms:
            self.first_print_ms = 0
            check(_charge(self._core, lib.LG_COST_FIRST_PRINT, first_ms))

    def _charge_line(self) -> None:
        if self.first_print_ms:
            self.load_console()
        if status := _charge(self._core, lib.LG_COST_PRINT, self.print_ms):
            check(status)

    def __enter__(self) -> None:
        self.tracing_depth = _tracing_depth()
        with _lock:
            router: Any = sys.stdout
            if not isinstance(router, _Router):
                stream, router = router, _idle_routers.pop() if _idle_routers else _Router()
                router.stream = stream
            self._router = router
            self._outer = router.captures.get(get_ident())
            sys.stdout = router
            router.captures[get_ident()] = self

    def __exit__(self, *_: object) -> None:
        """Undoes as much of __enter__ as was done and not yet undone, so Ctrl-C can split both."""
        if (router := self._router) is None:
            return
        with _lock:
            if router.captures.get(get_ident()) is self:
                if self._outer:
                    router.captures[get_ident()] = self._outer
                else:
                    del router.captures[get_ident()]
            if not router.captures and router is sys.stdout:
                sys.stdout = router.stream
                _idle_routers.append(router)


class Recording:
    """What a trace needs beside the core's events."""

    stopped: str | None = None  # why the run was cut short
    worker_name: str | None = None

    def __init__(self, core: Any) -> None:
        self.output = Output(core)
        self.errors: list[BaseException] = []
        self.sources: dict[str, str] = {}  # of files that Python doesn't know
