"""A progress bar for terminals and notebooks, which short jobs never show."""

from __future__ import annotations

import sys
from time import monotonic
from typing import Any

from ..running.busy import in_notebook, someone_is_watching

_QUIET_SECONDS = 0.5
_REDRAW_SECONDS = 0.1
_WIDTH = 30


class Progress:
    """A bar. With wanted=None it shows only in a terminal or notebook, after half a second."""

    def __init__(self, title: str, wanted: bool | None) -> None:
        self._title = title
        self._in_notebook = in_notebook()
        self._display: Any = None
        self._drawn = 0
        self._next_draw = 0.0 if wanted else float("inf")
        if wanted is None and someone_is_watching():
            self._next_draw = monotonic() + _QUIET_SECONDS

    def show(self, done: int, total: int) -> None:
        if monotonic() < self._next_draw:
            return
        self._next_draw = monotonic() + _REDRAW_SECONDS
        count = f"{done:,} of {total:,} runs"
        if self._in_notebook:
            self._show_html(
                f'{self._title} <progress value="{done}" max="{total}"></progress> {count}'
            )
            return
        line = f"{self._title} [{'#' * (_WIDTH * done // total):.<{_WIDTH}}] {count}"
        print(f"\r{line:<{self._drawn}}", end="", file=sys.stderr, flush=True)
        self._drawn = max(self._drawn, len(line))

    def _show_html(self, html: str) -> None:
        if self._display:
            self._display.update({"text/html": html}, raw=True)
        else:
            display = sys.modules["IPython.display"].display
            self._display = display({"text/html": html}, raw=True, display_id=True)

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        if self._display:
            self._show_html("")
        elif self._drawn:
            print(f"\r{'':<{self._drawn}}\r", end="", file=sys.stderr, flush=True)
