"""The command's options, and which of them can go together."""

from __future__ import annotations

import argparse
import os
from typing import Any

from .. import __version__
from ..binding import lib
from .program_files import KINDS, is_saved_trace
from .settings import add_run_options

# Only these apply to a saved trace, which is shown and not run.
_FOR_SHOWING = ("quiet", "fold", "html", "json", "perfetto")
# Options that only steer or describe a simulation.
_SIMULATED = ("schedule", "seed", "latency", "routes", "max_steps")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="loopglass",
        usage="%(prog)s FILE [options] [-- the program's own arguments]",
        description="Simulates a Python or JavaScript program, and prints its output and steps.",
        epilog="`loopglass lessons DIR` copies the course's notebooks into a folder.",
    )
    add = parser.add_argument
    add(
        "file",
        nargs="?",
        metavar="FILE",
        help="Python that defines main(loop), JavaScript, TypeScript, HTML or a saved TRACE.json; "
        "- reads standard input",
    )
    add("--as", dest="kind", choices=KINDS, help="read FILE as if it had this suffix")
    add("--cflags", action="store_true", help="print a C compiler's flags for loopglass.h")
    add("--libs", action="store_true", help="print a linker's flags for libloopglass")
    add("--version", action="version", version=f"loopglass {__version__}")

    add = parser.add_argument_group("running").add_argument
    add_run_options(add)
    add("--real", action="store_true", help="use the real clock and real I/O")
    add("--pool-size", type=int, metavar="N", help="threads in the pool; also UV_THREADPOOL_SIZE")

    add = parser.add_argument_group("other orders").add_argument
    add("--explore", action="store_true", help="list every order that a real engine may produce")
    add("--only", choices=("last-line", "failures"), help="with --explore, compare only this")
    add("--max-runs", type=int, metavar="N", help="with --explore, sample past N schedules")
    add(
        "--stop-at-failure",
        action="store_true",
        default=None,
        help="with --explore, stop at the first run that ends with an error",
    )
    add("--jitter", type=int, default=1, metavar="MS", help="how much time may slip by, in all")

    add = parser.add_argument_group("output").add_argument
    add("--quiet", "-q", action="store_true", help="print only the program's own output")
    add("--fold", action="store_true", help="fold away the steps that only npm packages take")
    add("--no-stack", dest="stack", action="store_false", help="record no calls and lines")
    add("--html", metavar="OUT", help="also write the step-through player to this file")
    add("--json", metavar="OUT", help="also save the trace to this file")
    add("--perfetto", metavar="OUT", help="also write the trace for ui.perfetto.dev")
    return parser


def parse(parser: argparse.ArgumentParser, words: list[str]) -> argparse.Namespace:
    """What follows `--` is the program's, in `arguments`."""
    end = words.index("--") if "--" in words else len(words)
    options, unknown = parser.parse_known_args(words[:end])
    if unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)} (the program's own follow --)")
    options.arguments = words[end + 1 :]
    if options.file is None and options.arguments:  # as for a name that starts with a dash
        options.file = options.arguments.pop(0)
    if not (options.cflags or options.libs) and (conflict := _conflict(parser, options)):
        parser.error(conflict)
    return options


def given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the options that were given, as keywords."""
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _conflict(parser: argparse.ArgumentParser, options: argparse.Namespace) -> str | None:
    if options.file is None:
        return "which FILE should it run?"
    written = [path for path in (options.html, options.json, options.perfetto) if path]
    is_for_one_run = options.real or options.schedule or options.fold or written
    if options.explore and is_for_one_run:
        return "--explore can't go with --real, --schedule, --fold or an OUT, which are for one run"
    if options.compare is not None and (options.explore or is_for_one_run):
        return "--compare can't go with --explore, --real, --schedule, --fold or an OUT"
    if len({os.path.realpath(path) for path in [options.file, *written]}) <= len(written):
        return "FILE and each OUT must be different files"
    flags = _flags_given(parser, options)
    if is_saved_trace(options.file, options.kind):
        for_running = (flags[name] for name in flags if name not in _FOR_SHOWING)
        flag = next(for_running, "--" if options.arguments else None)
        return flag and f"{flag} is for running a program, but a saved trace is only shown"
    if not options.explore and given(options, "only", "max_runs", "stop_at_failure"):
        return "--only, --max-runs and --stop-at-failure go with --explore"
    if options.real and (simulated := [flags[name] for name in _SIMULATED if name in flags]):
        return f"{simulated[0]} is for a simulation, so it can't go with --real"
    if options.real and options.costs is False:
        return "--no-costs is for a simulation: with --real, code takes the time it takes"
    if options.timeout is not None and (options.real or not options.timeout > 0):
        return "--timeout needs a number of seconds above 0, and can't go with --real"
    if options.pool_size is not None and not 1 <= options.pool_size <= lib.LG_MAX_POOL_SIZE:
        return f"--pool-size needs a number from 1 to {lib.LG_MAX_POOL_SIZE}"
    return None


def _flags_given(parser: argparse.ArgumentParser, options: argparse.Namespace) -> dict[str, str]:
    """The flags that set an option to something other than its default, by the option's name."""
    return {
        action.dest: action.option_strings[0]
        for action in parser._actions
        if action.option_strings and getattr(options, action.dest, action.default) != action.default
    }
