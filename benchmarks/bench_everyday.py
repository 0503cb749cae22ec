"""Starting up, and the loop's other calls, each at three sizes beside its nearest peer."""

import asyncio
import random
import sys
from collections.abc import Callable
from typing import Any

import pyee
import uvloop
from IPython.core.interactiveshell import InteractiveShell

import loopglass as lg

from .harness import HERE, Report, best_wall_ms, cpu_ns_per_operation, output_of
from .scheduling_loopglass import nothing

SIZES = (100_000, 1000, 1_000_000)  # the peer is timed at the first
Work = Callable[[int], object]


def import_ms(package: str) -> float:
    script = (
        f"import time; t = time.perf_counter(); import {package}; print(time.perf_counter() - t)"
    )
    return 1000 * min(float(output_of(sys.executable, "-c", script)) for _ in range(7))


def starting_up(report: Report) -> None:
    report.table("Starting up, wall ms")
    report.row("Import", {"loopglass": import_ms("loopglass"), "peer": import_ms("uvloop")}, "peer")
    demo = HERE.parent / "examples/demo.py"
    commands = {
        "loopglass": ["-m", "loopglass", demo],
        "peer": ["-c", "import uvloop, asyncio; uvloop.run(asyncio.sleep(0))"],
    }
    times = {
        name: best_wall_ms(lambda words=words: output_of(sys.executable, *words))
        for name, words in commands.items()
    }
    report.row("The command, on the demo", times, "peer")
    times = cpu_ns_per_operation({"loopglass": make_loops, "peer": make_uvloops}, 1000)
    report.row("1,000 loops made, run and closed", {k: v / 1000 for k, v in times.items()}, "peer")
    shell = InteractiveShell.instance()
    shell.extension_manager.load_extension("loopglass")
    for count in (20, 200, 2000):
        cell = f"for i in range({count}):\n    set_timeout(print, i, i)\n"
        took = best_wall_ms(
            lambda cell=cell: shell.run_cell_magic("loopglass", "", cell)._repr_html_()
        )
        report.row(f"The magic with its player, {count:,} timers", {"loopglass": took})


def on_uvloop(work: Callable[[Any, int], Any]) -> Work:
    async def main(count: int) -> None:
        await work(asyncio.get_running_loop(), count)

    return lambda count: uvloop.run(main(count))


def on_loopglass(work: Callable[[lg.Loop, int], Any]) -> Work:
    return lambda count: lg.run(lambda loop: work(loop, count))


def make_loops(count: int) -> None:
    for _ in range(count):
        lg.run(lambda loop: None)


def make_uvloops(count: int) -> None:
    for _ in range(count):
        loop = uvloop.new_event_loop()
        loop.run_until_complete(asyncio.sleep(0))
        loop.close()


def shuffled(count: int) -> list[int]:
    return random.Random(count).sample(range(1000, 1000 + count), count)


def different_delays(loop: lg.Loop, count: int) -> None:
    for timer in [loop.set_timeout(nothing, delay) for delay in DELAYS[count]]:
        loop.clear_timeout(timer)


async def different_delays_uvloop(loop: Any, count: int) -> None:
    for timer in [loop.call_later(delay / 1000, nothing) for delay in DELAYS[count]]:
        timer.cancel()


def combinator(name: str) -> Work:
    def work(loop: lg.Loop, count: int) -> object:
        promises = [loop.Promise.resolve(index) for index in range(count)]
        return getattr(loop.Promise, name)(promises)

    return on_loopglass(work)


def futures(loop: Any, count: int) -> list[Any]:
    made = [loop.create_future() for _ in range(count)]
    for index, future in enumerate(made):
        future.set_result(index)
    return made


def emit(emitter: Any, count: int) -> None:
    emitter.on("event", abs)
    for index in range(count):
        emitter.emit("event", index)


def snapshot(loop: lg.Loop, count: int) -> None:
    for _ in range(count):
        loop.queue_microtask(nothing)
    assert len(loop.queues()["microtask"]) == count


DELAYS = {count: shuffled(count) for count in SIZES}
GATHER = on_uvloop(lambda loop, count: asyncio.gather(*futures(loop, count)))
FIRST = on_uvloop(
    lambda loop, count: asyncio.wait(futures(loop, count), return_when=asyncio.FIRST_COMPLETED)
)
WORK: dict[str, tuple[Work, Work | None]] = {
    "Timers, all delays different, set and cleared": (
        on_loopglass(different_delays),
        on_uvloop(different_delays_uvloop),
    ),
    "`all`, per input": (combinator("all"), GATHER),
    "`all_settled`, per input": (combinator("all_settled"), GATHER),
    "`any`, per input": (combinator("any"), FIRST),
    "`race`, per input": (combinator("race"), FIRST),
    "`emit`": (
        on_loopglass(lambda loop, count: emit(loop.EventEmitter(), count)),
        lambda count: emit(pyee.EventEmitter(), count),
    ),
    "`queues()`, per entry": (on_loopglass(snapshot), None),
}


def run(report: Report) -> None:
    starting_up(report)
    report.table("Other calls, CPU ns for each")
    for title, (ours, peer) in WORK.items():
        figures: dict[str, float | None] = dict.fromkeys(f"{count:,}" for count in SIZES)
        for count in SIZES:
            contenders = {"ours": ours} | ({"peer": peer} if peer and count == SIZES[0] else {})
            times = cpu_ns_per_operation(contenders, count, rounds=1 if count == SIZES[2] else 3)
            figures[f"{count:,}"] = times.pop("ours")
            figures |= times
        report.row(title, figures, "peer")
