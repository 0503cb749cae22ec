"""Events, their listeners, and their way down and up the tree."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from typing import Any

from ..binding import Label, call_trimmed, check, checks, lib
from ..loop import BaseLoop
from ..loop.listeners import call_reporting, label_of

Handler = Callable[..., object]
_now_ns = lib.lg_tell_time_ns


class Event:
    """What a listener gets.

    target: where it happened. current_target: whose listener is running.
    event_phase: CAPTURING_PHASE, AT_TARGET or BUBBLING_PHASE; NONE outside a dispatch.
    is_trusted: the user caused it, not a script. time_stamp: when, in milliseconds.
    """

    NONE, CAPTURING_PHASE, AT_TARGET, BUBBLING_PHASE = range(4)

    target: EventTarget | None = None
    current_target: EventTarget | None = None
    event_phase = NONE
    default_prevented = False
    is_trusted = False
    time_stamp = 0.0
    bubbles = cancelable = False
    detail: Any = None
    _stopped = _stopped_immediately = False

    def __init__(
        self, type: str, *, bubbles: bool = False, cancelable: bool = False, detail: Any = None
    ) -> None:
        self.type = _checked_type(type)
        self.bubbles = bubbles
        self.cancelable = cancelable
        self.detail = detail

    def stop_propagation(self) -> None:
        """Keeps the event from going further, once the present target's listeners have run."""
        self._stopped = True

    def stop_immediate_propagation(self) -> None:
        """Keeps the event from every further listener."""
        self._stopped = self._stopped_immediately = True

    def prevent_default(self) -> None:
        """Sets `default_prevented`, if the event is cancelable."""
        if self.cancelable:
            self.default_prevented = True

    def __repr__(self) -> str:
        return f"<{self.type} event" + (f" on {self.target!r}>" if self.target else ">")


def _checked_type(type: object) -> str:
    if not isinstance(type, str):
        raise TypeError(f"an event's type is a string such as 'click', not {type!r}")
    return type


class Listener:
    """A function on a target. A `bare` one gets a message's data in place of the event."""

    __slots__ = ("bare", "capture", "fn", "label", "once", "removed")

    def __init__(self, fn: Handler, capture: bool, once: bool, label: Label, bare: bool) -> None:
        self.capture = capture
        self.once = once
        self.bare = bare
        self.removed = False
        self.aim(fn, label)

    def aim(self, fn: Handler, label: Label = None) -> None:
        self.fn = fn
        self.label = label_of(fn, label) if label is None or isinstance(label, str) else label

    def __call__(self, event: Any) -> object:
        return call_trimmed(self.fn, event.data if self.bare else event)


def listener_key(fn: Handler | None, capture: bool) -> object:
    """Equal functions, such as two reads of one method, count as one listener.

    None stands for the target's handler property, such as `onclick`.
    """
    return (fn if isinstance(fn, Hashable) else id(fn), bool(capture))


class EventTarget:
    """Something that has listeners."""

    __slots__ = ("__weakref__", "_listeners", "_loop")

    def __init__(self, loop: BaseLoop) -> None:
        self._loop = loop
        self._listeners: dict[str, dict[object, Listener]] | None = None

    def add_event_listener(
        self,
        type: str,
        fn: Handler,
        capture: bool = False,
        *,
        once: bool = False,
        signal: Any = None,
        label: Label = None,
    ) -> None:
        """Calls fn(event) for each such event. Adding the same function again does nothing.

        capture: hear it on its way down to the target, not on its way up.
        once: only the first time. signal: until that AbortSignal is aborted.
        """
        checks.function("add_event_listener", fn)
        if not isinstance(capture, int):
            raise TypeError("options are keywords here: add_event_listener(type, fn, once=True)")
        key = listener_key(fn, capture)
        if signal is not None:
            if signal.aborted:
                return
            signal.add_event_listener("abort", lambda *_: self._remove(type, key))
        self._add(type, key, Listener(fn, bool(capture), once, label, bare=False))

    def remove_event_listener(self, type: str, fn: Handler, capture: bool = False) -> None:
        """Removes the listener, even from a dispatch that is under way."""
        self._remove(type, listener_key(fn, capture))

    def dispatch_event(self, event: Event) -> bool:
        """Calls the listeners now, with no microtask in between. False if one prevented default.

        A listener's exception is reported as uncaught, and the other listeners still run.
        """
        loop = self._loop
        if not isinstance(event, Event):
            raise TypeError(f"dispatch_event() needs an event from loop.Event(), not {event!r}")
        check(lib.lg_loop_check(loop.core))
        for listener in self._dispatch(event):
            call_reporting(loop, listener, event)
        return not event.default_prevented

    def _add(self, type: str, key: object, listener: Listener) -> None:
        if self._listeners is None:
            self._listeners = {}
        self._listeners.setdefault(_checked_type(type), {}).setdefault(key, listener)

    def _remove(self, type: str, key: object) -> None:
        if listener := self._listeners_for(type).pop(key, None):
            listener.removed = True

    def _listeners_for(self, type: str) -> dict[object, Listener]:
        return self._listeners.get(type, {}) if self._listeners else {}

    def _handler(self, type: str) -> Handler | None:
        listener = self._listeners_for(type).get(listener_key(None, False))
        return listener.fn if listener else None

    def _set_handler(self, type: str, fn: Handler | None) -> None:
        """A new handler takes the old one's place among the listeners."""
        key = listener_key(None, False)
        if fn is None:
            self._remove(type, key)
        elif not callable(fn):
            raise TypeError(f"on{type} must be a function or None, not {fn!r}")
        elif listener := self._listeners_for(type).get(key):
            listener.aim(fn)
        else:
            self._add(type, key, Listener(fn, capture=False, once=False, label=None, bare=False))

    def _event_parent(self) -> EventTarget | None:
        return None

    def _dispatch(self, event: Event, trusted_at: float | None = None) -> Iterator[Listener]:
        """Each listener that the event reaches, found only once the one before it has run."""
        if event.event_phase:
            raise RuntimeError(f"{event!r} is being dispatched already; make a new one")
        event.target = self
        event.is_trusted = trusted_at is not None
        # Not loop.now, which takes many readings for a sign that the program waits for the clock.
        event.time_stamp = _now_ns(self._loop.core) / 1e6 if trusted_at is None else trusted_at
        path: list[EventTarget] = [self]
        while (parent := path[-1]._event_parent()) is not None:
            path.append(parent)
        try:
            way_up = path if event.bubbles else [self]
            for capture, targets in (True, path[::-1]), (False, way_up):
                for target in targets:
                    if target._listeners and not event._stopped:
                        yield from target._reached_by(event, capture)
        finally:
            event.current_target = None
            event.event_phase = Event.NONE
            event._stopped = event._stopped_immediately = False

    def _reached_by(self, event: Event, capture: bool) -> Iterator[Listener]:
        event.current_target = self
        passing = Event.CAPTURING_PHASE if capture else Event.BUBBLING_PHASE
        event.event_phase = Event.AT_TARGET if self is event.target else passing
        for key, listener in list(self._listeners_for(event.type).items()):
            if event._stopped_immediately:
                return
            if listener.capture == capture and not listener.removed:
                if listener.once:
                    self._remove(event.type, key)
                yield listener


def continue_dispatch(loop: BaseLoop, listeners: Iterator[Listener], event: Event) -> None:
    """Makes each further listener a step of the running task, with a checkpoint before it."""
    if listener := next(listeners, None):
        step = loop.callback(listener, (event,), listener.label)
        check(lib.lg_continue_task(loop.core, step, True))
        continue_after_checkpoint(loop, listeners, event)


def continue_after_checkpoint(loop: BaseLoop, listeners: Iterator[Listener], event: Event) -> None:
    search = loop.callback(continue_dispatch, (loop, listeners, event))
    check(lib.lg_continue_task(loop.core, search, False))
