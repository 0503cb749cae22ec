"""Every expected order here was printed by real Node."""

import json
import math
from pathlib import Path

import pytest

import loopglass as lg
from tests.oracle import compare_node
from tests.oracle.node_programs import NodeGenerator
from tests.oracle.real_node import run_on_new_node, run_on_node

EXPECTED = json.loads((Path(__file__).parent.parent / "cases/expected.json").read_text())
CASES = {}


def case(name):
    return lambda main: CASES.setdefault(name, main)


def fail(message):
    raise RuntimeError(message)


@case("tick-and-microtask-rounds.js")
def rounds(loop):
    def micro_a():
        print("micro A")
        loop.next_tick(print, "tick from micro A")
        loop.queue_microtask(print, "micro from micro A")

    def tick_a():
        print("tick A")
        loop.queue_microtask(print, "micro from tick A")
        loop.next_tick(print, "tick from tick A")

    loop.queue_microtask(micro_a)
    loop.Promise.resolve().then(lambda _: print("micro B"))
    loop.next_tick(tick_a)
    print("script")


@case("esm-entry.mjs")
def module_entry(loop):
    def top_level():
        loop.set_timeout(print, 1, "overdue timer")
        loop.set_immediate(print, "immediate")
        loop.next_tick(print, "tick")
        loop.queue_microtask(print, "micro")
        loop.block(5)

    loop.queue_microtask(top_level)


@case("zero-timer-race.js")
def zero_timer_race(loop):
    loop.set_immediate(print, "immediate")
    loop.set_timeout(print, 0, "timer")


@case("node-delay-coercion.js")
def delay_coercion(loop):
    loop.set_timeout(print, 60, "string 60")
    odd = {"NaN": math.nan, "0.4": 0.4, "2147483648": 2**31, "Infinity": math.inf}
    for name, delay in {"1.9": 1.9, "1": 1, "0": 0, "-7": -7, **odd}.items():
        loop.set_timeout(print, delay, name)
    loop.set_timeout(lambda: print("undefined"))


@case("duration-lists.js")
def duration_lists(loop):
    loop.set_timeout(print, 10, "10 ms list, due at 10")
    loop.set_timeout(print, 30, "30 ms list, due at 30")
    loop.block(30)
    loop.set_timeout(print, 10, "10 ms list, due at 40")
    loop.block(15)


@case("timers-phase-reentry.js")
def timers_phase_reentry(loop):
    def stall():
        loop.block(60)
        loop.set_timeout(print, 30, "late timer")

    def first():
        print("first timer")
        loop.set_immediate(print, "immediate")
        loop.queue_microtask(stall)

    loop.set_timeout(first, 5)
    loop.set_timeout(print, 50, "second timer")


@case("throw-in-last-immediate.js")
def throw_in_last_immediate(loop):
    def immediate():
        loop.next_tick(print, "tick")
        loop.set_timeout(print, 1, "overdue timer")
        loop.set_immediate(print, "nested immediate")
        loop.block(4)
        fail("immediate")

    loop.on("uncaught_exception", lambda error: print("handled", error))
    loop.set_immediate(immediate)


@case("throw-in-tick.js")
def throw_in_tick(loop):
    def timer():
        loop.set_immediate(print, "immediate")
        loop.next_tick(fail, "tick 1")
        loop.next_tick(print, "tick 2")
        loop.queue_microtask(print, "micro")

    loop.on("uncaught_exception", lambda error: print("handled", error))
    loop.set_timeout(timer, 60)


@case("promise-combinator-ticks.js")
def combinator_ticks(loop):
    promise, round_ = loop.Promise, 1

    def watch(name, watched):
        def say():
            print(name, round_)

        watched.then(say, say)

    def count():
        nonlocal round_
        round_ += 1
        if round_ < 9:
            loop.queue_microtask(count)

    ok, bad = promise.resolve, promise.reject
    for name in ["all", "allSettled", "any", "race"]:
        combine = getattr(promise, name.replace("S", "_s"))
        watch(f"{name} fulfilled", combine([ok(), 0]))
        watch(f"{name} rejected", combine([bad(), bad()]))
        watch(f"{name} empty", combine([]))
    watch("catch passes through", ok().catch(lambda: None))
    watch("finally fulfilled", ok().finally_(lambda: None))
    watch("finally rejected", bad().finally_(lambda: None))
    watch("finally returns promise", ok().finally_(ok))
    watch("finally throws", ok().finally_(lambda: fail("")))
    loop.queue_microtask(count)


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    assert lg.simulate(CASES[name]).output in EXPECTED[name]["outputs"]


def test_only_the_exit_listener_runs_after_a_fatal_throw():
    def main(loop):
        loop.on("before_exit", lambda: print("never: beforeExit"))
        loop.on("exit", lambda code: print("exit", code))
        loop.fs.stat(".", callback=lambda error, result: print("never: io"))
        loop.queue_microtask(print, "never: micro")
        loop.next_tick(fail, "stop")
        loop.next_tick(print, "never: tick")

    with pytest.raises(lg.ProgramError, match="stop") as stopped:
        lg.simulate(main)
    assert stopped.value.trace.output in EXPECTED["fatal-throw.js"]["outputs"]


def test_recorded_random_programs():
    recorded = list(compare_node.recorded())
    differing = {seed: compare_node.difference(program, node) for seed, program, node in recorded}
    assert len(recorded) >= 300
    assert not {seed: difference for seed, difference in differing.items() if difference}


@pytest.mark.node
def test_fresh_random_programs():
    assert compare_node.compare("loop", range(10_000, 10_400))


@pytest.mark.node
def test_a_forked_node_prints_what_a_new_one_does():
    sources = [NodeGenerator(seed).program().javascript() for seed in range(8)]
    assert run_on_node(sources) == [run_on_new_node(source) for source in sources]
