"""A bad argument is refused in words that name it."""

import json

import pytest

import loopglass as lg
from loopglass import js


def idle(loop):
    pass


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lg.Rules("browser", task_order="timer"), "task_order needs a list such as"),
        (lambda: lg.compare(idle, host="node"), r"takes hosts=\[...\], and not host="),
        (lambda: lg.explore(idle, stop_at_failure="yes"), "True or False, not 'yes'"),
        (lambda: js.program("", args="--fast"), r"as in args=\['--fast'\]"),
        (lambda: lg.simulate(idle, policy="oldest"), "needs a function that picks one"),
    ],
)
def test_a_keyword_of_the_wrong_type(call, message):
    with pytest.raises(TypeError, match=message):
        call()


def test_a_ranked_job_needs_a_string_as_its_label(loop):
    with pytest.raises(TypeError, match="needs a string as its label, not 7"):
        loop.set_immediate(print, priority=1, label=7)


def test_only_an_entry_can_be_stepped():
    with lg.Loop(clock="virtual", trace=True) as loop:
        loop.set_immediate(print)
        with pytest.raises(TypeError, match=r"needs an entry from queues\(\), not 0"):
            loop.step(0)


def test_rules_do_not_change():
    rules = lg.Rules("node", microtask_budget=1)
    with pytest.raises(AttributeError, match="make new ones with Rules"):
        rules.microtask_budget = 2
    assert rules.microtask_budget == 1


def test_the_check_of_coroutines_needs_the_virtual_clock():
    with pytest.raises(ValueError, match="inline=False needs the virtual clock"):
        lg.Loop(trace=True, inline=False)


def test_a_policy_cannot_be_async():
    async def policy(ready):
        return ready[0]

    def main(loop):
        loop.set_immediate(idle, 1)
        loop.set_immediate(idle, 2)

    with pytest.raises(lg.ProgramError, match=r"PolicyError: .* not <coroutine"):
        lg.simulate(main, policy=policy)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda loops: loops.clear(), '"loops" is empty'),
        (lambda loops: loops[0]["sites"][-1].pop(), "a site should have four items"),
    ],
)
def test_a_damaged_trace_says_what_is_wrong(tmp_path, damage, message):
    path = tmp_path / "trace.json"
    lg.simulate(lambda loop: loop.set_immediate(idle, 1)).save(path)
    document = json.loads(path.read_text("utf-8"))
    damage(document["loops"])
    path.write_text(json.dumps(document))
    with pytest.raises(lg.TraceFileError, match=message):
        lg.Trace.load(path)


def test_a_comparison_refuses_a_plain_coroutine_that_changes_the_order():
    async def helper():
        print("helper")

    async def main(loop):
        started = helper()
        print("after")
        await started

    with pytest.raises(lg.CoroutineOrderError, match="helper"):
        lg.compare(main, hosts=["node", "browser"])
