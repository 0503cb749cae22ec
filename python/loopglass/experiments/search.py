"""The search over schedules.

Every run lists the choices that it met. Departing at one of those after its own last departure
gives a schedule that no other run suggests, so each is run once. Going breadth first meets them
in order of simplicity: fewest departures, then earliest.

A cost has too many values to list. A run suggests only the next one that changes an order, going
away from the default.

If there are too many schedules, up to half of the runs are random. They come as soon as that is
clear, because they reach a race that needs many departures far sooner.
"""

from __future__ import annotations

import random
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import count, islice
from math import prod
from typing import TYPE_CHECKING

from ..binding import lib
from ..running.costs import PERCENT_RANGE
from ..running.schedule import CHOICE
from ..running.steady import is_inside_one_at_a_time, one_at_a_time
from .batches import in_order
from .coverage import Coverage
from .progress import Progress
from .runs import Attempt, Run
from .simplifying import simplify, weight

if TYPE_CHECKING:
    from concurrent.futures import Executor

DEFAULT_MAX_RUNS = 10_000
MOST_RUNS = 10**9
_RANDOM_SERIES = 200
# How far one run's estimate of the number of schedules must pass max_runs to be believed.
_ESTIMATE_MARGIN = 10
_SAMPLES_QUEUED = 20_000  # enough to keep an executor busy
_COST, _LATE, _RANDOM = lib.LG_CHOICE_COST, lib.LG_CHOICE_LATE, lib.LG_CHOICE_RANDOM


def branches(attempt: Attempt, run: Run, before_event: int = lib.LG_NO_ID) -> Iterator[Attempt]:
    """The schedules that follow this run and then depart from it once more."""
    departures, position = run.departures, attempt.position
    is_cost = departures and departures[-1][0] == _COST and position >= 0
    costs = list(_further_cost(attempt, run)) if is_cost else []
    for kind, ordinal, _, options, event, history in CHOICE.iter_unpack(run.rest):
        if event >= before_event:
            break
        position += 1
        for option in range(1, options):
            yield Attempt((*departures, (kind, ordinal, option)), position, history)
        if kind == _COST:
            for is_faster, percent in _turning_points(run, ordinal).items():
                longer = *departures, (kind, ordinal, percent)
                costs.append(Attempt(longer, position, history, is_faster=is_faster))
    # These come last, because a slip of a millisecond is a simpler cause than a slow machine.
    yield from costs


def _turning_points(run: Run, cost: int) -> dict[bool, int]:
    """The next percentages to try, by whether they are below the run's own."""
    if not run.turning_points:
        return {}
    less, more = PERCENT_RANGE.unpack_from(run.turning_points, cost * PERCENT_RANGE.size)
    return {is_less: percent for is_less, percent in ((True, less), (False, more)) if percent}


def _further_cost(attempt: Attempt, run: Run) -> Iterator[Attempt]:
    """The same schedule, with the cost that is its last departure further from the default."""
    *earlier, (kind, ordinal, percent) = run.departures
    further = _turning_points(run, ordinal).get(attempt.is_faster, percent)
    if further != percent:
        yield attempt._replace(departures=(*earlier, (kind, ordinal, further)))


def draws_random(run: Run, before_event: int = lib.LG_NO_ID) -> bool:
    """Whether it took a random number after its last departure. No search can try them all."""
    for kind, _, _, _, event, _ in CHOICE.iter_unpack(run.rest):
        if kind == _RANDOM:
            return bool(event < before_event)
    return False


def _orders_of_io(run: Run) -> int:
    """An estimate, as if every run had as many options as this one."""
    choices = CHOICE.iter_unpack(run.rest)
    options = (choice[3] for choice in choices if choice[0] == lib.LG_CHOICE_COMPLETION)
    return prod(islice((count for count in options if count > 1), 64))  # 2**64 is plenty


def other_series(seed: int = 0) -> Iterator[Attempt]:
    """Schedules that differ from the default only in their series of random numbers."""
    for number in range(_RANDOM_SERIES):
        series = (seed * _RANDOM_SERIES + number) % (10**9 - 1) + 1
        yield Attempt(((_RANDOM, 0, series),))


def _count_of(kind: int, choices: Iterable[tuple[int, ...]]) -> int:
    return [choice[0] for choice in choices].count(kind)


class Search:
    """outcomes: the simplest run for each output and error. failure: the simplest complained of.
    sampled: how many of the runs were random. is_stopped: it ended at its first failure."""

    def __init__(
        self,
        run: Callable[[Attempt], Run],
        max_runs: int,
        seed: int,
        stop_at_failure: bool,
        executor: Executor | None = None,
    ) -> None:
        self._run = run
        self._max_runs = max_runs
        self._stops_at_failure = stop_at_failure
        # Runs on threads wait for one lock. A search inside the run that holds it can't use them.
        self._executor = None if is_inside_one_at_a_time() else executor
        if self._executor and not getattr(getattr(run, "main", None), "traces_itself", False):
            self._run = partial(one_at_a_time, run)
        self._slips = 0
        self._sampled_failure: Run | None = None
        self.seed = seed
        self.outcomes: dict[tuple[tuple[str, ...], str | None], Run] = {}
        self.failure: Run | None = None
        self.runs = self.sampled = 0
        self.coverage = Coverage()
        self.complete = self.draws_random = self.is_stopped = False

    def go(self, progress: Progress) -> None:
        self._enumerate(progress)
        if self.draws_random and not (self.sampled or self.is_stopped):
            self._sample(other_series(self.seed), _RANDOM_SERIES, progress)
        if self.failure and self.failure is self._sampled_failure:
            others = self._random_attempts(~self.seed % 2**64)
            simplify(
                self.failure, lambda attempt: self._keep_if_simpler(self._run(attempt)), others
            )

    def _enumerate(self, progress: Progress) -> None:
        waiting, listed, most = deque([Attempt()]), 1, self._max_runs
        has_endless_run = False
        with closing(in_order(self._run, waiting, self._executor)) as results:
            for attempt, run in results:
                self._count(run)
                self.draws_random = self.draws_random or draws_random(run)
                if self.runs == 1:
                    self._slips = _count_of(lib.LG_CHOICE_SLIP, CHOICE.iter_unpack(run.rest))
                    if _orders_of_io(run) > most * _ESTIMATE_MARGIN:
                        self._sample_schedules(progress)
                if self.is_stopped:
                    return
                has_endless_run |= run.endless
                if listed <= most and not run.endless:
                    before = len(waiting)
                    waiting += islice(branches(attempt, run), most + 1 - listed)
                    listed += len(waiting) - before
                if listed > most and not self.sampled:
                    self._sample_schedules(progress)
                if self.runs == most or self.is_stopped:
                    break
                progress.show(self.runs, min(listed + self.sampled, most))
        has_run_all = self.runs - self.sampled == listed
        self.complete = has_run_all and not (has_endless_run or self.draws_random)

    def _random_attempts(self, seed: int) -> Iterator[Attempt]:
        seeds = random.Random(seed)
        return (Attempt(seed=seeds.getrandbits(64), slips=self._slips) for _ in count())

    def _sample_schedules(self, progress: Progress) -> None:
        self._sample(self._random_attempts(self.seed), self._max_runs // 2, progress)

    def _sample(self, attempts: Iterator[Attempt], wanted: int, progress: Progress) -> None:
        if self.is_stopped:
            return
        total = min(self.runs + wanted, self._max_runs)
        attempts = islice(attempts, total - self.runs)
        waiting = deque(islice(attempts, _SAMPLES_QUEUED if self._executor else 1))
        with closing(in_order(self._run, waiting, self._executor)) as results:
            for attempt, run in results:
                self.sampled += 1
                self._count(run)
                if self.failure is run:
                    self._sampled_failure = run
                if attempt.seed is not None:
                    contenders = max(self.coverage.contenders, _count_of(_LATE, run.departures))
                    self.coverage = Coverage(self.sampled, contenders)
                if self.is_stopped:
                    return
                waiting += islice(attempts, 1)
                progress.show(self.runs, total if attempt.seed is None else self._max_runs)

    def _count(self, run: Run) -> None:
        self.runs += 1
        if self.sampled:
            self._keep_if_simpler(run)
        else:  # So far the runs have come in order of simplicity.
            self.outcomes.setdefault((run.output, run.error), run)
            if run.complaint and not self.failure:
                self.failure = run
        self.is_stopped = self._stops_at_failure and self.failure is not None

    def _keep_if_simpler(self, run: Run) -> Run:
        key = run.output, run.error
        if weight(run) < weight(self.outcomes.setdefault(key, run)):
            self.outcomes[key] = run
        if run.complaint and (not self.failure or weight(run) < weight(self.failure)):
            self.failure = run
        return run
