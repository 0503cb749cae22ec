"""Compares host="node10" with real Node 10, and other releases of Node with Node 26.

python -m tests.oracle.compare_node10 2000           compare that many; shrink the first difference
python -m tests.oracle.compare_node10 2000 --js      the same, with loopglass running the JavaScript
python -m tests.oracle.compare_node10 --record       record Node 10's results for the tests
python -m tests.oracle.compare_node10 --other NODE   count where that Node prints what Node 26 does
"""

import argparse
import difflib
import json
import sys
from dataclasses import replace
from itertools import count, islice

import loopglass as lg
from tests.js.compare import NODE_PRELUDE

from .compare_node import RECORDINGS, checksum
from .generator import statement
from .node_programs import NodeGenerator
from .program import Program, code
from .real_node import NODE_BROKE, Result, find_node10, run_on_node

RECORDING = RECORDINGS / "node10.jsonl"
RECORDED_COUNT = 150
# The same helpers, without what came after Node 10.
OLDER_SPELLINGS = {
    "value instanceof AggregateError": "value && value.errors",
    "value?.status": "value && value.status",
    "error?.code": "error && error.code",
    "spent[place] ?? 0": "spent[place] || 0",
    "globalThis.advanceClock ??": "global.advanceClock ||",
    "Promise.withResolvers()": "{ const made = {}; made.promise = new Promise((resolve, reject) "
    "=> Object.assign(made, { resolve, reject })); return made; }",
}


def older(helpers):
    text = helpers.js
    for new, old in OLDER_SPELLINGS.items():
        text = text.replace(new, old)
    return replace(helpers, js=text)


class OlderGenerator(NodeGenerator):
    """Node's programs, for releases that have no Promise.withResolvers."""

    prelude = tuple(map(older, NodeGenerator.prelude))


class Node10Generator(OlderGenerator):
    """Also without queueMicrotask, Promise.any and allSettled, and with whole delays: on a
    fraction, Node 10 spins until a clock moves that here stands still.

    plain_awaits: `await` also gets values that are no promises, which only JavaScript can say.
    """

    combinators = OlderGenerator.combinators[:2]

    def __init__(self, seed, plain_awaits=False):
        super().__init__(seed)
        self.delays = [int(delay) for delay in self.delays]
        self.plain_awaits = plain_awaits

    @statement(weight=3)
    def microtask(self):
        js, py = "Promise.resolve().then($0);", "loop.Promise.resolve().then($0)"
        return code(js, py, self.callback())

    @statement(weight=4)
    def wait(self):
        if self.plain_awaits or not self.in_async:
            return super().wait()
        js, py = "log($0, await $1);", "log($0, await $1)"
        return code(js, py, self.name("a"), self.promise())


def run_on_loopglass(program, as_javascript=False):
    main = program.main()
    if as_javascript:
        main = lg.js.program(NODE_PRELUDE + program.javascript())
    try:
        return Result(list(lg.simulate(main, host="node10", costs=False).output), 0)
    except lg.Runaway:
        raise
    except lg.ProgramError as error:
        return Result(list(error.trace.output), 1)


def is_broken(result):
    """Node 10 aborts, for one, when a timer is refreshed after its handle has been closed."""
    return result.status < 0 or result.status == NODE_BROKE


def difference(program, theirs, as_javascript=False):
    def lines(result):
        return [*result.output, "ended by an error" if result.status else "ended normally"]

    ours = lines(run_on_loopglass(program, as_javascript))
    return "\n".join(difflib.unified_diff(lines(theirs), ours, "Node 10", "loopglass", lineterm=""))


def on_node10(programs):
    node = find_node10() or sys.exit("this needs Linux, and $LOOPGLASS_NODE10 set to a Node 10")
    return run_on_node((program.javascript() for program in programs), node=node)


def survived(first_seed, wanted, plain_awaits=False):
    """(seed, program, Result) for `wanted` programs on which Node 10 itself doesn't fail."""
    seeds = count(first_seed)
    while wanted:
        batch = {s: Node10Generator(s, plain_awaits).program() for s in islice(seeds, wanted)}
        for seed, result in zip(batch, on_node10(batch.values()), strict=True):
            if not is_broken(result):
                wanted -= 1
                yield seed, batch[seed], result


def shrink(program, result, as_javascript):
    tried = 0
    while batch := list(islice(program.smaller(), tried, tried + 16)):
        for smaller, theirs in zip(batch, on_node10(batch), strict=True):
            if not is_broken(theirs) and difference(smaller, theirs, as_javascript):
                program, result = smaller, theirs
                break
            tried += 1
    return program, result


def recorded():
    """(seed, program, Node 10's Result) for each recorded program. Needs no Node."""
    for row in RECORDING.read_text().splitlines():
        seed, source_checksum, status, output = json.loads(row)
        program = Node10Generator(seed).program()
        if checksum(program) != source_checksum:
            raise RuntimeError(f"seed {seed} has changed: run python -m {__name__} --record")
        yield seed, program, Result(output, status)


def record():
    rows = (
        json.dumps([seed, checksum(program), result.status, result.output], separators=(",", ":"))
        for seed, program, result in survived(0, RECORDED_COUNT)
    )
    RECORDING.write_text("\n".join(rows) + "\n")


def compare(first_seed, wanted, as_javascript):
    results = list(survived(first_seed, wanted, as_javascript))
    differing = {seed: rest for seed, *rest in results if difference(*rest, as_javascript)}
    print(f"{wanted - len(differing)} of {wanted} programs print the same as Node 10")
    print(f"left out, because Node 10 itself fails: {results[-1][0] + 1 - first_seed - wanted}")
    if differing:
        seed = min(differing, key=lambda seed: len(differing[seed][0].javascript()))
        print(f"seeds that differ: {list(differing)[:20]}\nseed {seed}, shrunk:", flush=True)
        program, result = shrink(*differing[seed], as_javascript)
        print(Program((), program.script).javascript(), difference(program, result, as_javascript))
    return not differing


def compare_releases(nodes, seeds, throws):
    """Engine against engine, with no loopglass in it."""
    sources = [OlderGenerator(seed, throws=throws).program().javascript() for seed in seeds]
    newest = run_on_node(sources)
    for node in nodes:
        pairs = zip(seeds, newest, run_on_node(sources, node=node), strict=True)
        differing = [seed for seed, one, other in pairs if one != other]
        print(f"{node}: {len(seeds) - len(differing)} of {len(seeds)}; differing: {differing[:10]}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("count", type=int, nargs="?", default=500, help="how many programs")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--js", action="store_true")
    parser.add_argument("--record", action="store_true")
    parser.add_argument("--other", nargs="+", metavar="NODE")
    parser.add_argument("--no-throws", dest="throws", action="store_false", help="with --other")
    options = parser.parse_args()
    if options.record:
        record()
    elif options.other:
        seeds = range(options.first, options.first + options.count)
        compare_releases(options.other, seeds, options.throws)
    elif not compare(options.first, options.count, options.js):
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
