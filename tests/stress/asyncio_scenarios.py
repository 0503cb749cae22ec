"""The scenarios of scenarios.py, on the real asyncio loop."""

import asyncio
import gc
import os
import random
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count as forever

import loopglass as lg
import loopglass.asyncio
from tests.stress import usage

SEED = int(os.environ.get("STRESS_SEED", "0"))


class Echo(asyncio.Protocol):
    def connection_made(self, transport):
        self.data_received = transport.write


async def use_everything(rounds=(0,)):
    server = await asyncio.get_running_loop().create_server(
        Echo, "127.0.0.1", 0, start_serving=False
    )
    try:
        await server.start_serving()
        reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
        try:
            for text in (b"round %d" % number for number in rounds):
                writer.write(text)
                others = [asyncio.to_thread(len, text), asyncio.sleep(0.0001, "slept")]
                found = await asyncio.gather(reader.readexactly(len(text)), *others)
                assert found == [text, len(text), "slept"]
        finally:
            writer.close()
    finally:
        server.close()
    return True


def many_loops(backend, count):
    """Each is closed with work pending; one in 100 has done I/O."""

    def churn(loops):
        for number in range(loops):
            loop = loopglass.asyncio.new_event_loop(backend=backend)
            loop.call_later(1, print)
            loop.run_until_complete(asyncio.sleep(0) if number % 100 else use_everything())
            loop.call_soon(print)
            loop.close()
        gc.collect()
        return usage.resident_mib(), usage.descriptors()

    early, late = churn(count // 5), churn(count - count // 5)
    assert late[0] - early[0] < 8 and late[1] == early[1], (early, late)
    return f"{early[0]:.1f} MiB after a fifth, {late[0]:.1f} at the end"


def on_threads(backend, count):
    """Eight threads run loops of their own, submit to one, and take turns at running another."""

    def work(number):
        assert loopglass.asyncio.run(use_everything(), backend=backend)
        assert asyncio.run_coroutine_threadsafe(use_everything([number]), home).result(60)
        with turn:
            assert shared.run_until_complete(use_everything([number]))
        gc.collect(number % 3)

    async def hand_out():
        await asyncio.gather(*(home.run_in_executor(threads, work, n) for n in range(count)))

    home, shared = (loopglass.asyncio.new_event_loop(backend=backend) for _ in range(2))
    turn = threading.Lock()
    with ThreadPoolExecutor(8) as threads:
        home.run_until_complete(hand_out())
    home.close()
    shared.close()


def forks(backend, count):
    """A child runs a loop of its own, and does no harm to its parent's, which is in use."""
    loop = loopglass.asyncio.new_event_loop(backend=backend)
    rounds = forever()
    busy = loop.create_task(use_everything(rounds))
    for _ in range(count):
        before = next(rounds)
        for skipped in forever(1):
            loop.run_until_complete(asyncio.sleep(0.001))
            assert not busy.done(), busy
            if next(rounds) > before + skipped + 1:
                break
        if not (child := os.fork()):
            with suppress(lg.LoopError):
                loop.run_until_complete(loop.create_future())
            os._exit(0 if loopglass.asyncio.run(use_everything(), backend=backend) else 1)
        assert os.waitpid(child, 0)[1] == 0
    busy.cancel()
    loop.run_until_complete(asyncio.wait([busy]))
    loop.close()


def leave(backend, number):
    """Ends the process with work in flight: from a callback, or with a loop on another thread."""
    seconds = random.Random(SEED + number).uniform(0, 0.01)

    async def main():
        if number % 2:
            asyncio.get_running_loop().call_later(seconds, sys.exit, 0)
            await use_everything(forever())
        await endless_timers()

    def run():
        loopglass.asyncio.run(main(), backend=backend)

    if number % 2:
        run()
    threading.Thread(target=run, daemon=True).start()
    time.sleep(seconds)


async def endless_yields():
    while True:
        await asyncio.sleep(0)


async def endless_timers():
    loop = asyncio.get_running_loop()

    def again():
        loop.call_later(0.001, again)

    for _ in range(1000):
        again()
    await asyncio.sleep(10**4)


OCCUPATIONS = {
    "asleep": lambda: asyncio.sleep(10**4),
    "yields": endless_yields,
    "timers": endless_timers,
    "I/O": lambda: use_everything(forever()),
}


def ctrl_c(backend, count):
    """The system's timer picks the moment, and SIGINT then goes to whatever asyncio has set up."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGALRM, lambda *_: signal.raise_signal(signal.SIGINT))
    chance, delays_ms = random.Random(SEED), []

    async def main():
        nonlocal due
        wait = chance.uniform(0.0001, 0.005)
        due = time.monotonic() + wait
        asyncio.get_running_loop().call_later(5, sys.exit, f"Ctrl-C was lost in: {name}")
        signal.setitimer(signal.ITIMER_REAL, wait)
        await occupy()

    before = usage.descriptors()
    for name, occupy in chance.choices(list(OCCUPATIONS.items()), k=count):  # noqa: B007
        due = None
        try:
            loopglass.asyncio.run(main(), backend=backend)
        except KeyboardInterrupt:
            delays_ms.append(((time.monotonic() - due) * 1000, name))
    gc.collect()  # As in CPython, a socket that was being set up is left to the collector.
    assert (len(delays_ms), usage.descriptors()) == (count, before)
    delays_ms.sort()
    return "median {:.2f} ms, worst {:.1f} ms ({})".format(delays_ms[count // 2][0], *delays_ms[-1])
