"""The public Trace: the recorded steps, with the statistics and pictures made from them."""

from __future__ import annotations

import os
from functools import cached_property
from typing import TYPE_CHECKING

from ..trace.trace import BaseTrace, written

if TYPE_CHECKING:
    from ..stats import Stats
    from ..view.page import Player


class Trace(BaseTrace):
    """Everything that one run did. `print(trace)` shows it as a table.

    output: the printed lines.
    order: each step's label.
    steps: each callback that ran, as a `Step`.
    sources: the text of each of the program's files.
    workers: the traces of a simulation's workers, each with its `name`.
    stopped: why the run was cut short, or None. notes: what was left out of the recording.
    errors: the exceptions and rejections that no listener heard.
    files: what a simulation wrote, as bytes by path.
    dropped_steps: how many steps ran after the recording was full.
    schedule: what `simulate(main, schedule=...)` needs to replay it.
    """

    workers: list[Trace]
    result: object = None  # of the coroutine, under loopglass.asyncio.run(trace=True)

    @cached_property
    def stats(self) -> Stats:
        """Waiting and running times, loop delay, timer lateness, depths and starvation."""
        from ..stats import Stats

        return Stats(self)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Trace:
        """Reads what save() wrote, in this or any earlier release.

        Raises TraceFileError for a file that is no trace, is damaged, or is too new.
        """
        from ..trace.loading import load

        return load(path, Trace)

    def to_html(
        self, path: str | os.PathLike[str] | None = None, *, start: int = 0, stop: int | None = None
    ) -> str:
        """The player as one page that needs no network, also written to `path` if given.

        `start` and `stop` choose the steps, as in a slice. A page holds at most 250,000.
        """
        from ..view.page import full_page

        return written(full_page(self, start, stop), path)

    def to_svg(
        self, path: str | os.PathLike[str] | None = None, *, start: int = 0, stop: int | None = None
    ) -> str:
        """A still picture with a row for each step, also written to `path` if given.

        It has 40 steps from `start`, or with `stop` up to 2,000.
        """
        from ..view.page import picture

        return written(picture(self, start, stop), path)

    def show(self, start: int = 0, stop: int | None = None) -> Player:
        """The player for the steps from `start` up to `stop`, as the last value of a cell.

        A cell holds at most 2,000 steps; a trace by itself shows its first ones.
        """
        from ..view.page import Player

        return Player(self, start, stop)

    def _repr_html_(self) -> str:
        return self.show()._repr_html_()

    def _ipython_display_(self) -> None:
        self.show()._ipython_display_()
