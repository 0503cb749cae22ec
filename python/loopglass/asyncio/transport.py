"""A connection's transport, on a stream of the core. It follows asyncio's own, call for call."""

from __future__ import annotations

import asyncio
import socket
import warnings
from asyncio import constants, futures, transports, trsock
from asyncio.log import logger
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from .._native import AsyncioStream
from ..binding import check, lib
from ..binding.hooks import io_error

if TYPE_CHECKING:
    from collections.abc import Callable

    from .base import CoreLoop

_EVENT_NAMES = {
    lib.LG_IO_OPEN: "connected",
    lib.LG_IO_END: "eof_received",
    lib.LG_IO_DRAIN: "resume_writing",
    lib.LG_IO_ERROR: "connection failed",
}


@cache
def _label(name: str) -> tuple[str, str, int]:
    """For a step that no line of the user's has queued."""
    return name, "", 0


class Stream:
    """An lg_stream, whose events go to an owner's _heard(kind, error, chunk). It starts paused.

    open_it(*args, callback, slot) makes it. `name` is for the steps that bring its data.
    """

    def __init__(self, loop: CoreLoop, name: str, open_it: Callable[..., int], *args: Any) -> None:
        self.native = AsyncioStream(loop.engine)
        self._engine = loop.engine
        self._slot = lib.lgpy_asyncio_stream_slot(id(self.native))
        check(lib.lg_asyncio_adopt(loop.engine.core))
        check(open_it(*args, self._callback(name), self._slot))
        for kind, event in _EVENT_NAMES.items() if loop.engine.recording else ():
            check(lib.lg_stream_on(self._slot[0], kind, self._callback(event)))
        self.call(lib.lg_stream_pause, True)

    def _callback(self, name: str) -> Any:
        return lib.lgpy_asyncio_stream_callback(id(self.native), id(_label(name)))

    def call(self, function: Callable[..., int], *args: object) -> int:
        """Gives 0 once the stream or its loop is closed."""
        if not self._slot[0]:
            return 0
        status = lib.lg_asyncio_adopt(self._engine.core)
        return 0 if status == lib.LG_ECLOSED else check(status or function(self._slot[0], *args))

    def destroy(self) -> None:
        self.call(lib.lg_stream_destroy)
        self.native.owner = None


class StreamTransport(transports._FlowControlMixin, asyncio.Transport):
    """`sock` is what get_extra_info("socket") wraps. The stream owns the connection."""

    _start_tls_compatible = True
    _sendfile_compatible = constants._SendfileMode.FALLBACK
    _loop: Any
    _extra: dict[str, Any]
    _high_water: int
    _is_reading = _is_paused = _closing = _eof = _sends_file = False
    _lost_writes = 0  # It is 1 from when connection_lost is queued.
    _flushed: asyncio.Future[None] | None = None

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def __init__(
        self,
        loop: CoreLoop,
        stream: Stream,
        sock: Any,
        protocol: asyncio.BaseProtocol,
        waiter: asyncio.Future[None] | None = None,
        extra: dict[str, Any] | None = None,
        server: Any = None,
    ) -> None:
        super().__init__(extra, loop)  # type: ignore[arg-type]
        self._stream, self._sock, self._server = stream, sock, server
        self._extra["socket"] = trsock.TransportSocket(sock)
        for name, ask in ("sockname", sock.getsockname), ("peername", sock.getpeername):
            try:
                self._extra[name] = self._extra.get(name) or ask()
            except OSError:
                self._extra[name] = None
        stream.native.owner = self
        self.write = stream.native.write  # type: ignore[assignment]
        self.set_protocol(protocol)
        if server:
            server._attach(*self._as_client())
        loop.call_soon(protocol.connection_made, self)
        loop.call_soon(self._start_reading)
        if waiter:
            loop.call_soon(futures._set_result_unless_cancelled, waiter, None)  # type: ignore[attr-defined]

    def _as_client(self) -> tuple[object, ...]:
        """From Python 3.13, a server knows its transports and not just their number."""
        return (self,) if hasattr(self._server, "_clients") else ()

    def __repr__(self) -> str:
        state = "closed" if self._sock is None else "closing" if self._closing else "open"
        return f"<{type(self).__name__} {state} peer={self._extra.get('peername')!r}>"

    def set_protocol(self, protocol: asyncio.BaseProtocol) -> None:
        self._protocol: Any = protocol
        self._update()

    def get_protocol(self) -> asyncio.BaseProtocol:
        return self._protocol  # type: ignore[no-any-return]

    def _update(self) -> None:
        """Tells the fast paths what they may do alone."""
        is_plain = not (self._closing or isinstance(self._protocol, asyncio.BufferedProtocol))
        self._stream.native.receiver = self._protocol if is_plain else None
        may_write = not (self._eof or self._lost_writes or self._sends_file)
        self._stream.native.room = int(min(self._high_water, 2**30)) if may_write else -1

    # ---- Reading ----

    def is_reading(self) -> bool:
        return not (self._closing or self._is_paused)

    def pause_reading(self) -> None:
        self._is_paused = True
        self._stream.call(lib.lg_stream_pause, True)

    def resume_reading(self) -> None:
        self._is_paused = False
        if self._is_reading:
            self._start_reading()

    def _start_reading(self) -> None:
        self._is_reading = True
        self._stream.call(lib.lg_stream_pause, not self.is_reading())

    def _heard(self, kind: int, error: int, chunk: bytes) -> None:
        if kind == lib.LG_IO_ERROR:
            self._forget_descriptor()
            self._force_close(io_error(error, None))
        elif kind == lib.LG_IO_DRAIN:
            self._drained()
        elif self._closing:
            return
        elif kind == lib.LG_IO_DATA:
            asyncio.protocols._feed_data_to_buffered_proto(self._protocol, chunk)  # type: ignore[attr-defined]
        elif kind == lib.LG_IO_END and not self._protocol.eof_received():
            self.close()

    def _protocol_failed(self, error: BaseException, method: str | None) -> None:
        if method and isinstance(self._protocol, asyncio.BufferedProtocol):
            method = "buffer_updated"
        self._fatal_error(error, f"Fatal error: protocol.{method or 'eof_received'}() call failed.")

    # ---- Writing. Small writes are gathered until the loop next polls. ----

    def _write(self, data: Any) -> None:
        if not isinstance(data, bytes | bytearray | memoryview):
            kind = type(data).__name__
            raise TypeError(f"data argument must be a bytes-like object, not {kind!r}")
        if self._eof:
            raise RuntimeError("Cannot call write() after write_eof()")
        if self._sends_file:
            raise RuntimeError("unable to write; sendfile is in progress")
        if not (data := bytes(data)):
            return
        if self._lost_writes:
            if self._lost_writes >= constants.LOG_THRESHOLD_FOR_CONNLOST_WRITES:
                logger.warning("socket.send() raised exception.")
            self._lost_writes += 1
            return
        with suppress(BrokenPipeError):  # The stream has failed, and its event will say how.
            self._stream.call(lib.lg_stream_write, data, len(data))
        if self._stream.call(lib.lg_stream_unsent) > self._high_water:
            self._maybe_pause_protocol()

    def write(self, data: Any) -> None:
        """Sends the bytes. Each transport has a faster copy of this method, in C."""
        self._write(data)

    def get_write_buffer_size(self) -> int:
        """What the system doesn't take now. If there is any, _drained() follows."""
        if self._lost_writes:
            return 0
        self._stream.call(lib.lg_stream_flush)
        return self._stream.call(lib.lg_stream_unsent)

    def set_write_buffer_limits(self, high: int | None = None, low: int | None = None) -> None:
        super().set_write_buffer_limits(high, low)
        self._update()

    def _drained(self) -> None:
        if self._lost_writes:
            return
        self._maybe_resume_protocol()  # which may write more
        if self._lost_writes or not (self._flushed or self._closing or self._eof):
            return
        if self.get_write_buffer_size():
            return
        if self._flushed and not self._flushed.done():
            self._flushed.set_result(None)
        if self._closing:
            self._force_close(None)
        elif self._eof:
            with suppress(OSError):  # Reading reports a connection that has gone.
                self._shut_down()

    def can_write_eof(self) -> bool:
        return True

    def write_eof(self) -> None:
        if self._closing or self._eof:
            return
        self._eof = True
        self._update()
        if not self.get_write_buffer_size():
            self._shut_down()

    def _shut_down(self) -> None:
        self._stream.call(lib.lg_stream_end)

    # ---- Closing ----

    def is_closing(self) -> bool:
        return self._closing

    def close(self) -> None:
        if self._closing:
            return
        if lib.lg_asyncio_adopt(self._loop.engine.core) == lib.LG_ETHREAD:
            self._loop.call_soon_threadsafe(self.close)  # A finalizer may run on any thread.
            return
        self._closing = True
        self._update()
        self._stream.call(lib.lg_stream_pause, True)
        if not self.get_write_buffer_size():
            self._force_close(None)

    def abort(self) -> None:
        self._force_close(None)

    def _fatal_error(self, error: BaseException, message: str = "Fatal error on transport") -> None:
        if not isinstance(error, OSError):
            about = {"transport": self, "protocol": self._protocol}
            self._loop.call_exception_handler({"message": message, "exception": error, **about})
        self._force_close(error)

    def _force_close(self, error: BaseException | None) -> None:
        if self._lost_writes:
            return
        self._closing, self._lost_writes = True, 1
        self._update()
        self._stream.call(lib.lg_stream_pause, True)
        self._loop.call_soon(self._call_connection_lost, error)

    def _call_connection_lost(self, error: BaseException | None) -> None:
        try:
            self._protocol.connection_lost(error)
        finally:
            if self._flushed and not self._flushed.done():
                self._flushed.set_exception(ConnectionError("Connection is closed by peer"))
            self._release()
            self._protocol = None
            if self._server:
                self._server._detach(*self._as_client())
                self._server = None

    def _release(self) -> None:
        self._closing, self._lost_writes = True, self._lost_writes or 1
        self._update()
        self._forget_descriptor()
        self._stream.destroy()
        self._sock = None
        vars(self).pop("write", None)

    def _forget_descriptor(self) -> None:
        """The stream closes it."""


class SocketTransport(StreamTransport):
    """Takes the socket over. The caller can still use its object, but not close the connection."""

    _sendfile_compatible = constants._SendfileMode.TRY_NATIVE

    def __init__(self, loop: CoreLoop, given: socket.socket, *args: Any, **options: Any) -> None:
        if given.family in (socket.AF_INET, socket.AF_INET6):
            with suppress(OSError):
                given.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.fileno = given.fileno()
        stream = Stream(loop, "data_received", lib.lg_stream_open, loop.engine.core, self.fileno)
        sock = _Lent(given.family, given.type, given.proto, self.fileno)
        self._given = given
        if type(given) is socket.socket:
            given.__class__ = _Lent
        else:
            given.detach()
        sock.setblocking(False)
        super().__init__(loop, stream, sock, *args, **options)

    def drop(self) -> None:
        """The loop is closing, and its streams with it."""
        if self._sock is not None:
            if not self._closing:
                warnings.warn(f"unclosed transport {self!r}", ResourceWarning, 2, self)
            self._release()

    def _forget_descriptor(self) -> None:
        if self._sock is not None:
            self._sock.detach()
            self._given.detach()

    def _shut_down(self) -> None:
        # The stream would close itself once both sides had ended, but a transport stays open.
        self._sock.shutdown(socket.SHUT_WR)

    async def send_file(self, file: Any, offset: int, count: int) -> Any:
        self._sends_file, was_reading = True, self.is_reading()
        self._update()
        self.pause_reading()
        try:
            if self.get_write_buffer_size():
                self._flushed = self._loop.create_future()
                await self._flushed
            if self._lost_writes:
                raise ConnectionError("Connection is closed by peer")
            with self._sock.dup() as sock:
                return await self._loop.sock_sendfile(sock, file, offset, count, fallback=False)
        finally:
            self._sends_file, self._flushed = False, None
            self._update()
            if was_reading:
                self.resume_reading()


class _Lent(socket.socket):
    """A socket whose descriptor is a stream's, and so is not closed with it."""

    __slots__ = ()

    def __del__(self) -> None:
        self.detach()

    def close(self) -> None:
        self.detach()

    def dup(self) -> Any:
        copy = socket.fromfd(self.fileno(), self.family, self.type, self.proto)
        copy.setblocking(False)
        return copy
