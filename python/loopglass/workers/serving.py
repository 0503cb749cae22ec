"""One process of a cluster: shares its ports, and finishes its requests on SIGTERM."""

from __future__ import annotations

import signal
import socket
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any

from ..io.handle import descriptor_of
from ..io.net import Network, Server, c_address
from . import WorkerLoop
from .ports import lend_listener, settled_ports

_PAUSE_MS = 5
_MAX_PAUSES = 50


def _free_port(host: str, port: int) -> int:
    """Sharing is off for this try, so that a port of another cluster counts as in use."""
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((host, port))
        except OSError as error:
            raise OSError(error.errno, error.strerror, f"{host}:{port}") from None
        return int(probe.getsockname()[1])


class _SharedNetwork(Network):
    """Each process listens with SO_REUSEPORT, and the system spreads the connections."""

    _loop: WorkerLoop

    def __init__(self, loop: WorkerLoop, folder: str) -> None:
        super().__init__(loop)
        self._folder = folder
        self._calls: Counter[tuple[str, int]] = Counter()
        self._servers: list[Server] = []
        self._accepted = 0

    def listen(
        self,
        on_socket: Callable[..., object],
        host: str = "127.0.0.1",
        port: int = 0,
        **options: Any,
    ) -> Server:
        if options.pop("reuse_port", False) or options.get("fd") is not None:
            server = super().listen(on_socket, host, port, reuse_port=True, **options)
        else:
            server = self._listen_together(on_socket, host, port, options)
        self._servers = [*(known for known in self._servers if not known.closed), server]
        assert self._loop.parent
        self._loop.parent.post_message(server.port)
        return server.on("connection", self._count)

    def _listen_together(
        self, on_socket: Callable[..., object], host: str, port: int, options: dict[str, Any]
    ) -> Server:
        """The first process to get here settles the port, which matters when that is 0."""
        c_address(host, port)
        self._calls[host, port] += 1
        call = f"{host} {port} {port or self._calls[host, port]}"
        with settled_ports(self._folder) as settled:
            settled[call] = settled.get(call) or _free_port(host, port)
            server = super().listen(on_socket, host, settled[call], reuse_port=True, **options)
        if self._loop.backend == "io_uring":
            lend_listener(self._folder, descriptor_of(server))
        return server

    def _count(self) -> None:
        self._accepted += 1

    async def _catch_up(self) -> None:
        """Lets the loop poll twice: to accept a connection, and to read its request."""
        for _ in range(2):
            await self._loop.sleep(_PAUSE_MS)

    async def finish(self) -> None:
        # Closing a listener resets the connections that are queued on it.
        for _ in range(_MAX_PAUSES):
            accepted = self._accepted
            await self._catch_up()
            if self._accepted == accepted:
                break
        servers = [server for server in self._servers if not server.closed]
        closes = [server.wait_closed() for server in servers]
        for server in servers:
            server.close()
        await self._catch_up()
        for server in servers:
            _close_idle_connections(server)
        await self._loop.Promise.all(closes)
        # Timers alone must not keep a stopped server alive.
        sys.exit(128 + signal.SIGTERM)


def _close_idle_connections(server: Server) -> None:
    """Only a protocol knows which connections are idle, and HTTP is the one that is known."""
    from ..web.server import Server as HttpServer

    owner = getattr(next(iter(server.listeners("connection")), None), "__self__", None)
    if isinstance(owner, HttpServer):
        owner.close()


def serve(loop: WorkerLoop, main: Callable[[WorkerLoop], object], folder: str) -> object:
    network = _SharedNetwork(loop, folder)
    loop.use_network(network)

    def finish(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if not loop.closed:
            loop.call_threadsafe(network.finish)

    signal.signal(signal.SIGTERM, finish)
    return main(loop)
