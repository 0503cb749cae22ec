"""Prints a trace or an error, and writes the files that were asked for."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable

from ..api.trace import Trace
from ..errors import Runaway
from ..trace.table import printable
from .advice import with_flags
from .program_files import NotAProgram


def show(trace: Trace, options: argparse.Namespace) -> None:
    # On the real clock the output has been printed as it came.
    if trace.output and not options.real:
        print(*trace.output, sep="\n")
    _show_steps(trace, options)


def show_saved(options: argparse.Namespace) -> None:
    """A saved trace may be anybody's, so its output can't steer the terminal."""
    try:
        trace = Trace.load(options.file)
    except OSError as error:
        raise NotAProgram(f"can't read {options.file}: {error.strerror}") from None
    for line in trace.output:
        print(printable(line.expandtabs(), sys.maxsize))
    _show_steps(trace, options)


def show_error(error: BaseException) -> None:
    """Prints a traceback that starts in the user's code."""
    import traceback

    from ..running.diagnosis import users_frames

    if type(error).__name__ == "JavaScriptError":  # its text has a stack of its own
        text = f"{error}\n"
    elif isinstance(error, Runaway):
        text = f"loopglass: {error}\n"
    else:
        text = "".join(traceback.format_exception(type(error), error, users_frames(error)))
    sys.stderr.write(with_flags(text))


def show_notes(trace: Trace) -> None:
    """For when there is no table, which ends with them."""
    for note in trace.notes:
        print(f"loopglass: {with_flags(printable(note, sys.maxsize))}", file=sys.stderr)


def _show_steps(trace: Trace, options: argparse.Namespace) -> None:
    if not options.quiet:
        print("\n" * bool(trace.output) + with_flags(trace.table(fold=options.fold)))
    sys.stdout.flush()
    if options.quiet:
        show_notes(trace)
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
