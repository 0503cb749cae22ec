"""The steps of a trace and the calls inside them, worked out from the events on demand."""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import compress, pairwise
from typing import Any, Literal, NamedTuple, overload

from ..binding import check, ffi, lib
from .events import NS_PER_MS, PHASES, QUEUES, REASONS, ROLES, Events
from .sentences import sentence
from .sites import Location, Sites
from .speed import SpeedMark, speed_marks

SLOW_NS: int = lib.LG_SLOW_NS
_NO_ID = lib.LG_NO_ID
_ROW = struct.Struct("=qqqqIIIIBBBB???x")  # an lg_step


class Step(NamedTuple):
    """One callback that ran. Times are milliseconds on the loop's clock.

    enqueued_at: when it was scheduled. ready_at: when it stopped waiting for a timer or I/O.
    parent: the index of the step that scheduled it. location: the line that did.
    reason: the rule that made it next. by_chance: a real engine might have run another first.
    slow: on the virtual clock, it really took over 50 ms, which the clock didn't count.
    by_speed: what took time and so put it first, in words; empty if speed had no part.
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
    by_speed: str = ""

    @property
    def why(self) -> str:
        """Why it was the next to run, in a sentence or two."""
        return sentence(self.reason, self.role, self.by_chance, self.by_speed)


class Steps(Sequence[Step]):
    """The steps in the order in which they ran."""

    def __init__(self, host: int, events: Events, sites: Sites, is_virtual: bool) -> None:
        self._host = host
        self._events = events
        self._sites = sites
        self._is_virtual = is_virtual

    @cached_property
    def table(self) -> bytearray:
        """An lg_step for each."""
        table = bytearray(len(self) * _ROW.size)
        events = ffi.from_buffer("lg_event[]", self._events.data)
        steps = ffi.from_buffer("lg_step[]", table)
        check(lib.lg_recording_steps(lib.lg_host_of(self._host), events, len(events), steps))
        return table

    def _column(self, name: str, code: Literal["q", "I", "B"]) -> memoryview:
        size = struct.calcsize(code)
        first = ffi.offsetof("lg_step", name) // size
        return memoryview(self.table).cast(code)[first :: _ROW.size // size]

    @cached_property
    def begins(self) -> Sequence[int]:
        """The index of each step's BEGIN event."""
        return self._column("begin", "I")

    @cached_property
    def ends(self) -> Sequence[int]:
        """The index of each step's END event, or of the last event if it has none."""
        return self._column("end", "I")

    @cached_property
    def parents(self) -> Sequence[int]:
        """The step that scheduled each, or LG_NO_ID."""
        return self._column("parent", "I")

    @cached_property
    def speed_marks(self) -> dict[int, SpeedMark]:
        return speed_marks(self._events)

    def times_ns(self) -> tuple[Sequence[int], Sequence[int]]:
        """When each started, and when each ended."""
        return self._column("started_ns", "q"), self._column("ended_ns", "q")

    def turn_lengths(self) -> list[int]:
        """The nanoseconds that each turn of the loop took. The host says where they begin."""
        starts, ends = self.times_ns()
        firsts = [*compress(range(len(self)), self._column("begins_turn", "B")), len(self)]
        return [ends[after - 1] - starts[first] for first, after in pairwise(firsts)]

    def race(self, first: int, rival: int) -> Step | None:
        """If a real engine might run `rival` before `first`: the step that was first by chance."""
        events = ffi.from_buffer("lg_event[]", self._events.data)
        steps = ffi.from_buffer("lg_step[]", self.table)
        lucky = lib.lg_recording_race(lib.lg_host_of(self._host), events, steps, first, rival)
        return None if lucky == _NO_ID else self[int(lucky)]

    def labels(self) -> list[str]:
        return list(map(self._label, self._column("site", "I"), self._column("role", "B")))

    @cached_property
    def _label(self) -> Callable[[int, int], str]:
        sites = self._sites
        return cache(lambda site, role: sites[site].label(ROLES[role]))

    def _step(self, index: int, row: tuple[Any, ...]) -> Step:
        enqueued, ready, started, ended, _, _, parent, number, queue, phase, role, *rest = row
        reason, by_chance, slow, _ = rest
        fields = (
            index,
            self._label(number, role),
            QUEUES[queue],
            PHASES[phase],
            ROLES[role],
            enqueued / NS_PER_MS,
            ready / NS_PER_MS,
            started / NS_PER_MS,
            ended / NS_PER_MS,
            None if parent == _NO_ID else parent,
            self._sites[number].location,
            REASONS[reason],
            by_chance,
            slow and self._is_virtual,
            mark.words if (mark := self.speed_marks.get(index)) else "",
        )
        return tuple.__new__(Step, fields)  # Step() itself is written in Python, and slow.

    @cached_property
    def _count(self) -> int:
        return self._events.kinds.count(lib.LG_EVENT_BEGIN)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Step]:
        return map(self._step, range(len(self)), _ROW.iter_unpack(self.table))

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> list[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | list[Step]:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        if not -len(self) <= index < len(self):
            raise IndexError(f"there is no step {index}: the trace has {len(self):,}")
        index = operator.index(index) % len(self)
        return self._step(index, _ROW.unpack_from(self.table, index * _ROW.size))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Steps | list) and list(self) == list(other)

    def __reduce__(self) -> tuple[object, ...]:
        return Steps, (self._host, self._events, self._sites, self._is_virtual)

    def __repr__(self) -> str:
        return f"<{len(self):,} steps>"


class Call(NamedTuple):
    """One run of a function; a coroutine has one for each stretch between `await`s.

    location: where it is defined. depth: 0 for the step's outermost function.
    lines: the numbers of the lines that it ran, in order.
    """

    name: str
    location: Location | None
    depth: int
    started_at: float
    ended_at: float
    lines: list[int]


def calls_in(events: Events, step: range, sites: Sites) -> list[Call]:
    """A call whose return was not recorded ends with the step."""
    calls: list[Call] = []
    stack: list[int] = []
    ended_at = events[step[-1]].time_ns / NS_PER_MS
    for event in map(events.__getitem__, step):
        if event.kind != lib.LG_EVENT_MARK:
            continue
        now = event.time_ns / NS_PER_MS
        if event.code == lib.LG_MARK_CALL:
            site = sites[event.site]
            calls.append(Call(site.label("call"), site.location, len(stack), now, ended_at, []))
            stack.append(len(calls) - 1)
        elif event.code == lib.LG_MARK_LINE and stack:
            calls[stack[-1]].lines.append(event.detail)
        elif event.code == lib.LG_MARK_RETURN and stack:
            at = stack.pop()
            calls[at] = calls[at]._replace(ended_at=now)
    return calls
