"""A trace's queues are the ones that the live loop showed.

python -m tests.trace.test_queues_at COUNT tries that many programs of each kind.
"""

import ast
import sys
from contextlib import redirect_stdout, suppress

import pytest

import loopglass as lg
from loopglass.binding import lib
from tests.chromium.programs import BrowserGenerator, TimedGenerator
from tests.oracle.node_programs import NodeGenerator, RacyGenerator

GENERATORS = {
    "node": ("node", NodeGenerator),
    "racy": ("node", RacyGenerator),
    "browser": ("browser", BrowserGenerator),
    "timed": ("browser", TimedGenerator),
}
FILE = "<probed program>"


def probed(source, probe):
    """The program, with a call of probe() as the first line of each function."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.body.insert(0, ast.parse("probe()").body[0])
    names = {"probe": probe}
    exec(compile(tree, FILE, "exec"), names)
    return names["main"]


def compare(kind, seed):
    """Gives how many snapshots were compared."""
    host, generator = GENERATORS[kind]
    loops, seen = [], {}

    def probe():
        step = lib.lg_loop_steps(loops[0].core) - 1
        if step not in seen:
            seen[step] = loops[0].queues()

    program = probed(generator(seed).program().python(), probe)

    def main(loop):
        loops.append(loop)
        return program(loop)

    try:
        trace = lg.simulate(main, host=host, seed=seed if seed % 2 else None)
    except lg.ProgramError as error:
        trace = error.trace
    # A coroutine goes on in mid-function, and a lambda has no first line to probe.
    probed_steps = [
        step
        for step in seen
        if trace.steps[step].role != "await" and trace.calls_of(step)[0].name != "<lambda>"
    ]
    for step in probed_steps:
        assert trace.queues_at(step) == seen[step], (kind, seed, trace.steps[step])
    return len(probed_steps)


def compare_between_steps(kind, seed):
    host, generator = GENERATORS[kind]
    seen = []
    with lg.Loop(host, "virtual", trace=True) as loop, suppress(Exception), redirect_stdout(None):
        generator(seed).program().main()(loop)
        while loop.step():
            seen.append(loop.queues())
    trace = loop.trace
    for step, queues in enumerate(seen):
        assert trace.queues_after(step) == queues, (kind, seed, trace.steps[step])
    return len(seen)


@pytest.mark.parametrize("kind", GENERATORS)
def test_queues_at_is_what_the_step_saw(kind):
    assert sum(compare(kind, seed) for seed in range(20)) > 40


@pytest.mark.parametrize("kind", GENERATORS)
def test_queues_after_is_what_a_stepping_caller_saw(kind):
    assert sum(compare_between_steps(kind, seed) for seed in range(20)) > 40


def test_a_pages_error_is_told_before_the_other_listeners_of_a_rejection():
    def main(loop):
        loop.on("uncaught_exception", print, label="error")
        loop.on("unhandled_rejection", lambda: 1 / 0, label="throws")
        loop.on("unhandled_rejection", print, label="second")
        loop.Promise.reject("reason")

    trace = lg.simulate(main, host="browser")
    waiting = [entry.label for entry in trace.queues_after(trace.order.index("throws"))["event"]]
    assert waiting == trace.order[-2:] == ["error", "second"]


def test_io_in_flight_waits_and_then_joins_its_queue():
    seen = []

    def main(loop):
        def look(*_):
            seen.append((len(loop.trace.steps) - 1, loop.queues()))

        for path in "abc":
            loop.fs.read_file(path, callback=look)
        loop.set_timeout(look, 2)

    files = dict.fromkeys("abc", "text")
    trace = lg.simulate(main, files=files, latency={"a": 5, "b": 1, "c": 5})
    assert [len(queues["waiting"]) for _, queues in seen] == [3, 2, 0, 0]
    assert [trace.queues_at(step) for step, _ in seen] == [queues for _, queues in seen]


if __name__ == "__main__":
    for kind in GENERATORS:
        seeds = range(int(sys.argv[1]))
        compared = sum(compare(kind, seed) + compare_between_steps(kind, seed) for seed in seeds)
        print(f"{kind}: {compared:,} snapshots agree")
