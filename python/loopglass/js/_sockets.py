"""What runtime/net.js does for every socket and every write, without the cost of a general call."""

from __future__ import annotations

import sys
from binascii import a2b_base64
from collections.abc import Callable
from typing import TYPE_CHECKING

from ._engine import Held

if TYPE_CHECKING:
    from ._realm import Realm

_EVENTS = "connect", "data", "end", "drain", "error", "close"


class _Forward:
    """A listener that passes one event on to JavaScript. Its name is that of the event's steps."""

    __slots__ = ("__name__", "_event", "_realm", "hear")

    def __init__(self, realm: Realm, hear: Held, event: str, name: str) -> None:
        self._realm, self.hear, self._event = realm, hear, event
        self.__name__ = sys.intern(name)

    def __call__(self, value: object = None) -> None:
        self._realm.messages.notify(self.hear.wired, self._event, value)


class Sockets:
    def __init__(self, realm: Realm) -> None:
        self._realm = realm
        self._objects = realm.handles.objects

    def natives(self) -> dict[str, Callable[..., object]]:
        return {"watchSocket": self._watch, "nameSteps": self._name_steps, "sendBytes": self._send}

    def _watch(self, handle: int, hear: object, *names: str) -> None:
        """Calls hear(event, value) at each of _EVENTS. Only a trace needs their steps' names."""
        socket, held = self._objects[handle], Held(self._realm.engine, hear)
        for event, name in zip(_EVENTS, names or _EVENTS, strict=True):
            socket.on(event, _Forward(self._realm, held, event, name))

    def _name_steps(self, handle: int, event: str, name: str) -> None:
        socket = self._objects[handle]
        (earlier,) = socket.listeners(event)
        if earlier.__name__ != name:
            socket.on(event, _Forward(self._realm, earlier.hear, event, name)).off(event, earlier)

    def _send(self, handle: int, base64: str) -> object:
        """Gives a token: whether the system took it all. If not, "drain" follows once it has."""
        socket = self._objects[handle]
        try:
            socket.write(a2b_base64(base64))
            socket.flush()
        except Exception as error:
            return self._realm.messages.throwing(error)
        return not socket.unsent
