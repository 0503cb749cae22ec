"""Finds a coroutine that starts later than JavaScript would start it, where that matters.

JavaScript runs an async function at the call. Python runs it when it is awaited or spawned, so
its first part changes places with all that happened in between. The first part is its code up to
the first pause. The interpreter doesn't report the call, so its time is taken to be when the line
that made the coroutine began.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from types import CodeType, CoroutineType, FrameType
from typing import Any, NamedTuple

from .activity import NOTHING, Activity, History, Point
from .bytecode import await_at, is_passed_at_once, names_after
from .sites import Location
from .watch import Watcher

_STARTS_KEPT = 8


class Call(NamedTuple):
    """The call that made a coroutine."""

    name: str
    location: Location


class _Start(NamedTuple):
    task_id: int
    call: Call
    made: Point
    began: Point
    overtaken_by: Activity


def _callers(frame: FrameType) -> Iterator[FrameType]:
    caller = frame.f_back
    while caller and caller.f_code.co_name != "_drive":
        yield caller
        caller = caller.f_back


def _place(frame: FrameType) -> Location:
    return Location(frame.f_code.co_filename, frame.f_lineno)


class LateStarts:
    """Each method gives the call whose late start changed the order, once that is known."""

    def __init__(self, watcher: Watcher, history: History) -> None:
        self._state, self._functions = watcher.state, watcher.functions_named
        self._history = history
        self._running: list[_Start] = []  # those still in their first part
        self._ended: deque[tuple[_Start, Point]] = deque(maxlen=_STARTS_KEPT)
        self._making_lines = history.making_lines
        self._suspects: dict[Location, Call] = {}

    @property
    def is_open(self) -> bool:
        return bool(self._running)

    def origin(self, coroutine: CoroutineType[Any, Any, Any]) -> tuple[Call, CodeType, Any] | None:
        """The call, its function and its lgpy_line, if the user's code made it in this run."""
        if coroutine.cr_origin:
            file, number, name = coroutine.cr_origin[0]
            found = [
                (function.code, function.lines[index])
                for function in self._functions.get((file, name), ())
                if 0 <= (index := number - function.state.first_line) < len(function.lines)
            ]
            # Two lambdas on one line are told apart only by which ran last.
            latest = max(found, key=lambda pair: pair[1].last.tick, default=None)
            if latest and latest[1].first.tick:
                return Call(coroutine.__name__, Location(file, number)), *latest
        return None

    def started(
        self, frame: FrameType, coroutine: CoroutineType[Any, Any, Any], task: object
    ) -> Call | None:
        if not (origin := self.origin(coroutine)):
            return None
        call, code, line = origin
        self._making_lines.add(call.location)
        is_another, line.started = line.started, True
        maker = frame.f_back if frame.f_back and frame.f_back.f_code is code else None
        if maker and await_at(code, maker.f_lasti)[1] == call.location.line:
            line.direct_await = maker.f_lasti
            return None  # await f()
        moment = line.first
        resumed_at = code, line.instruction
        if await_at(*resumed_at)[0] and call.name in names_after(*resumed_at):
            moment = line.last  # as in g(await x, f())
        made = Point(moment.tick, moment.event, moment.time_ns)
        if maker and is_passed_at_once(code, maker.f_lasti, call.name, call.location.line):
            between = NOTHING
        elif is_another and line.ran_earlier:
            return call
        elif moment.step != self._state.step:
            # In all([f(await x), g()]) the line began in an earlier step, but the call didn't.
            is_running = maker and not await_at(code, maker.f_lasti)[0]
            return None if maker and is_running and _place(maker) == call.location else call
        elif (between := self._between(made)).lines:
            between = between._replace(lines=between.lines.difference(map(_place, _callers(frame))))
        now = self._history.now()
        self._running.append(_Start(id(task), call, made, now, between))
        return None

    def _between(self, made: Point) -> Activity:
        """The first parts of coroutines that were made earlier don't count: they come first."""
        for earlier, ended in reversed(self._ended):
            if earlier.made.tick <= made.tick <= earlier.began.tick:
                return earlier.overtaken_by.plus(self._history.since(ended))
        return self._history.since(made)

    def paused(self, task: object) -> Call | None:
        """JavaScript would suspend the task here, with all the coroutines that it is awaiting."""
        culprit = None
        while self._running and self._running[-1].task_id == id(task):
            culprit = self._end_first_part() or culprit
        return culprit

    def _end_first_part(self) -> Call | None:
        start = self._running.pop()
        self._ended.append((start, self._history.now()))
        between = start.overtaken_by
        if not between.channels and between.lines <= self._making_lines:
            return None
        first_part = self._history.since(start.began)
        if first_part.shares_a_channel(between):
            return start.call
        # These lines may yet turn out only to make more coroutines.
        for location in between.lines if first_part.lines else ():
            self._suspects.setdefault(location, start.call)
        return None

    def concluded(self) -> Call | None:
        guilty = (call for line, call in self._suspects.items() if line not in self._making_lines)
        return next(guilty, None)
