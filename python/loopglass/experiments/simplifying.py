"""Makes a random schedule that fails into a short one. A random schedule departs all over."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Callable, Iterator

from ..binding import lib
from ..running.schedule import Departures
from .runs import Attempt, Run

_MOST_RUNS, _MOST_RUNS_ON_ONE = 500, 125
_FEW_DEPARTURES = 5


def weight(run: Run) -> tuple[int, int]:
    """The simpler of two runs has less."""
    return len(run.departures), sum(option for _, _, option in run.departures)


def simplify(failure: Run, run: Callable[[Attempt], Run], random: Iterator[Attempt]) -> None:
    """Gives `run` simpler schedules. If the failure stays long, another random one may not."""
    runs = 0
    while runs < _MOST_RUNS:
        if failure.complaint:
            failure, spent = _shortened(failure, run, min(_MOST_RUNS_ON_ONE, _MOST_RUNS - runs))
            if len(failure.departures) <= _FEW_DEPARTURES:
                return
            runs += spent
        failure = run(next(random))
        runs += 1


def _shortened(failure: Run, run: Callable[[Attempt], Run], most_runs: int) -> tuple[Run, int]:
    """Drops ever shorter rows of departures. Also gives the number of runs that it took."""
    runs, size = 0, len(failure.departures)
    while size > 1:
        size, end = -(-size // 2), len(failure.departures)
        while end > 0 and runs < most_runs:
            departures, start = failure.departures, max(end - size, 0)
            tried = run(Attempt(_with_small_numbers(departures[:start] + departures[end:])))
            runs += 1
            if tried.complaint and weight(tried) < weight(failure):
                failure = tried
            end = min(start, len(failure.departures))
    return failure, runs


def _with_small_numbers(departures: Departures) -> Departures:
    """The same schedule: of how late things are, only the order counts."""
    ranks = sorted({option for kind, _, option in departures if kind == lib.LG_CHOICE_LATE})
    return tuple(
        (kind, ordinal, bisect(ranks, option) if kind == lib.LG_CHOICE_LATE else option)
        for kind, ordinal, option in departures
    )
