"""Other engines, rules, policies, comparisons and kinds of program, each small and large."""

import itertools
import sys
import tempfile
from functools import partial
from pathlib import Path

import loopglass as lg
from tests.oracle.real_node import find_node

from .harness import best_wall_ms, cpu_ns_per_operation, output_of

VARIANTS = {
    "node": {},
    "node10": {"host": "node10"},
    "browser": {"host": "browser"},
    "firefox": {"host": "firefox"},
    "a budget": {"host": lg.Rules("node", microtask_budget=100)},
    "a policy": {"policy": lambda ready: ready[-1]},
}
LANES = 10
RELAY = (
    "let left = N; const hop = () => --left > 0 && queueMicrotask(() => setTimeout(hop, left % 7));"
    f"for (let lane = 0; lane < {LANES}; lane++) hop()"
)


def relay(hops, loop):
    """Ten chains in which a timer queues a microtask that sets a timer, as RELAY has."""

    def hop():
        nonlocal hops
        hops -= 1
        if hops > 0:
            loop.queue_microtask(loop.set_timeout, hop, hops % 7)

    for _ in range(LANES):
        hop()


def relay_in_javascript(hops):
    return lg.js.program(f"const N = {hops}; {RELAY}")


def variants(report):
    report.table("CPU ns for a timer and a microtask, on the virtual clock")
    ways = {
        "Python, `run`": lambda options, hops: lg.run(
            partial(relay, hops), clock="virtual", **options
        ),
        "Python, `simulate`": lambda options, hops: lg.simulate(partial(relay, hops), **options),
        "JavaScript, `simulate`": lambda options, hops: lg.simulate(
            relay_in_javascript(hops), **options
        ),
    }
    for (way, work), hops in itertools.product(ways.items(), (200, 20_000)):
        contenders = {name: partial(work, options) for name, options in VARIANTS.items()}
        report.row(f"{way}, {hops:,}", cpu_ns_per_operation(contenders, hops, rounds=2))


def comparisons(report):
    report.table("`compare` on four engines, wall ms")
    for hops in 20, 20_000:
        programs = {"Python": partial(relay, hops), "JavaScript": relay_in_javascript(hops)}
        times = {
            name: best_wall_ms(lambda main=main: str(lg.compare(main)), rounds=2)
            for name, main in programs.items()
        }
        report.row(f"{hops:,} timers", times)


def script(count):
    step = "async function step{0}(n) {{ await null; return n + {0} }}\nstep{0}(1);\n"
    return {"main.js": "".join(map(step.format, range(count)))}


def typescript(count):
    step = "async function step{0}<T>(n: number, _?: T): Promise<number> {{ return n + {0} }}\n"
    return {"main.ts": "".join(map(f"{step}step{{0}}(1 as number);\n".format, range(count)))}


def modules(count):
    imports = "".join(f"import './part{number}.mjs';\n" for number in range(count))
    parts = {f"part{number}.mjs": f"export default await {number};" for number in range(count)}
    return {"main.mjs": imports, **parts}


def page(count):
    items = "".join(f"<li class='item' data-n='{number}'>{number}</li>" for number in range(count))
    code = "for (const item of document.querySelectorAll('ul > .item')) item.textContent += '!'"
    return {"main.html": f"<!doctype html><ul>{items}</ul><script>{code}</script>"}


def asyncio_script(count):
    work = f"await asyncio.gather(*(asyncio.sleep(n % 7) for n in range({count})))"
    return {"main.py": f"import asyncio\nasync def main():\n    {work}\nasyncio.run(main())\n"}


PROGRAMS = {
    "async functions": script,
    "TypeScript functions": typescript,
    "modules": modules,
    "elements of a page": page,
    "asyncio tasks": asyncio_script,
}


def commands(report):
    report.table("`loopglass FILE`, from command to end, wall ms")
    node = find_node()
    for (what, make), count in itertools.product(PROGRAMS.items(), (10, 2000)):
        with tempfile.TemporaryDirectory() as folder:
            files = make(count)
            for name, text in files.items():
                Path(folder, name).write_text(text)
            main = Path(folder, next(iter(files)))
            host = ["--host", "browser"] if main.suffix == ".html" else []
            runners = {"loopglass": [sys.executable, "-m", "loopglass", *host]}
            if node and main.suffix not in (".html", ".py"):
                runners["Node"] = [node]
            times = {
                name: best_wall_ms(partial(output_of, *command, main), rounds=3)
                for name, command in runners.items()
            }
        report.row(f"{count:,} {what}", times, against="Node")


def run(report):
    for part in variants, comparisons, commands:
        part(report)
