"""The `loopglass` command. Beside it is the cell magic, which has a command line too."""

from __future__ import annotations

import argparse
import os
import shlex
import sys
import traceback
from typing import TYPE_CHECKING, Any

from .. import __version__
from ..api import Loop
from ..api.simulation import record, simulate
from ..binding.hooks import PACKAGE_PATH
from ..binding.hosts import HOSTS
from ..errors import CoroutineOrderError, ProgramError, Runaway, TraceFileError
from ..running import Program
from ..running.diagnosis import users_frames
from .program_files import NotAProgram, load_program

if TYPE_CHECKING:
    from collections.abc import Callable

    from ..api.trace import Trace

_INTERRUPTED = 130
_RUN_OPTIONS = (
    "real",
    "until",
    "max_steps",
    "timeout",
    "explore",
    "schedule",
    "seed",
    "stack",
    "inline",
    "costs",
)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="loopglass",
        description="Simulates a Python or JavaScript program, and prints its output and steps.",
        epilog="`loopglass lessons DIR` copies the course's notebooks into a folder.",
    )
    add = parser.add_argument
    add(
        "file",
        nargs="?",
        metavar="FILE",
        help="Python that defines main(loop), JavaScript (.js, .mjs, .cjs), or a saved TRACE.json",
    )
    add("--host", choices=HOSTS, default="node", help="whose order to follow")
    add("--real", action="store_true", help="use the real clock and real I/O")
    add("--until", type=float, metavar="MS", help="stop after this many milliseconds")
    add("--max-steps", type=int, metavar="N", help="give up on a simulation after N callbacks")
    add("--timeout", type=float, metavar="SECONDS", help="give up on a step that takes this long")
    add("--explore", action="store_true", help="list every order that a real engine may produce")
    add("--schedule", help="replay this schedule, as --explore prints it")
    add("--seed", type=int, metavar="N", help="pick a schedule at random")
    add("--jitter", type=int, default=1, metavar="MS", help="how much time may slip by, in all")
    add("--no-costs", dest="costs", action="store_false", help="code and printing take no time")
    add("--max-runs", type=int, metavar="N", help="with --explore, sample past N schedules")
    add("--quiet", "-q", action="store_true", help="print only the program's own output")
    add("--fold", action="store_true", help="fold away the steps that only npm packages take")
    add("--html", metavar="OUT", help="also write the step-through player to this file")
    add("--json", metavar="OUT", help="also save the trace to this file")
    add("--perfetto", metavar="OUT", help="also write the trace for ui.perfetto.dev")
    add("--no-stack", dest="stack", action="store_false", help="record no calls and lines")
    add("--inline", action="store_true", help="accept Python's order for plain coroutines")
    add("--cflags", action="store_true", help="print a C compiler's flags for loopglass.h")
    add("--libs", action="store_true", help="print a linker's flags for libloopglass")
    add("--version", action="version", version=f"loopglass {__version__}")
    return parser


def _build_flags(cflags: bool, libs: bool) -> str:
    package = os.path.dirname(PACKAGE_PATH)
    compiling = [f"-I{os.path.join(package, 'include')}"] if cflags else []
    linking = [f"-L{package}", "-lloopglass", f"-Wl,-rpath,{package}"] if libs else []
    return shlex.join(compiling + linking)


def _trace(program: Callable[[Loop], Any], options: argparse.Namespace) -> Trace:
    if options.real:
        with Loop(options.host, trace=True) as loop:
            return record(Program(program, loop), options.until)
    return simulate(program, **_given(options, "schedule", "stack"))


def _given(options: argparse.Namespace, *more: str) -> dict[str, Any]:
    """The keywords that `simulate` and `explore` share, and more."""
    names = ("host", "until", "max_steps", "timeout", "seed", "jitter", "inline", "costs", *more)
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _explore(program: Callable[[Loop], Any], options: argparse.Namespace) -> int:
    from ..experiments.exploration import explore

    result = explore(program, **_given(options, "max_runs"))
    print(result, flush=True)
    return int(any(outcome.error is not None for outcome in result.outcomes))


def _show(trace: Trace, options: argparse.Namespace) -> None:
    # On the real clock the output has been printed as it came.
    if trace.output and not options.real:
        print(*trace.output, sep="\n")
    _show_steps(trace, options)


def _show_steps(trace: Trace, options: argparse.Namespace) -> None:
    if not options.quiet:
        print("\n" * bool(trace.output) + trace.table(fold=options.fold))
    sys.stdout.flush()
    _write(trace, options)


def _write(trace: Trace, options: argparse.Namespace) -> None:
    writers: dict[str, Callable[[str], object]] = {
        "json": trace.save,
        "html": trace.to_html,
        "perfetto": trace.to_perfetto,
    }
    failed = False
    for option, write in writers.items():
        try:
            if path := getattr(options, option):
                write(path)
        except OSError as error:
            print(f"loopglass: can't write {path}: {error.strerror}", file=sys.stderr)
            failed = True
    if failed:
        raise SystemExit(2)


def _is_saved_trace(file: str) -> bool:
    return file.lower().endswith(".json")


def _view(options: argparse.Namespace) -> int:
    """Shows a saved trace. It may be anybody's, so its output can't steer the terminal."""
    from ..api.trace import Trace
    from ..trace.table import printable

    try:
        trace = Trace.load(options.file)
    except OSError as error:
        raise NotAProgram(f"can't read {options.file}: {error.strerror}") from None
    for line in trace.output:
        print(printable(line.expandtabs(), sys.maxsize))
    _show_steps(trace, options)
    return 0


def _with_flags(error: ProgramError) -> str:
    """Its advice names keywords, which are flags here."""
    text = (
        str(error).replace("inline=True", "--inline").replace("raise timeout=", "raise --timeout")
    )
    return text.replace("pass until=", "pass --until").replace(
        "raise max_steps=", "raise --max-steps"
    )


def _print_error(error: BaseException) -> None:
    """Prints a traceback that starts in the user's code."""
    if type(error).__name__ == "JavaScriptError":  # its text has a stack of its own
        print(error, file=sys.stderr)
    elif isinstance(error, Runaway):
        print(f"loopglass: {_with_flags(error)}", file=sys.stderr)
    else:
        traceback.print_exception(type(error), error, users_frames(error))


def _run_file(options: argparse.Namespace) -> int:
    if _is_saved_trace(options.file):
        return _view(options)
    program = load_program(options.file)
    try:
        if options.explore:
            return _explore(program, options)
        _show(_trace(program, options), options)
    except ProgramError as error:
        _show(error.trace, options)
        if isinstance(error, CoroutineOrderError):
            raise
        for cause in error.trace.errors or [error.__cause__ or error]:
            _print_error(cause)
        return 1
    except (KeyboardInterrupt, SystemExit) as interrupt:
        if trace := getattr(interrupt, "trace", None):
            _show(trace, options)
        raise
    return getattr(program, "exit_code", 0)


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments[:1] == ["lessons"]:
        from . import lessons

        return lessons.main(arguments[1:])
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.cflags or options.libs:
        print(_build_flags(options.cflags, options.libs))
        return 0
    if options.file is None:
        parser.error("which FILE should it run?")
    written = [path for path in (options.html, options.json, options.perfetto) if path]
    if options.explore and (options.real or options.schedule or options.fold or written):
        parser.error(
            "--explore can't go with --real, --schedule, --fold or an OUT, which are for one run"
        )
    if len({os.path.realpath(path) for path in [options.file, *written]}) <= len(written):
        parser.error("FILE and each OUT must be different files")
    for name in _RUN_OPTIONS if _is_saved_trace(options.file) else ():
        if getattr(options, name) != parser.get_default(name):
            option = f"no-{name}" if name in ("stack", "costs") else name.replace("_", "-")
            parser.error(f"--{option} is for running a program, but a saved trace is only shown")
    if options.real and (options.schedule or options.seed is not None):
        parser.error("--schedule and --seed steer a simulation, so they can't go with --real")
    if options.real and not options.costs:
        parser.error("--no-costs is for a simulation: with --real, code takes the time it takes")
    if options.timeout is not None and (options.real or not options.timeout > 0):
        parser.error("--timeout needs a number of seconds above 0, and can't go with --real")
    try:
        return _run_file(options)
    except CoroutineOrderError as error:
        parser.exit(1, f"loopglass: {_with_flags(error)}\n")
    except (NotAProgram, TraceFileError) as error:
        parser.exit(2, f"loopglass: {error}\n")
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        _print_error(error)
        return 1
