"""The two ends of a worker's connection. csrc/loopglass/workers.h defines "peer" and "note"."""

from __future__ import annotations

from pickle import loads

from ..binding import Label, check, ffi, lib
from ..events.emitter import EventEmitter
from ..loop.listeners import label_of
from . import WorkerLoop
from .copying import dumps

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable
    from typing import Any

_MESSAGE = lib.LG_NOTE_MESSAGE
_post = lib.lgpy_post
BYTES = ffi.addressof(lib, "lgpy_bytes")  # the lg_wrap that makes each note a `bytes`


class Endpoint(EventEmitter):
    """Posts and receives messages through an lg_peer, which decides when they arrive."""

    _events: tuple[str, ...] = ("message",)

    def __init__(self, loop: WorkerLoop, peer: Any) -> None:
        super().__init__(loop)
        self._loop = loop
        self._peer = peer  # None once it is freed
        self._has_ref = False
        self._label: Label = "message"
        self.handle(_MESSAGE, self._receive, self._label)
        if loop.endpoints is None:
            loop.endpoints = {}
        loop.endpoints[self] = None

    def post_message(self, value: object = None) -> None:
        """Sends a copy of the value, without waiting. Does nothing if the other end has gone.

        Raises DataCloneError if the value can't be copied.
        """
        data = dumps(value)
        if status := _post(self._loop.core, self._peer or ffi.NULL, id(data)):
            check(status)

    def ref(self) -> None:
        """Makes it keep this loop alive."""
        self._set_ref(True)

    def unref(self) -> None:
        """Lets this loop end although more messages may come."""
        self._set_ref(False)

    def has_ref(self) -> bool:
        """Whether it keeps this loop alive for as long as the other end is there."""
        return self._has_ref

    def _refuse_handler(self, _fn: object) -> None:
        raise AttributeError('listen to a worker or its parent with .on("message", fn)')

    # Assigning to it would otherwise lose every message in silence.
    onmessage = property(fset=_refuse_handler)

    def __reduce__(self) -> Any:
        raise TypeError("it belongs to its loop")

    def _set_ref(self, ref: bool) -> None:
        self._has_ref = ref
        if self._peer is not None:
            check(lib.lg_peer_set_ref(self._peer, ref))

    def handle(self, kind: int, fn: Callable[..., object], label: Label) -> None:
        """For the package: sets the callback for one kind of note."""
        check(lib.lg_peer_on(self._peer, kind, self._loop.callback(fn, label=label)))

    def send_note(self, kind: int, data: bytes = b"") -> None:
        """For the package: sends a note of some kind other than a message."""
        if self._peer is not None:
            check(lib.lg_peer_send(self._peer, kind, data, len(data)))

    def _receive(self, data: bytes) -> None:
        self.emit("message", loads(data))

    def _add(self, call: str, event: Hashable, *args: Any, **keywords: Any) -> None:
        if event not in (*self._events, "new_listener", "remove_listener"):
            known = ", ".join(map(repr, self._events))
            raise ValueError(f"{self!r} has no {event!r} event: it has {known}")
        super()._add(call, event, *args, **keywords)

    def _listeners_changed(self, event: Hashable) -> None:
        if event != "message" or self._peer is None:
            return
        listeners = self.listeners(event)
        check(lib.lg_peer_listen(self._peer, bool(listeners)))
        if listeners and (label := label_of(listeners[0])) != self._label:
            self._label = label
            self.handle(_MESSAGE, self._receive, label)

    def _forget_peer(self) -> None:
        self._peer = None
        assert self._loop.endpoints is not None
        del self._loop.endpoints[self]

    def _loop_closing(self, is_forked: bool) -> None:
        self._forget_peer()


class Parent(Endpoint):
    """`loop.parent`: post_message(value) and on("message", fn).

    Messages wait until there is a listener. While there is one, the worker stays alive.
    """

    _is_listening = False
    relay: Callable[[bytes], None] | None = None  # sends output by another engine's rules

    def __repr__(self) -> str:
        return "<the worker's parent>"

    def close(self) -> None:
        """Stops listening, so that the worker ends once its other work is done."""
        self.remove_all_listeners("message")
        self.unref()

    def delay_output(self) -> bool:
        """For the package: whether the schedule makes the next output arrive late."""
        return self._peer is not None and lib.lg_peer_delay_aside(self._peer)

    def send_errors_aside(self) -> None:
        """For the package: errors then keep their order with output, and not with messages."""
        if self._peer is not None:
            lib.lg_peer_send_errors_aside(self._peer)

    def send_output(self, descriptor: int, text: str) -> None:
        """For the package: has the parent write this to its stdout (1) or stderr (2)."""
        note = bytes([descriptor]) + text.encode(errors="backslashreplace")
        if self.relay:
            self.relay(note)
        else:
            self.send_note(lib.LG_NOTE_ASIDE, note)

    def _listeners_changed(self, event: Hashable) -> None:
        super()._listeners_changed(event)
        if self._is_listening != ("message" in self._listeners):
            self._is_listening = not self._is_listening
            self._set_ref(self._is_listening)
