"""Simulated TCP and name lookups. There is one machine, so a port alone finds its server."""

from __future__ import annotations

import asyncio
import errno
import ipaddress
import socket
import weakref
from asyncio import base_events
from typing import TYPE_CHECKING, Any

from ..binding import ffi, lib
from ..binding.hooks import io_error, strerror
from ..errors import LoopError
from .base import CoreLoop
from .transport import Stream, StreamTransport

if TYPE_CHECKING:
    from collections.abc import Callable

Address = tuple[str, int]
_FIRST_INVENTED_ADDRESS = ipaddress.IPv4Address("198.18.0.1")  # This range is set aside for tests.
_TLS_TIMEOUTS = ("ssl_handshake_timeout", "ssl_shutdown_timeout")


class NotSimulated(LoopError, NotImplementedError):
    """Portable programs, such as aiohttp's run_app, do without what a loop doesn't implement."""


def refusal(what: str) -> LoopError:
    return NotSimulated(
        f"{what} would reach outside the simulation. TCP, name lookups, to_thread and executors "
        "are simulated; for the rest, run it for real with loopglass.asyncio.run() or --real"
    )


def _is_numeric(host: str) -> bool:
    try:
        return bool(ipaddress.ip_address(host))
    except ValueError:
        return False


class SimulatedSocket:
    """What get_extra_info("socket") and a server's `sockets` show of a stream."""

    type, proto = socket.SOCK_STREAM, socket.IPPROTO_TCP

    def __init__(self, stream: Stream, name: str, peer_host: str | None = None) -> None:
        self.stream = stream
        self.name = name  # the server's "host:port", as the client gave it
        self._options: dict[tuple[int, int], object] = {}
        self._own = self._address(of_peer=False)
        self._peer = peer_host and (peer_host, self._address(of_peer=True)[1])
        self.family = socket.AF_INET6 if ":" in self._own[0] else socket.AF_INET

    def _address(self, of_peer: bool) -> Address:
        address = ffi.new("lg_address *")
        self.stream.call(lib.lg_stream_address, of_peer, address)
        return ffi.string(address.host).decode(), address.port

    def getsockname(self) -> Address:
        return self._own

    def getpeername(self) -> Address:
        if not self._peer:
            raise OSError(errno.ENOTCONN, strerror(errno.ENOTCONN))
        return self._peer

    def setsockopt(self, level: int, option: int, value: object) -> None:
        self._options[level, option] = value

    def getsockopt(self, level: int, option: int) -> object:
        return self._options.get((level, option), 0)

    def fileno(self) -> int:
        return -1

    def setblocking(self, flag: bool) -> None:
        """It never blocks."""

    def listen(self, backlog: int) -> None:
        """It has listened from the start, and no backlog is too long."""

    def close(self) -> None:
        self.stream.destroy()


class _Connecting:
    """Hears of a stream until a transport takes it over."""

    def __init__(self, opened: asyncio.Future[None], address: Address) -> None:
        self._opened, self._address = opened, address

    def _heard(self, kind: int, error: int, chunk: bytes) -> None:
        if self._opened.done():
            return
        if error:
            number = getattr(io_error(error, None), "errno", errno.ECONNREFUSED)
            self._opened.set_exception(OSError(number, f"Connect call failed {self._address}"))
        else:
            self._opened.set_result(None)


class _Accepting:
    def __init__(self, loop: SimulatedNetwork, sock: SimulatedSocket, *serving: Any) -> None:
        self._loop, self._sock, self._serving = loop, sock, serving

    def _heard(self, kind: int, error: int, chunk: bytes) -> None:
        if kind != lib.LG_IO_DATA:
            return
        listener, (factory, context, server, timeouts) = self._sock.stream, self._serving
        stream = Stream(self._loop, "data_received", listener.call, lib.lg_stream_accept)
        sock = SimulatedSocket(stream, self._sock.name, "127.0.0.1")
        # It makes the protocol and the transport in a task, as for a real connection.
        accept = asyncio.selector_events.BaseSelectorEventLoop._accept_connection2  # type: ignore[attr-defined]
        self._loop.create_task(accept(self._loop, factory, sock, {}, context, server, *timeouts))

    def _protocol_failed(self, error: BaseException, method: str | None) -> None:
        raise error


class SimulatedNetwork(CoreLoop):
    """The network calls of a simulated loop, and the faults that a program may ask of it."""

    def __init__(self, engine: Any) -> None:
        super().__init__(engine)
        self._addresses = {"localhost": "127.0.0.1"}
        self._refusals: dict[str, float] = {}
        self._unknown_names: dict[str, float] = {}
        self.connections: dict[StreamTransport, SimulatedSocket] = {}
        # A library may make a real socket and ask the loop to connect it. This stands in for it.
        self._stand_ins: weakref.WeakKeyDictionary[socket.socket, SimulatedSocket]
        self._stand_ins = weakref.WeakKeyDictionary()

    # ---- Faults ----

    def refuse_connections(self, address: str, times: float = float("inf")) -> None:
        """Refuses the next so many connections to "host:port". times=0 ends that."""
        self._refusals[_checked_address(address)] = times

    def fail_lookups(self, host: str, times: float = float("inf")) -> None:
        """Makes the next so many lookups of the name raise socket.gaierror. times=0 ends that."""
        self._unknown_names[host] = times

    def reset_connections(self, address: str | None = None) -> int:
        """Gives both ends of each connection to "host:port" a ConnectionResetError, at once.

        With no address it resets them all. Returns how many connections that was.
        """
        name = address and _checked_address(address)
        ends = [pair for pair in self.connections.items() if not pair[0].is_closing()]
        pairs = {
            frozenset((sock.getsockname()[1], sock.getpeername()[1]))
            for _, sock in ends
            if name in (None, sock.name)
        }
        for transport, sock in ends:
            if {sock.getsockname()[1], sock.getpeername()[1]} in pairs:
                reset = ConnectionResetError(errno.ECONNRESET, strerror(errno.ECONNRESET))
                transport._force_close(reset)
        return len(pairs)

    # ---- Names ----

    async def _pause_for(self, name: str, label: str) -> None:
        done = self.create_future()
        finish = asyncio.futures._set_result_unless_cancelled  # type: ignore[attr-defined]
        latency = self.engine.latency_for(name)
        self.engine.simulate_io(finish, done, None, latency=latency, label=(label, "", 0))
        await done

    async def getaddrinfo(
        self,
        host: Any,
        port: Any,
        *,
        family: int = 0,
        type: int = 0,
        proto: int = 0,
        flags: int = 0,
    ) -> list[Any]:
        """Gives each name an address of its own."""
        host = host.decode("idna") if isinstance(host, bytes) else host
        host = host or ("0.0.0.0" if flags & socket.AI_PASSIVE else "127.0.0.1")
        await self._pause_for(host, "getaddrinfo")
        if _takes_one(self._unknown_names, host):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        invented = str(_FIRST_INVENTED_ADDRESS + len(self._addresses) - 1)
        address = host if _is_numeric(host) else self._addresses.setdefault(host, invented)
        number = {"http": 80, "https": 443}.get(port) or int(port or 0)
        own_family = socket.AF_INET6 if ":" in address else socket.AF_INET
        return [(own_family, type or socket.SOCK_STREAM, proto or 6, "", (address, number))]

    async def getnameinfo(self, sockaddr: Any, flags: int = 0) -> tuple[str, str]:
        """The name that getaddrinfo gave this address to, or else the address."""
        await self._pause_for(sockaddr[0], "getnameinfo")
        is_numeric = flags & socket.NI_NUMERICHOST
        return sockaddr[0] if is_numeric else self._name_of(sockaddr[0]), str(sockaddr[1])

    def _name_of(self, address: str) -> str:
        return next((name for name, its in self._addresses.items() if its == address), address)

    async def _resolve(self, host: Any, port: Any, flags: int = 0) -> Address:
        if isinstance(host, str) and _is_numeric(host):
            return host, int(port or 0)
        address: Address = (await self.getaddrinfo(host, port, flags=flags))[0][4]
        return address

    # ---- Connecting ----

    async def _connect(self, host: Any, port: Any) -> SimulatedSocket:
        host, port = address = await self._resolve(host, port)
        names = [f"{self._name_of(host)}:{port}", f"{host}:{port}"]
        if any(_takes_one(self._refusals, name) for name in names):
            await self._pause_for(names[0], "connection failed")
            raise ConnectionRefusedError(errno.ECONNREFUSED, f"Connect call failed {address}")
        # A loopback address has a name too, but only one of the two will have been given a latency.
        name = names[self.engine.latency_for(names[0]) is None and host == "127.0.0.1"]
        given = name.rpartition(":")[0].encode()
        stream = Stream(self, "data_received", lib.lg_connect, self.engine.core, given, port)
        opened = self.create_future()
        stream.native.owner = _Connecting(opened, address)
        try:
            await opened
        except BaseException:
            stream.destroy()
            raise
        return SimulatedSocket(stream, names[0], host)

    async def sock_connect(self, sock: socket.socket, address: Any) -> None:
        """Makes a simulated connection, which create_connection(sock=sock) then takes."""
        if sock.type != socket.SOCK_STREAM or sock.family not in (socket.AF_INET, socket.AF_INET6):
            raise refusal("loop.sock_connect() for anything but TCP")
        self._stand_ins[sock] = await self._connect(*address[:2])

    async def create_connection(
        self,
        protocol_factory: Callable[[], asyncio.BaseProtocol],
        host: str | None = None,
        port: int | None = None,
        *,
        ssl: Any = None,
        sock: socket.socket | None = None,
        server_hostname: str | None = None,
        local_addr: Any = None,
        **options: Any,
    ) -> Any:
        """As asyncio's. A name has one address, so options that choose among several are moot."""
        moot = {"family", "proto", "flags", "happy_eyeballs_delay", "interleave", "all_errors"}
        _check_options("create_connection", options, moot)
        if local_addr:
            raise LoopError("local_addr= is not simulated: there is one machine, with one address")
        if (sock is None) == (host is None and port is None):
            raise ValueError("create_connection() needs either host and port, or sock")
        if sock is None:
            simulated = await self._connect(host, port)
        elif sock in self._stand_ins:
            simulated = self._stand_ins.pop(sock)
            sock.close()
        else:
            raise refusal("create_connection(sock=) with a socket that the loop didn't connect")
        timeouts = {name: options[name] for name in _TLS_TIMEOUTS if name in options}
        hostname = host if ssl and server_hostname is None else server_hostname
        return await self._create_connection_transport(
            simulated, protocol_factory, ssl, hostname, **timeouts
        )

    def _make_socket_transport(self, sock: SimulatedSocket, *args: Any, **options: Any) -> Any:
        transport = _Transport(self, sock.stream, sock, *args, **options)
        self.connections[transport] = sock
        return transport

    # ---- Serving ----

    async def create_server(
        self,
        protocol_factory: Callable[[], asyncio.BaseProtocol],
        host: Any = None,
        port: int | None = None,
        *,
        sock: socket.socket | None = None,
        backlog: int = 100,
        ssl: Any = None,
        reuse_port: bool | None = None,
        start_serving: bool = True,
        **options: Any,
    ) -> asyncio.AbstractServer:
        """As asyncio's. Of a real socket it takes only the address, and then closes it."""
        _check_options("create_server", options, {"family", "flags", "reuse_address", "keep_alive"})
        if isinstance(ssl, bool):
            raise TypeError("ssl argument must be an SSLContext or None")
        if (sock is None) == (host is None and port is None):
            raise ValueError("create_server() needs either host and port, or sock")
        if sock is not None:
            with sock:
                host, port = sock.getsockname()[:2]
        first = host if host is None or isinstance(host, str) else next(iter(host))
        # asyncio looks the hosts up with gather, which costs loop turns even for a numeric one.
        resolving = self._resolve(first, port, socket.AI_PASSIVE)
        address, port = await resolving if sock else (await asyncio.gather(resolving))[0]
        where = self.engine.core, address.encode(), port, bool(reuse_port)
        try:
            stream = Stream(self, "accept", lib.lg_listen, *where)
        except OSError as error:
            reason = (
                f"error while attempting to bind on address {(address, port)}: {error.strerror}"
            )
            raise OSError(error.errno, reason) from None
        listener = SimulatedSocket(stream, "")
        listener.name = f"{first or address}:{listener.getsockname()[1]}"
        timeouts = [options.get(name) for name in _TLS_TIMEOUTS]
        known = timeouts if hasattr(asyncio.constants, "SSL_SHUTDOWN_TIMEOUT") else timeouts[:1]
        server = base_events.Server(self, [listener], protocol_factory, ssl, backlog, *known)  # type: ignore[arg-type,list-item]
        if start_serving:
            await server.start_serving()
        return server

    def _start_serving(
        self, factory: Any, sock: SimulatedSocket, context: Any, server: Any, _: int, *timeouts: Any
    ) -> None:
        sock.stream.native.owner = _Accepting(self, sock, factory, context, server, timeouts)
        sock.stream.call(lib.lg_stream_pause, False)

    def _stop_serving(self, sock: SimulatedSocket) -> None:
        sock.close()


class _Transport(StreamTransport):
    def _release(self) -> None:
        self._loop.connections.pop(self, None)
        super()._release()


def _checked_address(address: str) -> str:
    if not isinstance(address, str) or not address.rpartition(":")[2].isdigit():
        raise ValueError(f'an address is written "host:port", and {address!r} is not')
    return address.replace("127.0.0.1:", "localhost:")


def _takes_one(counts: dict[str, float], name: str) -> bool:
    if counts.get(name, 0) <= 0:
        return False
    counts[name] -= 1
    return True


def _check_options(call: str, options: dict[str, Any], known: set[str]) -> None:
    for name in options.keys() - known - set(_TLS_TIMEOUTS):
        raise TypeError(f"{call}() got an unexpected keyword argument {name!r}")
