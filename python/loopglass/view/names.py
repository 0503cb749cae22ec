"""The methods of `Trace` that draw it. The drawing itself is imported at first use."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from ..trace.trace import Trace
    from .page import Player


def _saved(text: str, path: str | os.PathLike[str] | None) -> str:
    if path is not None:
        with open(path, "w", encoding="utf-8") as file:
            file.write(text)
    return text


class TraceViews:
    def to_html(
        self, path: str | os.PathLike[str] | None = None, *, start: int = 0, stop: int | None = None
    ) -> str:
        """The player as one page that needs no network, also written to `path` if given.

        `start` and `stop` choose the steps, as in a slice. A page holds at most 250,000.
        """
        from .page import full_page

        return _saved(full_page(cast("Trace", self), start, stop), path)

    def to_svg(
        self, path: str | os.PathLike[str] | None = None, *, start: int = 0, stop: int | None = None
    ) -> str:
        """A still picture with a row for each step, also written to `path` if given.

        It has 40 steps from `start`, or with `stop` up to 2,000.
        """
        from .page import picture

        return _saved(picture(cast("Trace", self), start, stop), path)

    def show(self, start: int = 0, stop: int | None = None) -> Player:
        """The player for the steps from `start` up to `stop`, as the last value of a cell.

        A cell holds at most 2,000 steps; a trace by itself shows its first ones.
        """
        from .page import Player

        return Player(cast("Trace", self), start, stop)

    def _repr_html_(self) -> str:
        return self.show()._repr_html_()
