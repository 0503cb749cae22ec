import random

import pytest

import loopglass as lg
from tests.chromium.programs import BrowserGenerator
from tests.oracle.node_programs import NodeGenerator

pytestmark = pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
HOSTS = ["node", "node10", "browser", "firefox"]


def trace_of(host, seed, **options):
    generator = NodeGenerator if host.startswith("node") else BrowserGenerator
    try:
        return lg.simulate(generator(seed).program().main(), host=host, stack=False, **options)
    except lg.ProgramError as error:
        assert not isinstance(error.__cause__, lg.PolicyError)
        return error.trace


@pytest.mark.parametrize("host", HOSTS)
def test_taking_the_first_entry_changes_nothing(host):
    for seed in range(15):
        assert (
            trace_of(host, seed, policy=lambda ready: ready[0]).order == trace_of(host, seed).order
        )


@pytest.mark.parametrize("host", HOSTS)
def test_random_choices_replay_without_the_policy(host):
    for seed in range(15):
        trace = trace_of(host, seed, policy=random.Random(seed).choice)
        assert trace_of(host, seed, schedule=trace.schedule).order == trace.order


def three(loop):
    for name, priority, deadline in (("a", 1, 30), ("b", 3, 20), ("c", 2, 10)):
        loop.set_timeout(print, 1, name, label=name, priority=priority, deadline=deadline)
    loop.block(5)


@pytest.mark.parametrize("host", HOSTS)
def test_priorities_deadlines_and_waits(host):
    seen = []

    def urgent(ready):
        seen.append([(entry.label, entry.waited) for entry in ready])
        return max(ready, key=lambda entry: entry.priority)

    trace = lg.simulate(three, host=host, policy=urgent)
    assert trace.output == ["b", "c", "a"]
    assert seen[0] == [("a", 4), ("b", 4), ("c", 4)]
    assert "chosen" in trace.why("b", "a")
    soonest = lg.simulate(three, host=host, policy=lambda r: min(r, key=lambda e: e.deadline))
    assert soonest.output == ["c", "b", "a"]


@pytest.mark.parametrize("clock", ["virtual", "real"])
@pytest.mark.parametrize("name", ["policy", "pool_policy"])
@pytest.mark.parametrize(
    ("fault", "message"), [(lambda: 1 / 0, "raised ZeroDivisionError"), (lambda: 0, "not 0")]
)
def test_a_bad_policy_loses_no_job(clock, name, fault, message):
    faults, ran = [fault], []

    def policy(ready):
        return faults.pop()() if faults else ready[-1]

    with lg.Loop(clock=clock, pool_size=1, **{name: policy}) as loop:
        loop.on("uncaught_exception", ran.append)
        for number in range(3):
            (loop.set_immediate if name == "policy" else loop.queue_work)(ran.append, number)
        with pytest.raises(lg.PolicyError, match=message):
            loop.run()
        assert ran == []
        loop.run()
    assert ran == [2, 1, 0]


def test_a_policy_that_clears_its_own_choice():
    def policy(ready):
        loop.clear_immediate(immediate)
        return ready[0]

    with lg.Loop(clock="virtual", policy=policy) as loop:
        immediate = loop.set_immediate(print)
        with pytest.raises(lg.PolicyError):
            loop.run()


def test_stepping_to_an_entry(loop):
    ran = []
    for number in range(3):
        loop.set_immediate(ran.append, number)
    loop.set_timeout(ran.append, 50, "late")
    queues = loop.queues()
    for entry in reversed(queues["immediate"][1:]):
        assert loop.step(entry) == entry
    for entry in (queues["immediate"][2], queues["waiting"][0]):
        with pytest.raises(lg.PolicyError, match="not ready"):
            loop.step(entry)
    with lg.Loop() as other, pytest.raises(lg.PolicyError, match="not from this loop"):
        other.step(queues["immediate"][0])
    loop.run()
    assert ran == [2, 1, 0, "late"]


def test_shortest_job_first_in_the_pool_and_its_replay():
    def main(loop):
        for duration in (30, 10, 20):
            done = loop.queue_work(int, duration=duration, priority=duration)
            done.then(lambda _: print(round(loop.now)))

    def shortest(ready):
        assert {(entry.queue, entry.priority - entry.duration) for entry in ready} == {("pool", 0)}
        return min(ready, key=lambda entry: entry.duration)

    trace = lg.simulate(main, pool_size=1, pool_policy=shortest)
    assert trace.output == ["10", "30", "60"]
    assert lg.simulate(main, pool_size=1, schedule=trace.schedule).output == trace.output
    assert lg.simulate(main, pool_size=1).output == ["30", "40", "60"]


def test_explore_keeps_to_the_policy():
    found = lg.explore(three, policy=lambda ready: ready[-1])
    assert [outcome.output for outcome in found.outcomes] == [["c", "b", "a"]]


def test_a_priority_must_be_a_number(loop):
    with pytest.raises(TypeError, match="number as its priority"):
        loop.set_immediate(print, priority="high")


def test_a_timer_refreshed_after_node_has_picked_it_still_runs():
    def main(loop):
        def first():
            print("A")
            loop.next_tick(second.refresh)

        loop.set_timeout(first, 3)
        second = loop.set_timeout(print, 3, "B")
        loop.set_timeout(print, 4, "C")
        loop.block(5)

    # Node 26's order.
    assert lg.simulate(main, policy=lambda ready: ready[0]).output == ["A", "B", "C"]
