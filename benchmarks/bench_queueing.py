"""An M/M/4 queue beside SimPy, and marking a class."""

import csv
import itertools
import random
import sys
import tempfile
from pathlib import Path

import simpy

import loopglass as lg

from .harness import Report, best_wall_ms, cpu_ns_per_operation, output_of

SERVERS, ARRIVALS_PER_MS, SERVICES_PER_MS = 4, 3.2, 1.0
QUESTION = """
setTimeout(() => console.log("a"));
setImmediate(() => console.log("b"));
Promise.resolve().then(() => console.log("c"));
process.nextTick(() => console.log("d"));
queueMicrotask(() => console.log("e"));
console.log("f");
"""


def on_loopglass(jobs: int) -> float:
    """Gives the mean time that a job spends in the system, as on_simpy does."""
    draw, total = random.Random(1).expovariate, 0.0

    def main(loop: lg.Loop) -> None:
        def leave(arrived: float) -> None:
            nonlocal total
            total += loop.now - arrived

        def arrive(now: float, left: int) -> None:
            loop.queue_work(float, now, duration=draw(SERVICES_PER_MS)).then(leave)
            if left:
                now += draw(ARRIVALS_PER_MS)
                loop.at(now, arrive, now, left - 1)

        arrive(0.0, jobs - 1)

    lg.run(main, clock="virtual", pool_size=SERVERS)
    return total / jobs


def on_simpy(jobs: int) -> float:
    draw, total = random.Random(1).expovariate, 0.0
    world = simpy.Environment()
    servers = simpy.Resource(world, SERVERS)

    def job(service_ms: float) -> object:
        nonlocal total
        arrived = world.now
        with servers.request() as turn:
            yield turn
            yield world.timeout(service_ms)
        total += world.now - arrived

    def arrivals() -> object:
        for _ in range(jobs):
            world.process(job(draw(SERVICES_PER_MS)))
            yield world.timeout(draw(ARRIVALS_PER_MS))

    world.process(arrivals())
    world.run()
    return total / jobs


def marking_seconds(column: str, answers: list[str]) -> float:
    with tempfile.TemporaryDirectory() as name:
        question, table, marks = (Path(name, file) for file in ("q.js", "class.csv", "marks.csv"))
        question.write_text(QUESTION)
        with table.open("w", newline="") as file:
            csv.writer(file).writerows([("student", column), *enumerate(answers)])
        command = sys.executable, "-m", "loopglass", "grade", question, table, "--out", marks
        return best_wall_ms(lambda: output_of(*command), rounds=1) / 1000


def run(report: Report) -> None:
    assert abs(on_loopglass(5000) - on_simpy(5000)) < 1e-4
    report.table("An M/M/4 queue at 80% load, in ns of CPU for each job")
    for jobs, rounds in (20_000, 3), (1_000_000, 1):
        times = cpu_ns_per_operation({"loopglass": on_loopglass, "SimPy": on_simpy}, jobs, rounds)
        report.row(f"{jobs:,} jobs", times, against="SimPy")
    report.table("Marking 200 different answers to a JavaScript quiz, in seconds")
    orders = [" ".join(order) for order in itertools.permutations("abcdef")]
    programs = [f"{QUESTION}// {number}" for number in range(200)]
    report.row("Predictions", {"loopglass": marking_seconds("prediction", orders[-200:])})
    report.row("Programs", {"loopglass": marking_seconds("program", programs)})
