"""Puts stays in the core's order, and splits them where a timer falls due."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import replace
from itertools import accumulate, groupby
from operator import itemgetter

from .._core import lib
from ..trace.events import QUEUES
from .recording import Recording, in_queue_order
from .rows import PICK, Crowd, Rank, Stay, Tables
from .walk import Walk

WAITING = "waiting"
_MAX_RANKS = 24  # as many entries as the player names in one queue
# Replays for one window may read this many events in all, a tenth of a second's work.
_REPLAY_BUDGET = 20_000_000
_EVENTS_AN_ENTRY = 100  # what reading one entry from Python costs


def _in_run_order(stays: list[Stay], tables: Tables) -> list[Stay]:
    """One replay with every stay pending at once orders the queues of all moments."""
    ordered = in_queue_order(stays)
    # Which timer list goes first changes with the clock, so timers start in the order they ran in.
    places = [
        place
        for place, stay in enumerate(ordered)
        if stay.queue == "timer" and tables.jobs[stay.job].first >= 0
    ]
    ran = sorted((ordered[place] for place in places), key=lambda stay: stay.last)
    for place, stay in zip(places, ran, strict=True):
        ordered[place] = stay
    return ordered


def arrange_stays(tables: Tables) -> None:
    """Gives each stay with a due time a part in `waiting`, and sorts every queue."""
    clocks = [moment.clock for moment in tables.moments]
    queued, waiting = [], []
    for stay in _in_run_order(tables.stays, tables):
        if stay.due <= stay.since:
            queued.append(stay)
        elif stay.due > stay.until:
            stay.queue = WAITING
            waiting.append(stay)
        else:
            due_moment = bisect_left(clocks, stay.due, stay.first, stay.last + 1)
            waiting.append(replace(stay, queue=WAITING, last=due_moment - 1, until=stay.due))
            stay.first, stay.since = due_moment, stay.due
            queued.append(stay)
    waiting.sort(key=lambda stay: stay.due)
    tables.stays = queued + waiting


def rank_timers(walk: Walk, recording: Recording) -> None:
    """Replays each moment at which timers compete, and notes where their order departs."""
    tables = walk.tables
    places = {(stay.queue, stay.job): place for place, stay in enumerate(tables.stays)}
    changes = [0] * (len(tables.moments) + 1)
    for stay in tables.stays:
        if 0 <= stay.due < lib.LG_NEVER:
            changes[stay.first] += 1
            changes[stay.last + 1] -= 1
    budget = _REPLAY_BUDGET
    for index, (moment, timers) in enumerate(
        zip(tables.moments, accumulate(changes), strict=False)
    ):
        if timers < 2:
            continue
        if moment.kind == PICK:
            count = recording.trace.steps.begins[tables.jobs[moment.job].step]
        else:
            count = walk.first_event + bisect_right(walk.moment_of_event, index)
        budget -= count + _EVENTS_AN_ENTRY * timers
        if budget < 0:
            return
        entries = recording.queues_after(count, moment.clock)
        budget -= _EVENTS_AN_ENTRY * (len(entries) - timers)
        for queue, group in groupby(entries, itemgetter(0)):
            jobs = [walk.job_of_event[event] for _, event in group]
            usual = [places.get((QUEUES[queue], job), -1) for job in jobs]
            if usual != sorted(usual):
                tables.ranks += [Rank(index, job) for job in jobs[:_MAX_RANKS]]


def thin_out(tables: Tables, max_rows: int) -> None:
    """Of the jobs that do not run, keeps `max_rows` a queue and only counts the rest."""
    named: Counter[tuple[int, str]] = Counter()
    crowds: Counter[tuple[int, str, int, int]] = Counter()
    kept, ranked = [], {rank.job for rank in tables.ranks}
    for stay in tables.stays:
        if tables.jobs[stay.job].first >= 0 or stay.job in ranked:
            kept.append(stay)
        elif named[stay.loop, stay.queue] < max_rows:
            named[stay.loop, stay.queue] += 1
            kept.append(stay)
        elif stay.first <= stay.last:
            crowds[stay.loop, stay.queue, stay.first, stay.last] += 1
    if len(kept) == len(tables.stays):
        return
    tables.stays = kept
    tables.crowds = [Crowd(*key, size) for key, size in crowds.items()]
    numbers = {old: new for new, old in enumerate(sorted({stay.job for stay in kept}))}
    tables.jobs = [tables.jobs[job] for job in numbers]
    tables.renumber_jobs(lambda job: numbers.get(job, -1))
