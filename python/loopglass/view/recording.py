"""What the views read from one loop's `Trace`, and what they ask of the core's replay."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain, takewhile

from ..binding import lib
from ..trace.entries import Replay
from ..trace.events import LAYOUT, QUEUES, REASONS, Event, Events, column
from ..trace.sentences import sentence
from ..trace.trace import BaseTrace
from .names import Names, shortened
from .rows import Placement

_as_event = partial(tuple.__new__, Event)  # as Event._make, with no Python code to run
_NO_MARK = 255
_ALL_BUT_MARKS = bytes(0 if kind == lib.LG_EVENT_MARK else _NO_MARK for kind in range(256))


def _replayed(
    replay: Replay, count: int, now_ns: int, limit: int = lib.LG_NO_ID
) -> dict[str, list[int]]:
    """Each queue after `count` events: the SCHEDULED events of its first jobs, in run order."""
    with replay.entries(count, now_ns) as entries:
        queues, items, start = {}, entries.items, 0
        while start < entries.count:
            queue = items[start].queue
            stop = bisect_right(range(entries.count), queue, key=lambda at: items[at].queue)
            queues[QUEUES[queue]] = [item.id for item in items[start : min(stop, start + limit)]]
            start = stop
        return queues


def in_queue_order(trace: BaseTrace, placements: Sequence[Placement]) -> list[Placement]:
    """As the core would order them if they were all queued at once."""
    pack, numbers = LAYOUT.pack, {name: number for number, name in enumerate(QUEUES)}
    kind = lib.LG_EVENT_SCHEDULED
    events = b"".join(
        [pack(0, one.due, 0, one.group, 0, kind, numbers[one.queue], 0, 0) for one in placements]
    )
    queues = _replayed(Replay(trace.traits, Events(events)), len(placements), lib.LG_NEVER)
    return [placements[index] for index in chain.from_iterable(queues.values())]


class Recording:
    """A trace by its events, where `Trace` itself goes by steps."""

    def __init__(self, trace: BaseTrace) -> None:
        self.trace = trace
        self.name = shortened(trace.name)
        self.step_count = len(trace.steps)
        self.names = Names(trace.sites)
        self.events = trace.events

    def events_between(self, start: int, stop: int) -> Iterator[Event]:
        data = memoryview(self.events.data)[start * LAYOUT.size : stop * LAYOUT.size]
        return map(_as_event, LAYOUT.iter_unpack(data))

    def events_of(self, steps: range) -> tuple[int, int]:
        """The first event of these steps, and the one after their last."""
        begins = self.trace.steps.begins
        start, stop = (
            begins[step] if step < len(begins) else len(self.events)
            for step in (steps.start, steps.stop)
        )
        return start if steps.start else 0, stop

    def step_time(self, step: int) -> int:
        return self.events[self.trace.steps.begins[step]].time_ns

    def time_before(self, event: int) -> int:
        if event == len(self.events) and not self.trace.dropped_steps:
            return self.trace.ended_ns
        return self.events[event - 1].time_ns if event else 0

    def switches_before(self, event: int) -> int:
        """How often a simulation had switched from one of its loops to another by then."""
        last = self.events.kinds.rfind(lib.LG_EVENT_TURN, 0, event)
        return self.events[last].detail if last >= 0 else 0

    def queues_after(self, count: int, now_ns: int, limit: int) -> dict[str, list[int]]:
        return _replayed(self.trace.replay, count, now_ns, limit)

    def pending_before(self, event: int) -> list[int]:
        """The events that scheduled and readied the jobs that are pending then."""
        pending = set(chain.from_iterable(_replayed(self.trace.replay, event, 0).values()))
        readied = takewhile(event.__gt__, self.events.indices(lib.LG_EVENT_READY))
        return sorted([*pending, *(at for at in readied if self.events[at].id in pending)])

    def jobs_in_sight(self, steps: range, limit: int) -> set[int]:
        """The SCHEDULED events of these steps, and of the queues' heads before and after them."""
        begins = self.trace.steps.begins[steps.start : steps.stop]
        jobs = set(map(column(self.events.data, "id").__getitem__, begins))
        for count in self.events_of(steps):
            jobs.update(*self.queues_after(count, self.time_before(count), limit).values())
        return jobs

    @cached_property
    def _mark_codes(self) -> bytes:
        """For each event, its code if it is a mark. Large integers do this without a loop."""
        codes = int.from_bytes(bytes(column(self.events.data, "code")), "big")
        others = int.from_bytes(self.events.kinds.translate(_ALL_BUT_MARKS), "big")
        return (codes | others).to_bytes(len(self.events), "big")

    def marks(self, codes: Iterable[int], stop: int, start: int = 0) -> Iterator[int]:
        """The indices of the marks with these codes."""
        pattern = re.compile(b"[%s]" % re.escape(bytes(codes)))
        return (found.start() for found in pattern.finditer(self._mark_codes, start, stop))

    @property
    def is_done(self) -> bool:
        """Whether the program ended because nothing kept the loop alive."""
        return lib.LG_MARK_DONE in self._mark_codes

    @property
    def has_tasks(self) -> bool:
        return lib.LG_MARK_TASK in self._mark_codes

    def written_before(self, event: int) -> int:
        """How many characters the unfinished line of output had then."""
        start = self._mark_codes.rfind(lib.LG_MARK_OUTPUT, 0, event) + 1
        pieces = self.marks([lib.LG_MARK_TEXT], event, start)
        return sum(self.events[at].detail for at in pieces)

    def line_written_at(self, event: int) -> str:
        """The whole of the line that is unfinished at this event."""
        output = self.trace.output
        event = self._mark_codes.find(lib.LG_MARK_OUTPUT, event)
        if event >= 0:
            return output[self.events[event].site]
        return output[-1] if output and not self.trace.dropped_steps else "…"

    def lines_before(self, event: int) -> int:
        return self._mark_codes.count(lib.LG_MARK_OUTPUT, 0, event)

    def why_and_badge(self, begin: Event, role: str) -> tuple[str, str]:
        reason, by_chance = REASONS[begin.reason], begin.group != 0
        if mark := self.trace.steps.speed_marks.get(begin.site):
            return sentence(reason, role, by_chance, mark.words), "by speed"
        return sentence(reason, role, by_chance), "by chance" if by_chance else ""
