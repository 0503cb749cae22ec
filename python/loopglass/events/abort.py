"""AbortController and AbortSignal, for both hosts."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any
from weakref import WeakKeyDictionary

from ..binding import Timer, checks
from ..binding.hooks import exception_of
from ..errors import AbortError
from ..loop import BaseLoop
from ..loop.listeners import call_reporting
from .target import Event, EventTarget, Listener


class AbortSignal(EventTarget):
    """Tells work to stop. Pass it as `signal=`, or listen for its "abort" event.

    aborted: whether that has happened.
    reason: what was given to abort(); an `AbortError` by default.
    """

    def __init__(self, loop: BaseLoop) -> None:
        super().__init__(loop)
        self.aborted = False
        self.reason: Any = None
        # The signals that any() made from this one. The keys are weak, so that a long-lived signal
        # doesn't keep them all; one that has listeners is kept, by being its own value.
        self._followers: WeakKeyDictionary[AbortSignal, AbortSignal | None] = WeakKeyDictionary()
        self._sources: list[AbortSignal] = []
        self._timer: Timer | None = None

    def __repr__(self) -> str:
        return f"<AbortSignal aborted: {self.reason!r}>" if self.aborted else "<AbortSignal>"

    def throw_if_aborted(self) -> None:
        """Raises the reason, if there is one."""
        if self.aborted:
            raise exception_of(self.reason)

    def _add(self, type: str, key: object, listener: Listener) -> None:
        super()._add(type, key, listener)
        self._listeners_changed()

    def _remove(self, type: str, key: object) -> None:
        super()._remove(type, key)
        self._listeners_changed()

    def _listeners_changed(self) -> None:
        is_awaited = not self.aborted and self._listeners_for("abort")
        for source in self._sources:
            source._followers[self] = self if is_awaited else None
            source._listeners_changed()
        # Node exits without waiting for a timeout signal. A page never exits, so it hears one.
        if self._timer and self._loop.traits.never_exits and not self._loop.closed:
            heard = is_awaited or any(self._followers.values())
            (self._timer.ref if heard else self._timer.unref)()

    def _abort(self, reason: object) -> None:
        if reason is None:
            reason = AbortError("This operation was aborted")
        signals = [signal for signal in (self, *self._followers) if not signal.aborted]
        for signal in signals:
            signal.aborted, signal.reason = True, reason
        for signal in signals:
            event = Event("abort")
            for listener in signal._dispatch(event, trusted_at=signal._loop.now):
                call_reporting(signal._loop, listener, event, error_label="throw")
            signal._listeners_changed()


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

    def timeout(self, ms: float, reason: object = None) -> AbortSignal:
        """A signal that aborts after that long, by default with a TimeoutError."""
        checks.duration_ns("timeout()", ms)
        signal = AbortSignal(self._loop)
        if reason is None:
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
