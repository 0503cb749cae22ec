"""The real loop: its transports, what it inherits, and libraries on each back end."""

import asyncio
import contextvars
import gc
import os
import signal
import socket
import ssl
import struct
import sys
import threading
import weakref
from contextlib import closing

import pytest
import trustme

import loopglass.asyncio
from tests.io.backends import new_loop, pattern


@pytest.fixture(params=["io_uring", "epoll", "poll"])
def backend(request):
    new_loop(request.param).close()
    return request.param


@pytest.fixture
def run(backend):
    return lambda main: loopglass.asyncio.run(asyncio.wait_for(main, 60), backend=backend)


async def echo(reader, writer):
    while data := await reader.read(1 << 16):
        writer.write(data)
        await writer.drain()
    writer.close()


def port_of(server):
    return server.sockets[0].getsockname()[1]


@pytest.mark.parametrize("is_secure", [False, True])
def test_a_large_stream_comes_back_whole(run, is_secure):
    data, serving, calling = pattern(3_000_000), None, None
    if is_secure:
        authority = trustme.CA()
        serving, calling = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), ssl.create_default_context()
        authority.issue_cert("127.0.0.1").configure_cert(serving)
        authority.configure_trust(calling)

    async def main():
        async with await asyncio.start_server(echo, "127.0.0.1", 0, ssl=serving) as server:
            reader, writer = await asyncio.open_connection(
                "127.0.0.1", port_of(server), ssl=calling
            )
            writer.write(data)
            received = await reader.readexactly(len(data))
            writer.close()
            await writer.wait_closed()
        return received

    assert run(main()) == data


def test_close_sends_what_is_unsent_and_a_reset_is_reported(run):
    data = pattern(8_000_000)

    async def main():
        left, right = socket.socketpair()
        (_, writer), (reader, other) = [
            await asyncio.open_connection(sock=s) for s in (left, right)
        ]
        writer.write(data)
        writer.close()
        assert await reader.read() == data
        other.close()
        with socket.create_server(("127.0.0.1", 0)) as listener:
            reader, writer = await asyncio.open_connection(*listener.getsockname())
            with listener.accept()[0] as peer:
                peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        with pytest.raises(ConnectionResetError):
            await reader.read()

    before = len(os.listdir("/proc/self/fd"))
    run(main())
    assert len(os.listdir("/proc/self/fd")) <= before


def test_subprocesses_signals_datagrams_and_threads(run):
    async def main():
        loop = asyncio.get_running_loop()
        child = await asyncio.create_subprocess_exec("cat", stdin=-1, stdout=-1)
        assert await child.communicate(b"piped") == (b"piped", None)
        heard = asyncio.Queue()
        loop.add_signal_handler(signal.SIGUSR1, heard.put_nowait, "signal")
        signal.raise_signal(signal.SIGUSR1)
        assert await heard.get() == "signal"

        class Hears(asyncio.DatagramProtocol):
            def datagram_received(self, data, _):
                heard.put_nowait(data)

        udp, _ = await loop.create_datagram_endpoint(Hears, ("127.0.0.1", 0))
        udp.sendto(b"datagram", udp.get_extra_info("sockname"))
        assert await heard.get() == b"datagram"
        udp.close()
        assert await asyncio.to_thread(threading.get_ident) != threading.get_ident()

    if threading.current_thread() is not threading.main_thread():
        pytest.skip("signals need the main thread")
    run(main())


def test_a_loop_may_change_threads_and_sends_its_writes_before_it_stops(backend):
    left, right = socket.socketpair()
    right.settimeout(30)
    with closing(loopglass.asyncio.new_event_loop(backend=backend)) as loop, right:
        reader, writer = loop.run_until_complete(asyncio.open_connection(sock=left))
        for word in (b"one", b"two"):
            thread = threading.Thread(target=loop.run_forever)
            thread.start()
            right.send(word)
            assert asyncio.run_coroutine_threadsafe(reader.read(3), loop).result(30) == word
            loop.call_soon_threadsafe(lambda: (writer.write(b"last"), loop.stop()))
            thread.join()
            assert right.recv(4) == b"last"
        writer.close()
        loop.run_until_complete(writer.wait_closed())


def test_the_peer_sees_a_close_although_the_loop_has_stopped(backend):
    left, right = socket.socketpair()
    right.settimeout(30)

    async def main():
        _, writer = await asyncio.open_connection(sock=left)
        assert left.getsockname() == ""
        left.close()
        await asyncio.sleep(0.001)
        writer.write(b"last")
        writer.close()

    with closing(loopglass.asyncio.new_event_loop(backend=backend)) as loop, right:
        loop.run_until_complete(main())
        assert [right.recv(4), right.recv(4)] == [b"last", b""]


def test_handles_are_asyncios_and_each_has_its_own_context():
    variable, seen = contextvars.ContextVar("variable", default=0), []
    with closing(loopglass.asyncio.new_event_loop()) as loop:
        loop.call_soon(variable.set, 1)
        handle = loop.call_soon(callback=lambda: seen.append(variable.get()))
        timer = loop.call_later(delay=float("inf"), callback=print)
        loop.call_soon(sys.exit)
        loop.call_soon(loop.stop)
        with pytest.raises(SystemExit):
            loop.run_forever()
        loop.run_forever()
    timer.cancel()
    assert seen == [0] and isinstance(handle, asyncio.Handle) and timer.cancelled()
    with pytest.raises(RuntimeError, match="Event loop is closed"):
        loop.call_soon(print)
    gone = weakref.ref(loop)
    del loop, handle, timer
    gc.collect()
    assert not gone()


def test_a_real_run_can_be_recorded():
    async def main():
        return await asyncio.create_task(asyncio.sleep(0.001, "done"), name="sleeper")

    trace = loopglass.asyncio.run(main(), trace=True)
    assert (trace.result, trace.clock, trace.order.count("sleeper")) == ("done", "real", 2)


def test_aiohttp_httpx_websockets_and_anyio(run):
    import aiohttp
    import anyio
    import httpx
    import websockets
    from aiohttp import web

    data = pattern(500_000)

    async def mirror(request):
        return web.Response(body=await request.read())

    async def shout(connection):
        await connection.send(await connection.recv())

    async def main():
        app = web.Application()
        app.router.add_post("/", mirror)
        runner = web.AppRunner(app)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        url = f"http://127.0.0.1:{runner.addresses[0][1]}/"
        async with aiohttp.ClientSession() as session, session.post(url, data=data) as response:
            assert await response.read() == data
        async with httpx.AsyncClient(trust_env=False, verify=False) as client:
            assert (await client.post(url, content=data)).content == data
        await runner.cleanup()
        async with (
            websockets.serve(shout, "127.0.0.1", 0) as server,
            websockets.connect(f"ws://127.0.0.1:{port_of(server)}", proxy=None) as connection,
        ):
            await connection.send(data)
            assert await connection.recv() == data
        async with await anyio.create_tcp_listener(local_host="127.0.0.1") as listeners:
            port = listeners.extra(anyio.abc.SocketAttribute.local_port)
            async with (
                await anyio.connect_tcp("127.0.0.1", port) as one,
                await listeners.listeners[0].accept() as other,
                anyio.create_task_group() as group,
            ):
                group.start_soon(one.send, b"anyio")
                assert await other.receive() == b"anyio"
        assert await anyio.to_thread.run_sync(int, "7") == 7

    run(main())


@pytest.mark.parametrize("new_loop", [asyncio.new_event_loop, loopglass.asyncio.new_event_loop])
def test_each_handle_has_a_context_of_its_own(new_loop):
    variable, seen = contextvars.ContextVar("variable"), []

    async def main():
        loop = asyncio.get_running_loop()
        for step in range(3):
            loop.call_soon(variable.set, step)
            await asyncio.sleep(0)
            loop.call_soon(lambda: seen.append(variable.get(None)))
            await asyncio.sleep(0)
        watched = weakref.ref(loop.call_soon(int)._context)
        await asyncio.sleep(0)
        seen.append(watched())
        variable.set("the task's")
        loop.call_soon(lambda: seen.append(variable.get(None)))
        await asyncio.sleep(0)

    with closing(new_loop()) as loop:
        contextvars.Context().run(loop.run_until_complete, main())
    assert seen == [None, None, None, None, "the task's"]


def test_the_context_of_a_handle_in_a_garbage_cycle_is_not_passed_on_cleared():
    variable, seen = contextvars.ContextVar("variable"), []

    async def main():
        loop, cycle = asyncio.get_running_loop(), []
        cycle += [cycle, *(loop.call_soon(int) for _ in range(3))]
        await asyncio.sleep(0)
        del cycle
        loop.call_soon(int)  # This takes the spare context, so one of the cycle's is the next.
        gc.collect()
        loop.call_soon(lambda: seen.append(variable.get("unset")))
        await asyncio.sleep(0)

    with closing(loopglass.asyncio.new_event_loop()) as loop:
        contextvars.Context().run(loop.run_until_complete, main())
    assert seen == ["unset"]
