"""Joins an engine to a loop: calls in both directions, and timers."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from _quickjs import JSException, Object

from .._native import stack_room
from ..binding import check, lib
from ..running import timeouts
from . import _cycles
from ._engine import RESERVE_BYTES, Engine, Held, JavaScriptError
from ._jobs import Jobs
from ._messages import Messages
from ._sockets import Sockets

if TYPE_CHECKING:
    from ..api import Loop
    from ._helpers import Helpers

# What crosses unchanged: see runtime/values.js. A string from there is an instruction.
_WIRED = frozenset({type(None), bool, float, Object})
_CLOCK_READING_MS = 0.001
# What V8 takes for one iteration of a plain loop, and how much more until it has compiled it.
_ITERATION_MS = 2e-6
_COLD_ITERATIONS, _COLD_ITERATION_MS = 100_000, 15e-6


class Handles:
    """Python objects by the number under which JavaScript knows them."""

    def __init__(self) -> None:
        self.objects: list[Any] = []
        self._numbers: dict[int, int] = {}
        self._free: list[int] = []

    def upcoming(self) -> int:
        return self._free[-1] if self._free else len(self.objects)

    def add(self, value: object) -> int:
        if self._free:
            handle = self._free.pop()
            self.objects[handle] = value
        else:
            handle = len(self.objects)
            self.objects.append(value)
        self._numbers[id(value)] = handle
        return handle

    def of(self, value: object) -> int:
        handle = self._numbers.get(id(value))
        return self.add(value) if handle is None else handle

    def release(self, handles: str) -> None:
        for handle in map(int, handles.split()):
            del self._numbers[id(self.objects[handle])]
            self.objects[handle] = None
            self._free.append(handle)


class _Thenable:
    """A JavaScript promise or thenable, as one of the core's promises can follow it."""

    def __init__(self, realm: Realm, subscribe: object) -> None:
        self._realm = realm
        self._subscribe = Held(realm.engine, subscribe)

    def then(self, *resolvers: object) -> None:
        realm = self._realm
        realm.enter(realm.run, self._subscribe.wired, realm.handles.add(resolvers))


class Realm:
    """One run of a program. Its `native_…` methods are `native.…` in the runtime's files."""

    def __init__(self, loop: Loop, helpers: Helpers) -> None:
        self.loop = loop
        self.helpers = helpers
        self.handles = Handles()
        self.messages = Messages(self)
        self._objects = self.handles.objects
        self._labels: dict[tuple[object, ...], object] = {}
        self._cold_left = _COLD_ITERATIONS
        self._is_virtual = loop.clock == "virtual"
        natives = {name: getattr(self, method) for name, method in _NATIVES.items()}
        natives.update(self.messages.natives(), release=self.handles.release, block=loop.block)
        natives |= Sockets(self).natives()
        self.jobs = jobs = Jobs(self)
        natives |= jobs.natives() | helpers.natives() | helpers.loader.natives()
        quick_natives = jobs.quick_natives() | helpers.loader.quick_natives()
        self.engine = engine = Engine(loop, natives, quick_natives, helpers.overhead)
        jobs.connect()
        self.run = engine.entry("values", "run")
        self._take = partial(engine.call, engine.entry("values", "takeParcel"))
        self._limit_stack = engine.limit_stack
        self._fire = engine.entry("timers", "fire")
        self._where = engine.entry("places", "where")
        loop.locate = self._locate
        if isinstance(loop.step_limit, timeouts.StepLimit):
            loop.step_limit.where = self._busy_line

    def start(self) -> None:
        self.enter(self.run, self.engine.entry("globals", "start"))

    # ---- From the loop into JavaScript ----

    def enter(self, entry: Any, subject: object, argument: int | None = None) -> None:
        """Runs one of the program's callbacks, and raises what it throws."""
        self._limit_stack(stack_room(RESERVE_BYTES))
        try:
            has_thrown = entry(subject, argument)
        except JSException as error:
            raise self.engine.cause_of(error) from None
        if has_thrown:
            raise self.thrown(is_rejection=False)

    def thrown(self, is_rejection: bool) -> JavaScriptError:
        return self.error(self._take(), is_rejection)

    def resolution(self, instruction: str) -> object:
        if instruction == "throw":
            raise self.thrown(is_rejection=False)
        return _Thenable(self, self._take())

    def wire(self, value: object) -> object:
        """A promise's value or reason, for JavaScript."""
        if type(value) in _WIRED:
            return value
        if type(value) is int and abs(value) <= 0x7FFFFFFF:
            return value
        if type(value) is JavaScriptError and not value.args:
            return value.held.wired
        return self.messages.build(value)

    def error(self, wired: object, is_rejection: bool) -> JavaScriptError:
        self.engine.dropped.clear()
        error = JavaScriptError()
        error.held = Held(self.engine, wired)
        error.describe = self._describe
        error.is_rejection = is_rejection
        return error

    def _describe(self, wired: object) -> str:
        text: str = json.loads(self.engine.call(self.engine.entry("reports", "describe"), wired))
        return text

    def _locate(self, name: object) -> object:
        """The recorder tells labels apart by identity, so each is made once."""
        # Each entry moves the engine's stack limit down to here, so with no room there is none.
        key = name, self.engine.call(self._where) if stack_room(RESERVE_BYTES) > 1 else None
        label = self._labels.get(key)
        if label is None:
            line, _, file = (key[1] or "0 ").partition(" ")
            label = self._labels[key] = name, file, int(line)
        return label

    def _busy_line(self) -> tuple[str, int] | None:
        has_room = stack_room(RESERVE_BYTES) > 1
        place = has_room and self.engine.call(self.engine.entry("places", "whereBusy"))
        line, _, file = (place or "").partition(" ")
        return (file, int(line)) if file else None

    # ---- From JavaScript to the loop ----

    def native_resolve(self, handle: int, value: object) -> None:
        resolve, reject = self._objects[handle]
        if value == "throw":
            reject(self.thrown(is_rejection=True))
        else:
            resolve(self.resolution(value) if type(value) is str else value)

    def native_collect_cycles(self) -> bool:
        with self.helpers.overhead.discounted():
            return _cycles.collect(self)

    def native_start_timer(self, method: str, name: str, delay: float | None) -> int:
        start: Callable[..., object] = getattr(self.loop, method)
        handle = self.handles.upcoming()
        if delay is None:
            return self.handles.add(start(self.enter, self._fire, handle, label=name))
        return self.handles.add(start(self.enter, delay, self._fire, handle, label=name))

    def native_clear_timer(self, handle: int) -> None:
        self.loop.clear_timeout(self._objects[handle])

    def native_timer(self, handle: int, method: str) -> bool:
        return getattr(self._objects[handle], method)() is True

    def native_now(self) -> float:
        if self._is_virtual:
            lib.lg_block(self.loop.core, _CLOCK_READING_MS)
        return self.loop.now

    def native_poll(self, iterations: int) -> None:
        """Charges the clock for computing. Python runs its signal handlers on the way in."""
        cold = min(iterations, self._cold_left)
        self._cold_left -= cold
        usual_ms = iterations * _ITERATION_MS + cold * _COLD_ITERATION_MS
        check(lib.lg_charge(self.loop.core, lib.LG_COST_COMPUTATION, usual_ms))
        timeouts.poll()

    def native_random(self) -> float:
        return self.loop.random.random()

    def native_write(self, text: str, is_error: bool) -> None:
        # A simulation has one console, as a page does.
        stream = sys.stderr if is_error and not self._is_virtual else sys.stdout
        text = json.loads(text)
        if not (self._is_virtual or text.isascii()) and getattr(stream, "errors", "") == "strict":
            # console.log never throws, even where the encoding lacks a character.
            text = text.encode(stream.encoding, "backslashreplace").decode(stream.encoding)
        stream.write(text)


def _camel_case(words: list[str]) -> str:
    return words[0] + "".join(word.title() for word in words[1:])


_NATIVES = {
    _camel_case(name.split("_")[1:]): name for name in vars(Realm) if name.startswith("native_")
}
