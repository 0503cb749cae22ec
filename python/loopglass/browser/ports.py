"""MessageChannel, on both hosts. The core decides when a message arrives."""

from __future__ import annotations

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from .._native import PortOwner
from ..binding import Label, check, checks, ffi, lib
from ..events.target import Event, EventTarget, Handler, Listener, listener_key
from ..events.target import continue_after_checkpoint as continue_later
from ..loop.listeners import call_reporting
from . import BrowserLoop

_NEEDS_NO_COPY = frozenset({type(None), bool, int, float, str, bytes})


class MessageEvent(Event):
    """What a port's listener gets; `data` is a copy of what was posted."""

    is_trusted = True

    def __init__(self, type: str, data: Any, port: MessagePort) -> None:
        self.type = type
        self.data = data
        self.target = self.current_target = port
        self.time_stamp = port._loop.now


class MessagePort(EventTarget):
    """One end of a MessageChannel.

    Listen with `port.onmessage = fn`, which gets an event, or `port.on("message", fn)`, which gets
    the data. On Node a port with a listener keeps the loop alive until it is closed or unref'd.
    """

    __slots__ = ("_c", "_keeps_alive", "_label", "_other", "_owner")
    _other: MessagePort

    def __init__(self, loop: BrowserLoop, core: Any) -> None:
        super().__init__(loop)
        self._keeps_alive = loop.traits.ports_keep_alive
        self._c = core
        self._owner = PortOwner(loop, int(ffi.cast("uintptr_t", core)))
        self._label: str | None = None  # _step_label(), until the listeners change

    def __deepcopy__(self, memo: object) -> MessagePort:
        """A port inside a message is handed over, not copied."""
        return self

    def __copy__(self) -> MessagePort:
        return self

    def __repr__(self) -> str:
        return "<MessagePort>"

    def post_message(self, value: object = None, *, label: Label = None) -> None:
        """Sends a copy of the value to the other port. Does nothing once either is closed."""
        if type(value) not in _NEEDS_NO_COPY:
            try:
                value = deepcopy(value)
            except TypeError as error:
                raise TypeError(f"a message is copied, but this one can't be: {error}") from None
        other = self._other
        if label is None:
            label = other._label or other._step_label()
        if status := lib.lg_port_post(
            self._c, self._loop.callback(other._receive, (value,), label)
        ):
            check(status)

    def start(self) -> None:
        """Lets messages arrive. Only a browser's add_event_listener doesn't do that itself."""
        check(lib.lg_port_start(self._c, True))

    def close(self) -> None:
        """Ends the channel. What this port has already posted still arrives."""
        check(lib.lg_port_close(self._c))
        self._loop.held.discard(self)

    def ref(self) -> None:
        """Node only: makes the open port keep the loop alive."""
        check(lib.lg_port_set_ref(self._c, True), "port.ref()")
        if self.has_ref():
            self._loop.held.add(self)

    def unref(self) -> None:
        """Node only: lets the loop end although the port is open."""
        check(lib.lg_port_set_ref(self._c, False), "port.unref()")
        self._loop.held.discard(self)

    def has_ref(self) -> bool:
        """Whether the port keeps the loop alive."""
        return bool(lib.lg_port_has_ref(self._c))

    @property
    def onmessage(self) -> Handler | None:
        """A function that gets each message's event, or None."""
        return self._handler("message")

    @onmessage.setter
    def onmessage(self, fn: Handler | None) -> None:
        self._set_handler("message", fn)
        self._label = None
        if fn and (not self._keeps_alive or len(self._listeners_for("message")) == 1):
            self._listen()

    def on(self, event: str, fn: Handler, *, label: Label = None) -> MessagePort:
        """Calls fn(data) for each "message", or on Node fn() at "close". Returns the port."""
        return self._on(event, fn, False, label)

    def once(self, event: str, fn: Handler, *, label: Label = None) -> MessagePort:
        """As `on`, for the next time only."""
        return self._on(event, fn, True, label)

    def off(self, event: str, fn: Handler) -> MessagePort:
        """Removes the listener. Returns the port."""
        self.remove_event_listener(event, fn)
        return self

    def _on(self, event: str, fn: Handler, once: bool, label: Label) -> MessagePort:
        checks.one_of("the event", event, ("message", "messageerror", "close"))
        checks.function("on", fn)
        self._add(
            event, listener_key(fn, False), Listener(fn, False, once, label, event == "message")
        )
        if event == "message" and not self._keeps_alive:
            self.start()
        return self

    def _listen(self) -> None:
        self.start()
        if self._keeps_alive:
            self.ref()

    def _add(self, type: str, key: object, listener: Listener) -> None:
        is_first = not self._listeners_for(type)
        if is_first and type == "close":
            callback = self._loop.callback(self._emit, ("close", None), listener.label)
            check(lib.lg_port_on_close(self._c, callback), "a port's 'close' event")
        super()._add(type, key, listener)
        self._label = None
        if is_first and type == "message" and self._keeps_alive:
            self._listen()

    def _remove(self, type: str, key: object) -> None:
        was_last = type == "message" and self._listeners_for(type).keys() == {key}
        super()._remove(type, key)
        self._label = None
        if was_last and self._keeps_alive and not self._loop.closed:
            check(lib.lg_port_start(self._c, False))
            self.unref()

    def _step_label(self) -> str:
        """The steps in which messages arrive are named after the first listener."""
        first = next(iter(self._listeners_for("message").values()), None)
        label = first.label if first else None
        self._label = label[0] if isinstance(label, tuple) else label or "message"
        return self._label

    def _receive(self, data: object) -> object:
        if self._keeps_alive:
            self._emit("message", data)
            return None
        event = MessageEvent("message", data, self)
        listeners = self._listeners_for("message")
        if len(listeners) == 1:
            [first] = listeners.values()
            if not first.once:
                return first(event)
        further = self._dispatch(event, trusted_at=event.time_stamp)
        continue_later(self._loop, further, event)
        return listener(event) if (listener := next(further, None)) else None

    def _emit(self, type: str, data: object) -> None:
        event = MessageEvent(type, data, self)
        for listener in self._node_listeners(event):
            call_reporting(self._loop, listener, event)

    def _node_listeners(self, event: Event) -> Iterator[Listener]:
        """In Node, a listener added during a dispatch runs, unless the last one added it."""
        present = self._listeners_for(event.type)
        waiting = list(present.items())
        for position, (key, listener) in enumerate(waiting, 1):
            if event._stopped_immediately:
                return
            if not listener.removed:
                if listener.once:
                    self._remove(event.type, key)
                yield listener
            if position == len(waiting) - 1:
                seen = {known for _, known in waiting}
                waiting += [item for item in present.items() if item[1] not in seen]


class MessageChannel:
    """From `loop.MessageChannel()`: `port1` and `port2`, each the other's receiver."""

    __slots__ = ("port1", "port2")

    def __init__(self, loop: BrowserLoop) -> None:
        ends = ffi.new("lg_port *[2]")
        check(lib.lg_channel_new(loop.core, ends, ends + 1))
        self.port1, self.port2 = MessagePort(loop, ends[0]), MessagePort(loop, ends[1])
        self.port1._other, self.port2._other = self.port2, self.port1

    def __iter__(self) -> Iterator[MessagePort]:
        return iter((self.port1, self.port2))
