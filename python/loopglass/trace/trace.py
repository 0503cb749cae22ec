"""The trace: everything that one run did."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from ..binding import ffi, lib
from ..binding.hosts import traits_of
from ..loop import ExitStatus
from .entries import Queues, Replay, entry_from
from .events import NS_PER_MS, Events
from .sites import Sites
from .steps import Call, Step, Steps, calls_in
from .table import table

if TYPE_CHECKING:
    from ..binding.rules import Rules
    from .messages import Message
    from .tasks import Task

AnyTrace = TypeVar("AnyTrace", bound="BaseTrace")


def written(text: str, path: str | os.PathLike[str] | None) -> str:
    if path is not None:
        from .writing import write_text

        write_text(path, [text])
    return text


class Explanation(str):
    """A string that a notebook shows as text, without quotes and escapes."""

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(self)


class BaseTrace:
    """What one run did, and why. `api.Trace` adds the statistics and the player."""

    schedule = "default"
    exit_status = ExitStatus()  # a saved trace has none of its own

    def __init__(
        self,
        events: Events,
        sites: Sites,
        *,
        host: str | Rules,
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
        self.events = events
        self.sites = sites
        self.ended_ns = ended_ns
        self.name = name
        self.stopped = stopped
        self.notes = notes
        self.sources = sources
        self.files = files
        self.workers: Sequence[BaseTrace] = []
        self.traits = traits_of(host)
        self.host = self.traits.name
        self.clock = clock
        self.output = output
        self.errors = errors
        self.dropped_steps = dropped_steps
        self.steps = Steps(self.traits.number, events, sites, clock == "virtual")

    @property
    def rules(self) -> Rules:
        """Those under which it ran."""
        return self.traits.rules

    @cached_property
    def order(self) -> list[str]:
        """The label of each step."""
        return self.steps.labels()

    @cached_property
    def messages(self) -> list[Message]:
        """What passed between the program and its simulated workers, in the order sent."""
        from .messages import messages_of

        return messages_of(self)

    @cached_property
    def task_changes(self) -> list[tuple[int, Task]]:
        """Each new state of an asyncio task, with the index of its event."""
        from .tasks import task_changes

        return task_changes(self)

    def tasks_after(self, index: int) -> list[Task]:
        """The asyncio tasks made so far, each with its state and wait, just after this step."""
        end = self.steps.ends[self.steps[index].index]
        latest = {task.number: task for at, task in self.task_changes if at <= end}
        return list(latest.values())

    def output_of(self, index: int) -> list[str]:
        """The lines that this step printed."""
        during = range(self.steps.begins[index], self.steps.ends[index] + 1)
        marks = (self.events[at] for at in during if self.events.kinds[at] == lib.LG_EVENT_MARK)
        return [self.output[mark.site] for mark in marks if mark.code == lib.LG_MARK_OUTPUT]

    @property
    def ended_at(self) -> float:
        """The clock's reading when the trace was taken."""
        return self.ended_ns / NS_PER_MS

    def calls_of(self, index: int) -> list[Call]:
        """The user's functions that ran in this step, in the order called. It needs `stack=`."""
        step = self.steps[index].index
        during = range(self.steps.begins[step], self.steps.ends[step] + 1)
        return calls_in(self.events, during, self.sites)

    def why(self, a: int | str | Step, b: int | str | Step) -> str:
        """Explains the order of two steps, each given by its index, label or a line it printed.

        A label means the first step that has it; the same label twice, the first two.
        """
        from .why import why

        return Explanation(why(self, a, b))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes everything as JSON, the program's source included."""
        from .saving import save

        save(self, path)

    def to_perfetto(self, path: str | os.PathLike[str] | None = None) -> str:
        """Trace Event JSON for ui.perfetto.dev, also written to `path` if given."""
        from .perfetto import perfetto
        from .sharing import without_folders

        return written(perfetto(without_folders(self)), path)

    def to_dataframe(self) -> Any:
        """A pandas DataFrame with a row for each step. It needs pandas."""
        from .dataframe import dataframe

        return dataframe(self)

    def queues_at(self, index: int) -> Queues:
        """What loop.queues() would have given on the first line of this step."""
        return self._replay(self.steps.begins[self.steps[index].index])

    def queues_after(self, index: int) -> Queues:
        """What loop.queues() would have given just after this step."""
        return self._replay(self.steps.ends[self.steps[index].index])

    @cached_property
    def replay(self) -> Replay:
        return Replay(self.traits, self.events)

    def _replay(self, last_event: int) -> Queues:
        events = ffi.from_buffer("lg_event[]", self.events.data)
        with self.replay.entries(last_event + 1, events[last_event].time_ns) as entries:
            items = (entries.items[at] for at in range(entries.count))
            return Queues.of(
                self.traits, (entry_from(item, self.sites[events[item.id].site]) for item in items)
            )

    def table(self, *, fold: bool = False) -> str:
        """The steps as text, which is what `print(trace)` shows.

        fold: give one row to each run of steps in which an npm package only does its own work.
        """
        return table(self, fold=fold)

    def __repr__(self) -> str:
        return table(self)
