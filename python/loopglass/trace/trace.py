"""Trace: everything that one run did."""

from __future__ import annotations

import os
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .._core import ffi, lib
from .._output import OUTPUT_MARK
from .calls import Call, calls_in
from .entries import Queues, entry_from, replayed
from .events import NS_PER_MS, Events
from .sites import Sites
from .steps import Step, Steps
from .table import table

if TYPE_CHECKING:
    from ..experiments.stats import Stats
    from ..view.page import Player
    from .messages import Message


def _saved(text: str, path: str | os.PathLike[str] | None) -> str:
    if path is not None:
        with open(os.fspath(path), "w", encoding="utf-8") as file:
            file.write(text)
    return text


class Trace:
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

    schedule = "default"
    _exit_code = 0

    def __init__(
        self,
        events: Events,
        sites: Sites,
        *,
        host: str,
        clock: str,
        output: list[str],
        errors: list[BaseException],
        dropped_steps: int,
        ended_ns: int,
        stopped: str | None,
        notes: list[str],
        sources: dict[str, str],
        files: dict[str, bytes],
        name: str = "main",
    ) -> None:
        self._events = events
        self._sites = sites
        self._ended_ns = ended_ns
        self.name = name
        self.stopped = stopped
        self.notes = notes
        self.sources = sources
        self.files = files
        self.workers: list[Trace] = []
        self.host = host
        self.clock = clock
        self.output = output
        self.errors = errors
        self.dropped_steps = dropped_steps
        self.steps = Steps(events, sites, clock == "virtual")

    @cached_property
    def order(self) -> list[str]:
        """The label of each step."""
        return self.steps.labels()

    @cached_property
    def stats(self) -> Stats:
        """Waiting and running times, loop delay, timer lateness, depths and starvation."""
        from ..experiments.stats import Stats

        return Stats(self)

    @cached_property
    def messages(self) -> list[Message]:
        """What passed between the program and its simulated workers, in the order sent."""
        from .messages import messages_of

        return messages_of(self)

    def output_of(self, index: int) -> list[str]:
        """The lines that this step printed."""
        during = range(self.steps.begins[index], self.steps.end_of(index) + 1)
        marks = (self._events[at] for at in during if self._events.kinds[at] == lib.LG_EVENT_MARK)
        return [self.output[mark.site] for mark in marks if mark.code == OUTPUT_MARK]

    @property
    def ended_at(self) -> float:
        """The clock's reading when the trace was taken."""
        return self._ended_ns / NS_PER_MS

    def calls_of(self, index: int) -> list[Call]:
        """The user's functions that ran in this step, in the order called. It needs `stack=`."""
        step = self.steps[index].index
        during = range(self.steps.begins[step], self.steps.end_of(step) + 1)
        return calls_in(self._events, during, self._sites)

    def why(self, a: int | str | Step, b: int | str | Step) -> str:
        """Explains the order of two steps, each given by its index, label or a line it printed.

        A label means the first step that has it; the same label twice, the first two.
        """
        from .why import why

        return why(self, a, b)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes everything as JSON, the program's source included."""
        from .saving import save

        save(self, path)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Trace:
        """Reads what save() wrote, in this or any earlier release.

        Raises TraceFileError for a file that is no trace, is damaged, or is too new.
        """
        from .loading import load

        return load(path)

    def to_perfetto(self, path: str | os.PathLike[str] | None = None) -> str:
        """Trace Event JSON for ui.perfetto.dev, also written to `path` if given."""
        from .perfetto import perfetto

        return _saved(perfetto(self), path)

    def to_html(
        self, path: str | os.PathLike[str] | None = None, *, start: int = 0, stop: int | None = None
    ) -> str:
        """The player as one page that needs no network, also written to `path` if given.

        `start` and `stop` choose the steps, as in a slice. A page holds at most 250,000.
        """
        from ..view.page import full_page

        return _saved(full_page(self, start, stop), path)

    def to_svg(
        self, path: str | os.PathLike[str] | None = None, *, start: int = 0, stop: int | None = None
    ) -> str:
        """A still picture with a row for each step, also written to `path` if given.

        It has 40 steps from `start`, or with `stop` up to 2,000.
        """
        from ..view.page import picture

        return _saved(picture(self, start, stop), path)

    def show(self, start: int = 0, stop: int | None = None) -> Player:
        """The player for the steps from `start` up to `stop`, as the last value of a cell.

        A cell holds at most 2,000 steps; a trace by itself shows its first ones.
        """
        from ..view.page import Player

        return Player(self, start, stop)

    def _repr_html_(self) -> str:
        return self.show()._repr_html_()

    def to_dataframe(self) -> Any:
        """A pandas DataFrame with a row for each step. It needs `loopglass[pandas]`."""
        from .dataframe import dataframe

        return dataframe(self)

    def queues_at(self, index: int) -> Queues:
        """What loop.queues() would have given on the first line of this step."""
        return self._replay(self.steps.begins[self.steps[index].index])

    def queues_after(self, index: int) -> Queues:
        """What loop.queues() would have given just after this step."""
        return self._replay(self.steps.end_of(self.steps[index].index))

    def _replay(self, last_event: int) -> Queues:
        events = ffi.from_buffer("lg_event[]", self._events.data)
        with replayed(self._events.data, last_event + 1, events[last_event].time_ns) as entries:
            items = (entries.items[at] for at in range(entries.count))
            return Queues.of(
                self.host, (entry_from(item, self._sites[events[item.id].site]) for item in items)
            )

    def __repr__(self) -> str:
        return table(self)
