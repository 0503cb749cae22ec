"""`loop.net`: TCP servers and sockets."""

from __future__ import annotations

import os

from ..binding import Label, Promise, checks, lib
from ..binding.hooks import io_error
from . import IoLoop
from .handle import Handle
from .stream import Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable
    from typing import Any, ClassVar

_MAX_PORT = 65535


def c_address(host: Any, port: Any) -> tuple[bytes, int]:
    if not isinstance(host, str) or not host or "\0" in host:
        raise TypeError(f"the host must be a name or an address, as a string, not {host!r}")
    if not hasattr(port, "__index__") or isinstance(port, bool):
        raise TypeError(f"the port must be a whole number, not {port!r}")
    if not 0 <= port <= _MAX_PORT:
        raise ValueError(f"the port must be from 0 to {_MAX_PORT}, not {port}")
    host = host.removeprefix("[").removesuffix("]")
    return host.encode("ascii" if host.isascii() else "idna"), int(port)


def _text_of(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host and "[" not in host else f"{host}:{port}"


def _adopt(handle: Handle, opener: Callable[..., int], file: Any, label: Label) -> None:
    """A number is taken over. An object keeps its descriptor, and the handle gets a copy."""
    is_number = isinstance(file, int)
    system: Any = os
    if os.name == "nt":  # Only a socket will do, and its number is no file descriptor.
        import socket

        system = socket
    fd = file if is_number else system.dup(file.fileno())
    try:
        if handle._loop.clock == "virtual":
            raise ValueError("a simulation can't use a real descriptor")
        handle._open(opener, handle._loop.core, fd, label=label)
    except BaseException:
        if not is_number:
            system.close(fd)
        raise


class Socket(Stream):
    """A connection. Events: "connect", "data", "end", "drain", "error" and "close".

    It closes once both sides have ended. `allow_half_open` says whether this side stays open after
    the peer's end. By default it does, unless "data" is all that is listened to: such a program
    would never learn that it is time to end().
    """

    _NAME = "socket"
    _OPEN_EVENT = "connect"
    _KINDS: ClassVar[dict[Hashable, int]] = {**Stream._KINDS, "connect": lib.LG_IO_OPEN}

    allow_half_open: bool | None = None
    _server: Server | None = None

    @property
    def local_address(self) -> tuple[str, int] | None:
        """(host, port) of this end; None unless connected."""
        return self._address(of_peer=False)

    @property
    def remote_address(self) -> tuple[str, int] | None:
        """(host, port) of the peer; None unless connected."""
        return self._address(of_peer=True)

    def _emit_end(self) -> None:
        stays_open = self.allow_half_open
        if stays_open is None:
            stays_open = "end" in self._listeners or not self._flowing or self._was_read
        try:
            Stream._emit_end(self)
        finally:
            if not stays_open:
                self.end()

    def _got_close(self) -> None:
        if server := self._server:
            server.connections -= 1
            if not server.listening:
                server._close_if_idle()
        Stream._got_close(self)


class Server(Handle):
    """A listening socket. Events: "connection", "error" and "close".

    host, port: where it listens. connections: how many that it accepted are still open.
    "error" says that accepting fails for now, as when descriptors run out. The clients wait, and
    the server goes on when it can.
    """

    _NAME = "server"
    _KINDS: ClassVar[dict[Hashable, int]] = {
        "connection": lib.LG_IO_DATA,
        "error": lib.LG_IO_ERROR,
    }

    def __init__(self, loop: IoLoop, allow_half_open: bool | None) -> None:
        super().__init__(loop)
        self.host, self.port = "", 0
        self.connections = 0
        self.listening = True
        self._allow_half_open = allow_half_open

    def __repr__(self) -> str:
        return f"<Server {_text_of(self.host, self.port)}{'' if self.listening else ', closed'}>"

    def close(self) -> Server:
        """Stops accepting. Open connections go on, and "close" follows the last of them."""
        self._handle.destroy()
        was_listening, self.listening = self.listening, False
        if was_listening and not self._loop.closed:
            self._close_if_idle()
        return self

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _got_data(self) -> None:
        socket = Socket(self._loop)
        status = socket._handle.accept(self._handle, Socket._NAME)
        if status or self._loop.recording:
            socket._opened(status)
        socket._server = self
        if self._allow_half_open is not None:
            socket.allow_half_open = self._allow_half_open
        self.connections += 1
        self.emit("connection", socket)

    def _got_error(self, status: int) -> None:
        if "error" in self._listeners:
            self.emit("error", io_error(status, self._subject))

    def _got_close(self) -> None:
        """The listener's closing is not the server's, which waits for the connections."""

    def _close_if_idle(self) -> None:
        """Unlike a socket's, a server's "close" is a tick in Node."""
        if not self.connections and not self.listening:
            self._soon(self._emit_close, "close")

    def _emit_close(self) -> None:
        self.closed = True
        self._settle_closed()
        self.emit("close")


class Network:
    """TCP over IPv4 and IPv6. In a simulation sockets are in memory, and a port finds a server."""

    def __init__(self, loop: IoLoop) -> None:
        self._loop = loop

    def listen(
        self,
        on_socket: Callable[..., object],
        host: str = "127.0.0.1",
        port: int = 0,
        *,
        reuse_port: bool = False,
        fd: Any = None,
        allow_half_open: bool | None = None,
        label: Label = None,
    ) -> Server:
        """Calls on_socket(socket) for each connection. Port 0 picks a free one: see server.port.

        host: an address. "0.0.0.0" or "::" lets other machines in.
        reuse_port: share the port with other servers that say so too.
        fd: use this listening socket: a number, which is taken over, or an object with fileno().
        """
        checks.function("listen", on_socket)
        server = Server(self._loop, allow_half_open)
        if fd is None:
            address = c_address(host, port)
            if reuse_port and os.name == "nt" and self._loop.clock == "real":
                raise ValueError("reuse_port: Windows can't share a port between servers")
            server._subject = _text_of(host, port)
            server._open(lib.lg_listen, self._loop.core, *address, bool(reuse_port), label=label)
        else:
            _adopt(server, lib.lg_listen_on, fd, label)
        server.host, server.port = server._address(of_peer=False) or ("", 0)
        return server.on("connection", on_socket)

    def connect(
        self, host: str, port: int, *, allow_half_open: bool | None = None, label: Label = None
    ) -> Promise[Socket]:
        """A promise of a connected socket. A name is resolved on the thread pool."""
        socket = self.create_connection(host, port, allow_half_open=allow_half_open, label=label)
        socket._when_open = self._loop.Promise.with_resolvers()[0]
        return socket._when_open

    def create_connection(
        self, host: str, port: int, *, allow_half_open: bool | None = None, label: Label = None
    ) -> Socket:
        """As connect(), but gives the socket at once. It emits "connect"; writes wait for that."""
        address = c_address(host, port)
        socket = Socket(self._loop)
        socket._subject = _text_of(host, port)
        socket.allow_half_open = allow_half_open
        socket._open(lib.lg_connect, self._loop.core, *address, label=label)
        return socket

    def open(self, fd: Any, *, label: Label = None) -> Socket:
        """A stream on a connected socket or a pipe. Real clock only.

        fd: a number, which is taken over, or an object with fileno().
        """
        socket = Socket(self._loop)
        _adopt(socket, lib.lg_stream_open, fd, label)
        return socket
