"""Compares loopglass with real Node on random programs.

python -m tests.oracle.compare_node 5000         compare that many; shrink the first difference
python -m tests.oracle.compare_node --record     record Node's results for the tests
"""

import argparse
import difflib
import json
import sys
import zlib
from itertools import islice
from pathlib import Path

from .node_io_programs import FileGenerator, PortGenerator, SocketGenerator
from .node_programs import NodeGenerator
from .program import Program
from .real_node import NODE_BROKE, Result, run_on_node

GENERATORS = {
    "loop": NodeGenerator,
    "files": FileGenerator,
    "ports": PortGenerator,
    "sockets": SocketGenerator,
}
RECORDED_COUNTS = {"loop": 400, "files": 60, "ports": 60, "sockets": 60}
RECORDINGS = Path(__file__).parent / "recorded"
SHRINK_BATCH = 16


def run_on_loopglass(program):
    import loopglass as lg

    try:
        return Result(list(lg.simulate(program.main()).output), 0)
    except lg.Runaway:
        raise
    except lg.ProgramError as error:
        return Result(list(error.trace.output), 1)


def difference(program, on_node):
    """How loopglass departs from Node's Result: a diff, empty if it doesn't, None if Node broke."""

    def lines(result):
        return [*result.output, "ended by an error" if result.status else "ended normally"]

    if on_node.status == NODE_BROKE:
        return None
    if on_node.status < 0:
        return f"Node was ended by signal {-on_node.status}"
    ours = lines(run_on_loopglass(program))
    return "\n".join(difflib.unified_diff(lines(on_node), ours, "Node", "loopglass", lineterm=""))


def differences(programs):
    """A difference for each program, from running it on Node now."""
    results = run_on_node(program.javascript() for program in programs)
    return map(difference, programs, results)


def shrink(program):
    """A program that still differs from Node, and has no statement to spare."""
    tried = 0
    while batch := list(islice(program.smaller(), tried, tried + SHRINK_BATCH)):
        differing = next((at for at, diff in enumerate(differences(batch)) if diff), None)
        if differing is None:
            tried += len(batch)
        else:
            program = batch[differing]
            tried += differing
    return program


def checksum(program):
    return zlib.crc32(program.javascript().encode())


def record(kind):
    programs = [GENERATORS[kind](seed).program() for seed in range(RECORDED_COUNTS[kind])]
    results = run_on_node(program.javascript() for program in programs)
    rows = [
        json.dumps([checksum(program), result.status, result.output], separators=(",", ":"))
        for program, result in zip(programs, results, strict=True)
    ]
    (RECORDINGS / f"node-{kind}.jsonl").write_text("\n".join(rows) + "\n")


def recorded(kind="loop"):
    """(seed, program, Node's Result) for each recorded program. Needs no Node."""
    for seed, row in enumerate((RECORDINGS / f"node-{kind}.jsonl").read_text().splitlines()):
        source_checksum, status, output = json.loads(row)
        program = GENERATORS[kind](seed).program()
        if checksum(program) != source_checksum:
            raise RuntimeError(
                f"seed {seed} no longer gives the program that was recorded: "
                "run python -m tests.oracle.compare_node --record"
            )
        yield seed, program, Result(output, status)


def compare(kind, seeds):
    """Prints the score and the smallest differing program, shrunk. True if none differs."""
    programs = [GENERATORS[kind](seed).program() for seed in seeds]
    compared = list(zip(seeds, programs, differences(programs), strict=True))
    if broke := [seed for seed, _, diff in compared if diff is None]:
        print(f"{kind}: left out, because Node itself fails on them: seeds {broke}")
    differing = {seed: program for seed, program, diff in compared if diff}
    count = len(seeds) - len(broke)
    print(f"{kind}: {count - len(differing)} of {count} programs print the same")
    if differing:
        seed = min(differing, key=lambda seed: len(differing[seed].javascript()))
        print(f"seeds that differ: {list(differing)[:20]}\nseed {seed}, shrunk:", flush=True)
        program = shrink(differing[seed])
        print(Program((), program.script).javascript(), *differences([program]), sep="\n")
    return not differing


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("count", type=int, nargs="?", default=500, help="programs of each kind")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--kind", choices=GENERATORS, help="only this kind of program")
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    kinds = [options.kind] if options.kind else list(GENERATORS)
    if options.record:
        for kind in kinds:
            record(kind)
        return 0
    seeds = range(options.first, options.first + options.count)
    failed = [kind for kind in kinds if not compare(kind, seeds)]
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
