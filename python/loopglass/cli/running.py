"""Runs a program as the options say: once, or under every schedule."""

from __future__ import annotations

import argparse
import os

from ..api import Loop
from ..api.simulation import record, simulate
from ..api.trace import Trace
from ..binding import lib
from ..binding.hosts import traits_of
from ..errors import CoroutineOrderError, ProgramError
from ..running import Program
from .advice import with_flags
from .options import given
from .program_files import Main, NotAProgram, host_for, load_program
from .settings import hosts_to_compare, with_rules
from .showing import show, show_error, show_notes

# The keywords that `simulate` and `explore` share.
SIMULATION_KEYWORDS = (
    *("host", "until", "max_steps", "timeout", "seed", "jitter", "inline", "costs"),
    *("pool_size", "latency", "routes"),
)


def _pool_size_in_environment() -> int | None:
    """As in libuv, a number that is out of range stands for the nearest that isn't."""
    if not (text := os.environ.get("UV_THREADPOOL_SIZE")):
        return None
    if not text.strip().isdecimal():
        raise NotAProgram(f"UV_THREADPOOL_SIZE must be a whole number, not {text!r}")
    size: int = min(max(int(text), 1), lib.LG_MAX_POOL_SIZE)
    return size


def _trace(main: Main, options: argparse.Namespace) -> Trace:
    if options.real:
        with Loop(options.host, trace=True, **given(options, "pool_size")) as loop:
            return record(Program(main, loop), options.until)
    return simulate(main, **given(options, *SIMULATION_KEYWORDS, "schedule", "stack"))


def _explore(main: Main, options: argparse.Namespace) -> int:
    from ..experiments.exploration import explore

    keywords = given(options, *SIMULATION_KEYWORDS, "max_runs", "only", "stop_at_failure")
    result = explore(main, **keywords)
    print(with_flags(result), flush=True)
    if traits_of(options.host).has_page or result.outcomes[0].error:
        show_notes(result.outcomes[0].trace)
    return int(any(outcome.error is not None for outcome in result.outcomes))


def _compare(main: Main, options: argparse.Namespace) -> int:
    from ..experiments.comparison import compare

    keywords = given(options, *SIMULATION_KEYWORDS, "stack")
    hosts = hosts_to_compare(options.compare, keywords.pop("host"))
    if hosts is not None and len(hosts) < 2:
        raise NotAProgram(f"--compare needs a second host: the program runs on {hosts[0]} already")
    print(with_flags(compare(main, hosts, **keywords)), flush=True)
    return 0


def complete_options(main: Main, options: argparse.Namespace) -> None:
    """Fills in the host, with its rules, and the size of the pool."""
    options.host = options.host or host_for(main, has_routes=bool(options.routes))
    options.pool_size = options.pool_size or _pool_size_in_environment()
    options.host = with_rules(options.host, options.rules)


def run_file(options: argparse.Namespace) -> int:
    """Gives the exit status."""
    main = load_program(options.file, options.kind, options.arguments, options.click or ())
    complete_options(main, options)
    try:
        if options.compare is not None:
            return _compare(main, options)
        if options.explore:
            return _explore(main, options)
        show(_trace(main, options), options)
    except ProgramError as error:
        show(error.trace, options)
        if isinstance(error, CoroutineOrderError):
            raise
        for cause in error.trace.errors or [error.__cause__ or error]:
            show_error(cause)
        return 1
    except (KeyboardInterrupt, SystemExit) as interrupt:
        if trace := getattr(interrupt, "trace", None):
            show(trace, options)
        raise
    return getattr(main, "exit_code", 0)
