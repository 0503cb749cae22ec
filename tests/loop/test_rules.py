import json
import pickle

import pytest

import loopglass as lg
from loopglass import js


def output(main, host, **options):
    return " ".join(lg.simulate(main, host=host, costs=False, **options).output)


def two_timers(loop):
    for name in "ab":
        loop.set_timeout(
            lambda n=name: (print(n), loop.queue_microtask(print, n.upper(), label=n.upper())),
            label=name,
        )


def test_a_drain_after_each_batch():
    assert output(two_timers, "node") == "a A b B"
    assert output(two_timers, lg.Rules("node", drain="batch")) == "a b A B"
    assert output(two_timers, lg.Rules("node10", drain="callback")) == "a A b B"
    assert output(two_timers, lg.Rules("firefox", drain="batch")) == "a b A B"
    assert "drain='batch'" in lg.simulate(two_timers, host="node10").why("b", "A")


@pytest.mark.parametrize("host", ["node", "node10", "browser", "firefox"])
def test_a_budget_lets_a_timer_through_and_loses_no_microtask(host):
    def main(loop):
        def again(left):
            loop.block(1)
            print("m")
            if left:
                loop.queue_microtask(again, left - 1)

        loop.set_timeout(lambda: print("T"), 0, label="timer")
        loop.queue_microtask(again, 6)

    assert output(main, host) == "m m m m m m m T"
    trace = lg.simulate(main, host=lg.Rules(host, microtask_budget=3))
    assert " ".join(trace.output) == "m m m T m m m m"
    assert "microtask_budget=3" in trace.why("timer", trace.order.index("timer") + 1)


@pytest.mark.parametrize("host", ["node", "browser"])
def test_an_await_of_three_ticks_in_both_languages(host):
    def main(loop):
        async def wait():
            await loop.Promise.resolve()
            print("await")

        loop.spawn(wait())
        chain = loop.Promise.resolve()
        for number in "123":
            chain = chain.then(lambda _, number=number: print(number))

    source = """(async () => { await Promise.resolve(); console.log("await"); })();
    let chain = Promise.resolve();
    for (const number of "123") chain = chain.then(() => console.log(number));"""
    slow = lg.Rules(host, await_ticks=3)
    for program in (main, js.program(source)):
        assert output(program, host) == "await 1 2 3"
        assert output(program, slow) == "1 2 await 3"
    assert "await_ticks=3" in lg.simulate(main, host=slow).why("2", "await")


def times(host, delay, rounds):
    def main(loop):
        def again(left):
            print(round(loop.now))
            if left:
                loop.set_timeout(again, delay, left - 1)

        loop.set_timeout(again, delay, rounds - 1)

    return output(main, host)


@pytest.mark.parametrize(
    ("host", "delay", "expected"),
    [
        (lg.Rules("node", least_delay=10), 0, "10 20 30 40 50 60"),
        (lg.Rules("node", least_delay=0), 0, "0 0 0 0 0 0"),
        (lg.Rules("node10", least_delay=0), 0, "0 0 0 0 0 0"),
        (lg.Rules("browser", least_delay=1), 0, "1 2 3 4 5 6"),
        (lg.Rules("browser", clamp=10, clamp_after=2), 0, "0 0 10 20 30 40"),
        ("firefox", 0, "0 0 0 0 4 8"),
        *(
            (lg.Rules(host, timer_resolution=16), 20, "32 64 96 128 160 192")
            for host in ("node", "node10", "browser", "firefox")
        ),
    ],
)
def test_delays(host, delay, expected):
    assert times(host, delay, 6) == expected


def test_timers_of_no_delay_starve_nothing():
    def main(loop):
        interval = loop.set_interval(lambda: print("t"), 0)
        loop.set_immediate(lambda: loop.set_immediate(loop.clear_interval, interval))

    assert output(main, lg.Rules("node", least_delay=0)) == "t t"


@pytest.mark.parametrize("host", ["browser", "firefox"])
def test_the_order_of_task_sources(host):
    def main(loop):
        channel = loop.MessageChannel()
        channel.port2.onmessage = lambda event: print(event.data)
        loop.post_task(lambda: print("posted"))
        loop.set_timeout(lambda: print("timer"))
        channel.port1.post_message("message")

    assert output(main, host) == "posted timer message"
    assert output(main, lg.Rules(host, task_order=["timer"])) == "timer posted message"
    trace = lg.simulate(main, host=lg.Rules(host, task_order=["message", "timer"]))
    assert trace.output == ["message", "timer", "posted"]
    assert [entry.role for entry in trace.queues_after(0)["task"]] == ["message", "timeout", "task"]
    assert "task_order" in trace.why("message", "posted")


def test_node10_only_warns_of_a_rejection(capsys):
    def main(loop):
        loop.Promise.reject(ValueError("lost"))
        loop.set_timeout(lambda: print("goes on"))

    trace = lg.simulate(main, host="node10")
    assert (trace.output, list(map(str, trace.errors))) == (["goes on"], ["lost"])
    lg.run(main, host="node10")
    assert "ValueError: lost" in capsys.readouterr().err


def in_worker(loop):
    print(loop.rules)


def test_a_worker_has_its_parents_rules():
    rules = lg.Rules("node10", microtask_budget=5)
    assert output(lambda loop: loop.Worker(in_worker), rules) == "node10 (microtask_budget=5)"


def test_a_trace_keeps_its_rules(tmp_path):
    rules = lg.Rules("firefox", task_order=["message"], microtask_budget=7)
    trace = lg.simulate(two_timers, host=rules)
    trace.save(path := tmp_path / "trace.json")
    assert lg.Trace.load(path).rules == pickle.loads(pickle.dumps(trace)).rules == rules
    assert rules.changes == {"microtask_budget": 7, "task_order": ("message",)}
    document = json.loads(path.read_text())
    document["loops"][0]["rules"]["clamp"] = "x"
    path.write_text(json.dumps(document))
    with pytest.raises(lg.TraceFileError, match="clamp needs a whole number"):
        lg.Trace.load(path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"microtask_buget": 1}, "did you mean 'microtask_budget'"),
        ({"clamp": 1}, "clamp is a rule of 'browser' and 'firefox'"),
        ({"microtask_budget": 0}, "from 1 to .*, or None"),
        ({"least_delay": 0.5}, "whole number"),
        ({"await_ticks": 2}, "must be 1"),
        ({"drain": "never"}, "'callback', 'batch'"),
        ({"timers_first": "yes"}, "True or False"),
    ],
)
def test_a_bad_rule_is_refused_by_name(changes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lg.Rules("node", **changes)
