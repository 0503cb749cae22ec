"""A pytest plugin that lets coverage.py see the code that loopglass's own tracer calls.

Python reports no lines while a trace function runs, so that code would count as never run.
"""

import sys
from functools import wraps

import loopglass as lg
from loopglass._core import ffi, lib
from loopglass.trace.coroutine_check import CoroutineCheck
from loopglass.trace.watch import Watcher
from loopglass.workers.spinning import Spinning

_SPARE_LOOP = lg.Loop(clock="virtual")


def _measured(hook):
    @wraps(hook)
    def call(*args):
        # A watcher with nothing to do only passes events on, so the hook isn't called for itself.
        idle = ffi.new("lgpy_watcher *", {"core": _SPARE_LOOP._c, "marks_left": -1})
        lib.lgpy_watch(idle)
        try:
            return sys.call_tracing(hook, args)
        finally:
            lib.lgpy_unwatch(idle)

    return call


Watcher.learn = _measured(Watcher.learn)
CoroutineCheck.started = _measured(CoroutineCheck.started)
CoroutineCheck.returned = _measured(CoroutineCheck.returned)
Spinning._look = _measured(Spinning._look)
