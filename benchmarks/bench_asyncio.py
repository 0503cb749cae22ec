"""asyncio's loops side by side, real and simulated. A peer that is not installed is left out."""

import asyncio
import shutil
import sys
from contextlib import closing
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import loopglass as lg

from .bench_http import _load as load_with_wrk
from .bench_tcp import best_ns
from .harness import compile_c, cpu_ns_per_operation, serving

PEERS = [name for name in ("uvloop", "rloop", "rsloop", "asyncio") if find_spec(name)]
LOOPS = {"loopglass": "loopglass.asyncio"} | {name: name for name in PEERS}


async def call_soon_chain(count):
    loop = asyncio.get_running_loop()
    done = loop.create_future()

    def link():
        nonlocal count
        count -= 1
        if count:
            loop.call_soon(link)
        else:
            done.set_result(None)

    loop.call_soon(link)
    await done


async def sleep_zero(count):
    for _ in range(count):
        await asyncio.sleep(0)


async def futures(count):
    loop = asyncio.get_running_loop()
    for _ in range(count):
        future = loop.create_future()
        loop.call_soon(future.set_result, None)
        await future


async def cancelled_timers(count):
    loop = asyncio.get_running_loop()
    for _ in range(count // 1000):
        for _ in range(1000):
            loop.call_later(60, print).cancel()
        await asyncio.sleep(0)


async def many_tasks(count):
    await asyncio.gather(*(asyncio.sleep(0) for _ in range(count)))


async def sleepers(tasks, count):
    async def sleeper(delay):
        for _ in range(count // tasks):
            await asyncio.sleep(delay)

    await asyncio.gather(*(sleeper(1 + number % 7) for number in range(tasks)))


WORK = {
    "`call_soon` chain": call_soon_chain,
    "`await sleep(0)`": sleep_zero,
    "A future, set and awaited": futures,
    "`call_later` and `cancel`": cancelled_timers,
    "A task, among 50,000 in a `gather`": many_tasks,
}


def run_on(new_loop, work, count):
    with closing(new_loop()) as loop:
        loop.run_until_complete(work(count))


def new_looptime():
    import looptime

    return looptime.patch_event_loop(asyncio.new_event_loop(), _enabled=True)


def simulators(work):
    def ours(count, **options):
        lg.simulate(lambda: work(count), host="asyncio", **options)

    found = {"loopglass": ours, "with stack=False": partial(ours, stack=False)}
    if find_spec("async_solipsism"):
        found["async-solipsism"] = partial(run_on, import_module("async_solipsism").EventLoop, work)
    if find_spec("simloop"):
        found["simloop"] = partial(run_on, partial(import_module("simloop").SimLoop, 0), work)
    if find_spec("looptime"):
        found["looptime"] = partial(run_on, new_looptime, work)
    return found


def scheduling(report):
    report.table("asyncio: ns of CPU for each operation")
    factories = {name: import_module(module).new_event_loop for name, module in LOOPS.items()}
    for title, work in WORK.items():
        contenders = {name: partial(run_on, new, work) for name, new in factories.items()}
        figures = cpu_ns_per_operation(contenders, 50_000, rounds=7)
        report.row(title, figures, "uvloop", best_peer=min(figures[name] for name in PEERS))


def virtual_clock(report):
    report.table("asyncio on a virtual clock: sleeps for each second of CPU", higher_is_better=True)
    for tasks, count in (1, 100_000), (100, 100_000), (100, 5000):
        times = cpu_ns_per_operation(simulators(partial(sleepers, tasks)), count, rounds=2)
        rates = {name: 1e9 / ns for name, ns in times.items()}
        report.row(f"{count:,} sleeps, {tasks} at once", rates, against="async-solipsism")


def servers(style):
    command = [sys.executable, "-m", "benchmarks.asyncio_servers"]
    return serving({name: [*command, module, style] for name, module in LOOPS.items()})


def network(report):
    report.table("asyncio servers: µs of the server's CPU for each request")
    client = compile_c("tcp_client.c")
    for style in "protocols", "streams":
        with servers(style) as running:
            for connections, count in (64, 20_000), (1, 3000):
                times = best_ns(client, running, "echo", connections, 1024, count)
                figures = {name: ns / 1000 for name, ns in times.items()}
                report.row(f"Echo of 1 KiB, {style}, {connections} at once", figures, "uvloop")
    if not shutil.which("wrk"):
        return
    with servers("aiohttp") as running:
        best = dict.fromkeys(running, float("inf"))
        for _ in range(3):
            for name, (pid, port) in running.items():
                best[name] = min(
                    best[name], load_with_wrk(pid, f"http://127.0.0.1:{port}/", "-c64")[0]
                )
        report.row("aiohttp's hello, 64 at once", best, against="uvloop")


def run(report):
    for part in scheduling, virtual_clock, network:
        part(report)
