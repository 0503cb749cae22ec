"""Puts stays in the core's order, and splits them where a timer falls due."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from itertools import accumulate

from ..binding import lib
from ..trace.events import QUEUES
from .recording import Recording, in_queue_order
from .rows import PICK, Crowd, Rank, Stay, Tables
from .walk import Walk

WAITING = "waiting"
_MAX_RANKS = 24  # as many entries as the player names in one queue
_MAX_COMPARED = 100
# Replays for one window may read this many events in all, a tenth of a second's work.
_REPLAY_BUDGET = 20_000_000
_EVENTS_AN_ENTRY = 100  # what reading one entry from Python costs
_EVENTS_A_SORT = 20  # and what ordering one timer does


def _in_run_order(tables: Tables, recording: Recording) -> list[Stay]:
    """One replay with every stay pending at once orders the queues of all moments."""
    ordered = in_queue_order(recording.trace, tables.stays)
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


def arrange_stays(tables: Tables, recording: Recording) -> None:
    """Gives each stay with a due time a part in `waiting`, and sorts every queue."""
    clocks = [moment.clock for moment in tables.moments]
    queued, waiting = [], []
    for stay in _in_run_order(tables, recording):
        if stay.due <= stay.since:
            queued.append(stay)
        elif stay.due > stay.until:
            stay.queue = WAITING
            waiting.append(stay)
        else:
            due_moment = bisect_left(clocks, stay.due, stay.first, stay.last + 1)
            period = stay.first, stay.since, due_moment - 1, stay.due
            waiting.append(Stay(stay.loop, stay.job, WAITING, stay.group, stay.due, *period))
            stay.first, stay.since = due_moment, stay.due
            queued.append(stay)
    waiting.sort(key=lambda stay: stay.due)
    tables.stays = queued + waiting


def rank_timers(walk: Walk, recording: Recording) -> None:
    """Replays each moment at which timers compete, and notes where their order departs."""
    if walk.unnamed:  # tens of thousands of jobs: one replay would use up the budget
        return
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
        budget -= count + _EVENTS_AN_ENTRY * min(timers, _MAX_COMPARED) + _EVENTS_A_SORT * timers
        if budget < 0:
            return
        for queue, events in recording.queues_after(count, moment.clock, _MAX_COMPARED).items():
            jobs = [walk.job_of_event[event] for event in events if event in walk.job_of_event]
            usual = [places.get((queue, job), -1) for job in jobs]
            if usual != sorted(usual):
                tables.ranks += [Rank(index, job) for job in jobs[:_MAX_RANKS]]


def count_unnamed(walk: Walk, loop: int) -> None:
    """Turns the changes in the number of jobs that have no row into crowds."""
    clocks = [moment.clock for moment in walk.tables.moments]
    changes: Counter[tuple[str, int]] = Counter()
    for (queue, due, moment), change in walk.unnamed.items():
        due_moment = bisect_left(clocks, due, moment)
        changes[WAITING, moment] += change
        changes[WAITING, due_moment] -= change
        changes[QUEUES[queue], due_moment] += change
    walk.tables.crowds = [
        Crowd(loop, queue, first, len(clocks) - 1, change)
        for (queue, first), change in changes.items()
        if change and first < len(clocks)
    ]
