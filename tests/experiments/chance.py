"""Holds the `by_chance` marks of the default run against what a search finds."""

from collections import Counter
from typing import NamedTuple

import loopglass as lg
from loopglass.experiments.runs import Attempt, Subject
from loopglass.experiments.search import branches
from loopglass.running.schedule import text_of
from tests.oracle.node_programs import RacyGenerator


class Marks(NamedTuple):
    """Indices of steps. wrong: marked, but never overtaken. missed: first to be, but unmarked."""

    marked: set
    wrong: set
    missed: set


def _jobs(trace):
    """A name for each step that means the same under another schedule."""
    seen, jobs = Counter(), []
    for step in trace.steps:
        seen[step.label, step.location] += 1
        jobs.append((step.label, step.location, seen[step.label, step.location]))
    return jobs


def marks_of(main):
    usual = lg.simulate(main)
    jobs = _jobs(usual)
    first_to_differ, overtaken = set(), set()
    for attempt in branches(Attempt(), Subject("explore", main, 1, {"costs": False})(Attempt())):
        others = _jobs(lg.simulate(main, schedule=text_of(attempt.departures)))
        pairs = enumerate(zip(jobs, others, strict=False))
        first_to_differ.add(next((at for at, (job, other) in pairs if job != other), None))
        for at, job in enumerate(jobs):
            before = others[: others.index(job)] if job in others else None
            if before is None or not set(before) <= set(jobs[:at]):
                overtaken.add(at)
    marked = {step.index for step in usual.steps if step.by_chance}
    return Marks(marked, marked - overtaken, first_to_differ - marked - {None})


def score(count):
    """How many steps of that many random programs are marked, wrongly marked and missed."""
    marks = [marks_of(RacyGenerator(seed).program().main()) for seed in range(count)]
    return [sum(map(len, column)) for column in zip(*marks, strict=True)]


if __name__ == "__main__":
    print("{} marked, {} of them never overtaken; {} races unmarked".format(*score(1000)))
