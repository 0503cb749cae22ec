"""One run of a search: what to try, and what came of it. Both can go to another process."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from ..api import Loop
from ..api.simulation import drive, simulate
from ..api.trace import Trace
from ..binding import checks, lib
from ..binding.hosts import traits_of
from ..errors import Nondeterministic, ProgramError, Runaway
from ..running import DEFAULT_MAX_STEPS, Program
from ..running.costs import assumptions, turning_points
from ..running.schedule import (
    CHOICE,
    Departures,
    checked_jitter,
    choices_of,
    departures_in,
    is_timed,
    steer,
    text_of,
)
from ..running.steady import Steady
from ..trace.live import trace_of

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
# So many runs, and so many outcomes, get the check of plain coroutines whatever they print.
_ALWAYS_CHECKED = 32


class Attempt(NamedTuple):
    """A schedule to run.

    position, history: of the last departure among the choices of the run that suggested it.
    seed: go on at random, over about that many `slips`.
    is_faster: the last departure is a cost, and a smaller one than the default.
    """

    departures: Departures = ()
    position: int = -1
    history: int = 0
    seed: int | None = None
    slips: int = 0
    is_faster: bool = False


# Delays an operation that doesn't exist. I/O then comes as in a run with late I/O, yet on time.
NOTHING_LATE = Attempt(((lib.LG_CHOICE_LATE, lib.LG_NO_ID, 1),))


class Run(NamedTuple):
    """rest: the choices after the last departure. endless: it was cut off at max_steps.
    timed: costs took their usual time, where the schedule didn't say otherwise."""

    departures: Departures
    rest: bytes
    turning_points: bytes = b""
    timed: bool = False
    output: tuple[str, ...] = ()
    error: str | None = None
    complaint: str | None = None
    endless: bool = False

    @property
    def schedule(self) -> str:
        return text_of(self.departures, self.timed)


def nondeterministic(departures: Departures, difference: str) -> Nondeterministic:
    return Nondeterministic(
        f"the program is itself nondeterministic: run twice under the schedule "
        f"{text_of(departures)!r}, {difference}. Look for a random generator of its own, the "
        "date, threads, and state that outlives a run, such as a global list"
    )


def choices_made(loop: Loop, attempt: Attempt) -> tuple[Departures, bytes, bytes, bool]:
    """The Run's `departures`, `rest`, `turning_points` and `timed`."""
    choices = choices_of(loop)
    departures, position, history, seed, _, _ = attempt
    if position < 0 and (departures or seed is not None):
        return departures_in(choices), b"", b"", is_timed(loop)
    end = (position + 1) * CHOICE.size
    if end:
        last = end <= len(choices) and CHOICE.unpack_from(choices, end - CHOICE.size)
        if not last or last[5] != history or last[:3] != departures[-1]:
            raise nondeterministic(departures[:-1], "it took different steps")
    return departures, choices[end:], turning_points(loop), is_timed(loop)


def error_text(error: BaseException | None) -> str | None:
    if error is None:
        return None
    message = _ADDRESS.sub("", str(error))
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def _cause(stop: BaseException) -> BaseException:
    return stop.__cause__ or stop if isinstance(stop, ProgramError) else stop


def _is_refusal(stop: BaseException) -> bool:
    """Whether loopglass can't simulate the program faithfully, as opposed to its failing."""
    return isinstance(stop, ProgramError) and not (stop.__cause__ or isinstance(stop, Runaway))


class Subject:
    """A program with simulate's options. Calling it makes one run."""

    def __init__(
        self,
        caller: str,
        main: Callable[[Loop], Any],
        jitter: int,
        options: dict[str, Any],
        check: Callable[[Trace], object] | None = None,
    ) -> None:
        checks.function(caller, main)
        if check is not None and not callable(check):
            raise TypeError(f"check needs a function of the trace, not {check!r}")
        if "schedule" in options:
            raise TypeError(f"{caller}() tries every schedule: replay one with simulate(schedule=)")
        self.main = main
        self.jitter = checked_jitter(jitter)
        self.check = check
        self.options = options
        self.steady = Steady()
        self._loop_options = dict(options)
        self._host = self._loop_options.pop("host", "node")
        self._checks_coroutines = self._watches = not self._loop_options.pop("inline", False)
        self._has_plain_coroutines = False
        self._checked: set[int] = set()
        self._runs = 0
        self._until = self._loop_options.pop("until", None)
        max_steps = self._loop_options.pop("max_steps", DEFAULT_MAX_STEPS)
        self._max_steps = checks.count("max_steps", max_steps, lib.LG_NO_ID)

    def __call__(self, attempt: Attempt) -> Run:
        return self.run(attempt)[0]

    def run(self, attempt: Attempt) -> tuple[Run, Loop]:
        """Also gives the closed loop, whose recording can still be read.

        The check of plain coroutines makes a run several times slower, so it is for the first
        runs and then once for each outcome. After a new outcome, the next is expected to be too.
        """
        is_watched = self._watches
        run, loop = self._run_once(attempt, is_watched, self.check)
        self._runs += 1
        is_new = False
        if self._checks_coroutines and (loop.spawned or loop.recorded_workers):
            is_new = (
                self._runs < _ALWAYS_CHECKED or self._outcome_of(run, loop) not in self._checked
            )
        if is_watched or is_new:
            watched = loop if is_watched else self._run_once(attempt, True, None)[1]
            if not (check := watched.watcher and watched.watcher.check):
                self._checks_coroutines = False  # It is asyncio, or another language.
            elif check.has_met_any or watched.recorded_workers:
                self._has_plain_coroutines = True
            self._checked.add(self._outcome_of(run, loop))
        self._watches = is_new and self._checks_coroutines
        return run, loop

    def _outcome_of(self, run: Run, loop: Loop) -> int:
        """After many outcomes with no plain coroutine, the same lines reordered are nothing new."""
        if self._has_plain_coroutines or len(self._checked) < _ALWAYS_CHECKED:
            return hash((run.output, run.complaint))
        return hash((frozenset(run.output), run.complaint, lib.lg_loop_steps(loop.core)))

    def _run_once(
        self, attempt: Attempt, is_watched: bool, check: Callable[[Trace], object] | None
    ) -> tuple[Run, Loop]:
        loop = Loop(self._host, "virtual", True, inline=not is_watched, **self._loop_options)
        try:
            return self.steady.call(self._run_on, loop, attempt, check), loop
        finally:
            loop.close()

    def _run_on(self, loop: Loop, attempt: Attempt, check: Callable[[Trace], object] | None) -> Run:
        recording = loop.recording
        assert recording
        recording.output.echo = False
        steer(loop, attempt.departures, self.jitter, attempt.seed, attempt.slips)
        error = None
        endless = False
        try:
            drive(Program(self.main, loop), self._until, self._max_steps)
        except (ProgramError, SystemExit) as stop:
            if _is_refusal(stop):
                raise
            if isinstance(stop, Runaway) and stop.timed_out:
                stop.trace.schedule = text_of(departures_in(choices_of(loop)), is_timed(loop))
                stop.args = (f"under the schedule {stop.trace.schedule!r}, {stop}",)
                raise
            endless = isinstance(stop, Runaway) and lib.lg_loop_steps(loop.core) > self._max_steps
            if endless and not attempt.departures and attempt.seed is None:
                raise
            error = error_text(_cause(stop))
        if not error and recording.errors:  # asyncio only logs them
            error = error_text(recording.errors[0])
        if loop.exit_status.code and not error:
            error = error_text(SystemExit(loop.exit_status.code))
        made, output = choices_made(loop, attempt), tuple(recording.output.lines)
        complaint = error and f"it stopped with {error}"
        if check:
            trace = trace_of(loop, Trace)
            trace.schedule = text_of(made[0], made[3])
            complaint = _complaint(check, trace) or complaint
        return Run._make((*made, output, error, complaint, endless))

    def assumptions(self, run: Run) -> str:
        traits = traits_of(self._host)
        return assumptions(traits, self.jitter, self.options.get("costs", True), run.timed)

    def replay(self, run: Run) -> tuple[Trace, BaseException | None]:
        """The run's trace and error. Raises Nondeterministic if it now goes another way."""
        error: BaseException | None = None
        try:
            again = partial(simulate, self.main, schedule=run.schedule, **self.options)
            trace = self.steady.call(again)
        except (ProgramError, SystemExit) as stop:
            if _is_refusal(stop) or (isinstance(stop, Runaway) and stop.timed_out):
                raise
            trace, error = stop.trace, _cause(stop)  # type: ignore[union-attr]
        except ValueError:
            raise nondeterministic(run.departures, "it took different steps") from None
        if error is None and trace.errors:
            error = trace.errors[0]
        if trace.exit_status.code and error is None:
            error = SystemExit(trace.exit_status.code)
        _require_same(run, trace.output, error_text(error))
        return trace, error

    def repeat(self, run: Run) -> None:
        """As replay(), but quicker, since it makes no trace."""
        again = self._run_once(Attempt(run.departures), False, None)[0]
        _require_same(run, again.output, again.error)


def _require_same(run: Run, output: Sequence[str], error: str | None) -> None:
    before = [*map(repr, run.output), run.error or "nothing more"]
    now = [*map(repr, output), error or "nothing more"]
    for first, second in zip(before, now, strict=False):
        if first != second:
            raise nondeterministic(run.departures, f"it gave {first} and then {second}")


def _complaint(check: Callable[[Trace], object], trace: Trace) -> str | None:
    try:
        verdict = check(trace)
    except Exception as error:
        return f"the check raised {error_text(error)}"
    return None if verdict is None or verdict else f"the check returned {verdict!r}"
