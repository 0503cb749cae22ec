"""Trace: everything that one run did."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from .._core import check, ffi, lib
from .._output import OUTPUT_MARK
from ..view.names import TraceViews
from .entries import Queues, entry_from
from .events import Events
from .sites import Sites
from .steps import Steps
from .table import table

if TYPE_CHECKING:
    from ..experiments.stats import Stats


class Trace(TraceViews):
    """Everything that one run did. `print(trace)` shows it as a table.

    output: the printed lines.
    order: each step's label.
    steps: each callback that ran, as a `Step`.
    errors: the exceptions and rejections that no listener heard.
    files: what a simulation wrote, as bytes by path.
    dropped_steps: how many steps ran after the recording was full.
    schedule: what `simulate(main, schedule=...)` needs to replay it.
    """

    schedule = "default"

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
        files: dict[str, bytes] | None = None,
    ) -> None:
        self._events = events
        self._sites = sites
        self.host = host
        self.clock = clock
        self.output = output
        self.errors = errors
        self.files = files or {}
        self.dropped_steps = dropped_steps
        self.steps = Steps(events, sites, clock == "virtual")

    @cached_property
    def order(self) -> list[str]:
        """The label of each step."""
        return [self.steps.label(index) for index in range(len(self.steps))]

    @cached_property
    def stats(self) -> Stats:
        """Waiting and running times, loop delay, timer lateness, depths and starvation."""
        from ..experiments.stats import Stats

        return Stats(self)

    def output_of(self, index: int) -> list[str]:
        """The lines that this step printed."""
        during = range(self.steps.begins[index], self.steps.end_of(index) + 1)
        marks = (self._events[at] for at in during if self._events.kinds[at] == lib.LG_EVENT_MARK)
        return [self.output[mark.site] for mark in marks if mark.code == OUTPUT_MARK]

    def queues_at(self, index: int) -> Queues:
        """What loop.queues() would have given on the first line of this step."""
        return self._replay(self.steps.begins[self.steps[index].index])

    def queues_after(self, index: int) -> Queues:
        """What loop.queues() would have given just after this step."""
        return self._replay(self.steps.end_of(self.steps[index].index))

    def _replay(self, last_event: int) -> Queues:
        events = ffi.from_buffer("lg_event[]", self._events.data)
        entries = ffi.new("lg_entries *")
        check(lib.lg_replay_entries(events, last_event + 1, events[last_event].time_ns, entries))
        try:
            items = (entries.items[at] for at in range(entries.count))
            return Queues.of(
                self.host, (entry_from(item, self._sites[events[item.id].site]) for item in items)
            )
        finally:
            lib.lg_entries_free(ffi.NULL, entries)

    def __repr__(self) -> str:
        return table(self)
