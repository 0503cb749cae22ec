"""The search over schedules.

Every run lists the choices that it met. Departing at one of those after its own last departure
gives a schedule that no other run suggests, so each is run once. Going breadth first meets them
in order of simplicity: fewest departures, then earliest.

A cost has too many values to list. A run suggests only the next one that changes an order, going
away from the default.
"""

from __future__ import annotations

import random
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import count, islice
from typing import TYPE_CHECKING

from ..binding import lib
from ..running.schedule import CHOICE
from ..running.steady import in_turn, turns
from .batches import in_order
from .runs import Attempt, Run

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from .progress import Progress

DEFAULT_MAX_RUNS = 10_000
MOST_RUNS = 10**9
_MAX_SIMPLIFYING_RUNS = 200
_RANDOM_SERIES = 200


def branches(attempt: Attempt, run: Run, before_event: int = lib.LG_NO_ID) -> Iterator[Attempt]:
    """The schedules that follow this run and then depart from it once more."""
    departures = run.departures
    costs = list(_further_cost(attempt, run))
    choices = enumerate(CHOICE.iter_unpack(run.rest), attempt.position + 1)
    for position, (kind, ordinal, _, options, event, history) in choices:
        if event >= before_event:
            break
        for option in range(1, options):
            yield Attempt((*departures, (kind, ordinal, option)), position, history)
        if kind == lib.LG_CHOICE_COST:
            costs += (
                Attempt((*departures, (kind, ordinal, percent)), position, history, is_faster=down)
                for percent, down in zip(run.turning_points[ordinal], (True, False), strict=True)
                if percent
            )
    # These come last, because a slip of a millisecond is a simpler cause than a slow machine.
    yield from costs


def _further_cost(attempt: Attempt, run: Run) -> Iterator[Attempt]:
    """If the run's last departure is a cost: the same, with that cost further from the default."""
    if run.departures and run.departures[-1][0] == lib.LG_CHOICE_COST and attempt.position >= 0:
        *earlier, (kind, ordinal, percent) = run.departures
        less, more = run.turning_points[ordinal]
        further = less if attempt.is_faster else more
        if further not in (0, percent):
            yield attempt._replace(departures=(*earlier, (kind, ordinal, further)))


def draws_random(run: Run, before_event: int = lib.LG_NO_ID) -> bool:
    """Whether it took a random number after its last departure. No search can try them all."""
    fields = memoryview(run.rest).cast("I")
    kinds = fields[:: CHOICE.size // fields.itemsize].tolist()
    if lib.LG_CHOICE_RANDOM not in kinds:
        return False
    event: int = CHOICE.unpack_from(run.rest, kinds.index(lib.LG_CHOICE_RANDOM) * CHOICE.size)[4]
    return event < before_event


def other_series(seed: int = 0) -> Iterator[Attempt]:
    """Schedules that differ from the default only in their series of random numbers."""
    for number in range(_RANDOM_SERIES):
        series = (seed * _RANDOM_SERIES + number) % (10**9 - 1) + 1
        yield Attempt(((lib.LG_CHOICE_RANDOM, 0, series),))


def _weight(run: Run) -> tuple[int, int]:
    return len(run.departures), sum(option for _, _, option in run.departures)


class Search:
    """outcomes: the simplest run for each output and error. failure: the simplest complained of.
    sampled: how many of the runs were random."""

    def __init__(
        self, run: Callable[[Attempt], Run], max_runs: int, executor: Executor | None = None
    ) -> None:
        self._run = run
        self._max_runs = max_runs
        # A search inside a run that has the turn would wait for ever for other threads.
        self._executor = None if turns.is_mine else executor
        if self._executor and not getattr(getattr(run, "main", None), "traces_itself", False):
            self._run = partial(in_turn, run)
        self._slips = 0
        self.outcomes: dict[tuple[tuple[str, ...], str | None], Run] = {}
        self.failure: Run | None = None
        self.runs = self.sampled = 0
        self.complete = True
        self.draws_random = False

    def go(self, seed: int, progress: Progress, stop_at_failure: bool = False) -> None:
        too_many = self._enumerate(progress, stop_at_failure)
        self.complete &= not self.draws_random
        if stop_at_failure and self.failure:
            return
        if too_many:
            seeds = random.Random(seed)
            attempts = (Attempt(seed=seeds.getrandbits(64), slips=self._slips) for _ in count())
            self._sample(attempts, progress, stop_at_failure)
        elif self.draws_random:
            self._sample(other_series(seed), progress, stop_at_failure)

    def _enumerate(self, progress: Progress, stop_at_failure: bool) -> bool:
        """Once it is known that there are too many schedules, leaves half the runs to chance."""
        waiting = deque([Attempt()])
        room = self._max_runs - 1
        with closing(in_order(self._run, waiting, self._executor)) as results:
            for attempt, run in results:
                if not self.runs:
                    self._slips = sum(
                        choice[0] == lib.LG_CHOICE_SLIP for choice in CHOICE.iter_unpack(run.rest)
                    )
                self.runs += 1
                self.draws_random = self.draws_random or draws_random(run)
                self.outcomes.setdefault((run.output, run.error), run)
                if run.complaint and not self.failure:
                    self.failure = run
                    if stop_at_failure:
                        self.complete = False
                        break
                if run.endless:
                    self.complete = False
                elif room >= 0:
                    found = list(islice(branches(attempt, run), room + 1))
                    waiting += found
                    room -= len(found)
                if room < 0 and 2 * self.runs >= self._max_runs:
                    self.complete = False
                    break
                progress.show(self.runs, self._max_runs - max(room, 0))
        return room < 0

    def _sample(
        self, attempts: Iterator[Attempt], progress: Progress, stop_at_failure: bool
    ) -> None:
        known_failure = self.failure
        waiting = deque(islice(attempts, self._max_runs - self.runs))
        total = self.runs + len(waiting)
        with closing(in_order(self._run, waiting, self._executor)) as results:
            for _, run in results:
                self.runs += 1
                self.sampled += 1
                self._keep_if_simpler(run)
                if stop_at_failure and self.failure:
                    break
                progress.show(self.runs, total)
        if self.failure is not known_failure:
            self._simplify_failure()

    def _keep_if_simpler(self, run: Run) -> None:
        key = run.output, run.error
        if _weight(run) < _weight(self.outcomes.setdefault(key, run)):
            self.outcomes[key] = run
        if run.complaint and (not self.failure or _weight(run) < _weight(self.failure)):
            self.failure = run

    def _simplify_failure(self) -> None:
        """A random schedule departs all over. Drops the departures that the failure can spare."""
        assert self.failure
        at = len(self.failure.departures)
        for _ in range(_MAX_SIMPLIFYING_RUNS):
            departures = self.failure.departures
            at = min(at, len(departures)) - 1
            if at < 0:
                return
            self._keep_if_simpler(self._run(Attempt(departures[:at] + departures[at + 1 :])))
