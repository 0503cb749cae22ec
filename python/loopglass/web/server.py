"""`loop.http`: an HTTP/1.1 server."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import copy_context
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

from ..binding import Label, Promise, Timer, checks, lib
from ..binding.hooks import name_of
from ..events.emitter import EventEmitter
from . import WebLoop
from .connection import Connection

if TYPE_CHECKING:
    from ssl import SSLContext

_MOST_BYTES = 2**62
_LINGER_MS = 2000
_FLOOD_GAP_MS = 1
_FLOOD_ANSWERS = 8
_SWEEPS_PER_TIMEOUT = 10


class Limits(NamedTuple):
    max_header_bytes: int
    max_body_bytes: int
    headers_timeout: float
    stall_timeout: float
    keep_alive_timeout: float
    linger: float  # for a client to close its side, or to begin once the server is closing


class Server(EventEmitter):
    """A listening HTTP server: `port`, `url` and close(). Events: "error" and "close"."""

    def __init__(
        self,
        loop: WebLoop,
        handler: Callable[..., object],
        host: str,
        port: int,
        limits: Limits,
        ssl: SSLContext | None,
        label: Label,
    ) -> None:
        super().__init__(loop)
        self.limits = limits
        self._loop, self._handler, self._ssl = loop, handler, ssl
        self._connections: dict[Connection, None] = {}
        self._label = label or name_of(handler)
        self._context = copy_context()
        self._closed = False
        self._sweeper: Timer | None = None
        self._sweep_at = inf
        self._answered_at = -inf
        self._quick_answers = 0
        self._listener = loop.net.listen(self.http_connection, host, port)
        self._listener.on("error", self.http_error).on("close", self.http_close)
        self.host, self.port = self._listener.host, self._listener.port

    def __repr__(self) -> str:
        return f"<HTTP server at {self.url}{', closed' if self._closed else ''}>"

    @property
    def url(self) -> str:
        """Such as "http://127.0.0.1:8080"."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'https' if self._ssl else 'http'}://{host}:{self.port}"

    @property
    def connections(self) -> int:
        """How many clients are connected."""
        return len(self._connections)

    def close(self, callback: Callable[[], object] | None = None) -> None:
        """Stops listening and closes idle connections. Requests in flight are answered first.

        "close" is emitted, and `callback` called, once the last connection is over.
        """
        if callback is not None and self._listener.closed:
            self._loop.queue_microtask(callback)
        elif callback is not None:
            self.once("close", callback)
        if self._closed or self._loop.closed:
            return
        self._closed = True
        self._listener.close()
        for connection in list(self._connections):
            connection.regulate()

    def close_all_connections(self) -> None:
        """Cuts every connection, even in the middle of a request."""
        for connection in list(self._connections):
            connection.destroy()

    def wait_closed(self) -> Promise[None]:
        """A promise that is fulfilled with the "close" event."""
        return self._listener.wait_closed()

    def ref(self) -> Server:
        """Undoes unref()."""
        self._listener.ref()
        return self

    def unref(self) -> Server:
        """Lets the loop end while the server has no connections."""
        self._listener.unref()
        return self

    def __enter__(self) -> Server:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # ---- The listener's events. Their names are the labels of steps. ----

    def http_connection(self, socket: Any) -> None:
        if self._ssl and self._loop.clock == "real":
            from .tls import TlsSocket

            socket = TlsSocket(self._loop, socket, self._ssl, None)
        self._connections[Connection(self, socket)] = None

    def http_error(self, error: OSError) -> None:
        if "error" in self._listeners:  # accepting goes on as soon as it can
            self.emit("error", error)

    def http_close(self) -> None:
        self.emit("close")

    # ---- For connections ----

    def _is_flooded(self) -> bool:
        """Counts an answer. In a run of quick ones, sending them together halves their cost."""
        now = self._loop.now
        is_quick = now - self._answered_at < _FLOOD_GAP_MS
        self._answered_at = now
        self._quick_answers = self._quick_answers + 1 if is_quick else 0
        return self._quick_answers >= _FLOOD_ANSWERS

    def _forget(self, connection: Connection) -> None:
        self._connections.pop(connection, None)
        if not self._connections:
            self._loop.clear_timeout(self._sweeper)
            self._sweep_at = inf

    def _wake_by(self, connection: Connection, deadline: float) -> None:
        """One timer serves all connections, so a request usually costs no timer at all."""
        connection.deadline = deadline
        if deadline < self._sweep_at:
            self._sweep_by(deadline)

    def _sweep_by(self, time: float) -> None:
        self._loop.clear_timeout(self._sweeper)
        self._sweep_at = time
        delay = min(time - self._loop.now + 1, lib.LG_MAX_DELAY_MS)
        self._sweeper = self._loop.set_timeout(self._sweep, delay, label="http_timeouts").unref()

    def _sweep(self) -> None:
        now = self._loop.now
        try:
            for connection in [c for c in self._connections if c.deadline <= now]:
                connection.deadline = inf
                connection.expire()
        finally:
            self._sweep_at = inf
            earliest = min((connection.deadline for connection in self._connections), default=inf)
            if earliest < inf:
                # A sweep looks at every connection, so sweeps must not come too often.
                self._sweep_by(max(earliest, now + min(self.limits[2:]) / _SWEEPS_PER_TIMEOUT))


class Http:
    """`loop.http`."""

    def __init__(self, loop: WebLoop) -> None:
        self._loop = loop

    def listen(
        self,
        handler: Callable[..., object],
        host: str = "127.0.0.1",
        port: int = 0,
        *,
        ssl: SSLContext | None = None,
        max_header_bytes: int = 16 * 1024,
        max_body_bytes: int = 16 * 1024 * 1024,
        headers_timeout: float | None = None,
        stall_timeout: float | None = None,
        keep_alive_timeout: float | None = None,
        label: Label = None,
    ) -> Server:
        """Calls handler(request, response) for each request. It answers with response.end(body).

        port: 0 picks a free one; see the server's `port` and `url`.
        ssl: a context with the server's certificate, to serve https.
        max_header_bytes: a longer head gets 431.
        max_body_bytes: the most that request.text(), .json() and .bytes() read; more gets 413.
        headers_timeout: ms for a request's head to come, 60,000 by default; then 408.
        stall_timeout: ms in which a client must send or take some of a body, 60,000 by default.
        keep_alive_timeout: ms that an idle connection stays open, 5,000 by default.

        On the virtual clock there are only the timeouts that are given.
        """
        checks.function("listen", handler)
        if ssl is not None:
            from .tls import check_context

            check_context(ssl)
        stall_ms = self._timeout("stall_timeout", stall_timeout, 60_000)
        limits = Limits(
            checks.count("max_header_bytes", max_header_bytes, _MOST_BYTES),
            checks.count("max_body_bytes", max_body_bytes, _MOST_BYTES),
            self._timeout("headers_timeout", headers_timeout, 60_000),
            stall_ms,
            self._timeout("keep_alive_timeout", keep_alive_timeout, 5_000),
            min(self._timeout("linger", None, _LINGER_MS), stall_ms),
        )
        return Server(self._loop, handler, host, port, limits, ssl, label)

    def _timeout(self, name: str, ms: float | None, default_ms: float) -> float:
        if ms is None:
            # A simulated packet may take any time, so explore() would see each one time out.
            return default_ms if self._loop.clock == "real" else inf
        if ms != inf:
            checks.duration_ns(name, ms)
        return ms
