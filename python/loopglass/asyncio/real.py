"""The asyncio loop with the real clock and real I/O.

TCP and Unix connections are streams of the core. For everything else asyncio keeps its selector,
whose one descriptor the core watches. So add_reader, and the UDP, pipes, subprocesses and signals
that are built on it, are the standard library's own code.
"""

from __future__ import annotations

import asyncio
import signal
import socket
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from .._native import asyncio_lend_methods
from ..api import Loop
from ..binding import check, checks, lib
from ..errors import LoopError
from ..io import BACKENDS
from .base import CoreLoop
from .transport import SocketTransport

if TYPE_CHECKING:
    from ..io import Backend

_BACKENDS = BACKENDS[: lib.LG_BACKEND_SIMULATED]


@asyncio_lend_methods
class EventLoop(CoreLoop, asyncio.SelectorEventLoop):  # type: ignore[misc]
    """What loopglass.asyncio.new_event_loop() returns."""

    _is_watching = _is_made = False

    def __init__(self, engine: Loop) -> None:
        if sys.platform in ("win32", "emscripten", "wasi"):
            self._closed = True
            raise LoopError(f"on {sys.platform}, asyncio can be simulated but not run for real")
        super().__init__(engine)
        self._is_made = True
        self.stop_holding = engine.keep_alive()  # type: ignore[method-assign]

    @property
    def backend(self) -> str:
        """What carries out the I/O of connections: "io_uring", "epoll" or "poll"."""
        self._claim()
        return self.engine.backend

    def close(self) -> None:
        """Drops whatever is still queued, and releases everything."""
        if not (self.is_closed() or self.is_running()):
            self._claim()
            for transport in list(self._transports.values()):
                if isinstance(transport, SocketTransport):
                    transport.drop()
        super().close()

    def _claim(self) -> None:
        check(lib.lg_asyncio_adopt(self.engine.core))

    def _run_once(self) -> None:
        self._route_signals()
        try:
            super()._run_once()
        finally:
            lib.lg_io_flush(self.engine.core)
            self._route_signals()

    def _route_signals(self) -> None:
        """A run of the engine takes over the wakeup descriptor, and puts back the one it found."""
        if self._signal_handlers:
            with suppress(ValueError):  # This is not the main thread.
                signal.set_wakeup_fd(self._csock.fileno())

    # ---- The selector. A loop that never needs it doesn't pay for watching it. ----

    def _watch_selector(self) -> None:
        if self._is_made and not self._is_watching and not self.is_closed():
            self._claim()
            callback = self.engine.callback(self._select)
            check(lib.lg_when_readable(self.engine.core, self._selector.fileno(), callback))
            self._is_watching = True

    def _select(self) -> None:
        self._is_watching = False
        if not self.is_closed():
            self._watch_selector()
            self._process_events(self._selector.select(0))

    def _add_reader(self, fd: Any, callback: Any, *args: Any) -> Any:
        self._watch_selector()
        return super()._add_reader(fd, callback, *args)  # type: ignore[misc]

    def _add_writer(self, fd: Any, callback: Any, *args: Any) -> Any:
        self._watch_selector()
        return super()._add_writer(fd, callback, *args)  # type: ignore[misc]

    def add_signal_handler(self, sig: Any, callback: Any, *args: Any) -> None:  # type: ignore[override]
        """Calls callback(*args) on the loop whenever the signal comes."""
        super().add_signal_handler(sig, callback, *args)
        self._watch_selector()

    # ---- Connections ----

    def _make_socket_transport(self, sock: socket.socket, *args: Any, **options: Any) -> Any:
        self._ensure_fd_no_transport(sock)
        transport = SocketTransport(self, sock, *args, **options)
        self._transports[transport.fileno] = transport
        return transport

    async def _sendfile_native(self, transport: Any, file: Any, offset: int, count: int) -> int:
        return await transport.send_file(file, offset, count)  # type: ignore[no-any-return]


def open_loop(
    backend: Backend, trace: bool, stack: bool | int, max_events: int | None, changes_threads: bool
) -> EventLoop:
    engine = Loop("asyncio", trace=trace, stack=stack, max_events=max_events)
    try:
        # A ring that defers its work is a little faster, but serves only the thread that made it.
        unused = lib.LG_RING_DEFER_TASKRUN if changes_threads else 0
        checks.one_of("backend", backend, _BACKENDS)
        status = lib.lg_io_configure(engine.core, [(_BACKENDS.index(backend), 0, 0, unused)])
        if status:
            Loop(backend=backend).close()  # This raises the error that says why.
        check(status)
        return EventLoop(engine)
    except BaseException:
        engine.close()
        raise
