"""How soon `explore` finds a planted race, beside fast-check and simloop.

Each tool runs the same programs with each of several seeds, and misses if 1,000 runs pass.
The clock stops at the first failing run, before anything is simplified. `explore` then runs once
more, to time its whole answer and to replay the schedule that it gives.
"""

import json
import re
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from statistics import mean
from typing import NamedTuple

import loopglass as lg

from .harness import BUILD, HERE, Report, cpu_ns, node, output_of
from .races.planted import RACES

SEEDS, MOST_RUNS = 5, 1000
PLANTED_JS = HERE / "races" / "planted.cjs"
RUNNER_JS = """
const { access } = require("fs/promises");
require("./planted.cjs")[{number}][0](() => access("file")).then((isRight) => console.log(isRight));
"""


class Search(NamedTuple):
    """runs: None if it missed the race."""

    runs: int | None
    ms: float


class Found(BaseException):
    """Leaves explore before it simplifies the failure."""


def cpu_ms():
    return cpu_ns() / 1e6


def with_explore(main, seed, **options):
    runs = 0

    def check(trace):
        nonlocal runs
        runs += 1
        if trace.output == ["false"]:
            raise Found

    started = cpu_ms()
    try:
        lg.explore(main, check=check, seed=seed, **options)
    except Found:
        assert runs > 1, "the default order should hide the race"
        return Search(runs if runs <= MOST_RUNS else None, cpu_ms() - started)
    return Search(None, cpu_ms() - started)


def whole_answer(main, **options):
    started = cpu_ms()
    found = lg.explore(
        main, check=lambda it: it.output == ["true"], stop_at_failure=True, **options
    )
    ms, schedule = cpu_ms() - started, found.failure.schedule
    assert lg.simulate(main, schedule=schedule, **options).output == ["false"]
    return {"Simplified, ms": ms, "Departures": schedule.count("-") + 1}


def with_simloop(program, policy, seed):
    async def test():
        assert await program()

    seeds = range(seed * MOST_RUNS, (seed + 1) * MOST_RUNS)
    started = cpu_ms()
    found = import_module("simloop").explore(test, seeds, policy=policy)
    return Search(found and found.seeds_passed + 1, cpu_ms() - started)


async def printing(program):
    print(json.dumps(await program()))


def javascript_races():
    printed = node("races/fast_check.cjs", BUILD, SEEDS, MOST_RUNS)
    listed = re.findall(r"\[(\w+), (\d), (\d+)\]", PLANTED_JS.read_text())
    for number, race in enumerate(listed):
        source = RUNNER_JS.replace("{number}", str(number))
        main = lg.js.program(source, filename=str(PLANTED_JS.with_name("runner.cjs")))
        peers = printed and {"fast-check": [Search(*one) for one in json.loads(printed)[number]]}
        yield race, main, {"files": {"file": ""}}, peers or {}


def asyncio_races():
    policies = {"simloop": "random", "its PCT": "pct"} if find_spec("simloop") else {}
    for program, depth, width in RACES:
        peers = {
            name: [with_simloop(program, policy, seed) for seed in range(SEEDS)]
            for name, policy in policies.items()
        }
        yield (
            (program.__name__, depth, width),
            partial(printing, program),
            {"host": "asyncio"},
            peers,
        )


def figures_of(main, options, peers):
    """A tool that misses is charged only for the runs that it made."""
    answer = whole_answer(main, **options)
    searches = {"explore": [with_explore(main, seed, **options) for seed in range(SEEDS)], **peers}
    figures = {}
    for tool, found in searches.items():
        figures[f"{tool}, ms"] = mean(one.ms for one in found)
        figures[f"{tool}, runs"] = mean(one.runs or MOST_RUNS for one in found)
        figures[f"{tool}, misses"] = sum(not one.runs for one in found)
    if peers:
        figures["Better peer"] = min(figures[f"{tool}, ms"] for tool in peers)
    return figures | answer


def table(report, language, races):
    report.table(f"Finding a race in {language}: CPU time and runs, the mean of {SEEDS} seeds")
    rows = []
    for (name, depth, width), *search in races:
        rows.append(figures_of(*search))
        report.row(f"`{name}`, depth {depth}, {width} at once", rows[-1], "Better peer")
    report.row("All ten", {name: sum(row[name] for row in rows) for name in rows[0]}, "Better peer")


def run(report: Report):
    output_of("npm", "install", "--silent", "--no-package-lock", "--prefix", BUILD, "fast-check@4")
    table(report, "JavaScript", javascript_races())
    table(report, "asyncio", asyncio_races())
