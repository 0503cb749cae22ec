"""Running a program, a function of the loop, from start to end."""

from __future__ import annotations

from types import CoroutineType

from . import _arguments
from ._core import Promise, check, lib
from ._hooks import exception_of, not_callable
from ._listeners import label_of
from .errors import CoroutineOrderError, Exit, ProgramError, Runaway
from .loop import Loop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Literal

    from .trace.trace import Trace

DEFAULT_MAX_STEPS = 1_000_000


class Program:
    """One run of `main`, as the first task of a loop."""

    def __init__(
        self, main: Callable[..., object], loop: Loop, args: tuple[object, ...] = ()
    ) -> None:
        self.loop = loop
        self._main = main
        self._args = args
        self._coroutine: CoroutineType[Any, Any, Any] | None = None
        self._result: Any = None
        if loop._watcher:
            loop._watcher.expect(main)
        self._check = loop._watcher.check if loop._watcher else None
        label = label_of(main, "script")
        check(lib.lg_loop_script(loop._c, loop._callback(self._start, label=label)))

    def _start(self) -> None:
        self._result = self._main(self.loop, *self._args)
        if isinstance(self._result, CoroutineType):
            self._coroutine = self._result
            if self._check:
                self._check.main = self._coroutine
            self._result = self.loop.spawn(self._coroutine)

    def run(self, until: float | None, max_steps: int = 0) -> None:
        deadline_ns = lib.LG_NEVER if until is None else _arguments.duration_ns("until", until)
        self.loop._max_steps = max_steps
        try:
            # One step more, to tell a program of exactly max_steps from a longer one.
            stop = self.loop._run(deadline_ns, max_steps and max_steps + 1)
        except Exit:
            return
        except Exception as error:
            if self._check:
                self._check.conclude(error)
            raise
        if self._check:
            self._check.conclude(None)
        if stop == lib.LG_STOP_DEADLINE:
            self.loop._stopped = f"It was stopped at until={until:g} ms, with more still to run."
        if stop == lib.LG_STOP_STEPS:
            from .diagnosis import endless

            raise Runaway(endless(self.loop, max_steps))
        if stop == lib.LG_STOP_DONE and self._coroutine and self._result.state == "pending":
            from .diagnosis import stuck

            raise Runaway(stuck(self._coroutine))

    def result(self) -> Any:
        """What main gave, awaited; None if that is still pending."""
        if not isinstance(self._result, Promise):
            return self._result
        if self._result.state == "rejected":
            raise exception_of(self._result.reason)
        return self._result.value if self._result.state == "fulfilled" else None


def run(
    main: Callable[[Loop], Any],
    *,
    host: Literal["node", "browser"] = "node",
    until: float | None = None,
    **options: Any,
) -> Any:
    """Runs main(loop) on the real clock with real I/O, and returns its (awaited) result.

    until: stop after this many milliseconds. Other keywords go to `Loop`.
    """
    if not callable(main):
        raise not_callable("run", main)
    with Loop(host, **options) as loop:
        program = Program(main, loop)
        program.run(until)
        return program.result()


def simulate(
    main: Callable[[Loop], Any],
    *,
    host: Literal["node", "browser"] = "node",
    until: float | None = None,
    max_steps: int = DEFAULT_MAX_STEPS,
    schedule: str | None = None,
    seed: int | None = None,
    jitter: int = 1,
    stack: bool | int = True,
    inline: bool = False,
    **options: Any,
) -> Trace:
    """Runs main(loop) on a virtual clock with simulated I/O, and returns the Trace.

    until: stop after this many virtual milliseconds.
    schedule: replay this one, from `explore` or from another trace's `schedule`.
    seed: pick a schedule at random, in which up to `jitter` ms slip by.
    stack: record calls and lines: the first 100,000 such events, or this many.
    inline: accept Python's meaning of plain coroutines. Otherwise, where that would change the
    order from JavaScript's, CoroutineOrderError is raised.
    Other keywords go to `Loop`.

    Raises ProgramError if the program fails, and Runaway if it is still going after `max_steps`
    callbacks. Both have the `trace` so far, and so has a KeyboardInterrupt.
    """
    if not callable(main):
        raise not_callable("simulate", main)
    max_steps = _arguments.count("max_steps", max_steps, lib.LG_NO_ID)
    with simulated_loop(host, stack=stack, inline=inline, **options) as loop:
        program = Program(main, loop)
        if schedule is None and seed is None:
            return record(program, until, max_steps)
        from .experiments.schedule import steered

        return steered(loop, lambda: record(program, until, max_steps), schedule, seed, jitter)


def simulated_loop(host: Literal["node", "browser"] = "node", **options: Any) -> Loop:
    """The loop of `simulate`, and of each run of `explore`."""
    loop = Loop(host, "virtual", True, **{"inline": False, **options})
    assert loop._output
    loop._output.echo = False
    return loop


def record(program: Program, until: float | None, max_steps: int = 0) -> Trace:
    from .trace.live import final_trace_of

    drive(program, until, max_steps)
    return final_trace_of(program.loop)


def drive(program: Program, until: float | None, max_steps: int = 0) -> None:
    """Runs a program on a recording loop. Whatever stops it early carries the trace."""
    if until is not None:
        _arguments.duration_ns("until", until)
    try:
        program.run(until, max_steps)
    except BaseException as cause:
        from .diagnosis import spelling_advice
        from .trace.failures import error_text
        from .trace.live import final_trace_of

        program.loop._stopped = f"It was stopped by {error_text(cause)}"
        trace = final_trace_of(program.loop)
        is_own = isinstance(cause, Runaway | CoroutineOrderError) and cause not in trace.errors
        if is_own or not isinstance(cause, Exception):
            cause.trace = trace  # type: ignore[attr-defined]
            raise
        advice = spelling_advice(cause)
        error = ProgramError(f"the program stopped with {type(cause).__name__}: {cause}{advice}")
        error.trace = trace
        raise error from cause
