"""Scheduling through Python, beside the asyncio loops and Node."""

import asyncio
import importlib
import json
import random
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import loopglass as lg

from . import scheduling_asyncio, scheduling_loopglass
from .harness import Report, cpu_ns_per_operation, node

COUNT = 200_000
# rsloop is timed where it is installed: it has wheels for few systems.
OTHER_LOOPS = [name for name in ("rloop", "rsloop", "asyncio") if find_spec(name)]
WORK: dict[str, tuple[Any, ...]] = {
    "Microtasks, chain": ("chain", "queue_microtask"),
    "Microtasks, burst": ("burst", "queue_microtask"),
    "Ticks, chain": ("chain", "next_tick"),
    "Ticks, burst": ("burst", "next_tick"),
    "Immediates, chain": ("chain", "set_immediate"),
    "Immediates, burst": ("burst", "set_immediate"),
    "Timers set and fired": ("timers", [1]),
    "Timers, 50 delays": ("timers", random.Random(1).sample(range(1, 51), 50)),
    "Timer set and cleared": ("cleared_timers",),
    "Promise settled, awaited": ("promises",),
    "Coroutines gathered": ("coroutines",),
}


def on_loopglass(work: str, *arguments: Any, **options: Any) -> Callable[[int], None]:
    program = getattr(scheduling_loopglass, work)
    return lambda count: lg.run(lambda loop: program(loop, count, *arguments), **options)


def on_asyncio(package: str, work: str, *arguments: Any) -> Callable[[int], None]:
    def run(count: int) -> None:
        loop: asyncio.AbstractEventLoop = importlib.import_module(package).new_event_loop()
        loop.run_until_complete(getattr(scheduling_asyncio, work)(loop, count, *arguments))
        loop.close()

    return run


def beside_uvloop(work: tuple[Any, ...], count: int, rounds: int = 5) -> dict[str, float]:
    contenders = {
        "loopglass": on_loopglass(*work),
        "traced": on_loopglass(*work, trace=True, max_events=20 * count + 100),
        "uvloop": on_asyncio("uvloop", *work),
    }
    return cpu_ns_per_operation(contenders, count, rounds)


def run(report: Report) -> None:
    report.table(f"CPU ns per operation, {COUNT:,} operations")
    for title, work in WORK.items():
        others = {name: on_asyncio(name, *work) for name in OTHER_LOOPS}
        on_node = node("scheduling.cjs", work[0], COUNT, *map(json.dumps, work[1:]))
        figures = beside_uvloop(work, COUNT) | cpu_ns_per_operation(others, COUNT, rounds=3)
        best = min(figures[name] for name in ("uvloop", *OTHER_LOOPS))
        figures |= {"Node": float(on_node)} if on_node else {}
        report.row(title, figures, "uvloop", best_peer=best)
    report.table("CPU ns per callback, in a burst that counts down a variable")
    for count in 15_000, 150_000:
        report.row(f"{count:,} microtasks", beside_uvloop(("countdown",), count), "uvloop")
    for count, rounds in ((1000, 20), (10 * COUNT, 1)):
        report.table(f"CPU ns per operation, {count:,} operations")
        for title, work in WORK.items():
            report.row(title, beside_uvloop(work, count, rounds), "uvloop")
