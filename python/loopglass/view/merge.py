"""Interleaves the moments of several loops by time, each message's sender before its receiver."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from .rows import END, Message, Moment, Tables


class Delivery(NamedTuple):
    """A message, in the numbering of its two loops' own tables."""

    from_loop: int
    from_moment: int
    sent_at: int
    to_loop: int
    to_job: int


def _interleave(loops: list[Tables], deliveries: list[Delivery]) -> list[list[int]]:
    """For each loop, the place of each of its moments. All loops end together."""
    awaited = defaultdict(list)
    for delivery in deliveries:
        picked = loops[delivery.to_loop].jobs[delivery.to_job].first
        awaited[delivery.to_loop, picked].append(delivery)
    places: list[list[int]] = [[] for _ in loops]
    total = sum(len(tables.moments) - 1 for tables in loops)
    current = 0

    def turn(loop: int) -> tuple[bool, int, bool]:
        local = len(places[loop])
        needs = awaited.get((loop, local), ())
        is_early = any(len(places[need.from_loop]) <= need.from_moment for need in needs)
        return is_early, loops[loop].moments[local].time, loop != current

    going = [loop for loop, tables in enumerate(loops) if len(tables.moments) > 1]
    for place in range(total):
        current = min(going, key=turn)
        places[current].append(place)
        if len(places[current]) == len(loops[current].moments) - 1:
            going.remove(current)
    return [[*own, total, total + 1] for own in places]


def _move(tables: Tables, places: list[int], merged: Tables) -> None:
    first_job, first_call = len(merged.jobs), len(merged.calls)
    for job in tables.jobs:
        job.parent += first_job * (job.parent >= 0)
    for owners in (tables.moments, tables.stays, tables.ranks, tables.calls):
        for owner in owners:
            owner.job += first_job * (owner.job >= 0)
    for moment, place in zip(tables.moments[:-1], places, strict=False):
        moment.call += first_call * (moment.call >= 0)
        merged.moments[place] = moment
    for call in tables.calls:
        call.parent += first_call * (call.parent >= 0)
    for rows in (tables.jobs, tables.stays, tables.crowds, tables.calls, tables.spans):
        for row in rows:
            if row.first >= 0:
                row.first, row.last = places[row.first], places[row.last]
    for line in tables.output:
        line.moment = places[line.moment]
    for rank in tables.ranks:
        rank.moment = places[rank.moment]
    merged.jobs += tables.jobs
    merged.stays += tables.stays
    merged.crowds += tables.crowds
    merged.ranks += tables.ranks
    merged.calls += tables.calls
    merged.spans += tables.spans
    merged.output += tables.output


def merge(loops: list[Tables], deliveries: list[Delivery]) -> Tables:
    """The tables of all the loops as one; the given ones are used up."""
    places = _interleave(loops, deliveries)
    ended_at = max(tables.moments[-1].time for tables in loops)
    merged = Tables(moments=[Moment(END, 0, -1, ended_at, ended_at)] * places[0][-1])
    first_jobs = []
    for tables, own in zip(loops, places, strict=True):
        first_jobs.append(len(merged.jobs))
        _move(tables, own, merged)
    merged.output.sort(key=lambda line: line.moment)
    merged.ranks.sort(key=lambda rank: rank.moment)
    # While one loop blocks, the others go on: the clock on show must not run ahead of them.
    for moment, following in zip(merged.moments, merged.moments[1:], strict=False):
        moment.clock = max(moment.time, min(moment.clock, following.time))
    for delivery in deliveries:
        place = places[delivery.from_loop][delivery.from_moment]
        receiver = first_jobs[delivery.to_loop] + delivery.to_job
        sender = merged.moments[place].job
        if sender >= 0:
            merged.jobs[receiver].parent = sender
            merged.messages.append(Message(sender, receiver, place, delivery.sent_at))
    return merged
