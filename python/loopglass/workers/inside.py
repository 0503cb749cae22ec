"""Runs a worker's function on its loop, wherever that is."""

from __future__ import annotations

import sys
from pickle import loads

from ..binding import check, lib
from ..binding.hooks import exception_of
from ..errors import ProgramError
from ..running import Program
from .endpoint import Parent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from . import WorkerLoop

FAILED = 1  # as in Node, also the code of a worker that was terminated


def _code_of(leaving: SystemExit) -> int:
    if leaving.code is None or isinstance(leaving.code, int):
        return (leaving.code or 0) % 256
    print(leaving.code, file=sys.stderr)
    return FAILED


def run_worker(loop: WorkerLoop, peer: Any, program: bytes, max_steps: int = 0) -> int:
    """Gives the exit code. The parent hears of each error at once: a page's worker goes on."""
    errors = []

    def report(reason: object) -> None:
        from .failures import pack

        errors.append(reason)
        data = pack(exception_of(reason))
        check(lib.lg_peer_send(peer, lib.LG_NOTE_ERROR, data, len(data)))

    loop.on_unheard = report
    loop.parent = Parent(loop, peer)
    try:
        fn, args = loads(program)
        Program(fn, loop, args).run(None, max_steps)
    except SystemExit as leaving:
        return _code_of(leaving)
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
