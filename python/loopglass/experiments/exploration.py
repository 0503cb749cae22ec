"""explore: every order that a real engine may produce."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from time import monotonic
from typing import TYPE_CHECKING, Any, Literal

from ..api import Loop
from ..api.trace import Trace
from ..binding import checks, lib
from ..running.schedule import checked_seed
from ..trace.live import trace_of
from .batches import checked_executor
from .coverage import MOST_DEPTH
from .progress import Progress
from .runs import NOTHING_LATE, Run, Subject
from .search import DEFAULT_MAX_RUNS, MOST_RUNS, Search

if TYPE_CHECKING:
    from concurrent.futures import Executor

# A program that tosses a coin passes this many replays once in 65,536 searches.
_REPLAYS = 16
_REPLAY_SECONDS = 1.0
# For each value of `only`: what has to differ for two runs to count as two outcomes.
_COMPARED: dict[str | None, Callable[[Run], object]] = {
    None: id,
    "last-line": lambda run: (run.output[-1:], run.error),
    "failures": lambda run: run.error,
}


class Outcome:
    """One way in which a program can go.

    output: the printed lines.
    error: the exception that stopped it, or None.
    schedule: the simplest schedule that gives it, for `simulate(main, schedule=...)`.
    complaint: why this run fails, by its error or the `check`; or None.
    """

    def __init__(self, subject: Subject, run: Run) -> None:
        self._subject = subject
        self._run = run
        self.output = list(run.output)
        self.complaint = run.complaint
        # An exception may not survive the trip from another process, so it is raised again here.
        self.error = self._replayed[1] if run.error else None

    @property
    def schedule(self) -> str:
        return self._run.schedule

    @cached_property
    def _replayed(self) -> tuple[Trace, BaseException | None]:
        return self._subject.replay(self._run)

    @property
    def trace(self) -> Trace:
        """Every step of it. The program is run again for this."""
        return self._replayed[0]

    def _usual_trace(self, default: Outcome) -> Trace:
        """What to compare it with. Once any I/O is late, the rest no longer comes in batches."""
        if all(kind != lib.LG_CHOICE_LATE for kind, _, _ in self._run.departures):
            return default.trace
        return trace_of(self._subject.run(NOTHING_LATE)[1], Trace)

    def _identity(self) -> object:
        return self._run.departures, self._run.output, self._run.error

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Outcome) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        return f"Outcome(output={self.output!r}, error={self.error!r}, schedule={self.schedule!r})"


class Exploration:
    """What explore() found. Printed or shown in a notebook, it has the outcomes side by side.

    outcomes: one for each distinct output and error, simplest schedule first.
    runs: how many schedules were run; `sampled` of them were picked at random.
    complete: whether that was every schedule, under the `assumptions` about the machine. It
        never is for a program that takes numbers from `Math.random` or `loop.random`.
    failure: the Outcome of the simplest schedule that gives an error or fails the `check`.
    """

    def __init__(self, subject: Subject, search: Search, only: str | None = None) -> None:
        runs = sorted(search.outcomes.values(), key=lambda run: len(run.departures))
        simplest: dict[object, Run] = {}
        for run in runs:
            simplest.setdefault(_COMPARED[only](run), run)
        self.outcomes = [Outcome(subject, run) for run in simplest.values()]
        self.only = only
        self.runs = search.runs
        self.sampled = search.sampled
        self.complete = search.complete
        self._draws_random = search.draws_random
        self.failure = Outcome(subject, search.failure) if search.failure else None
        self.jitter = subject.jitter
        self.assumptions = subject.assumptions(runs[0])
        self.seed = search.seed
        self._checked = subject.check is not None
        self._coverage = search.coverage
        self._is_stopped = search.is_stopped

    def chance_to_miss(self, depth: int = 1) -> float:
        """At most how likely the search was to miss a given race of I/O with no stated latency.

        depth: how many pairs of operations have to complete in a certain order to bring it out.
        """
        depth = checks.count("depth", depth, MOST_DEPTH)
        return 0.0 if self.complete else self._coverage.chance_to_miss(depth)

    def __repr__(self) -> str:
        from .report import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from .report import as_html

        return as_html(self)


def _require_repeatable(subject: Subject, runs: list[Run]) -> None:
    """Replays some outcomes: all the replays for a quick program, and one for a slow one."""
    deadline = monotonic() + _REPLAY_SECONDS
    for number in range(_REPLAYS):
        subject.repeat(runs[number * len(runs) // _REPLAYS])
        if monotonic() > deadline:
            return


def explore(
    main: Callable[[Loop], Any],
    *,
    jitter: int = 1,
    check: Callable[[Trace], object] | None = None,
    stop_at_failure: bool = False,
    only: Literal["last-line", "failures"] | None = None,
    max_runs: int = DEFAULT_MAX_RUNS,
    seed: int = 0,
    executor: Executor | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Exploration:
    """Simulates main(loop) under every schedule that a real engine may follow.

    jitter: how many milliseconds may slip by unnoticed, in all.
    check: a test of each trace, which fails by raising or returning False. So does a run that
        stops with an error. The result's `failure` is the simplest schedule that fails.
    stop_at_failure: end the search at the first run that fails.
    only: tell outcomes apart by their "last-line" and error, or by their "failures" alone.
    max_runs: with more schedules than this, up to half the runs are random, from `seed`, and the
        rest go to the simplest, and the result is not `complete`.
    executor: any concurrent.futures executor. The result is the same as without.
    progress: whether to show a progress bar; by default, when someone is kept waiting.

    Printing and JavaScript's computation take as long as on anything from a fast machine to a slow
    one, unless costs=False.

    Other keywords are those of `simulate`. Raises Nondeterministic if the program goes two ways
    under one schedule.
    """
    subject = Subject("explore", main, jitter, options, check)
    max_runs = checks.count("max_runs", max_runs, MOST_RUNS)
    seed = checked_seed(seed)
    if only is not None:
        checks.one_of("only", only, ("last-line", "failures"))
    if not isinstance(stop_at_failure, bool):
        raise TypeError(f"stop_at_failure needs True or False, not {stop_at_failure!r}")
    search = Search(subject, max_runs, seed, stop_at_failure, checked_executor(executor))
    with Progress("exploring", progress) as bar:
        subject.steady.call(search.go, bar)
    subject.steady.call(_require_repeatable, subject, list(search.outcomes.values()))
    return Exploration(subject, search, only)
