"""Interleaves the moments of several loops in the order in which they ran."""

from __future__ import annotations

from itertools import pairwise

from ..trace.events import NS_PER_MS
from ..trace.messages import messages_of
from .rows import END, Message, Moment, Tables
from .walk import Walk

# The tables whose rows have a first and a last moment, and those whose rows have one.
_PERIODS = "jobs", "placements", "crowds", "calls", "spans", "promises", "handlers"
_INSTANTS = "output", "ranks", "sleeps"


def _interleave(walks: list[Walk]) -> list[list[int]]:
    """For each loop, the index that each of its moments gets. All share the last index."""
    stretches = []
    for loop, walk in enumerate(walks):
        stops = [*(first for _, first in walk.switches[1:]), len(walk.tables.moments) - 1]
        for (switch, first), stop in zip(walk.switches, stops, strict=True):
            stretches.append((switch, loop, stop - first))
    places: list[list[int]] = [[] for _ in walks]
    total = 0
    for _, loop, size in sorted(stretches):
        places[loop] += range(total, total + size)
        total += size
    return [[*own, total] for own in places]


def _move(tables: Tables, places: list[int], merged: Tables) -> None:
    """Adds one loop's rows to `merged`, renumbering the jobs, calls and moments that they name."""
    first_job, first_call = len(merged.jobs), len(merged.calls)
    for job in tables.jobs:
        job.parent += first_job * (job.parent >= 0)
    for owners in (tables.moments, tables.placements, tables.ranks, tables.calls, tables.promises):
        for owner in owners:
            owner.job += first_job * (owner.job >= 0)
    for moment, place in zip(tables.moments[:-1], places, strict=False):
        moment.call += first_call * (moment.call >= 0)
        merged.moments[place] = moment
    for call in tables.calls:
        call.parent += first_call * (call.parent >= 0)
    for name in _PERIODS:
        for row in getattr(tables, name):
            if row.first >= 0:
                row.first, row.last = places[row.first], places[row.last]
    for line in tables.output:
        line.origin = places[line.origin]
    for name in _INSTANTS:
        for row in getattr(tables, name):
            row.moment = places[row.moment]
    for name in (*_PERIODS, *_INSTANTS):
        getattr(merged, name).extend(getattr(tables, name))


def merge(walks: list[Walk]) -> Tables:
    """The tables of all the loops as one; the given ones are used up."""
    loops, places = [walk.tables for walk in walks], _interleave(walks)
    ended_at = max(tables.moments[-1].time for tables in loops)
    merged = Tables(moments=[Moment(END, 0, -1, ended_at, ended_at)] * (places[0][-1] + 1))
    first_jobs = []
    for tables, own in zip(loops, places, strict=True):
        first_jobs.append(len(merged.jobs))
        _move(tables, own, merged)
    merged.output.sort(key=lambda line: line.moment)
    merged.ranks.sort(key=lambda rank: rank.moment)
    # While one loop blocks, the others go on: the clock on show must not run ahead of them.
    for moment, following in pairwise(merged.moments):
        following.time = max(following.time, moment.time)
        moment.clock = max(moment.time, min(moment.clock, following.time))
    for message in messages_of(walks[0].recording.trace):
        sent = walks[message.sender].moment_of(message.sent_event)
        job = walks[message.receiver].job_of_event.get(message.scheduled_event)
        if sent < 0 or job is None:  # One of its ends is outside these steps.
            continue
        place, receiver = places[message.sender][sent], first_jobs[message.receiver] + job
        if (sender := merged.moments[place].job) >= 0:
            merged.jobs[receiver].parent = sender
            sent_at = round(message.sent_at * NS_PER_MS)
            merged.messages.append(Message(sender, receiver, place, sent_at))
    return merged
