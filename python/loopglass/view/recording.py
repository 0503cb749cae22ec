"""What the views read from one loop's `Trace`, and what they ask of the core's replay."""

from __future__ import annotations

import linecache
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from .._core import check, ffi, lib
from ..trace.events import LAYOUT, QUEUES, REASONS, ROLES, Event
from ..trace.steps import SLOW_NS

if TYPE_CHECKING:
    from ..trace.trace import Trace
    from .rows import Stay

_MAX_TEXT = 500
OUTPUT, ERROR, CALL, LINE, RETURN = range(5)


def shortened(text: str) -> str:
    return text if len(text) <= _MAX_TEXT else f"{text[:_MAX_TEXT]}… ({len(text):,} characters)"


def _replayed(events: bytes, count: int, now_ns: int) -> list[tuple[int, int]]:
    """The queue and SCHEDULED event of each job pending after `count` events, in run order."""
    entries = ffi.new("lg_entries *")
    check(lib.lg_replay_entries(ffi.from_buffer("lg_event[]", events), count, now_ns, entries))
    try:
        items = entries.items[0 : entries.count] if entries.count else ()
        return [(item.queue, item.id) for item in items]
    finally:
        lib.lg_entries_free(ffi.NULL, entries)


def in_queue_order(stays: Sequence[Stay]) -> list[Stay]:
    """As the core would order them if they were all queued at once."""
    pack, numbers = LAYOUT.pack, {name: number for number, name in enumerate(QUEUES)}
    events = b"".join(
        pack(0, stay.due, 0, stay.group, 0, lib.LG_EVENT_SCHEDULED, numbers[stay.queue], 0, 0)
        for stay in stays
    )
    return [stays[index] for _, index in _replayed(events, len(stays), lib.LG_NEVER)]


class Recording:
    def __init__(self, trace: Trace, name: str = "main") -> None:
        self.trace = trace
        self.name = name
        self.step_count = len(trace.steps)
        self.describe = cache(self._describe)
        self._events = trace._events
        self.notes: list[str] = []
        self.stopped_because = None

    def events(self, start: int, stop: int) -> Iterator[Event]:
        data = memoryview(self._events.data)[start * LAYOUT.size : stop * LAYOUT.size]
        return map(Event._make, LAYOUT.iter_unpack(data))

    def events_of(self, steps: range) -> tuple[int, int]:
        """The first event of these steps, and the one after their last."""
        begins = self.trace.steps.begins
        start, stop = (
            begins[step] if step < len(begins) else len(self._events)
            for step in (steps.start, steps.stop)
        )
        return start if steps.start else 0, stop

    def step_time(self, step: int) -> int:
        return self._events[self.trace.steps.begins[step]].time_ns

    def time_before(self, event: int) -> int:
        return self._events[event - 1].time_ns if event else 0

    def queues_after(self, count: int, now_ns: int) -> list[tuple[int, int]]:
        return _replayed(self._events.data, count, now_ns)

    def pending_before(self, event: int) -> list[tuple[int, Event]]:
        """The events that scheduled and readied the jobs pending then, with their indexes."""
        events = self._events
        pending = {index for _, index in self.queues_after(event, 0)}
        readied = (at for at in events.indices(lib.LG_EVENT_READY) if at < event)
        indexes = [*pending, *(at for at in readied if events[at].id in pending)]
        return [(index, events[index]) for index in sorted(indexes)]

    def _describe(self, site: int, role: int) -> tuple[str, str, int]:
        """The label, file and line of a SCHEDULED event."""
        known = self.trace._sites[site]
        return shortened(known.label(ROLES[role])), *(known.location or ("", 0))

    def why(self, begin: Event) -> str:
        return REASONS[begin.reason]

    def is_slow(self, end: Event) -> bool:
        return self.trace.clock == "virtual" and end.detail > SLOW_NS

    def text(self, mark: Event) -> str:
        return self.trace.output[mark.site]

    def function(self, mark: Event) -> tuple[str, str, int]:
        return self.describe(mark.site, lib.LG_ROLE_CALL)

    def line(self, mark: Event) -> int:
        return mark.detail

    def source(self, file: str) -> str:
        return "".join(linecache.getlines(file))

    def workers(self) -> list[Recording]:
        return []

    def messages(self) -> list[tuple[int, int, int, int]]:
        return []

    def spans(self) -> list[Any]:
        return []
