"""explore, sweep, trace.stats and virtual time."""

import json
import math
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import trio
from distributed import Client
from trio.testing import MockClock

import loopglass as lg

from .harness import BUILD, Report, best_wall_ms, cpu_ns_per_operation, node, output_of

PEERS = ("fast-check@4", "@sinonjs/fake-timers@15")
SLEEPS = 20_000


def peer(name, count):
    printed = node("experiments.cjs", BUILD, name, count)
    return json.loads(printed) if printed else [None, None]


def reads(names, loop):
    for name in names:
        loop.fs.read_file(name).then(lambda _, name=name: print(name))


async def awaited_reads(names, loop):
    @loop.async_function
    async def read(name):
        await loop.fs.read_file(name)
        print(name)

    await loop.Promise.all([read(name) for name in names])


def every_order(program, count, **options):
    names = "abcdefgh"[:count]
    found = lg.explore(partial(program, names), files=dict.fromkeys(names, b""), **options)
    assert len(found.outcomes) == found.runs == math.factorial(count)


def orders(report):
    report.table("Seeing every order of independent reads, in ms of CPU time")
    for title, program, count in [
        ("6 reads", reads, 6),
        ("7 reads", reads, 7),
        ("6 reads, awaited", awaited_reads, 6),
    ]:
        work = {"explore": lambda _, program=program, count=count: every_order(program, count)}
        ours = cpu_ns_per_operation(work, 1, rounds=7)["explore"] / 1e6
        theirs, their_runs = peer("orders", count)
        figures = {"explore": ours, "Its runs": math.factorial(count)}
        report.row(title, figures | {"fast-check": theirs, "Their runs": their_runs}, "fast-check")


async def sleeper(count, loop):
    for _ in range(count):
        await loop.sleep(10)


def on_loop(count, **options):
    with lg.Loop(clock="virtual", **options) as loop:
        loop.spawn(sleeper(count, loop))
        loop.run()


def on_trio(count):
    async def chain():
        for _ in range(count):
            await trio.sleep(0.01)

    trio.run(chain, clock=MockClock(autojump_threshold=0))


def virtual_time(report):
    report.table("A chain of awaited sleeps on a virtual clock, in sleeps a second", True)
    ours = {
        "Not recorded": on_loop,
        "Recorded": partial(on_loop, trace=True),
        "`simulate`, with calls and lines": lambda count: lg.simulate(partial(sleeper, count)),
    }
    fake_timers_ms = peer("sleeps", SLEEPS)[0]
    peers = {
        "fake-timers": fake_timers_ms and SLEEPS / fake_timers_ms * 1000,
        "trio": 1e9 / cpu_ns_per_operation({"trio": on_trio}, SLEEPS // 20, rounds=3)["trio"],
    }
    for title, cost_ns in cpu_ns_per_operation(ours, SLEEPS).items():
        report.row(title, {"loopglass": 1e9 / cost_ns} | peers, "fake-timers")


def busy_reads(loop):
    reads("abcdef", loop)
    sum(range(100_000))


def measure(chunk):
    return lg.simulate(partial(sleeper, 3000 + chunk)).stats.duration


def executors(report):
    jobs = {
        "`explore`, 720 runs": partial(lg.explore, busy_reads, files=dict.fromkeys("abcdef", b"")),
        "`sweep`, 24 runs": partial(lg.sweep, measure, chunk=range(24)),
    }
    report.table("Two worker processes, in ms of wall time")
    cluster = Client(
        n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0", host="127.0.0.1"
    )
    with cluster, ProcessPoolExecutor(2) as pool:
        for title, job in jobs.items():
            for name, executor in {"process pool": pool, "Dask": cluster.get_executor()}.items():
                figures = {
                    "Executor": best_wall_ms(partial(job, executor=executor), 3),
                    "one process": best_wall_ms(job, 3),
                }
                report.row(f"{title}, {name}", figures, "one process")


def stats(report):
    report.table("`trace.stats`, in ms of CPU time")
    for steps in (1000, 200_000):
        trace = lg.simulate(partial(sleeper, steps // 2))
        started = time.process_time()
        assert trace.stats.steps > steps
        report.row(f"{steps:,} steps", {"loopglass": (time.process_time() - started) * 1000})


def run(report: Report):
    output_of("npm", "install", "--silent", "--no-package-lock", "--prefix", BUILD, *PEERS)
    for benchmark in (orders, virtual_time, executors, stats):
        benchmark(report)
