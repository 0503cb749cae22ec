"""Workers against multiprocessing and Node's worker_threads. Run it on an idle machine."""

import json
import multiprocessing
from itertools import pairwise
from time import perf_counter

import loopglass as lg

from .harness import best_wall_ms, node

ROUNDS = 3
TRIPS = 5_000
BURST = 100_000
LARGE_BYTES = 200_000_000
SUMMED = 10_000_000
TICK_MS = 10


def message(number):
    return {"id": number, "op": "add", "args": [1, 2.5]}


def answer(value, send):
    """A number asks for that many messages. Bytes are measured, and the rest is sent back."""
    if isinstance(value, int):
        for number in range(value):
            send(message(number))
    else:
        send(len(value) if isinstance(value, bytes) else value)


def serve(loop):
    send = loop.parent.post_message
    loop.parent.on("message", lambda value: answer(value, send))
    send("ready")


def next_message(loop, worker):
    return loop.Promise(lambda resolve: worker.once("message", resolve))


def figures(start, trips, burst, large):
    return {
        "start": start * 1e3,
        "trip": trips / TRIPS * 1e6,
        "rate": BURST / burst / 1e3,
        "large": large * 1e3,
    }


async def with_workers(loop):
    began = perf_counter()
    worker = loop.Worker(serve)
    await next_message(loop, worker)
    start = perf_counter() - began

    async def seconds(first, left, replies=False):
        done, resolve, _ = loop.Promise.with_resolvers()

        def heard(value):
            nonlocal left
            left -= 1
            if not left:
                resolve()
            elif replies:
                worker.post_message(value)

        began = perf_counter()
        worker.on("message", heard).post_message(first)
        await done
        worker.off("message", heard)
        return perf_counter() - began

    trips = await seconds(message(0), TRIPS, replies=True)
    measured = figures(start, trips, await seconds(BURST, BURST), await seconds(large(), 1))
    await worker.terminate()
    return measured


def large():
    return b"x" * LARGE_BYTES


def serve_queues(inbox, outbox):
    outbox.put("ready")
    for value in iter(inbox.get, None):
        answer(value, outbox.put)


def with_queues():
    # Like a worker, and unlike a fork, this starts a fresh interpreter.
    context = multiprocessing.get_context("spawn")
    inbox, outbox = context.Queue(), context.Queue()
    began = perf_counter()
    process = context.Process(target=serve_queues, args=(inbox, outbox))
    process.start()
    outbox.get()
    start = perf_counter() - began

    def seconds(first, count, replies=False):
        began = perf_counter()
        inbox.put(first)
        for left in reversed(range(count)):
            value = outbox.get()
            if replies and left:
                inbox.put(value)
        return perf_counter() - began

    trips = seconds(message(0), TRIPS, replies=True)
    measured = figures(start, trips, seconds(BURST, BURST), seconds(large(), 1))
    inbox.put(None)
    process.join()
    return measured


def with_node():
    return json.loads(node("workers.cjs", TRIPS, BURST) or "{}")


def compute(loop):
    def add_up(count):
        total = 0
        for number in range(count):
            total += number * number
        loop.parent.post_message(total)

    loop.parent.on("message", add_up)
    loop.parent.post_message("ready")


async def in_parallel(loop):
    """The ms for two jobs on one worker and on two, and how far off each tick was with two."""
    workers = [loop.Worker(compute) for _ in range(2)]

    def replies(workers):
        return loop.Promise.all([next_message(loop, worker) for worker in workers])

    async def job(workers):
        began = loop.now
        for worker in workers:
            worker.post_message(SUMMED)
        await replies(workers)
        return loop.now - began

    await replies(workers)
    ticks = []
    timer = loop.set_interval(lambda: ticks.append(loop.now), TICK_MS)
    one = await job(workers[:1]) + await job(workers[:1])
    ticks.clear()
    two = await job(workers)
    loop.clear_interval(timer)
    await loop.Promise.all([worker.terminate() for worker in workers])
    return one, two, [abs(later - earlier - TICK_MS) for earlier, later in pairwise(ticks)]


def ping_pong(loop, trips):
    worker = loop.Worker(serve)
    left = iter(range(trips))
    worker.on("message", lambda: next(left, None) is None or worker.post_message("ping"))


def run(report):
    contenders = {
        "loopglass": lambda: lg.run(with_workers),
        "multiprocessing": with_queues,
        "Node": with_node,
    }
    rounds = [{name: work() for name, work in contenders.items()} for _ in range(ROUNDS)]

    def row(work, key, best=min):
        found = {
            name: [one[name][key] for one in rounds if key in one[name]] for name in contenders
        }
        bests = {name: best(values, default=None) for name, values in found.items()}
        report.row(work, bests, against="multiprocessing")

    report.table("Workers: wall-clock time")
    row("Start, until its first message (ms)", "start")
    row("Round trip of a small message (µs)", "trip")
    row("A 200 MB message (ms)", "large")
    report.table("Workers: thousands of small messages a second", higher_is_better=True)
    row("From a worker to its parent", "rate", max)

    ones, twos, errors = zip(*(lg.run(in_parallel) for _ in range(ROUNDS)), strict=True)
    errors = sorted(error for one in errors for error in one)
    report.table("Workers: two CPU-bound jobs")
    report.row("Speed of two workers against one (×)", {"loopglass": min(ones) / min(twos)})
    late = errors[len(errors) * 99 // 100]
    report.row("Error of the parent's 10 ms interval, 99th percentile (ms)", {"loopglass": late})

    report.table("Simulated workers: wall-clock ms")
    for work, trips in ("Start and stop one", 0), (f"{TRIPS:,} round trips, recorded", TRIPS):
        ms = best_wall_ms(lambda trips=trips: lg.simulate(lambda loop: ping_pong(loop, trips)))
        report.row(work, {"loopglass": ms})
