"""simulate(): a program on a virtual loop of its own, from its start to its trace."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..binding import checks, lib
from ..errors import CoroutineOrderError, ProgramError, Runaway
from ..running import DEFAULT_MAX_STEPS, Program
from ..trace.live import final_trace_of
from . import Loop
from .trace import Trace

if TYPE_CHECKING:
    from ..binding.hosts import Host


def simulate(
    main: Callable[[Loop], Any],
    *,
    host: Host = "node",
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
    timeout: the real seconds that one step may take, 30 by default, or None for no limit.
    Other keywords go to `Loop`.

    Raises ProgramError if the program fails, and Runaway if it is still going after `max_steps`
    callbacks or a step passes `timeout`. Both have the `trace` so far, and so has a
    KeyboardInterrupt.
    """
    checks.function("simulate", main)
    max_steps = checks.count("max_steps", max_steps, lib.LG_NO_ID)
    if schedule is not None:
        from ..running.schedule import needs_costs

        made_with_costs = needs_costs(schedule)
        if made_with_costs and options.get("costs") is False:
            raise ValueError(f"the schedule {schedule!r} was found with costs: drop costs=False")
        if made_with_costs is False and options.get("costs", True) is True:
            options["costs"] = False
    inline = inline or getattr(main, "traces_itself", False)  # It is in another language.
    with Loop(host, "virtual", True, stack=stack, inline=inline, **options) as loop:
        assert loop.recording
        loop.recording.output.echo = False
        program = Program(main, loop)
        has_policy = options.get("policy") or options.get("pool_policy")
        if schedule is None and seed is None and not has_policy:
            return record(program, until, max_steps)
        from ..running.schedule import steered

        def steer() -> Trace:
            return steered(loop, lambda: record(program, until, max_steps), schedule, seed, jitter)

        if schedule is None:
            return steer()
        from ..running.steady import Steady

        return Steady().call(steer)  # as in the search that found it


def record(program: Program, until: float | None, max_steps: int = 0) -> Trace:
    drive(program, until, max_steps)
    return final_trace_of(program.loop, Trace)


def drive(program: Program, until: float | None, max_steps: int = 0) -> None:
    """Runs a program on a recording loop. Whatever stops it early carries the trace."""
    if until is not None:
        checks.duration_ns("until", until)
    try:
        program.run(until, max_steps)
    except BaseException as cause:
        from ..running.diagnosis import advice_for
        from ..trace.failures import error_text

        assert program.loop.recording
        recording = program.loop.recording
        # A page goes on after an error, which is raised only once the run is over.
        if not (program.loop.traits.never_exits and cause in recording.errors):
            recording.stopped = f"It was stopped by {error_text(cause)}"
        trace = final_trace_of(program.loop, Trace)
        is_own = isinstance(cause, Runaway | CoroutineOrderError) and cause not in trace.errors
        if is_own or not isinstance(cause, Exception):
            cause.trace = trace  # type: ignore[attr-defined]
            raise
        advice = f". {sentence}" if (sentence := advice_for(cause)) else ""
        error = ProgramError(f"the program stopped with {type(cause).__name__}: {cause}{advice}")
        error.trace = trace
        raise error from cause
