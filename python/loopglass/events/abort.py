"""AbortController and AbortSignal, for both hosts."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

from ..binding import checks
from ..binding.hooks import exception_of, not_callable
from ..errors import AbortError
from ..loop.listeners import call_reporting

if TYPE_CHECKING:
    from .._native import Timer
    from ..loop import BaseLoop


class AbortEvent(NamedTuple):
    """What a signal's listener gets."""

    target: AbortSignal
    type: str = "abort"


class AbortSignal:
    """Tells work to stop. Pass it as `signal=`, or listen for its "abort" event.

    aborted: whether that has happened.
    reason: what was given to abort(); an `AbortError` by default.
    """

    def __init__(self, loop: BaseLoop) -> None:
        self.aborted = False
        self.reason: Any = None
        self._loop = loop
        self._listeners: dict[Callable[..., object], None] = {}
        # A long-lived signal must not keep each signal ever made from it by any(), unless that
        # one has listeners: only then is the value the signal itself.
        self._followers: WeakKeyDictionary[AbortSignal, AbortSignal | None] = WeakKeyDictionary()
        self._sources: list[AbortSignal] = []
        self._timer: Timer | None = None

    def __repr__(self) -> str:
        return f"<AbortSignal aborted: {self.reason!r}>" if self.aborted else "<AbortSignal>"

    def throw_if_aborted(self) -> None:
        """Raises the reason, if there is one."""
        if self.aborted:
            raise exception_of(self.reason)

    def add_event_listener(
        self, event: str, fn: Callable[..., object], *, once: bool = False
    ) -> None:
        """Calls fn(event) inside abort(). A signal aborts only once, whatever `once` says."""
        checks.one_of("the event", event, ["abort"])
        if not callable(fn):
            raise not_callable("add_event_listener", fn)
        self._listeners[fn] = None
        self._listeners_changed()

    def remove_event_listener(self, event: str, fn: Callable[..., object]) -> None:
        """Removes the listener, if it is one. An abort under way no longer calls it."""
        checks.one_of("the event", event, ["abort"])
        self._listeners.pop(fn, None)
        self._listeners_changed()

    def _listeners_changed(self) -> None:
        for source in self._sources:
            source._followers[self] = self if self._listeners else None
            source._listeners_changed()
        # Node exits without waiting for a timeout signal. A page never exits, so it hears one.
        if self._timer and self._loop.traits.never_exits and not self._loop.closed:
            heard = self._listeners or any(self._followers.values())
            (self._timer.ref if heard else self._timer.unref)()

    def _abort(self, reason: object) -> None:
        if reason is None:
            reason = AbortError("This operation was aborted")
        signals = [signal for signal in (self, *self._followers) if not signal.aborted]
        for signal in signals:
            signal.aborted, signal.reason = True, reason
        for signal in signals:
            signal._dispatch()

    def _dispatch(self) -> None:
        event = AbortEvent(self)
        for listener in list(self._listeners):
            if listener in self._listeners:
                call_reporting(self._loop, listener, event, error_label="throw")
        self._listeners.clear()
        self._listeners_changed()


class AbortController:
    """Has a `signal`, and the right to abort it. Make one with loop.AbortController()."""

    def __init__(self, loop: BaseLoop) -> None:
        self.signal = AbortSignal(loop)

    def abort(self, reason: object = None) -> None:
        """Aborts the signal and calls its listeners now. Only the first call counts."""
        self.signal._abort(reason)


class AbortSignals:
    """`loop.AbortSignal`: makes the signals that need no controller."""

    def __init__(self, loop: BaseLoop) -> None:
        self._loop = loop

    def abort(self, reason: object = None) -> AbortSignal:
        """A signal that is already aborted."""
        signal = AbortSignal(self._loop)
        signal._abort(reason)
        return signal

    def timeout(self, ms: float) -> AbortSignal:
        """A signal that aborts with a TimeoutError after that long."""
        checks.duration_ns("timeout()", ms)
        signal = AbortSignal(self._loop)
        reason = TimeoutError(f"the operation was aborted after {ms:g} ms")
        timer = self._loop.set_timeout(signal._abort, ms, reason, label="AbortSignal.timeout")
        signal._timer = timer.unref()
        return signal

    def any(self, signals: Iterable[AbortSignal]) -> AbortSignal:
        """A signal that aborts as soon as one of these does, with its reason."""
        given = [checked_signal(signal) for signal in signals]
        for signal in given:
            if signal.aborted:
                return self.abort(signal.reason)
        follower = AbortSignal(self._loop)
        follower._sources = [source for signal in given for source in signal._sources or [signal]]
        follower._listeners_changed()
        return follower


def checked_signal(signal: object) -> AbortSignal:
    if not isinstance(signal, AbortSignal):
        raise TypeError(f"expected an AbortSignal, such as controller.signal, but got {signal!r}")
    return signal
