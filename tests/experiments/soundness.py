"""Holds explore() against the real engines on their real clocks.

These engines are warm and print cheaply, so this checks the jitter alone, with costs=False.
tests/real_clock checks the costs.

python -m tests.experiments.soundness KIND            run the engine, and compare
python -m tests.experiments.soundness KIND --record   and keep its results for the tests
python -m tests.experiments.soundness KIND --recorded compare with those
"""

import argparse
import json
import sys
from collections import Counter
from itertools import count
from pathlib import Path
from typing import NamedTuple

import loopglass as lg
from tests.chromium.engine import Chromium
from tests.chromium.programs import TimedGenerator
from tests.oracle.compare_node import checksum
from tests.oracle.node_io_programs import FileGenerator
from tests.oracle.node_programs import RacyGenerator
from tests.oracle.real_node import run_on_node

# A busy machine may stall an engine for any time, and more than once.
JITTERS = (1, 2, 3, 4, 6, 8, 12, 16, 24)


class RacyFileGenerator(RacyGenerator, FileGenerator):
    """Adds file operations, which the thread pool may finish in any order."""

    prelude = FileGenerator.prelude

    def __init__(self, seed):
        kinds = ("timeout", "immediate", "tick", "microtask", "file_callback", "file_promise")
        super().__init__(seed, size=5, only=kinds)


class RacyPageGenerator(TimedGenerator):
    """Short delays, so that timers, frames and idle callbacks meet."""

    def __init__(self, seed):
        super().__init__(seed)
        self.budget = 6
        del self.weights["blocking"]

    def delay(self):
        return self.random.choice([1, 2, 3, 5])


class Kind(NamedTuple):
    """racy, calm: how many programs with several outcomes, and with one."""

    generator: type
    host: str
    racy: int
    calm: int
    repeats: int


KINDS = {
    "timers": Kind(RacyGenerator, "node", 200, 30, 50),
    "files": Kind(RacyFileGenerator, "node", 50, 0, 50),
    "page": Kind(RacyPageGenerator, "browser", 40, 10, 20),
}


def pick_seeds(kind, first_seed):
    seeds = {True: [], False: []}
    for seed in count(first_seed):
        found = lg.explore(kind.generator(seed).program().main(), host=kind.host, costs=False)
        is_racy = len(found.outcomes) > 1
        if len(seeds[is_racy]) < (kind.racy if is_racy else kind.calm):
            seeds[is_racy].append(seed)
        if len(seeds[True]) + len(seeds[False]) == kind.racy + kind.calm:
            break
    return sorted(seeds[True] + seeds[False])


def observe(kind, first_seed):
    """For each program's seed, how often the engine printed each output."""
    seeds = pick_seeds(kind, first_seed)
    sources = [kind.generator(seed).program().javascript() for seed in seeds]
    if kind.host == "node":
        outputs = [result.output for result in run_on_node(sources * kind.repeats, False)]
    else:
        with Chromium() as chromium:
            outputs = [output for _ in range(kind.repeats) for output in chromium.run(sources)]
    return {seed: Counter(map(tuple, outputs[at :: len(seeds)])) for at, seed in enumerate(seeds)}


def _path(name):
    return Path(__file__).with_name("recorded") / f"{name}.jsonl"


def record(name, observed):
    rows = (
        [seed, checksum(KINDS[name].generator(seed).program()), seen.most_common()]
        for seed, seen in observed.items()
    )
    _path(name).write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))


def recorded(name):
    observed = {}
    for seed, source_checksum, seen in map(json.loads, _path(name).read_text().splitlines()):
        if checksum(KINDS[name].generator(seed).program()) != source_checksum:
            raise RuntimeError(
                f"seed {seed} no longer gives the program that was recorded: "
                f"run python -m tests.experiments.soundness {name} --record"
            )
        observed[seed] = Counter({tuple(output): times for output, times in seen})
    return observed


class Score:
    """orders, runs: how many needed each jitter, or None if none explains them.

    outcomes, unseen: with the default jitter, explore's outcomes and those that never came.
    """

    def __init__(self, kind, observed):
        self.orders, self.runs = Counter(), Counter()
        self.unexplained = []
        self.outcomes = self.unseen = self.incomplete = 0
        for seed, seen in observed.items():
            main = kind.generator(seed).program().main()
            found = lg.explore(main, host=kind.host, costs=False)
            outputs = {tuple(outcome.output) for outcome in found.outcomes}
            self.outcomes += len(outputs)
            self.unseen += len(outputs - set(seen))
            self.incomplete += not found.complete
            for output, times in seen.items():
                jitter = 1 if output in outputs else least_jitter(main, output, kind.host)
                self.orders[jitter] += 1
                self.runs[jitter] += times
                if jitter is None:
                    self.unexplained.append((seed, times, list(output)))

    def __str__(self):
        lines = [
            f"jitter {jitter}: {self.orders[jitter]} orders, in {self.runs[jitter]} runs"
            for jitter in (*JITTERS, None)
            if self.orders[jitter]
        ]
        lines.append(f"never seen: {self.unseen} of the {self.outcomes} outcomes with jitter 1")
        lines.append(f"searches that were not complete: {self.incomplete}")
        lines += [
            f"seed {seed}, {times} times: {output}" for seed, times, output in self.unexplained
        ]
        return "\n".join(lines)


def least_jitter(main, output, host):
    legal = (
        j for j in JITTERS if lg.check_prediction(main, output, host=host, jitter=j, costs=False)
    )
    return next(legal, None)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--record", action="store_true")
    parser.add_argument("--recorded", action="store_true")
    options = parser.parse_args()
    kind = KINDS[options.kind]
    observed = recorded(options.kind) if options.recorded else observe(kind, options.first)
    if options.record:
        record(options.kind, observed)
    score = Score(kind, observed)
    print(f"{len(observed)} programs, each run {kind.repeats} times\n{score}")
    return int(bool(score.unexplained))


if __name__ == "__main__":
    sys.exit(main())
