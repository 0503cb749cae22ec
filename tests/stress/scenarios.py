"""The life of loops in a process: python -m tests.stress.scenarios [NAME BACKEND COUNT]

With no arguments, each runs at full size on each back end. A scenario fails by raising or crashing.
"""

import gc
import os
import random
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import loopglass as lg
from loopglass.binding.hosts import ENGINES
from tests.stress import asyncio_scenarios, usage

SEED = int(os.environ.get("STRESS_SEED", "0"))
SOURCE = Path(__file__).read_bytes()


async def use_everything(loop, text=b"hello"):
    with loop.net.listen(lambda socket: socket.pipe(socket)) as server:
        socket = await loop.net.connect("127.0.0.1", server.port)
        socket.end(text)
        echo = b"".join([chunk async for chunk in socket])
    others = [loop.fs.read_file(__file__), loop.queue_work(len, text), loop.sleep(0, "slept")]
    assert [echo, *await loop.Promise.all(others)] == [text, SOURCE, len(text), "slept"]
    return True


def keep_busy(loop):
    """Puts work of every kind in flight, for ever. Returns how many rounds each has done."""
    rounds = dict.fromkeys(["echo", "file", "work", "timer"], 0)

    async def repeat(name, start):
        while True:
            await start()
            rounds[name] += 1

    def echo():
        client.write(bytes(100))
        return client.read()

    server = loop.net.listen(lambda socket: socket.pipe(socket))
    client = loop.net.create_connection("127.0.0.1", server.port)
    loop.spawn(repeat("echo", echo))
    loop.spawn(repeat("file", lambda: loop.fs.read_file(__file__)))
    loop.spawn(repeat("work", lambda: loop.queue_work(time.sleep, 0.0005)))
    loop.spawn(repeat("timer", lambda: loop.sleep(1)))
    return rounds


def many_loops(backend, count):
    """Each is closed with work pending; one in 100 has done I/O."""

    def churn(loops):
        for number in range(loops):
            with lg.Loop(ENGINES[number % 4], backend=backend) as loop:
                loop.sleep(1000).then(print)
                loop.queue_microtask(int)
                loop.step()
                if number % 100 < 1:
                    keep_busy(loop)
                    loop.advance(0.5)
        gc.collect()
        return usage.resident_mib(), usage.descriptors()

    early, late = churn(count // 5), churn(count - count // 5)
    assert late[0] - early[0] < 8 and late[1] == early[1], (early, late)
    return f"{early[0]:.1f} MiB after a fifth, {late[0]:.1f} at the end"


def open_at_once(backend, count):
    before = usage.descriptors()
    loops = [lg.Loop(backend=backend) for _ in range(count)]
    results = [loop.spawn(use_everything(loop, b"%d" % id(loop))) for loop in loops]
    for loop in loops:
        loop.advance(0)
    for loop in loops:
        loop.run()
    assert all(result.value for result in results)
    held = f"{usage.descriptors()} descriptors, {usage.resident_mib():.0f} MiB"
    for loop in loops:
        loop.close()
    assert usage.descriptors() == before
    return held


def on_threads(backend, count):
    """Eight threads run and simulate programs, drop open loops, and collect each other's."""

    def work(number):
        def main(loop):
            print(number)
            return loop.spawn(use_everything(loop))

        assert lg.run(use_everything, backend=backend)
        assert lg.simulate(main).output == [str(number)]
        dropped = lg.Loop(backend=backend)
        keep_busy(dropped)
        dropped.advance(0.5)
        gc.collect(number % 3)
        home.call_threadsafe(finished.append, number)

    finished = []
    with lg.Loop(backend=backend) as home, ThreadPoolExecutor(8) as threads:
        jobs = [threads.submit(work, number) for number in range(count)]
        while not all(job.done() for job in jobs):
            home.advance(5)
        home.advance(0)
    assert not any(job.result() for job in jobs)
    assert sorted(finished) == list(range(count))


def forks(backend, count):
    """A child is refused its parent's loop, may close it or not, and runs one of its own."""

    def as_child(number):
        try:
            loop.advance(0)
        except lg.LoopError:
            if number % 2:
                loop.close()
            sys.exit(0 if lg.run(use_everything, backend=backend) else 1)
        sys.exit("the parent's loop ran in the child")

    loop = lg.Loop(backend=backend)
    rounds = keep_busy(loop)
    for number in range(count):
        before = dict(rounds)
        while any(rounds[name] == before[name] for name in rounds):
            loop.advance(1)
        if not (child := os.fork()):
            as_child(number)
        assert os.waitpid(child, 0)[1] == 0
    loop.close()


def leave(backend, number):
    """Ends the process, in one of several ways, with work in flight."""
    loop = lg.Loop(backend=backend)
    keep_busy(loop)
    for _ in range(50):
        loop.queue_work(time.sleep, 0.001)
    ms = random.Random(SEED + number).uniform(0, 5)
    if number % 3 == 0:
        loop.set_timeout(sys.exit, ms, 0)
        loop.run()
    elif number % 3 == 1:
        options = {"target": lg.run, "args": [keep_busy], "kwargs": {"backend": backend}}
        threading.Thread(**options, daemon=True).start()
    loop.advance(ms)


def exits(backend, count, way="leave"):
    for number in range(count):
        ended = in_a_process(way, backend, number)
        assert (ended.returncode, ended.stderr) == (0, ""), (number, ended)


def asyncio_exits(backend, count):
    exits(backend, count, "asyncio_leave")


def endless_microtasks(loop):
    loop.queue_microtask(endless_microtasks, loop)


def endless_timers(loop):
    for _ in range(1000):
        loop.set_interval(int, 1)


def endless_python():
    while True:
        pass


OCCUPATIONS = {
    "asleep": lambda loop: loop.sleep(10**7),
    "microtasks": endless_microtasks,
    "timers": endless_timers,
    "block": lambda loop: loop.block(10**7),
    "while True": lambda loop: endless_python(),
    "I/O": keep_busy,
    "long pool job": lambda loop: loop.queue_work(time.sleep, 2),
}


def ctrl_c(backend, count):
    """The system's timer sends the signal, so that its moment doesn't depend on the GIL."""
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    chance, delays_ms = random.Random(SEED), []

    def main(loop):
        nonlocal due
        wait = chance.uniform(0.0001, 0.005)
        due = time.monotonic() + wait
        signal.setitimer(signal.ITIMER_REAL, wait)
        loop.sleep(5000).then(lambda: sys.exit(f"Ctrl-C was lost in: {name}"))
        occupy(loop)

    for name, occupy in chance.choices(list(OCCUPATIONS.items()), k=count):  # noqa: B007
        before, due = usage.descriptors(), None
        try:
            lg.run(main, host=chance.choice(ENGINES), backend=backend)
        except KeyboardInterrupt:
            delays_ms.append(((time.monotonic() - due) * 1000, name))
        assert usage.descriptors() == before, name
    assert len(delays_ms) == count
    delays_ms.sort()
    return "median {:.2f} ms, worst {:.1f} ms ({})".format(delays_ms[count // 2][0], *delays_ms[-1])


FULL_SIZES = {
    "many_loops": 100_000,
    "open_at_once": 200,
    "on_threads": 200,
    "forks": 50,
    "exits": 30,
    "ctrl_c": 1000,
    "asyncio_many_loops": 20_000,
    "asyncio_on_threads": 200,
    "asyncio_forks": 50,
    "asyncio_exits": 30,
    "asyncio_ctrl_c": 1000,
}


def in_a_process(name, backend, count):
    command = [sys.executable, "-m", "tests.stress.scenarios", name, backend, str(count)]
    root = Path(__file__).parents[2]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, timeout=240)


def main():
    if sys.argv[1:]:
        name, backend, count = sys.argv[1:]
        scenario = globals().get(name) or getattr(asyncio_scenarios, name.removeprefix("asyncio_"))
        print(scenario(backend, int(count)) or "passed")
        return
    for name, count in FULL_SIZES.items():
        for backend in ("io_uring", "epoll", "poll"):
            ended = in_a_process(name, backend, count)
            assert ended.returncode == 0, ended
            print(f"{name} x {count:,} on {backend}: {ended.stdout}", end="", flush=True)


if __name__ == "__main__":
    main()
