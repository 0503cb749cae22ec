"""When each job was ready and when it ran, how deep the queues got, and who waited longest."""

from __future__ import annotations

import heapq
from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import accumulate, chain
from operator import sub
from typing import NamedTuple

from ..binding import lib
from ..trace.events import LAYOUT, NS_PER_MS, QUEUES, ROLES
from ..trace.sites import Location
from ..trace.table import counted, printable
from ..trace.trace import BaseTrace


class Wait(NamedTuple):
    """job: its SCHEDULED event. first_step: how many steps had begun when it was queued."""

    job: int
    queue: int
    ready_ns: int
    first_step: int


class Waits:
    """Times are nanoseconds. The first three lists have an item for each step."""

    def __init__(self, trace: BaseTrace) -> None:
        self.waits: list[Wait] = []
        self.starts, self.ends = map(list, trace.steps.times_ns())
        self.timer_lateness: list[int] = []
        self.pool_waiting: list[int] = []
        self.deepest: dict[int, int] = defaultdict(int)
        self.end_ns = 0
        self._depths: dict[int, int] = defaultdict(int)
        self._ready: dict[int, Wait] = {}
        self._not_ready: set[int] = set()
        self._due: list[tuple[int, int, int, int]] = []
        self._read(trace.events.data)
        events = trace.events
        for started in map(events.__getitem__, events.indices(lib.LG_EVENT_WORK)):
            self.pool_waiting.append(max(started.detail - events[started.id].time_ns, 0))
        self.never_ran = list(self._ready.values())

    def _grow(self, queue: int) -> None:
        depth = self._depths[queue] = self._depths[queue] + 1
        if depth > self.deepest[queue]:
            self.deepest[queue] = depth

    def _leave(self, job: int) -> Wait | None:
        wait = self._ready.pop(job, None)
        if wait:
            self._depths[wait.queue] -= 1
        elif job in self._not_ready:
            self._not_ready.remove(job)
            self._depths[lib.LG_QUEUE_WAITING] -= 1
        return wait

    def _admit(self, now_ns: int) -> None:
        while self._due and self._due[0][0] <= now_ns:
            due_ns, job, queue, first_step = heapq.heappop(self._due)
            if job in self._not_ready:
                self._leave(job)
                self._ready[job] = Wait(job, queue, due_ns, first_step)
                self._grow(queue)

    def _read(self, data: bytes | memoryview) -> None:
        scheduled, ready = lib.LG_EVENT_SCHEDULED, lib.LG_EVENT_READY
        begin, cancelled = lib.LG_EVENT_BEGIN, lib.LG_EVENT_CANCELLED
        timer_roles = (lib.LG_ROLE_TIMEOUT, lib.LG_ROLE_INTERVAL)
        timers_due: dict[int, int] = {}
        now_ns = 0
        for at, (now_ns, detail, job, _, _, kind, queue, code, _) in enumerate(
            LAYOUT.iter_unpack(data)
        ):
            if self._due and self._due[0][0] <= now_ns:
                self._admit(now_ns)
            if kind == scheduled:
                if code in timer_roles:
                    timers_due[at] = now_ns if detail < 0 else detail
                if detail > now_ns:
                    self._not_ready.add(at)
                    heapq.heappush(self._due, (detail, at, queue, len(self.waits)))
                    self._grow(lib.LG_QUEUE_WAITING)
                else:
                    self._ready[at] = Wait(at, queue, now_ns, len(self.waits))
                    self._grow(queue)
            elif kind == begin:
                self.waits.append(self._leave(job) or Wait(job, queue, now_ns, len(self.waits)))
                if job in timers_due:
                    self.timer_lateness.append(max(now_ns - timers_due.pop(job), 0))
            elif kind == cancelled:
                self._leave(job)
            elif kind == ready:
                earlier = self._leave(job)
                ready_ns = earlier.ready_ns if earlier else now_ns
                self._ready[job] = Wait(job, queue, ready_ns, len(self.waits))
                self._grow(queue)
        self.end_ns = now_ns


class Starvation(NamedTuple):
    """A callback that was ready while others ran.

    duration: for how many milliseconds they did. steps: how many they were.
    ran: whether it got to run at all.
    cause: the label of the one that took most of that time, or else most of those steps.
    """

    label: str
    queue: str
    location: Location | None
    ready_at: float
    duration: float
    steps: int
    ran: bool
    cause: str
    cause_queue: str
    cause_location: Location | None

    def __str__(self) -> str:
        where = f" at {printable(str(self.cause_location))}" if self.cause_location else ""
        return (
            f"{printable(self.label)} ({self.queue}) waited {self.duration:,.6g} ms and "
            f"{counted(self.steps, 'step')}, mostly behind {printable(self.cause)} "
            f"({self.cause_queue}{where})" + ("" if self.ran else ", and never ran")
        )


def _named(trace: BaseTrace, wait: Wait) -> tuple[str, str, Location | None]:
    scheduled = trace.events[wait.job]
    site = trace.sites[scheduled.site]
    return site.label(ROLES[scheduled.code]), QUEUES[wait.queue], site.location


def longest_starvation(trace: BaseTrace, record: Waits) -> Starvation | None:
    starts, ends = record.starts, record.ends
    busy_before = [0, *accumulate(map(sub, ends, starts))]
    longest, starved, window = (0, 0), None, range(0)
    never_ran = ((len(starts), wait) for wait in record.never_ran)
    for step, wait in chain(enumerate(record.waits), never_ran):
        until_ns = starts[step] if step < len(starts) else record.end_ns
        if (until_ns - wait.ready_ns, step - wait.first_step + 1) <= longest:
            continue
        first = min(
            bisect_right(ends, wait.ready_ns, 0, step),
            bisect_left(starts, wait.ready_ns, min(wait.first_step, step), step),
        )
        if first == step:
            continue
        busy_ns = busy_before[step] - busy_before[first] - max(wait.ready_ns - starts[first], 0)
        if (busy_ns, step - first) > longest:
            longest, starved, window = (busy_ns, step - first), wait, range(first, step)
    if starved is None:
        return None

    shares: dict[int, list[int]] = defaultdict(lambda: [0, 0, 0])
    for step in window:
        share = shares[trace.events[record.waits[step].job].site]
        share[0] += ends[step] - max(starts[step], starved.ready_ns)
        share[1] += 1
        share[2] = step
    return Starvation(
        *_named(trace, starved),
        starved.ready_ns / NS_PER_MS,
        longest[0] / NS_PER_MS,
        longest[1],
        window.stop < len(starts),
        *_named(trace, record.waits[max(shares.values())[2]]),
    )
