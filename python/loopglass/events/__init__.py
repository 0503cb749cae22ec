"""Listeners: Node's EventEmitter, and the web's EventTarget and AbortSignal."""

from __future__ import annotations

from ..loop import BaseLoop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .abort import AbortController, AbortSignals
    from .emitter import EventEmitter


class EventsLoop(BaseLoop):
    _emitter_class: type[EventEmitter] | None = None

    @property
    def EventEmitter(self) -> type[EventEmitter]:
        """Node's EventEmitter class. Its `async def` listeners are spawned on this loop."""
        from .emitter import emitter_class_of

        made: type[EventEmitter] = self._emitter_class or emitter_class_of(self)
        self._emitter_class = made
        return made

    def AbortController(self) -> AbortController:
        """A controller: pass its `signal` to work such as fetch(), and call abort() to stop it."""
        from .abort import AbortController

        return AbortController(self)

    @property
    def AbortSignal(self) -> AbortSignals:
        """Signals that need no controller: .timeout(ms), .any(signals) and .abort(reason)."""
        from .abort import AbortSignals

        return AbortSignals(self)
