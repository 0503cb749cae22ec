"""Joins an engine to a loop: what runs for each promise, timer and microtask."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from quickjs import JSException, Object

from .._native import stack_room
from ..binding import lib
from ._engine import RESERVE_BYTES, Engine, Held, JavaScriptError
from ._messages import Messages

if TYPE_CHECKING:
    from ..api import Loop
    from ._helpers import Helpers

# What crosses unchanged: see runtime/values.js. A string from there is an instruction.
_WIRED = frozenset({type(None), bool, float, Object})
_CLOCK_READING_MS = 0.001


class Handles:
    """Python objects by the number under which JavaScript knows them."""

    def __init__(self) -> None:
        self.objects: list[Any] = []
        self.resolvers: dict[int, Any] = {}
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
            self.resolvers.pop(handle, None)
            self._free.append(handle)


class _Thenable:
    def __init__(self, realm: Realm, subscribe: object) -> None:
        self._realm = realm
        self._subscribe = subscribe

    def then(self, *resolvers: object) -> None:
        handles = self._realm.handles
        handle = handles.add(resolvers)
        handles.resolvers[handle] = resolvers
        self._realm.enter(self._realm.react, self._subscribe, handle)


class Realm:
    """One run of a program. Its `native_…` methods are `native.…` in the runtime's files."""

    def __init__(self, loop: Loop, helpers: Helpers) -> None:
        self.loop = loop
        self.helpers = helpers
        self.handles = Handles()
        self.messages = Messages(self)
        self._objects = self.handles.objects
        self._labels: dict[tuple[object, ...], object] = {}
        self._is_virtual = loop.clock == "virtual"
        natives = {name: getattr(self, method) for name, method in _NATIVES.items()}
        natives.update(self.messages.natives(), release=self.handles.release, block=loop.block)
        self.engine = engine = Engine(loop, natives | helpers.natives(), helpers.overhead)
        self.react = engine.entry("promise", "react")
        self._run = engine.entry("values", "run")
        self._take = partial(engine.call, engine.entry("values", "takeParcel"))
        self._limit_stack = engine.limit_stack
        self._fire = engine.entry("timers", "fire")
        self._where = engine.entry("places", "where")
        loop.locate = self._locate

    def start(self) -> None:
        self.enter(self._run, self.engine.entry("globals", "start"))

    # ---- From the loop into JavaScript ----

    def enter(self, entry: Any, subject: object, value: Any = None) -> object:
        """Runs a job, and gives what its result resolves a promise with."""
        if type(value) not in _WIRED:
            value = self.wire(value)
        self._limit_stack(stack_room(RESERVE_BYTES))
        try:
            result = entry(subject, value)
        except JSException as error:
            raise self.engine.cause_of(error) from None
        return self.resolution(result, entry is self.react) if type(result) is str else result

    def resolution(self, instruction: str, rejects: bool = True) -> object:
        if instruction == "throw":
            raise self.error(self._take(), rejects)
        if instruction == "thenable":
            return _Thenable(self, self._take())
        return self._objects[int(instruction)]

    def wire(self, value: object) -> object:
        """A promise's value or reason, for JavaScript."""
        if type(value) is int and abs(value) <= 0x7FFFFFFF:
            return value
        if type(value) is JavaScriptError and not value.args:
            return value.held.wired
        return self.messages.build(value)

    def error(self, wired: object, is_rejection: bool = True) -> JavaScriptError:
        self.engine.dropped.clear()
        error = JavaScriptError()
        error.held = Held(self.engine, wired)
        error.describe = self._describe
        error.is_rejection = is_rejection
        return error

    def _describe(self, wired: object) -> str:
        text: str = json.loads(self.engine.call(self._describe_entry, wired))
        return text

    @cached_property
    def _describe_entry(self) -> object:
        return self.engine.entry("reports", "describe")

    def _locate(self, name: object) -> object:
        """The recorder tells labels apart by identity, so each is made once."""
        # Each entry moves the engine's stack limit down to here, so with no room there is none.
        key = name, self.engine.call(self._where) if stack_room(RESERVE_BYTES) > 1 else None
        label = self._labels.get(key)
        if label is None:
            line, _, file = (key[1] or "0 ").partition(" ")
            label = self._labels[key] = name, file, int(line)
        return label

    # ---- From JavaScript to the loop ----

    def native_create(self) -> int:
        promise, *resolvers = self.loop.Promise.with_resolvers()
        handle = self.handles.add(promise)
        self.handles.resolvers[handle] = resolvers
        return handle

    def native_resolve(self, handle: int, value: object) -> None:
        resolve, reject = self.handles.resolvers.pop(handle)
        if value == "throw":
            reject(self.error(self._take()))
        else:
            resolve(self.resolution(value) if type(value) is str else value)

    def native_reject(self, handle: int, reason: object) -> None:
        self.handles.resolvers.pop(handle)[1](self.error(reason))

    def _promise_of(self, value: object) -> Any:
        if value == "throw":
            return self.loop.Promise.reject(self.error(self._take()))
        return self.loop.Promise.resolve(self.resolution(value) if type(value) is str else value)

    def native_resolved(self, value: object) -> int:
        return self.handles.add(self._promise_of(value))

    def native_wait(
        self, value: object, fulfilled: object, rejected: object, name: str, file: str, line: int
    ) -> None:
        enter, react, label = self.enter, self.react, (name, file, line)
        self._promise_of(value)._wait(
            partial(enter, react, fulfilled),
            partial(enter, react, rejected),
            self._labels.setdefault(label, label) if file else name,
        )

    def native_derive(self, handle: int, fulfilled: object, rejected: object, name: str) -> int:
        on_fulfilled: Any = fulfilled and partial(self.enter, self.react, fulfilled)
        on_rejected: Any = rejected and partial(self.enter, self.react, rejected)
        label: str | None = name
        if fulfilled and rejected:
            on_fulfilled.__name__, _, on_rejected.__name__ = name.partition("\n")
            label = None
        return self.handles.add(self._objects[handle].then(on_fulfilled, on_rejected, label=label))

    def native_conclude(self, handle: int, callback: object, name: str) -> int:
        handler = partial(self.enter, self.react, callback)
        return self.handles.add(self._objects[handle].finally_(handler, label=name))

    def native_gather(self, combinator: str, count: int, input_at: Any) -> int:
        def settled_input(index: int) -> object:
            value = self.engine.call(input_at, index)
            if value == "throw":
                return self._promise_of(value)
            return self.resolution(value) if type(value) is str else value

        gather = getattr(self.loop.Promise, combinator.replace("Settled", "_settled"))
        inputs = [settled_input(index) for index in range(count)]
        return self.handles.add(gather(inputs, label=f"Promise.{combinator}"))

    def native_state(self, handle: int) -> object:
        return self._objects[handle].state

    def native_outcome(self, handle: int) -> object:
        promise = self._objects[handle]
        value = promise.reason if promise.state == "rejected" else promise.value
        return value if type(value) in _WIRED else self.wire(value)

    def native_queue_microtask(self, callback: object, name: str) -> None:
        self.loop.queue_microtask(self.enter, self._run, callback, label=name)

    def native_next_tick(self, callback: object, name: str) -> None:
        self.loop.next_tick(self.enter, self._run, callback, label=name)

    def native_start_timer(self, method: str, name: str, delay: float | None) -> int:
        start: Callable[..., object] = getattr(self.loop, method)
        delays = () if delay is None else (delay,)
        handle = self.handles.upcoming()
        return self.handles.add(start(self.enter, *delays, self._fire, handle, label=name))

    def native_clear_timer(self, handle: int) -> None:
        self.loop.clear_timeout(self._objects[handle])

    def native_timer(self, handle: int, method: str) -> bool:
        return getattr(self._objects[handle], method)() is True

    def native_now(self) -> float:
        if self._is_virtual:
            lib.lg_block(self.loop.core, _CLOCK_READING_MS)
        return self.loop.now

    def native_poll(self) -> None:
        """Python runs its signal handlers on the way in."""

    def native_write(self, text: str, is_error: bool) -> None:
        # A simulation has one console, as a page does.
        stream = sys.stderr if is_error and not self._is_virtual else sys.stdout
        stream.write(json.loads(text))


def _camel_case(words: list[str]) -> str:
    return words[0] + "".join(word.title() for word in words[1:])


_NATIVES = {
    _camel_case(name.split("_")[1:]): name for name in vars(Realm) if name.startswith("native_")
}
