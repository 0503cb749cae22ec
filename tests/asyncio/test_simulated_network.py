"""The simulated network's arguments, addresses and errors."""

import asyncio
import errno
import socket

import pytest

import loopglass as lg


def simulated(main):
    return lg.run(main, host="asyncio", clock="virtual")


def on_cpython(main):
    async def with_loop():
        return await main(asyncio.get_running_loop())

    return asyncio.run(with_loop())


both = pytest.mark.parametrize("run", [on_cpython, simulated])


@both
@pytest.mark.parametrize(
    ("call", "options", "error", "words"),
    [
        ("create_connection", {}, ValueError, "sock"),
        ("create_connection", {"prot": 80}, TypeError, "unexpected keyword argument 'prot'"),
        ("create_server", {}, ValueError, "sock"),
        ("create_server", {"prot": 80}, TypeError, "unexpected keyword argument 'prot'"),
        ("create_server", {"ssl": True}, TypeError, "must be an SSLContext or None"),
    ],
)
def test_bad_arguments_are_refused(run, call, options, error, words):
    async def main(loop):
        await getattr(loop, call)(asyncio.Protocol, **options)

    with pytest.raises(error, match=words):
        run(main)


@both
def test_a_port_in_use_is_refused_with_its_address(run):
    async def main(loop):
        async with await loop.create_server(asyncio.Protocol, "127.0.0.1", 0) as server:
            address = server.sockets[0].getsockname()
            with pytest.raises(OSError, match="error while attempting to bind") as raised:
                await loop.create_server(asyncio.Protocol, *address)
        return raised.value.errno, str(address) in str(raised.value)

    assert run(main) == (errno.EADDRINUSE, True)


@both
def test_a_listening_socket_keeps_options_and_has_no_peer(run):
    async def main(loop):
        async with await loop.create_server(asyncio.Protocol, "127.0.0.1", 0) as server:
            (sock,), option = server.sockets, (socket.SOL_SOCKET, socket.SO_KEEPALIVE)
            before = sock.getsockopt(*option)
            sock.setsockopt(*option, 1)
            with pytest.raises(OSError) as raised:
                sock.getpeername()
            return bool(before), bool(sock.getsockopt(*option)), raised.value.errno

    assert run(main) == (False, True, errno.ENOTCONN)


@both
def test_a_server_takes_the_address_of_a_bound_socket(run):
    def greet(reader, writer):
        writer.write(b"hello")
        writer.close()

    async def main(loop):
        async with await asyncio.start_server(greet, sock=sock):
            reader, writer = await asyncio.open_connection(*address)
            greeting = await reader.read()
            writer.close()
            return greeting

    with socket.create_server(("127.0.0.1", 0)) as sock:
        address = sock.getsockname()
        assert run(main) == b"hello"
        assert sock.fileno() == -1


def test_getnameinfo_undoes_getaddrinfo():
    async def main(loop):
        address = (await loop.getaddrinfo("db", 5432))[0][4]
        assert await loop.getnameinfo(address, socket.NI_NUMERICHOST) == (address[0], "5432")
        return await loop.getnameinfo(address)

    assert simulated(main) == ("db", "5432")


def test_what_is_not_simulated_is_refused_by_name():
    async def main(loop):
        with pytest.raises(lg.LoopError, match="local_addr= is not simulated"):
            await loop.create_connection(asyncio.Protocol, "db", 1, local_addr=("127.0.0.1", 2))
        with pytest.raises(lg.LoopError, match="a socket that the loop didn't connect"):
            await loop.create_connection(asyncio.Protocol, sock=tcp)
        with pytest.raises(lg.LoopError, match="anything but TCP"):
            await loop.sock_connect(udp, ("db", 1))
        with pytest.raises(ValueError, match="\"host:port\", and 'db' is not"):
            loop.refuse_connections("db")
        return loop.remove_reader(tcp), loop.remove_writer(tcp)

    with socket.socket() as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        assert simulated(main) == (False, False)
