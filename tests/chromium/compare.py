"""Compares loopglass with headless Chromium on random programs.

python -m tests.chromium.compare 2000        compare that many; shrink the first difference
python -m tests.chromium.compare --timed 300 count the racy programs whose order explore finds
python -m tests.chromium.compare --record    record Chromium's results for the tests
"""

import argparse
import difflib
import json
import sys
from itertools import count, islice
from pathlib import Path

import loopglass as lg
from tests.oracle.compare_node import checksum
from tests.oracle.program import Program

from .engine import Chromium
from .programs import BrowserGenerator, TimedGenerator

RECORDING = Path(__file__).with_name("recorded.jsonl")
RECORDED_COUNT = 400
REPEATS = 3
# A few runs of a racy program can agree by luck, so a difference has to survive many more.
CONFIRMATIONS = 30
BATCH = 50


def run_on_loopglass(program):
    try:
        return list(lg.simulate(program.main(), host="browser").output)
    except lg.Runaway:
        raise
    except lg.ProgramError as error:  # a page goes on after its errors, so nothing is missing
        return list(error.trace.output)


def difference(program, on_chromium):
    ours = run_on_loopglass(program)
    return "\n".join(difflib.unified_diff(on_chromium, ours, "Chromium", "loopglass", lineterm=""))


def agreed_outputs(chromium, programs):
    """What each program printed, or None where Chromium's runs disagree."""
    runs = chromium.outputs([program.javascript() for program in programs], REPEATS)
    return [outputs[0] if len(outputs) == 1 else None for outputs in runs]


def is_confirmed(chromium, program, output):
    if not difference(program, output):
        return True
    return chromium.outputs([program.javascript()], CONFIRMATIONS) == [[output]]


def agreed(chromium, first_seed, wanted):
    """(seed, program, output) for `wanted` programs on which Chromium agrees with itself."""
    seeds = count(first_seed)
    while wanted:
        batch = {
            seed: BrowserGenerator(seed).program() for seed in islice(seeds, min(BATCH, wanted))
        }
        for seed, output in zip(batch, agreed_outputs(chromium, batch.values()), strict=True):
            if output is not None and is_confirmed(chromium, batch[seed], output):
                wanted -= 1
                yield seed, batch[seed], output


def shrink(chromium, program, output):
    """A program that still differs and has no statement to spare, with Chromium's output."""
    tried = 0
    while batch := list(islice(program.smaller(), tried, tried + 8)):
        for smaller, printed in zip(batch, agreed_outputs(chromium, batch), strict=True):
            if printed is not None and difference(smaller, printed):
                program, output = smaller, printed
                break
            tried += 1
    return program, output


def record(chromium):
    rows = (
        json.dumps([seed, checksum(program), output], separators=(",", ":"))
        for seed, program, output in agreed(chromium, 0, RECORDED_COUNT)
    )
    RECORDING.write_text("\n".join(rows) + "\n")


def recorded():
    """(seed, program, Chromium's output) for each recorded program. Needs no Chromium."""
    for row in RECORDING.read_text().splitlines():
        seed, source_checksum, output = json.loads(row)
        program = BrowserGenerator(seed).program()
        if checksum(program) != source_checksum:
            raise RuntimeError(
                f"seed {seed} no longer gives the program that was recorded: "
                "run python -m tests.chromium.compare --record"
            )
        yield seed, program, output


def compare(chromium, first_seed, wanted):
    """Prints the score and the smallest differing program, shrunk. True if none differs."""
    results = list(agreed(chromium, first_seed, wanted))
    differing = {seed: (one, output) for seed, one, output in results if difference(one, output)}
    print(f"{wanted - len(differing)} of {wanted} programs print the same as {chromium.version}")
    print(f"left out, because Chromium's runs disagree: {results[-1][0] + 1 - first_seed - wanted}")
    if differing:
        seed = min(differing, key=lambda seed: len(differing[seed][0].javascript()))
        print(f"seeds that differ: {list(differing)[:20]}\nseed {seed}, shrunk:", flush=True)
        program, output = shrink(chromium, *differing[seed])
        print(Program((), program.script).javascript(), difference(program, output), sep="\n")
    return not differing


def compare_timed(chromium, seeds):
    """Prints the score. It depends on the machine, because Chromium's code takes time."""
    programs = [TimedGenerator(seed).program() for seed in seeds]
    # The pause lets each program start on a page that has drawn nothing for a while.
    outputs = chromium.run([program.javascript() for program in programs], quiet_ms=55)
    simulated, missed = 0, []
    for seed, program, output in zip(seeds, programs, outputs, strict=True):
        simulated += output == run_on_loopglass(program)
        found = lg.explore(program.main(), host="browser", costs=False).outcomes
        if all(list(outcome.output) != output for outcome in found):
            missed.append(seed)
    print(f"of {len(seeds)} orders, simulate gives {simulated}, explore {len(seeds) - len(missed)}")
    print(f"seeds that explore misses: {missed}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("count", type=int, nargs="?", default=500, help="how many programs")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--record", action="store_true")
    parser.add_argument("--timed", action="store_true")
    options = parser.parse_args()
    with Chromium() as chromium:
        if options.record:
            record(chromium)
            return 0
        if options.timed:
            compare_timed(chromium, range(options.first, options.first + options.count))
            return 0
        return 0 if compare(chromium, options.first, options.count) else 1


if __name__ == "__main__":
    sys.exit(main())
