"""What a recorded loop prints. python/native/output.c captures it."""

from __future__ import annotations

from .._native import PrintedLines
from ..binding import lib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Output(PrintedLines):
    """One loop's printed lines. While entered, it gets this thread's prints.

    first_print_ms, print_ms: what the next line costs in a simulation, once and for every line.
    """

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


class Recording:
    """What a trace needs beside the core's events."""

    stopped: str | None = None  # why the run was cut short
    worker_name: str | None = None

    def __init__(self, core: Any) -> None:
        self.output = Output(core)
        self.errors: list[BaseException] = []
        self.sources: dict[str, str] = {}  # of files that Python doesn't know
