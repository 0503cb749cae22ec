"""The steps of a trace, each worked out from the events when it is asked for."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, overload

from .._core import lib
from .events import NS_PER_MS, PHASES, QUEUES, REASONS, ROLES, Events
from .sites import Location, Sites

# A virtual step that really took this long did work that the virtual clock didn't see.
SLOW_NS = 50 * NS_PER_MS


class Step(NamedTuple):
    """One callback that ran. Times are milliseconds on the loop's clock.

    enqueued_at: when it was scheduled. ready_at: when it stopped waiting for a timer or I/O.
    parent: the index of the step that scheduled it. location: the line that did.
    reason: the rule that made it next. by_chance: a real engine might have run another first.
    slow: on the virtual clock, it really took over 50 ms, which the clock didn't count.
    """

    index: int  # type: ignore[assignment] # hides tuple.index
    label: str
    queue: str
    phase: str
    role: str
    enqueued_at: float
    ready_at: float
    started_at: float
    ended_at: float
    parent: int | None
    location: Location | None
    reason: str
    by_chance: bool
    slow: bool


class Steps(Sequence[Step]):
    """The steps in the order in which they ran."""

    def __init__(self, events: Events, sites: Sites, is_virtual: bool) -> None:
        self._events = events
        self._sites = sites
        self._is_virtual = is_virtual

    @cached_property
    def begins(self) -> Sequence[int]:
        """The index of each step's BEGIN event."""
        return array("I", self._events.indices(lib.LG_EVENT_BEGIN))

    @cached_property
    def _ready_ns(self) -> dict[int, int]:
        events = map(self._events.__getitem__, self._events.indices(lib.LG_EVENT_READY))
        return {event.id: event.time_ns for event in events}

    def end_of(self, index: int) -> int:
        """The index of the step's END event, or of the last event if it has none."""
        end = self._events.kinds.find(lib.LG_EVENT_END, self.begins[index])
        return end if end >= 0 else len(self._events) - 1

    def label(self, index: int) -> str:
        scheduled = self._events[self._events[self.begins[index]].id]
        return self._sites[scheduled.site].label(ROLES[scheduled.code])

    def __len__(self) -> int:
        return len(self.begins)

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> list[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | list[Step]:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no step {index}: the trace has {len(self):,}")
        events = self._events
        begin = events[self.begins[index]]
        end = events[self.end_of(index)]
        scheduled = events[begin.id]
        site = self._sites[scheduled.site]
        role = ROLES[scheduled.code]
        ready_ns = self._ready_ns.get(begin.id, max(scheduled.time_ns, scheduled.detail))
        return Step(
            index=begin.site,
            label=site.label(role),
            queue=QUEUES[begin.queue],
            phase=PHASES[begin.code],
            role=role,
            enqueued_at=scheduled.time_ns / NS_PER_MS,
            ready_at=min(ready_ns, begin.time_ns) / NS_PER_MS,
            started_at=begin.time_ns / NS_PER_MS,
            ended_at=end.time_ns / NS_PER_MS,
            parent=None if scheduled.id == lib.LG_NO_ID else events[scheduled.id].site,
            location=site.location,
            reason=REASONS[begin.reason],
            by_chance=bool(begin.group),
            slow=self._is_virtual and end.kind == lib.LG_EVENT_END and end.detail > SLOW_NS,
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Steps | list) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{len(self):,} steps>"
