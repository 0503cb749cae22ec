"""TLS over a loopglass socket, with the same events and calls."""

from __future__ import annotations

import ssl
from contextlib import suppress
from typing import Any

from ..events.emitter import EventEmitter
from . import WebLoop

_RECORD_BYTES = 16384


def check_context(context: object) -> None:
    if not isinstance(context, ssl.SSLContext):
        raise TypeError(f"ssl= needs an ssl.SSLContext, not {context!r}")


class TlsSocket(EventEmitter):
    """A client's side if given the name to verify, and otherwise a server's.

    What is written before the handshake is over waits for it.
    """

    def __init__(
        self, loop: WebLoop, socket: Any, context: ssl.SSLContext, name: str | None
    ) -> None:
        super().__init__(loop)
        self._socket = socket
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, name is None, name)
        self._early: list[bytes] | None = []
        self._ended = self._peer_ended = False
        socket.on("data", self.tls_data).on("end", self.tls_end)
        for event in ("drain", "error", "close"):
            socket.on(event, lambda *args, event=event: self.emit(event, *args))
        if name is not None:
            self._decrypt([])

    def __getattr__(self, name: str) -> Any:
        """pause, resume, ref, unref, destroy, unsent and the addresses are the socket's own."""
        return getattr(self._socket, name)

    def write(self, data: bytes) -> bool:
        if self._early is not None:
            self._early.append(data)
            return True
        if self._ended:
            return False
        if data:
            self._tls.write(data)
        return self._flush()

    def end(self) -> None:
        if self._early is None and not self._ended:
            with suppress(ssl.SSLError):  # it would wait for the peer's goodbye
                self._tls.unwrap()
            self._flush()
        self._ended = True
        self._socket.end()

    def _flush(self) -> bool:
        data = self._outgoing.read()
        return not self._ended and bool(self._socket.write(data))

    def _decrypt(self, plain: list[bytes]) -> bool:
        """Adds what can be read. Gives whether the peer has said goodbye."""
        try:
            if self._early is not None:
                self._tls.do_handshake()
                early, self._early = self._early, None
                self.write(b"".join(early))
            while chunk := self._tls.read(_RECORD_BYTES):
                plain.append(chunk)
        except ssl.SSLWantReadError:
            return False
        except ssl.SSLZeroReturnError:
            pass
        finally:
            if self._outgoing.pending:
                self._flush()
        return True

    def tls_data(self, data: bytes) -> None:
        if self._ended or self._peer_ended:
            return
        plain: list[bytes] = []
        self._incoming.write(data)
        try:
            is_over = self._decrypt(plain)
        except ssl.SSLError as error:
            self._ended = True
            self._socket.destroy()
            self.emit("error", error)
            return
        if plain:
            self.emit("data", b"".join(plain))
        if is_over:
            self.tls_end()

    def tls_end(self) -> None:
        if not self._peer_ended:
            self._peer_ended = True
            self.emit("end")
