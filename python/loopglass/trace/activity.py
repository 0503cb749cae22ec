"""What a program did between two points of its run, as far as that bears on its order."""

from __future__ import annotations

from typing import NamedTuple

from ..binding import lib
from .bytecode import effects_after
from .sites import Location, Sites
from .watch import Watcher

OUTPUT, CLOCK = "output", "clock"
MICROTASKS = (lib.LG_QUEUE_MICROTASK, -1)
TICKS = (lib.LG_QUEUE_NEXT_TICK, -1)


class Point(NamedTuple):
    """A moment of the run, as counts of the user's lines and of events, and the clock."""

    tick: int
    event: int
    time_ns: int


class Activity(NamedTuple):
    """What some code did.

    lines: those that ran and have effects that the loop can't see, such as `log.append(1)`.
    channels: what it added to: the output, the clock, or a queue (for timers, with their time).
    """

    lines: frozenset[Location] = frozenset()
    channels: frozenset[object] = frozenset()
    microtask_count: int = 0
    join_count: int = 0  # those of the microtasks that count an input of Promise.all

    def plus(self, other: Activity) -> Activity:
        count = self.microtask_count + other.microtask_count
        joins = self.join_count + other.join_count
        return Activity(self.lines | other.lines, self.channels | other.channels, count, joins)

    def shares_a_channel(self, other: Activity) -> bool:
        """Whether the loop would see it if the two changed places."""
        if CLOCK in self.channels or CLOCK in other.channels:
            return bool(self.channels and other.channels)
        return not self.channels.isdisjoint(other.channels)

    def clashes_with(self, other: Activity) -> bool:
        return bool(self.lines and other.lines) or self.shares_a_channel(other)


NOTHING = Activity()


class History:
    def __init__(self, watcher: Watcher) -> None:
        self._core, self._state, self._functions = watcher.core, watcher.state, watcher.functions
        self._sites = Sites(watcher.sites)
        self.making_lines: set[Location] = set()  # those known to make a coroutine

    def now(self) -> Point:
        core = self._core
        return Point(self._state.tick, lib.lg_loop_recording(core).count, lib.lg_now_ns(core))

    def _lines_since(self, tick: int) -> set[Location]:
        found, line = set(), self._state.newest
        while line and line.last.tick > tick:
            code = self._functions[line.function].code
            if effects := effects_after(code, line.instruction):
                place = Location(code.co_filename, line.number)
                # Making a coroutine is a call that does nothing.
                if effects > (place in self.making_lines):
                    found.add(place)
            line = line.older
        return found

    def since(self, point: Point) -> Activity:
        if point == self.now():
            return NOTHING
        lines = self._lines_since(point.tick)
        channels: set[object] = {CLOCK} if lib.lg_now_ns(self._core) > point.time_ns else set()
        microtask_count = join_count = 0
        recording = lib.lg_loop_recording(self._core)
        for event in recording.events[point.event : recording.count] if recording.count else ():
            if event.kind == lib.LG_EVENT_SCHEDULED:
                channels.add((event.queue, event.detail))
                microtask_count += event.queue == lib.LG_QUEUE_MICROTASK
                site = self._sites[event.site]
                join_count += event.code == lib.LG_ROLE_GATHER and site.name == "Promise.all"
                # The line's effect was to queue this, which `channels` now has.
                lines.discard(site.location)
            elif event.kind == lib.LG_EVENT_MARK and event.code == lib.LG_MARK_OUTPUT:
                channels.add(OUTPUT)
        return Activity(frozenset(lines), frozenset(channels), microtask_count, join_count)
