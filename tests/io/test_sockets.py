import errno
import os
import socket
import struct
import threading

import pytest

import loopglass as lg
from tests.io.backends import EVERY, new_loop, pattern, read_all, run


def echo(socket):
    socket.pipe(socket)


async def pair(loop, host="127.0.0.1"):
    """Both ends of a connection."""
    accepted, resolve, _ = loop.Promise.with_resolvers()
    with loop.net.listen(resolve, host) as server:
        return await loop.Promise.all([loop.net.connect(host, server.port), accepted])


def has_ipv6():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.mark.parametrize("host", ["node", "browser"])
@pytest.mark.parametrize("name", EVERY)
def test_many_clients_get_their_own_bytes_back(name, host):
    async def client(loop, port, data):
        socket = await loop.net.connect("localhost", port)
        for start in range(0, len(data), 7001):
            socket.write(data[start : start + 7001])
        return await read_all(socket.end())

    async def main(loop):
        with loop.net.listen(echo) as server:
            return await loop.Promise.all(loop.spawn(client(loop, server.port, m)) for m in sent)

    sent = [pattern(number * 20_000 + number)[number:] for number in range(12)]
    with new_loop(name, host) as loop:
        assert run(loop, main) == sent


@pytest.mark.parametrize("host", ["127.0.0.1", "::1"])
def test_addresses(loop, host):
    if host == "::1" and not has_ipv6():
        pytest.skip("no IPv6 here")

    async def main(loop):
        client, accepted = await pair(loop, host)
        assert client.local_address == accepted.remote_address != client.remote_address
        assert client.remote_address == accepted.local_address
        client.destroy(), accepted.destroy()
        return accepted.remote_address

    assert run(loop, main) is None
    assert loop.net.listen(echo).host == "127.0.0.1"


def test_half_close_and_the_order_of_events(loop):
    events = []

    async def main(loop):
        client, accepted = await pair(loop)
        for event in "data", "end", "close":
            client.on(event, lambda *_, event=event: events.append((event, loop.phase)))
        client.end("question")
        assert await read_all(accepted) == b"question"
        await loop.sleep(2)
        assert not client.closed
        await accepted.end(bytearray(b"answer")).wait_closed()

    run(loop, main)
    assert events == [("data", "poll"), ("end", "poll"), ("close", "close")]


def test_the_peers_end_is_noticed_without_reading_and_no_byte_is_lost(loop):
    async def main(loop):
        client, accepted = await pair(loop)
        accepted.on("end", accepted.end)
        await loop.Promise.all([client.end(b"unread").wait_closed(), accepted.wait_closed()])
        return await accepted.read(), await accepted.read()

    assert run(loop, main) == (b"unread", b"")


def test_data_waits_for_a_late_listener(loop):
    events = []

    async def main(loop):
        client, accepted = await pair(loop)
        client.end(b"early")
        await loop.sleep(5)
        accepted.on("data", events.append).on("end", lambda: events.append("end")).end()

    run(loop, main)
    assert events == [b"early", "end"]


def test_a_socket_that_only_hears_data_ends_with_its_peer(loop):
    async def main(loop):
        with loop.net.listen(lambda socket: socket.on("data", socket.write)) as server:
            reply = await read_all((await loop.net.connect("127.0.0.1", server.port)).end(b"hi"))
        await server.wait_closed()
        return reply, server.connections

    assert run(loop, main) == (b"hi", 0)


def test_reads_that_wait_together_are_served_in_order(loop):
    async def main(loop):
        client, accepted = await pair(loop)
        reads = [accepted.read() for _ in range(3)]
        client.write(b"a")
        await reads[0]
        client.end(b"b")
        accepted.end()
        return await loop.Promise.all(reads)

    assert run(loop, main) == [b"a", b"b", b""]


def test_a_slow_reader_holds_back_the_writer(loop):
    total, chunk = 40_000_000, pattern(50_000)
    written = 0

    async def write(client):
        nonlocal written
        while written < total:
            written += len(chunk)
            if not client.write(chunk):
                assert client.unsent < 3 * len(chunk)
                await client.drain()
        client.end()

    async def main(loop):
        client, accepted = await pair(loop)
        loop.spawn(write(client))
        before = -1
        while before != written:
            before = written
            await loop.sleep(10)
        assert written < total  # what the kernel's buffers take, and little more
        size = 0
        async for data in accepted.end():
            assert data[0] == chunk[size % len(chunk)]
            size += len(data)
        return size

    assert run(loop, main) == total


def test_pause_holds_back_data_and_the_end(loop):
    events = []

    async def main(loop):
        client, accepted = await pair(loop)
        accepted.on("data", events.append).on("end", accepted.end).pause()
        client.end(b"x")
        await loop.sleep(5)
        events.append("resume")
        accepted.resume()

    run(loop, main)
    assert events == ["resume", b"x"]


def test_close_callbacks_run_after_immediates_newest_first(loop):
    order = []

    async def main(loop):
        sockets = [*await pair(loop), *await pair(loop)]
        for number, one in enumerate(sockets):
            one.on("close", lambda _, number=number: order.append(number)).destroy()
        loop.set_immediate(order.append, "immediate")

    run(loop, main)
    assert order == ["immediate", 3, 2, 1, 0]


def test_what_was_written_just_before_destroy_is_sent(loop):
    async def main(loop):
        client, accepted = await pair(loop)
        client.write(b"last words")
        client.destroy()
        assert client.write(b"too late") is False
        return await read_all(accepted.end())

    assert run(loop, main) == b"last words"


def test_a_refused_connection_and_a_port_in_use(loop):
    server = loop.net.listen(echo)
    with pytest.raises(OSError, match=f"127.0.0.1:{server.port}") as raised:
        loop.net.listen(echo, port=server.port)
    assert raised.value.errno == errno.EADDRINUSE
    server.close()
    with pytest.raises(ConnectionRefusedError, match=f"127.0.0.1:{server.port}"):
        run(loop, lambda loop: loop.net.connect("127.0.0.1", server.port))


def test_a_name_without_an_address(real_loop):
    # The resolver refuses an empty label itself, without asking any server.
    with pytest.raises(socket.gaierror):
        run(real_loop, lambda loop: loop.net.connect("a..b", 80))


@pytest.mark.parametrize("heard_by", ["listener", "read", "nobody"])
def test_a_reset_connection(real_loop, heard_by):
    events = []

    async def serve(accepted):
        accepted.on("close", events.append)
        if heard_by == "listener":
            accepted.on("error", lambda error: events.append(type(error)))
        peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        peer.close()
        server.close()
        if heard_by == "read":
            await accepted.read().catch(lambda error: events.append(type(error)))

    server = real_loop.net.listen(serve)
    peer = socket.create_connection(("127.0.0.1", server.port))
    if heard_by == "nobody":
        real_loop.on("uncaught_exception", lambda error: events.append(type(error)))
    real_loop.run()
    assert events == [ConnectionResetError, True]


def test_a_writer_learns_that_its_peer_is_gone(loop):
    async def main(loop):
        client, accepted = await pair(loop)
        accepted.destroy()
        while True:
            client.write(b"x" * 100_000)
            await client.drain()
            await loop.sleep(1)

    with pytest.raises(ConnectionError):
        run(loop, main)


def test_bad_arguments(loop):
    client, _ = run(loop, unrefed)
    for call, error in [
        (lambda: loop.net.listen(None), TypeError),
        (lambda: loop.net.listen(echo, port=65536), ValueError),
        (lambda: loop.net.listen(echo, 8080), TypeError),
        (lambda: loop.net.listen(echo, "a.name"), socket.gaierror),
        (lambda: loop.net.connect("127.0.0.1", "80"), TypeError),
        (lambda: client.write(3), TypeError),
        (lambda: client.end().write(b"x"), BrokenPipeError),
    ]:
        with pytest.raises(error):
            call()


async def unrefed(loop):
    return [socket.unref() for socket in await pair(loop)]


def test_a_socket_is_safe_from_other_threads_and_after_its_loop(loop):
    client, _ = run(loop, unrefed)
    calls = [client.read, client.destroy, client.pause, lambda: client.write(b"x")]
    errors = []

    def misuse():
        for call in calls:
            try:
                call()
            except lg.LoopError as error:
                errors.append(error)

    thread = threading.Thread(target=misuse)
    thread.start(), thread.join()
    assert len(errors) == len(calls)
    loop.close()
    misuse()
    assert len(errors) == len(calls) + 2 and client.remote_address is None


def test_streams_on_descriptors(real_loop):
    ours, theirs = socket.socketpair()
    read_end, write_end = os.pipe()

    async def main(loop):
        with ours, theirs:
            first, second = loop.net.open(ours), loop.net.open(theirs)
        second.end().pipe(loop.net.open(write_end))
        first.end(pattern(500_000))
        return await read_all(loop.net.open(read_end))

    assert run(real_loop, main) == pattern(500_000)


def test_an_inherited_listener_stays_usable_for_its_other_owners(real_loop):
    async def main(loop):
        with loop.net.listen(lambda socket: socket.end("hi"), fd=shared) as server:
            return await read_all((await loop.net.connect("127.0.0.1", server.port)).end())

    with socket.create_server(("127.0.0.1", 0)) as shared:
        assert run(real_loop, main) == b"hi"
        socket.create_connection(shared.getsockname()).close()


def test_servers_share_a_port_when_both_agree(loop):
    first = loop.net.listen(echo, reuse_port=True)
    assert loop.net.listen(echo, port=first.port, reuse_port=True).port == first.port


def test_drain_is_fulfilled_when_the_last_bytes_also_close_the_socket(loop):
    async def main(loop):
        client, accepted = await pair(loop)
        accepted.end()
        await read_all(client)
        received = loop.spawn(read_all(accepted))
        for _ in range(10):
            client.write(bytes(10_000))
        await client.end().drain()
        return len(await received)

    assert run(loop, main) == 100_000


def test_piping_a_socket_that_has_ended_ends_the_target(loop):
    async def main(loop):
        client, accepted = await pair(loop)
        client.end()
        await accepted.read()
        accepted.pipe(accepted)
        return await read_all(client)

    assert run(loop, main) == b""


@pytest.mark.parametrize("size", [1000, 100_000])
def test_a_writer_that_only_awaits_drain_hears_that_the_peer_has_gone(loop, size):
    async def main(loop):
        with loop.net.listen(lambda peer: peer.destroy()) as server:
            client = await loop.net.connect("127.0.0.1", server.port)
            await loop.Promise(lambda resolve: client.on("end", resolve))
            with pytest.raises(ConnectionError):
                for _ in range(100_000):
                    client.write(bytes(size))
                    await client.drain()

    run(loop, main)
