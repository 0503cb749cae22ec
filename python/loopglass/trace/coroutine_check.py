"""Stops a program to which Python's coroutines would give another order than JavaScript's."""

from __future__ import annotations

import gc
import linecache
import operator
import sys
import threading
import warnings
from types import CoroutineType, FrameType
from typing import TYPE_CHECKING, Any

from .._native import coroutines_among
from ..binding import Promise
from ..errors import CoroutineOrderError
from .activity import History
from .bytecode import await_at
from .late_starts import Call, LateStarts
from .sites import Location
from .skipped_ticks import Skip, SkippedTicks

if TYPE_CHECKING:
    from .watch import Watcher

    _Coroutine = CoroutineType[Any, Any, Any]

_SKIPPED = (
    "Python goes straight on once {name}() has finished, but JavaScript takes a tick here and "
    "lets other code run first"
)
_NOT_ADOPTED = "{name}() returns a promise, which JavaScript would wait for here and Python doesn't"
_LATE = (
    "JavaScript would start {name}() at this call, but Python starts it only when it is awaited "
    "or spawned, after other code has run"
)
_NEVER = "JavaScript would start {name}() at this call, but in Python it is never started"
_NO_PROMISE = "in JavaScript {name}() would give a promise, but Python's coroutine has no `{what}`"
_ADVICE = (
    "Put @loop.async_function on `async def {name}` to get JavaScript's order, "
    "or pass inline=True to accept Python's."
)
_GENERATOR_ADVICE = (
    "An async generator can't be given JavaScript's ticks: write the program in JavaScript, "
    "or pass inline=True to accept Python's order."
)
_CO_ASYNC_GENERATOR = 0x200  # inspect has it, but is slow to import

_checks: dict[int, list[CoroutineCheck]] = {}  # by thread, innermost last
_warnings = vars(warnings)
_warn_unawaited = _warnings["_warn_unawaited_coroutine"]


def _on_unawaited(coroutine: _Coroutine) -> None:
    """The interpreter calls this, in place of warning, as it frees a coroutine that never ran."""
    checks = _checks.get(threading.get_ident())
    if not checks or not checks[-1].note_unstarted(coroutine):
        _warn_unawaited(coroutine)


def _set_hook() -> None:
    """Has no call or jump, so it needs no lock, which Ctrl-C could leave held on Python 3.14."""
    _warnings["_warn_unawaited_coroutine"] = (_on_unawaited, _warn_unawaited)[not _checks]


def _collections() -> list[int]:
    return [generation["collections"] for generation in gc.get_stats()]


def _message(
    problem: str, name: str, location: Location, what: str = "", advice: str = _ADVICE
) -> str:
    line = linecache.getline(*location).strip()
    shown = f"\n    {line}\n" if line else "\n"
    return f"{location}: {problem.format(name=name, what=what)}.{shown}{advice.format(name=name)}"


class CoroutineCheck:
    """python/native/watch.c calls started, returned, left and stepped."""

    def __init__(self, watcher: Watcher) -> None:
        self.notes: list[str] = []
        self.has_met_any = False  # plain coroutine, even one that changed no order
        self.main: object = None  # the program's own coroutine
        self._state = watcher.state
        self._history = history = History(watcher)
        self._late = LateStarts(watcher, history)
        self._ticks = SkippedTicks(watcher.core, history)
        self._finding: str | None = None
        self._unstarted: Call | None = None
        self._generators: set[str] = set()
        self._collections = _collections()
        self._earlier_depth = 0

    def begin(self) -> None:
        self._earlier_depth = sys.get_coroutine_origin_tracking_depth()
        _checks.setdefault(threading.get_ident(), []).append(self)
        _set_hook()
        sys.set_coroutine_origin_tracking_depth(self._earlier_depth or 1)

    def end(self, raises: bool) -> None:
        """After Ctrl-C it may be called again, or with no begin()."""
        own = _checks.get(threading.get_ident(), [])
        if self in own:
            sys.set_coroutine_origin_tracking_depth(self._earlier_depth)
            own.remove(self)
        if not own:
            _checks.pop(threading.get_ident(), None)
        _set_hook()
        if self._finding and raises:
            self._close_unstarted()
            raise CoroutineOrderError(self._finding)

    def _found(self, problem: str, culprit: Call | Skip | None) -> None:
        if culprit and not self._finding:
            advice = _GENERATOR_ADVICE if culprit.name in self._generators else _ADVICE
            self._finding = _message(problem, culprit.name, culprit.location, advice=advice)
            self._state.wants_stop = True

    def started(self, frame: FrameType, coroutine: _Coroutine, task: object) -> None:
        self._found(_LATE, self._late.started(frame, coroutine, task))
        self._state.wants_pauses = self._late.is_open
        self.has_met_any |= bool(self._history.making_lines)

    def returned(self, frame: FrameType, awaiter: FrameType, value: object, task: object) -> None:
        if not await_at(awaiter.f_code, awaiter.f_lasti)[0]:
            return  # it was closed, not awaited
        self.has_met_any = True
        name = frame.f_code.co_name
        if frame.f_code.co_flags & _CO_ASYNC_GENERATOR:
            self._generators.add(name)
        location = Location(awaiter.f_code.co_filename, awaiter.f_lineno)
        if type(value) in (Promise, CoroutineType):
            self._found(_NOT_ADOPTED, Call(name, location))
        self._found(_SKIPPED, self._ticks.skipped(name, location, task))
        self._pause(task)
        self._state.wants_steps = True

    def left(self, task: object, promise: Promise[Any]) -> None:
        self._found(_SKIPPED, self._ticks.left(task, promise, task is self.main))
        self._pause(task)

    def _pause(self, task: object) -> None:
        self._found(_LATE, self._late.paused(task))
        self._state.wants_pauses = self._late.is_open

    def stepped(self) -> None:
        self._found(_SKIPPED, self._ticks.stepped())
        self._state.wants_steps = self._ticks.is_open

    def note_unstarted(self, coroutine: _Coroutine) -> bool:
        """False for a coroutine that the program didn't make."""
        origin = self._late.origin(coroutine)
        if origin and not self._unstarted:
            self._unstarted = origin[0]
        return origin is not None

    def _close_unstarted(self) -> None:
        """Finds the coroutines that never started and are still alive; notes and closes them."""
        # An object is at most one generation older than the oldest that has been collected.
        young, *older = map(operator.ne, _collections(), self._collections)
        objects = gc.get_objects() if any(older) else gc.get_objects(0)
        objects += gc.get_objects(1) if young and not any(older) else ()
        for coroutine in coroutines_among(objects):
            is_waiting = coroutine.cr_frame and not coroutine.cr_running and not coroutine.cr_await
            if is_waiting and self.note_unstarted(coroutine):
                coroutine.close()

    def conclude(self, error: Exception | None) -> None:
        """Raises what can only be known once the program has ended, or failed with `error`."""
        if isinstance(error, CoroutineOrderError):
            return
        self._close_unstarted()
        if isinstance(error, AttributeError) and isinstance(error.obj, CoroutineType):
            origin = self._late.origin(error.obj)
            if origin and hasattr(Promise, error.name or ""):
                raise CoroutineOrderError(_message(_NO_PROMISE, *origin[0], error.name or ""))
        self._found(_NEVER, self._unstarted)
        self._found(_LATE, self._late.concluded())
        if self._finding and error:
            self.notes.append(self._finding)
        elif self._finding:
            raise CoroutineOrderError(self._finding)
