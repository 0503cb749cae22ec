"""Runs random quizzes on an unmodified engine and its real clock, and scores loopglass on them.

python -m tests.real_clock node --first 20000       25 new quizzes, in under three minutes
python -m tests.real_clock browser --save FILE      also add the engine's orders to a file
python -m tests.real_clock --load FILE...           score what was saved
"""

import argparse
import os
from pathlib import Path

from tests.real_clock.engines import SETTINGS, on_chromium, on_node
from tests.real_clock.quizzes import Quiz
from tests.real_clock.score import Record, Score, read


def observe(host, seeds, runs):
    quizzes = [Quiz(seed, host) for seed in seeds]
    results = (on_node if host == "node" else on_chromium)(quizzes, runs)
    return [
        Record(host, seed, quiz.checksum(), round(os.getloadavg()[0], 1), orders)
        for seed, quiz, orders in zip(seeds, quizzes, results, strict=True)
    ]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("host", choices=SETTINGS, nargs="?", default="node")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=25, help="how many quizzes")
    parser.add_argument("--runs", type=int, default=20, help="of each quiz in each setting")
    parser.add_argument("--save", type=Path)
    parser.add_argument("--load", type=Path, nargs="+")
    parser.add_argument("--no-costs", dest="costs", action="store_false")
    options = parser.parse_args()
    if options.load:
        records = [record for path in options.load for record in read(path)]
    else:
        seeds = range(options.first, options.first + options.count)
        records = observe(options.host, seeds, options.runs)
    if options.save:
        with options.save.open("a") as file:
            file.writelines(record.line() for record in records)
    loads = [record.load for record in records]
    print(f"{len(records)} quizzes, recorded at a load of {min(loads)} to {max(loads)}")
    for language in ("JavaScript", "Python"):
        print(f"{language}\n{Score(records, language, costs=options.costs)}", flush=True)


if __name__ == "__main__":
    main()
