"""One run of a search: what to try, and what came of it. Both can go to another process."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from ..api.simulation import drive, simulate, simulated_loop
from ..api.trace import Trace
from ..binding import checks, lib
from ..binding.hooks import not_callable
from ..binding.hosts import traits_of
from ..errors import Nondeterministic, ProgramError, Runaway
from ..running import DEFAULT_MAX_STEPS, Program
from ..running.costs import TurningPoints, assumptions, turning_points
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

if TYPE_CHECKING:
    from ..api import Loop

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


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


class Run(NamedTuple):
    """rest: the choices after the last departure. endless: it was cut off at max_steps.
    timed: costs took their usual time, where the schedule didn't say otherwise."""

    departures: Departures
    rest: bytes
    turning_points: TurningPoints = ()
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


def choices_made(loop: Loop, attempt: Attempt) -> tuple[Departures, bytes, TurningPoints, bool]:
    """The first fields of the Run."""
    return *_split_choices(loop, attempt), turning_points(loop), is_timed(loop)


def _split_choices(loop: Loop, attempt: Attempt) -> tuple[Departures, bytes]:
    choices = choices_of(loop)
    departures, position, history, seed, *_ = attempt
    if position < 0:
        is_default = seed is None and not departures
        return ((), choices) if is_default else (departures_in(choices), b"")
    end = (position + 1) * CHOICE.size
    if end <= len(choices):
        last = CHOICE.unpack_from(choices, end - CHOICE.size)
        if last[5] == history and last[:3] == departures[-1]:
            return departures, choices[end:]
    raise nondeterministic(departures[:-1], "it took different steps")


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
        if not callable(main):
            raise not_callable(caller, main)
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
        self._checks_coroutines = not self._loop_options.pop("inline", False)
        self._watches, self._has_coroutines = self._checks_coroutines, False
        self._until = self._loop_options.pop("until", None)
        max_steps = self._loop_options.pop("max_steps", DEFAULT_MAX_STEPS)
        self._max_steps = checks.count("max_steps", max_steps, lib.LG_NO_ID)

    def __call__(self, attempt: Attempt) -> Run:
        return self.run(attempt)[0]

    def run(self, attempt: Attempt) -> tuple[Run, Loop]:
        """Also gives the closed loop, whose recording can still be read."""
        watched = self._watches
        loop = simulated_loop(inline=not watched, **self._loop_options)
        try:
            run = self.steady.call(self._run_on, loop, attempt)
        finally:
            loop.close()
        # Watching for plain coroutines doubles the cost of a run, so it stops after a first run
        # that has none, and starts again for good if one turns up.
        if loop.spawned or loop.recorded_workers:
            self._watches = self._has_coroutines = self._checks_coroutines
            return (run, loop) if watched == self._watches else self.run(attempt)
        self._watches = self._has_coroutines
        return run, loop

    def _run_on(self, loop: Loop, attempt: Attempt) -> Run:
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
        if not error and loop.recording and loop.recording.errors:  # asyncio only logs them
            error = error_text(loop.recording.errors[0])
        if loop.exit_status.code and not error:
            error = error_text(SystemExit(loop.exit_status.code))
        assert loop.recording
        output = tuple(loop.recording.output.lines)
        run = Run(*choices_made(loop, attempt), output, error, None, endless)
        if not self.check:
            return run
        trace = trace_of(loop, Trace)
        trace.schedule = run.schedule
        complaint = _complaint(self.check, trace) or (error and f"it stopped with {error}")
        return run._replace(complaint=complaint)

    def assumptions(self, run: Run) -> str:
        traits = traits_of(self.options.get("host", "node"))
        return assumptions(traits, self.jitter, self.options.get("costs", True), run.timed)

    def replay(self, run: Run, stack: bool = True) -> tuple[Trace, BaseException | None]:
        """The run's trace and error. Raises Nondeterministic if it now goes another way."""
        error: BaseException | None = None
        try:
            options = {"stack": stack, **self.options}
            trace = self.steady.call(lambda: simulate(self.main, schedule=run.schedule, **options))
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
        before = [*map(repr, run.output), run.error or "nothing more"]
        now = [*map(repr, trace.output), error_text(error) or "nothing more"]
        for first, second in zip(before, now, strict=False):
            if first != second:
                raise nondeterministic(run.departures, f"it gave {first} and then {second}")
        return trace, error


def _complaint(check: Callable[[Trace], object], trace: Trace) -> str | None:
    try:
        verdict = check(trace)
    except Exception as error:
        return f"the check raised {error_text(error)}"
    return None if verdict is None or verdict else f"the check returned {verdict!r}"
