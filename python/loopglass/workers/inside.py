"""Runs a worker's function on its loop, wherever that is."""

from __future__ import annotations

import sys
from pickle import loads

from ..binding import check, lib
from ..binding.hooks import exception_of
from ..errors import ProgramError
from ..running import Program
from . import WorkerLoop
from .endpoint import Parent

FAILED = 1  # as in Node, also the code of a worker that was terminated
# What Node 26 takes to bring a worker online, then to load its script, and to end it.
_START_MS, _LOAD_MS, _END_MS = 24, 2, 2


def _code_of(leaving: SystemExit) -> int:
    if leaving.code is None or isinstance(leaving.code, int):
        return (leaving.code or 0) % 256
    print(leaving.code, file=sys.stderr)
    return FAILED


def _take(loop: WorkerLoop, ms: float) -> None:
    status = lib.lg_charge(loop.core, lib.LG_COST_SETUP, ms)
    loop.raise_interrupt()
    check(status)


def _start_like_node(loop: WorkerLoop, parent: Parent) -> None:
    parent.prints_like_node = True
    if lib.lg_loop_costs(loop.core) != lib.LG_COSTS_NONE:
        lib.lg_loop_set_costs(loop.core, lib.LG_COSTS_USUAL)
    _take(loop, _START_MS)
    parent.send_note(lib.LG_NOTE_START)
    _take(loop, _LOAD_MS)


def run_worker(loop: WorkerLoop, program: bytes, max_steps: int = 0) -> int:
    """Gives the exit code. The parent hears of each error at once: a page's worker goes on."""
    errors, parent = [], loop.parent
    assert parent

    def send(reason: object) -> None:
        from .failures import pack

        parent.send_note(lib.LG_NOTE_ERROR, pack(exception_of(reason)))

    def report(reason: object) -> None:
        errors.append(reason)
        if not parent.prints_like_node:  # Node sends it after the exit listeners have run.
            send(reason)

    loop.on_unheard = report
    try:
        fn, args = loads(program)
        if getattr(fn, "traces_itself", False) and not loop.traits.has_page:  # It is JavaScript.
            _start_like_node(loop, parent)
        Program(fn, loop, args).run(None, max_steps)
        code = loop.exit_status.code
    except SystemExit as leaving:
        code = _code_of(leaving)
    except Exception as error:
        # Such an error is about the whole simulation, so no listener may hide it.
        if isinstance(error, ProgramError) and loop.clock == "virtual" and error not in errors:
            raise
        if not errors:
            loop.report_unheard(error)
        code = FAILED
    finally:
        loop.on_unheard = None
        parent.flush_output()
    if parent.prints_like_node:
        parent.prints_like_node = False
        if errors:
            send(errors[0])
        _take(loop, _END_MS)
    return code
