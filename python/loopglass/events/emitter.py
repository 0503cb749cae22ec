"""Node's EventEmitter."""

from __future__ import annotations

from collections import OrderedDict
from types import CoroutineType

from ..binding import call_trimmed
from ..binding.hooks import exception_of, not_callable
from ..errors import LoopError
from ..loop import BaseLoop, running

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterator
    from typing import Any, TypeVar

    _Listener = Callable[..., object]
    _Self = TypeVar("_Self", bound="EventEmitter")


class _Once:
    """Stands in for a listener that is called at most once, even by nested emits."""

    __slots__ = ("emitter", "event", "fn", "spent")

    def __init__(self, emitter: EventEmitter, event: Hashable, fn: _Listener) -> None:
        self.emitter, self.event, self.fn, self.spent = emitter, event, fn, False

    def __call__(self, *args: object) -> object:
        if self.spent:
            return None
        self.spent = True
        self.emitter.off(self.event, self)
        return call_trimmed(self.fn, *args)


def unwrapped(listener: _Listener) -> _Listener:
    return listener.fn if isinstance(listener, _Once) else listener


_MOST_IN_A_TUPLE = 8


def _hash_of(listener: _Listener) -> int:
    """Equal functions give the same number, even those that have no hash."""
    try:
        return hash(unwrapped(listener))
    except TypeError:
        return 0


class _Many:
    """A long list of listeners. It changes in place, where a tuple would be copied each time."""

    def __init__(self, listeners: tuple[_Listener, ...]) -> None:
        self._all: OrderedDict[object, _Listener] = OrderedDict()
        self._by_hash: dict[int, OrderedDict[object, _Listener]] = {}  # so off() needs no search
        for listener in listeners:
            self.add(listener, first=False)

    def __len__(self) -> int:
        return len(self._all)

    def __iter__(self) -> Iterator[_Listener]:
        """Over a copy, since an emit calls the listeners that it began with."""
        return iter([*self._all.values()])

    def add(self, listener: _Listener, first: bool) -> None:
        key = listener if isinstance(listener, _Once) else object()
        for listeners in self._all, self._by_hash.setdefault(_hash_of(listener), OrderedDict()):
            listeners[key] = listener
            listeners.move_to_end(key, last=not first)

    def pop_last(self, fn: _Listener) -> _Listener | None:
        alike = self._by_hash.get(number := _hash_of(fn), OrderedDict())
        keys = (key for key, known in reversed(alike.items()) if unwrapped(known) == fn)
        key = fn if isinstance(fn, _Once) else next(keys, None)
        if alike.pop(key, None) is not None and not alike:
            del self._by_hash[number]
        return self._all.pop(key, None)


class EventEmitter:
    """Named events with listeners, as in Node. `emit` calls them at once: nothing is queued.

    A listener may leave out parameters that it doesn't need. An `async def` listener is spawned
    on `loop`, or else on the loop that is running. As in Node, the emitter itself emits
    "new_listener" before it adds a listener and "remove_listener" after it removes one.
    """

    __slots__ = ("__weakref__", "_listeners", "_spawner")

    def __init__(self, loop: BaseLoop | None = None) -> None:
        self._spawner = loop
        # A change replaces the tuple, so an emit under way needs no copy.
        self._listeners: dict[Hashable, tuple[_Listener, ...] | _Many] = {}

    def on(self: _Self, event: Hashable, fn: _Listener) -> _Self:
        """Calls fn with the arguments of each such event, after the earlier listeners."""
        self._add("on", event, fn)
        return self

    add_listener = on

    def once(self: _Self, event: Hashable, fn: _Listener) -> _Self:
        """As on(), for the next such event only."""
        self._add("once", event, fn, once=True)
        return self

    def prepend_listener(self: _Self, event: Hashable, fn: _Listener) -> _Self:
        """As on(), but before the earlier listeners."""
        self._add("prepend_listener", event, fn, first=True)
        return self

    def prepend_once_listener(self: _Self, event: Hashable, fn: _Listener) -> _Self:
        """As once(), but before the earlier listeners."""
        self._add("prepend_once_listener", event, fn, once=True, first=True)
        return self

    def off(self: _Self, event: Hashable, fn: _Listener) -> _Self:
        """Removes the last such listener, if there is one. An emit under way still calls it."""
        listeners = self._listeners.get(event, ())
        removed = None
        if isinstance(listeners, _Many):
            removed = listeners.pop_last(fn)
        else:
            for at in reversed(range(len(listeners))):
                if listeners[at] is fn or unwrapped(listeners[at]) == fn:
                    removed, listeners = listeners[at], listeners[:at] + listeners[at + 1 :]
                    break
        if removed is not None:
            self._keep(event, listeners)
            if "remove_listener" in self._listeners:
                self.emit("remove_listener", event, unwrapped(removed))
        return self

    remove_listener = off

    def remove_all_listeners(self: _Self, event: Hashable = None) -> _Self:
        """Removes the listeners of one event, or of all."""
        events = list(self._listeners) if event is None else [event]
        for name in sorted(events, key=lambda name: name == "remove_listener"):
            for listener in reversed([*self._listeners.get(name, ())]):
                self.off(name, listener)
        return self

    def emit(self, event: Hashable, *args: Any) -> bool:
        """Calls the listeners that the event has now, in order. Gives whether there were any.

        A listener's exception leaves emit() and skips the rest. An "error" that nobody hears
        is raised.
        """
        listeners = self._listeners.get(event)
        if listeners is None:
            if event == "error":
                raise exception_of(args[0] if args else None)
            return False
        for listener in listeners:
            result = call_trimmed(listener, *args)
            if type(result) is CoroutineType:
                self._spawn(result)
        return True

    def listeners(self, event: Hashable) -> list[_Listener]:
        """The event's listeners, in the order in which they are called."""
        return [unwrapped(listener) for listener in self._listeners.get(event, ())]

    def listener_count(self, event: Hashable) -> int:
        """How many listeners the event has."""
        return len(self._listeners.get(event, ()))

    def event_names(self) -> list[Hashable]:
        """The events that have listeners."""
        return list(self._listeners)

    def _listeners_changed(self, event: Hashable) -> None:
        """For subclasses, such as a stream that starts to flow with its first "data" listener."""

    def _add(
        self, call: str, event: Hashable, fn: _Listener, once: bool = False, first: bool = False
    ) -> None:
        if not callable(fn):
            raise not_callable(call, fn)
        if "new_listener" in self._listeners:
            self.emit("new_listener", event, fn)
        added = _Once(self, event, fn) if once else fn
        known = self._listeners.get(event)
        if known is None:
            self._listeners[event] = (added,)
            self._listeners_changed(event)
        elif isinstance(known, _Many):
            known.add(added, first)
            self._keep(event, known)
        else:
            known = (added, *known) if first else (*known, added)
            self._keep(event, known if len(known) <= _MOST_IN_A_TUPLE else _Many(known))

    def _keep(self, event: Hashable, listeners: tuple[_Listener, ...] | _Many) -> None:
        if listeners:
            self._listeners[event] = listeners
        else:
            del self._listeners[event]
        self._listeners_changed(event)

    def _spawn(self, coroutine: CoroutineType[Any, Any, Any]) -> None:
        loop = self._spawner or running.loop
        if loop is None:
            coroutine.close()
            raise LoopError(
                f"the listener {coroutine.__name__} is an `async def`, and no loop is running to "
                "spawn it on: make the emitter with loop.EventEmitter()"
            )
        loop.spawn(coroutine)


def emitter_class_of(owner: BaseLoop) -> type[EventEmitter]:
    """`loop.EventEmitter`: a class, so that it can be subclassed as in Node."""

    def initialize(self: EventEmitter, loop: BaseLoop = owner) -> None:
        EventEmitter.__init__(self, loop)

    members = {"__init__": initialize, "__doc__": EventEmitter.__doc__}
    return type("EventEmitter", (EventEmitter,), members)
