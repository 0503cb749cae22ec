"""Runs a worker's function on its loop, wherever that is."""

from __future__ import annotations

import sys
from contextlib import nullcontext
from pickle import loads

from ..binding import lib
from ..binding.hooks import exception_of
from ..errors import ProgramError
from ..running import Program
from . import WorkerLoop

FAILED = 1  # as in Node, also the code of a worker that was terminated


def run_worker(loop: WorkerLoop, program: bytes, max_steps: int = 0) -> int:
    """Gives the exit code. The parent hears of each error at once: a page's worker goes on."""
    errors, parent = [], loop.parent
    assert parent

    def report(reason: object) -> None:
        from .failures import pack

        errors.append(reason)
        parent.send_note(lib.LG_NOTE_ERROR, pack(exception_of(reason)))

    loop.on_unheard = report
    try:
        fn, args = loads(program)
        # Another language's program may add its engine's rules for workers.
        with getattr(fn, "as_worker", nullcontext)(loop):
            Program(fn, loop, args).run(None, max_steps)
    except SystemExit as leaving:
        if leaving.code is None or isinstance(leaving.code, int):
            return (leaving.code or 0) % 256
        print(leaving.code, file=sys.stderr)
        return FAILED
    except Exception as error:
        # Such an error is about the whole simulation, so no listener may hide it.
        if isinstance(error, ProgramError) and loop.clock == "virtual" and error not in errors:
            raise
        if not errors:
            loop.report_unheard(error)
        return FAILED
    finally:
        loop.on_unheard = None
    return loop.exit_status.code
