"""Simulated networks and threads, refusals, and how a simulation ends."""

import asyncio
import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import loopglass as lg


def simulate(main, **options):
    return lg.simulate(main, host="asyncio", **options)


async def echo(reader, writer):
    try:
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
    except ConnectionResetError:
        print("server saw a reset")
    writer.close()


def test_lookups_connections_and_bytes_take_their_latencies():
    async def main(loop):
        await asyncio.start_server(echo, "db", 5432)
        began = loop.time()
        reader, writer = await asyncio.open_connection("db", 5432)
        print(round(loop.time() - began, 6))
        writer.write(b"ping")
        print(await reader.read(4), round(loop.time() - began, 6))

    assert simulate(main, latency={"db": 5, "db:5432": 20}).output == ["0.025", "b'ping' 0.065"]


def test_a_large_stream_arrives_whole_under_back_pressure():
    data = bytes(range(251)) * 8000

    async def main():
        server = await asyncio.start_server(echo, "127.0.0.1", 0)
        reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
        writer.write(data)
        writer.write_eof()
        print(writer.transport.get_write_buffer_size() > 0, await reader.read() == data)

    assert simulate(main).output == ["True True"]


def test_faults_come_on_request():
    async def main(loop):
        await asyncio.start_server(echo, port=80)
        loop.fail_lookups("api", times=1)
        loop.refuse_connections("api:80", times=1)
        for port in (80, 80, 81, 80):
            try:
                reader, _ = await asyncio.open_connection("api", port)
            except OSError as error:
                print(type(error).__name__)
        print(loop.reset_connections("other:80"), loop.reset_connections("api:80"))
        with pytest.raises(ConnectionResetError):
            await reader.read()

    refused = "ConnectionRefusedError"
    assert simulate(main).output == ["gaierror", refused, refused, "0 1", "server saw a reset"]


def test_threads_take_virtual_time_and_race():
    async def timed(loop):
        await asyncio.gather(*(asyncio.to_thread(time.sleep, 60) for _ in range(8)))
        print(loop.time())
        with ThreadPoolExecutor(2) as pool:
            await asyncio.gather(*(loop.run_in_executor(pool, time.sleep, 1) for _ in range(4)))
        print(loop.time(), await asyncio.to_thread(threading.get_ident) == threading.get_ident())

    async def racing():
        async def work(name):
            print(await asyncio.to_thread(str, name))

        await asyncio.gather(work("a"), work("b"))

    assert simulate(timed).output == ["60.0", "62.0 True"]
    outcomes = lg.explore(racing, host="asyncio").outcomes
    assert [outcome.output for outcome in outcomes] == [["a", "b"], ["b", "a"]]


@pytest.mark.parametrize(
    ("name", "reach"),
    [
        ("subprocess_exec", lambda _: asyncio.create_subprocess_exec(sys.executable, "-V")),
        ("add_reader", lambda loop: loop.add_reader(0, print)),
        ("create_datagram_endpoint", lambda loop: loop.create_datagram_endpoint(object)),
        ("create_unix_connection", lambda _: asyncio.open_unix_connection("nowhere")),
        ("subprocess.Popen", lambda _: asyncio.to_thread(subprocess.run, [sys.executable, "-V"])),
        ("socket.getaddrinfo", lambda _: asyncio.to_thread(socket.getaddrinfo, "127.0.0.1", 1)),
    ],
)
def test_what_would_leave_the_simulation_is_refused_by_name(name, reach):
    async def main(loop):
        await reach(loop)

    with pytest.raises(lg.ProgramError, match=f"{name}.* would reach outside"):
        simulate(main)


def test_a_portable_program_goes_on_without_signal_handlers():
    async def main(loop):
        with pytest.raises(NotImplementedError, match="add_signal_handler"):
            loop.add_signal_handler(2, print)

    simulate(main)


def test_a_real_thread_is_refused():
    async def main(loop):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(loop.call_soon_threadsafe, print).result()

    with pytest.raises(lg.ProgramError, match="real thread"):
        simulate(main)


def test_starting_a_real_thread_is_refused():
    async def main():
        ThreadPoolExecutor(1).submit(int)

    with pytest.raises(lg.ProgramError, match="starting a real thread"):
        simulate(main)


def test_a_simulation_opens_no_descriptor():
    async def main():
        server = await asyncio.start_server(echo, "localhost", 0)
        await asyncio.open_connection(*server.sockets[0].getsockname())
        print(len(os.listdir("/proc/self/fd")))

    before = len(os.listdir("/proc/self/fd"))
    # On Windows a timeout starts a thread, for which Wine opens descriptors.
    [during] = simulate(main, timeout=None).output
    assert int(during) <= before


def test_a_deadlock_names_each_task_its_line_and_its_wait(capsys):
    async def main():
        left, right = asyncio.Lock(), asyncio.Lock()

        async def take(first, second):
            try:
                async with first:
                    await asyncio.sleep(1)
                    await second.acquire()
            finally:
                print("never")

        await asyncio.gather(asyncio.create_task(take(left, right), name="one"), take(right, left))

    with pytest.raises(lg.Runaway) as caught:
        simulate(main)
    line = main.__code__.co_firstlineno + 7
    assert f"one, at test_simulated.py:{line}, waits for Lock.acquire() on `second`" in str(
        caught.value
    )
    assert "waits for gather() of one, Task-3 (take)" in str(caught.value)
    assert caught.value.trace.output == [] and capsys.readouterr() == ("", "")


def test_limits_end_a_run():
    async def ticks():
        while True:
            await asyncio.sleep(1)
            print("tick")

    async def spins():
        while True:
            pass

    assert simulate(ticks, until=2500).output == ["tick"] * 2
    with pytest.raises(lg.Runaway, match="still going after 50 steps"):
        simulate(ticks, max_steps=50)
    with pytest.raises(lg.Runaway) as caught:
        simulate(spins, timeout=0.05)
    assert caught.value.timed_out


def test_errors_that_asyncio_only_logs_are_in_the_trace_and_in_outcomes(caplog):
    async def main(loop):
        async def fails():
            raise KeyError("lost")

        loop.call_soon(int, "x")
        kept = asyncio.create_task(fails())
        await asyncio.sleep(1)
        print("went on", kept.done())

    trace = simulate(main)
    assert trace.output == ["went on True"]
    assert [type(error) for error in trace.errors] == [ValueError, KeyError]
    assert "never retrieved" in caplog.text
    assert isinstance(lg.explore(main, host="asyncio").outcomes[0].error, ValueError)


def test_it_runs_inside_another_loop_and_leaves_that_as_it_was():
    def script():
        for _ in range(2):
            print(asyncio.run(asyncio.sleep(100, "slept")))

    async def notebook():
        loop, task = asyncio.get_running_loop(), asyncio.current_task()
        assert simulate(script).output == ["slept"] * 2
        await asyncio.sleep(0)
        assert (asyncio.get_running_loop(), asyncio.current_task()) == (loop, task)

    asyncio.run(notebook())


def test_explore_finds_a_lost_update_between_an_aiohttp_client_and_server():
    import aiohttp
    from aiohttp import web

    async def main():
        state = {"count": "0"}

        async def counter(request):
            if request.method == "PUT":
                state["count"] = await request.text()
            return web.Response(text=state["count"])

        async def increment(session, delay):
            await asyncio.sleep(delay)
            async with session.get("http://counter/") as response:
                count = int(await response.text())
            async with session.put("http://counter/", data=str(count + 1)) as response:
                await response.read()

        app = web.Application()
        app.router.add_route("*", "/", counter)
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "0.0.0.0", 80).start()
        async with aiohttp.ClientSession() as session:
            await asyncio.gather(increment(session, 0), increment(session, 0.05))
        await runner.cleanup()
        print(state["count"])

    assert simulate(main).output == ["2"]
    found = lg.explore(main, host="asyncio", check=lambda trace: trace.output == ["2"], max_runs=80)
    assert found.failure.output == ["1"]
    assert simulate(main, schedule=found.failure.schedule).output == ["1"]
