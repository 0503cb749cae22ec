"""A pytest plugin that counts what would otherwise run unseen."""

import sys
from functools import partial, wraps
from operator import methodcaller

import loopglass as lg
from loopglass.binding import ffi, lib
from loopglass.trace.coroutine_check import CoroutineCheck
from loopglass.trace.watch import Watcher
from loopglass.workers.spinning import Spinning
from tests.measure.__main__ import OUT

_SPARE_LOOP = lg.Loop(clock="virtual")


def pytest_generate_tests(metafunc):
    """Links the C tests to the core that has counters."""
    if "core_objects" in metafunc.fixturenames:
        objects = [*sorted((OUT / "objects/csrc").rglob("*.o")), "-lgcov"]
        metafunc.parametrize("core_objects", [objects], ids=["counted"])


def _measured(hook):
    """Python reports no lines while a trace function runs, and loopglass's calls these hooks."""

    @wraps(hook)
    def call(*args):
        # A watcher with nothing to do only passes events on, so the hook isn't called for itself.
        idle = ffi.new("lgpy_watcher *", {"core": _SPARE_LOOP.core, "marks_left": -1})
        lib.lgpy_watch(idle)
        # Python 3.11 needs a nudge to trace again, from no frame that coverage.py didn't see begin.
        nudge = int if sys.getprofile() else partial(sys.setprofile, None)
        calls = map(methodcaller("__call__"), [nudge, partial(hook, *args)])
        try:
            sys.call_tracing(list, (calls,))
        finally:
            lib.lgpy_unwatch(idle)

    return call


Watcher.learn = _measured(Watcher.learn)
CoroutineCheck.started = _measured(CoroutineCheck.started)
CoroutineCheck.returned = _measured(CoroutineCheck.returned)
Spinning._look = _measured(Spinning._look)
