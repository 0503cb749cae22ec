"""One pass over a recording: when each job was ready, when it ran, and how deep the queues got."""

from __future__ import annotations

import heapq
from collections import defaultdict
from typing import NamedTuple

from ..binding import lib
from ..trace.events import LAYOUT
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
        self.starts: list[int] = []
        self.ends: list[int] = []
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
        scheduled, ready, cancelled = (
            lib.LG_EVENT_SCHEDULED,
            lib.LG_EVENT_READY,
            lib.LG_EVENT_CANCELLED,
        )
        begin, end = lib.LG_EVENT_BEGIN, lib.LG_EVENT_END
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
                    heapq.heappush(self._due, (detail, at, queue, len(self.starts)))
                    self._grow(lib.LG_QUEUE_WAITING)
                else:
                    self._ready[at] = Wait(at, queue, now_ns, len(self.starts))
                    self._grow(queue)
            elif kind == begin:
                self.waits.append(self._leave(job) or Wait(job, queue, now_ns, len(self.starts)))
                self.starts.append(now_ns)
                if job in timers_due:
                    self.timer_lateness.append(max(now_ns - timers_due.pop(job), 0))
            elif kind == end:
                self.ends.append(now_ns)
            elif kind == cancelled:
                self._leave(job)
            elif kind == ready:
                earlier = self._leave(job)
                ready_ns = earlier.ready_ns if earlier else now_ns
                self._ready[job] = Wait(job, queue, ready_ns, len(self.starts))
                self._grow(queue)
        self.end_ns = now_ns
        self.ends += [now_ns] * (len(self.starts) - len(self.ends))
