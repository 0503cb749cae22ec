"""Captures what a recorded loop prints. Other threads' prints pass through.

The writing itself is in python/native/output.c.
"""

from __future__ import annotations

import sys
from _thread import RLock, get_ident

from .._native import PrintedLines, PrintRouter
from ..binding import lib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

OUTPUT_MARK: int = lib.LG_MARK_OUTPUT


class _Router(PrintRouter):
    """Stands in for sys.stdout while any thread is capturing."""

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


# Reentrant, because Python 3.14 can raise Ctrl-C between taking a lock and entering its `with`.
_lock = RLock()
# Never freed: before Python 3.12, print() in another thread uses sys.stdout without a reference.
_idle_routers: list[_Router] = []


class Output(PrintedLines):
    """One loop's printed lines. While entered, it gets this thread's prints.

    first_print_ms, print_ms: what the next line costs in a simulation, once and for every line.
    """

    _router: _Router | None = None

    def __init__(self, core: Any, echo: bool = True) -> None:
        self.echo = echo
        if core:
            lib.lgpy_record_prints(id(self), core)

    @property
    def lines(self) -> list[str]:
        return [*self._lines, "".join(self._unfinished)] if self._unfinished else self._lines[:]

    def add_unmarked(self, lines: list[str]) -> None:
        """Adds lines that another loop's steps printed."""
        self._lines.extend(lines)

    def __enter__(self) -> None:
        self.tracing_depth = lib.lgpy_tracing_depth()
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
