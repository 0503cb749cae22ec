"""Compares loopglass with headless Chromium on random programs, or with --firefox, Firefox.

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
from .firefox import Firefox
from .programs import BrowserGenerator, FirefoxGenerator, TimedGenerator

GENERATORS = {"browser": BrowserGenerator, "firefox": FirefoxGenerator}
RECORDINGS = {
    "browser": Path(__file__).with_name("recorded.jsonl"),
    "firefox": Path(__file__).with_name("recorded-firefox.jsonl"),
}
RECORDED_COUNTS = {"browser": 400, "firefox": 150}
RECORDED_COUNT = RECORDED_COUNTS["browser"]
REPEATS = 3
# A few runs of a racy program can agree by luck, so a difference has to survive many more.
CONFIRMATIONS = 30
BATCH = 50


def run_on_loopglass(program, host="browser"):
    try:
        return list(lg.simulate(program.main(), host=host).output)
    except lg.Runaway:
        raise
    except lg.ProgramError as error:  # a page goes on after its errors, so nothing is missing
        return list(error.trace.output)


def difference(program, theirs, host="browser"):
    ours = run_on_loopglass(program, host)
    return "\n".join(difflib.unified_diff(theirs, ours, "the engine", "loopglass", lineterm=""))


def agreed_outputs(engine, programs):
    """What each program printed, or None where the engine's runs disagree."""
    runs = engine.outputs([program.javascript() for program in programs], REPEATS)
    return [outputs[0] if len(outputs) == 1 else None for outputs in runs]


def is_confirmed(engine, program, output):
    if not difference(program, output, engine.host):
        return True
    return engine.outputs([program.javascript()], CONFIRMATIONS) == [[output]]


def agreed(engine, first_seed, wanted):
    """(seed, program, output) for `wanted` programs on which the engine agrees with itself."""
    seeds = count(first_seed)
    while wanted:
        batch = {
            seed: GENERATORS[engine.host](seed).program()
            for seed in islice(seeds, min(BATCH, wanted))
        }
        for seed, output in zip(batch, agreed_outputs(engine, batch.values()), strict=True):
            if output is not None and is_confirmed(engine, batch[seed], output):
                wanted -= 1
                yield seed, batch[seed], output


def shrink(engine, program, output):
    """A program that still differs and has no statement to spare, with the engine's output."""
    tried = 0
    while batch := list(islice(program.smaller(), tried, tried + 8)):
        for smaller, printed in zip(batch, agreed_outputs(engine, batch), strict=True):
            if printed is not None and difference(smaller, printed, engine.host):
                program, output = smaller, printed
                break
            tried += 1
    return program, output


def record(engine):
    rows = (
        json.dumps([seed, checksum(program), output], separators=(",", ":"))
        for seed, program, output in agreed(engine, 0, RECORDED_COUNTS[engine.host])
    )
    RECORDINGS[engine.host].write_text("\n".join(rows) + "\n")


def recorded(host="browser"):
    """(seed, program, the engine's output) for each recorded program. Needs no browser."""
    for row in RECORDINGS[host].read_text().splitlines():
        seed, source_checksum, output = json.loads(row)
        program = GENERATORS[host](seed).program()
        if checksum(program) != source_checksum:
            raise RuntimeError(
                f"seed {seed} no longer gives the program that was recorded: "
                "run python -m tests.chromium.compare --record"
            )
        yield seed, program, output


def compare(engine, first_seed, wanted):
    """Prints the score and the smallest differing program, shrunk. True if none differs."""
    results = list(agreed(engine, first_seed, wanted))
    differing = {seed: rest for seed, *rest in results if difference(*rest, engine.host)}
    same = wanted - len(differing)
    print(f"{same} of {wanted} programs print the same as {engine.name} {engine.version}")
    print(f"left out, because its runs disagree: {results[-1][0] + 1 - first_seed - wanted}")
    if differing:
        seed = min(differing, key=lambda seed: len(differing[seed][0].javascript()))
        print(f"seeds that differ: {list(differing)[:20]}\nseed {seed}, shrunk:", flush=True)
        program, output = shrink(engine, *differing[seed])
        print(Program((), program.script).javascript(), difference(program, output, engine.host))
    return not differing


def compare_timed(engine, seeds):
    """Prints the score. It depends on the machine, because Chromium's code takes time."""
    programs = [TimedGenerator(seed).program() for seed in seeds]
    # The pause lets each program start on a page that has drawn nothing for a while.
    outputs = engine.run([program.javascript() for program in programs], quiet_ms=55)
    simulated, missed = 0, []
    for seed, program, output in zip(seeds, programs, outputs, strict=True):
        simulated += output == run_on_loopglass(program, engine.host)
        found = lg.explore(program.main(), host=engine.host, costs=False).outcomes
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
    parser.add_argument("--firefox", action="store_true")
    options = parser.parse_args()
    with Firefox() if options.firefox else Chromium() as engine:
        if options.record:
            record(engine)
            return 0
        if options.timed:
            compare_timed(engine, range(options.first, options.first + options.count))
            return 0
        return 0 if compare(engine, options.first, options.count) else 1


if __name__ == "__main__":
    sys.exit(main())
