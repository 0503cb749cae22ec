"""Finds the job that other work kept waiting longest, and that work."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import accumulate, chain
from operator import sub
from typing import NamedTuple

from ..trace.events import NS_PER_MS, QUEUES, ROLES
from ..trace.sites import Location
from ..trace.table import counted, printable
from ..trace.trace import BaseTrace
from .waits import Wait, Waits


class Starvation(NamedTuple):
    """A callback that was ready while others ran.

    duration: for how many milliseconds they did. steps: how many they were.
    ran: whether its turn came at all.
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
