"""Works out the order in which the player lists the jobs of each queue, by asking the core."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import count, groupby
from operator import attrgetter

from ..binding import lib
from ..trace.events import QUEUES
from .recording import Recording, in_queue_order
from .rows import PICK, Crowd, Placement, Rank, Tables
from .walk import Walk

WAITING = "waiting"
_NEVER = lib.LG_NEVER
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
    ran = sorted((ordered[place] for place in places), key=attrgetter("last"))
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
    waiting.sort(key=attrgetter("due"))
    tables.placements = queued + waiting


def _sizes(placements: list[Placement]) -> Iterator[int]:
    """How many of them there are at each moment."""
    firsts, lasts = (sorted(map(attrgetter(end), placements)) for end in ("first", "last"))
    return (bisect_right(firsts, moment) - bisect_left(lasts, moment) for moment in count())


def rank_timers(walk: Walk) -> None:
    """Replays each moment at which timers compete, and notes where their order departs."""
    if walk.unnamed:  # tens of thousands of jobs: one replay would use up the budget
        return
    tables, recording = walk.tables, walk.recording
    timers = [placement for placement in tables.placements if 0 <= placement.due < _NEVER]
    counts = zip(tables.moments, _sizes(timers), _sizes(tables.placements), strict=False)
    places: dict[str, dict[int, int]] = {}  # of each queue's jobs
    for queue, placements in groupby(tables.placements, attrgetter("queue")):
        places[queue] = dict(zip(map(attrgetter("job"), placements), count(), strict=False))
    budget = _REPLAY_BUDGET
    for index, (moment, timer_count, pending) in enumerate(counts):
        if timer_count < 2:
            continue
        if moment.kind == PICK:
            seen = recording.trace.steps.begins[tables.jobs[moment.job].step]
        else:
            seen = walk.first_event + bisect_right(walk.moment_of_event, index)
        budget -= _COST_OF_REPLAY + _COST_OF_READING * min(pending, _MAX_COMPARED) + pending
        if budget < 0:
            return
        for queue, events in recording.queues_after(seen, moment.clock, _MAX_COMPARED).items():
            jobs = [walk.job_of_event[event] for event in events if event in walk.job_of_event]
            usual = [places.get(queue, {}).get(job, -1) for job in jobs]
            if usual != sorted(usual):
                tables.ranks += [Rank(index, job) for job in jobs[:_MAX_RANKS]]


def count_unnamed(walk: Walk) -> None:
    """Makes a crowd of each change in the number of jobs that have no row."""
    if not walk.unnamed:
        return
    clocks = [moment.clock for moment in walk.tables.moments]
    changes: Counter[tuple[str, int]] = Counter()
    for (queue, due, moment), change in walk.unnamed.items():
        due_moment = bisect_left(clocks, due, moment)
        changes[WAITING, moment] += change
        changes[WAITING, due_moment] -= change
        changes[QUEUES[queue], due_moment] += change
    walk.tables.crowds = [
        Crowd(walk.loop, queue, first, len(clocks) - 1, change)
        for (queue, first), change in changes.items()
        if change and first < len(clocks)
    ]
