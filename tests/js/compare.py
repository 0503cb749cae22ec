"""Runs the random programs as JavaScript on loopglass, and compares with the real engines.

python -m tests.js.compare node 2000
python -m tests.js.compare chromium 500
"""

import argparse
import sys

import loopglass as lg
from loopglass import js
from tests.oracle.real_node import NODE_BROKE, Result, run_on_node

# What each engine's harness gives a program. A click there waits until the page is idle.
NODE_PRELUDE = "globalThis.advanceClock = loopglass.block; process.removeAllListeners('warning'); "
# Node's private way to have a port at once, as a server here always does.
HANDLE = 'net._createServerHandle("127.0.0.1", 0, 4)'
PAGE_PRELUDE = (
    "const { block } = loopglass; let clicks = 0; "
    "const user = { click: (element, at) => loopglass.click(element, at ?? 1000 * ++clicks) }; "
    "console.log = ((log) => (...values) => log(values.join(' ')))(console.log); "
)


def result_of(source, host):
    try:
        return Result(list(lg.simulate(js.program(source), host=host, costs=False).output), False)
    except lg.Runaway:
        raise
    except lg.ProgramError as error:
        return Result(list(error.trace.output), True)


def as_node(program):
    return result_of(NODE_PRELUDE + program.javascript().replace(HANDLE, "0"), "node")


def agrees_with_node(program, result):
    """Node has several statuses for an error."""
    return as_node(program) == (result.output, bool(result.status))


def as_page(program):
    return result_of(PAGE_PRELUDE + program.javascript(), "browser").output


def differing_from_node(first, count):
    from tests.oracle.compare_node import GENERATORS

    for kind, generator in GENERATORS.items():
        programs = [generator(seed).program() for seed in range(first, first + count)]
        results = run_on_node(program.javascript() for program in programs)
        for seed, (program, result) in enumerate(zip(programs, results, strict=True), first):
            if result.status == NODE_BROKE:
                print(f"{kind} {seed} is left out, because Node itself fails on it")
            elif not agrees_with_node(program, result):
                yield f"{kind} {seed}"


def differing_from_chromium(first, count):
    from tests.chromium.compare import agreed
    from tests.chromium.engine import Chromium

    with Chromium() as chromium:
        for seed, program, output in agreed(chromium, first, count):
            if as_page(program) != output:
                yield seed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=["node", "chromium"])
    parser.add_argument("count", type=int, help="programs of each kind")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    find = differing_from_node if options.engine == "node" else differing_from_chromium
    differing = list(find(options.first, options.count))
    print(f"{len(differing)} differ: {differing[:20]}")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
