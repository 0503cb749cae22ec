"""Works out the order in which the player lists the jobs of each queue, by asking the core."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from itertools import accumulate

from ..binding import lib
from ..trace.events import QUEUES
from .recording import Recording, in_queue_order
from .rows import PICK, Crowd, Placement, Rank, Tables
from .walk import Walk

WAITING = "waiting"
_MAX_RANKS = 24  # as many entries as the player names in one queue
_MAX_COMPARED = 100
# A replay costs what is pending at its moment. These are in units of sorting one entry, and the
# budget for one window is about a tenth of a second's work.
_REPLAY_BUDGET = 1_000_000
_COST_OF_REPLAY, _COST_OF_READING = 200, 5


def _in_run_order(tables: Tables, recording: Recording) -> list[Placement]:
    """Sorts them as if all were queued at once, which gives one order that fits every moment."""
    ordered = in_queue_order(recording.trace, tables.placements)
    # Which timer list goes first changes with the clock, so timers start in the order they ran in.
    places = [
        place
        for place, placement in enumerate(ordered)
        if placement.queue == "timer" and tables.jobs[placement.job].first >= 0
    ]
    ran = sorted((ordered[place] for place in places), key=lambda placement: placement.last)
    for place, placement in zip(places, ran, strict=True):
        ordered[place] = placement
    return ordered


def arrange_placements(tables: Tables, recording: Recording) -> None:
    """Sorts every queue, and shows each timer under `waiting` until it is due."""
    clocks = [moment.clock for moment in tables.moments]
    queued, waiting = [], []
    for placement in _in_run_order(tables, recording):
        if placement.due <= placement.since:
            queued.append(placement)
        elif placement.due > placement.until:
            placement.queue = WAITING
            waiting.append(placement)
        else:
            due_moment = bisect_left(clocks, placement.due, placement.first, placement.last + 1)
            period = placement.first, placement.since, due_moment - 1, placement.due
            waiting.append(
                Placement(
                    placement.loop, placement.job, WAITING, placement.group, placement.due, *period
                )
            )
            placement.first, placement.since = due_moment, placement.due
            queued.append(placement)
    waiting.sort(key=lambda placement: placement.due)
    tables.placements = queued + waiting


def rank_timers(walk: Walk, recording: Recording) -> None:
    """Replays each moment at which timers compete, and notes where their order departs."""
    if walk.unnamed:  # tens of thousands of jobs: one replay would use up the budget
        return
    tables = walk.tables
    places = {
        (placement.queue, placement.job): place for place, placement in enumerate(tables.placements)
    }
    timers_added, jobs_added = ([0] * (len(tables.moments) + 1) for _ in range(2))
    for placement in tables.placements:
        for index, change in (placement.first, 1), (placement.last + 1, -1):
            jobs_added[index] += change
            timers_added[index] += change * (0 <= placement.due < lib.LG_NEVER)
    budget = _REPLAY_BUDGET
    counts = zip(tables.moments, accumulate(timers_added), accumulate(jobs_added), strict=False)
    for index, (moment, timers, pending) in enumerate(counts):
        if timers < 2:
            continue
        if moment.kind == PICK:
            count = recording.trace.steps.begins[tables.jobs[moment.job].step]
        else:
            count = walk.first_event + bisect_right(walk.moment_of_event, index)
        budget -= _COST_OF_REPLAY + _COST_OF_READING * min(pending, _MAX_COMPARED) + pending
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
