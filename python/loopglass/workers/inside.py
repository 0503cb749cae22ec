"""Runs a worker's function on its loop, wherever that is."""

from __future__ import annotations

import sys
from pickle import loads

from .._core import check, lib
from .._hooks import exception_of
from ..errors import ProgramError
from ..running import Program
from .endpoint import Parent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..loop import Loop

FAILED = 1  # as in Node, also the code of a worker that was terminated


def _code_of(leaving: SystemExit) -> int:
    if leaving.code is None or isinstance(leaving.code, int):
        return (leaving.code or 0) % 256
    print(leaving.code, file=sys.stderr)
    return FAILED


def run_worker(loop: Loop, peer: Any, program: bytes, max_steps: int = 0) -> int:
    """Gives the exit code. The parent hears of each error at once: a page's worker goes on."""
    record, errors = loop._report, []

    def report(reason: object) -> None:
        from .failures import pack

        record(reason)
        errors.append(reason)
        data = pack(exception_of(reason))
        check(lib.lg_peer_send(peer, lib.LG_NOTE_ERROR, data, len(data)))

    loop._report = report  # type: ignore[method-assign]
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
            report(error)
        return FAILED
    finally:
        del loop._report
    return getattr(fn, "exit_code", 0)  # JavaScript's process.exitCode
