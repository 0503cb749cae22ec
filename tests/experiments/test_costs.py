"""Printing and computing take time. The orders expected here are those of plain Node 26."""

import pytest

import loopglass as lg
from loopglass import js
from loopglass.cli import main as command
from loopglass.view.model import open_window, page_model
from loopglass.view.recording import Recording

TIMER_OR_IMMEDIATE = """
setTimeout(() => console.log("T"));
setImmediate(() => console.log("I"));
console.log("e");
"""
TWO_TIMERS = """
setTimeout(() => console.log("A"), 5);
console.log("start");
setTimeout(() => console.log("B"), 0);
"""
BLOCKING = """
const fib = (n) => (n < 2 ? n : fib(n - 1) + fib(n - 2));
console.log("start");
setTimeout(() => console.log("A"), 2);
fib(26);
setTimeout(() => console.log("B"), 0);
"""


def two_timers(loop, delay=5):
    loop.set_timeout(lambda: print("A"), delay)
    print("start")
    loop.set_timeout(lambda: print("B"), 0)


def orders(main, **options):
    found = lg.explore(main, **options)
    assert found.complete
    return [" ".join(outcome.output) for outcome in found.outcomes]


@pytest.mark.parametrize(
    ("source", "usual", "ideal"),
    [
        (TIMER_OR_IMMEDIATE, "e T I", "e I T"),
        (TWO_TIMERS, "start A B", "start B A"),
        (BLOCKING, "start A B", "start B A"),
    ],
)
def test_javascript_gets_nodes_usual_order(source, usual, ideal):
    assert lg.simulate(js.program(source)).output == usual.split()
    assert lg.simulate(js.program(source), costs=False).output == ideal.split()


def test_a_python_program_takes_no_time_until_a_search_says_so():
    trace = lg.simulate(two_timers)
    assert (trace.output, trace.steps[0].ended_at) == (["start", "B", "A"], 0)
    assert orders(two_timers) == ["start B A", "start A B"]
    assert orders(two_timers, costs=False) == ["start B A"]
    assert lg.check_prediction(two_timers, ["start", "A", "B"])


def test_a_search_tries_a_faster_machine_too():
    assert orders(js.program(TWO_TIMERS)) == ["start A B", "start B A"]


def test_what_no_machine_does_is_refused():
    assert orders(lambda loop: two_timers(loop, 50)) == ["start B A"]

    def prints_first(loop):
        print("start")
        loop.set_timeout(lambda: print("A"), 5)
        loop.set_timeout(lambda: print("B"), 0)

    verdict = lg.check_prediction(prints_first, ["start", "A", "B"])
    assert not verdict.correct and verdict.certain
    assert "for the first print" in verdict.assumptions
    assert verdict.assumptions in verdict.message


def test_a_cost_that_changes_no_order_is_not_tried():
    def main(loop):
        print("start")
        loop.set_timeout(lambda: print("A"), 5)
        loop.set_timeout(lambda: print("B"), 10)

    assert lg.explore(main, jitter=0).runs == 1
    assert lg.explore(two_timers, jitter=0).runs == 2


def test_a_print_may_end_between_two_turns():
    def main(loop):
        loop.set_timeout(lambda: print("T"), 10)
        loop.set_immediate(lambda: (print("I"), loop.set_immediate(lambda: print("J"))))
        print("start")

    assert sorted(orders(main)) == ["start I J T", "start I T J", "start T I J"]


def test_a_print_may_outlast_a_sleep():
    def main(loop):
        loop.set_timeout(lambda: (print("A"), loop.set_immediate(lambda: print("I"))), 2)
        loop.set_timeout(lambda: print("B"), 20)
        print("start")

    assert orders(main) == ["start A I B", "start A B I"]


def test_a_timer_may_miss_the_pass_that_serves_its_list():
    source = """
    setTimeout(() => console.log("A"), 5);
    setTimeout(() => console.log("B"), 1);
    console.log("start");
    setTimeout(() => console.log("C"), 1);
    """
    assert sorted(orders(js.program(source))) == ["start B A C", "start B C A"]


def test_a_page_may_go_on_loading_after_its_script():
    def main(loop):
        loop.set_timeout(lambda: print("A"), 10)
        loop.set_timeout(lambda: loop.set_timeout(lambda: print("B"), 5), 0)

    assert orders(main, host="browser") == ["B A", "A B"]
    assert orders(main, host="browser", costs=False) == ["B A"]


@pytest.mark.parametrize("main", [two_timers, js.program(TWO_TIMERS + TIMER_OR_IMMEDIATE)])
def test_schedules_replay(main):
    traces = [lg.simulate(main, seed=seed) for seed in range(8)]
    for run in [*lg.explore(main).outcomes, *traces]:
        assert lg.simulate(main, schedule=run.schedule).output == run.output


def test_a_schedule_without_costs_replays_on_the_ideal_machine():
    """Release 192098e gave this schedule for this order."""
    program = js.program(TWO_TIMERS.replace("5", "2"))
    trace = lg.simulate(program, schedule="slip1")
    assert (trace.output, trace.steps[0].ended_at) == (["start", "A", "B"], 1)
    with pytest.raises(ValueError, match="found with costs"):
        lg.simulate(program, schedule="slip1+costs", costs=False)


def test_every_view_says_that_speed_decided(tmp_path):
    words = "Node's first console.log takes about 10 ms, so the timer was due"
    lg.simulate(js.program(TIMER_OR_IMMEDIATE)).save(tmp_path / "trace.json")
    trace = lg.Trace.load(tmp_path / "trace.json")
    assert [step.by_speed for step in trace.steps] == ["", words, ""]
    player = repr(page_model(open_window(Recording(trace), 0, 3, 10), 10))
    assert words in player.replace("\\", "")
    for text in (str(trace), trace.steps[1].why, trace.why("T", "I")):
        assert words in text


def test_a_rule_is_not_put_down_to_speed():
    source = """
    setTimeout(() => console.log("A"), 1);
    setTimeout(() => console.log("B"), 5);
    Promise.resolve().then(() => console.log("P"));
    console.log("start");
    """
    assert not any(step.by_speed for step in lg.simulate(js.program(source)).steps)


def test_computation_is_named():
    assert "The computation before it takes" in lg.simulate(js.program(BLOCKING)).why("A", "B")


def test_an_exploration_says_what_it_assumed_and_what_took_time():
    text = str(lg.explore(two_timers))
    assert "every schedule, assuming up to 1 ms of jitter" in text
    assert "The first print took 4" in text
    assert "code and printing take no time" in str(lg.explore(two_timers, costs=False))


def test_the_option_is_honoured_or_refused(tmp_path, capsys):
    rows = lg.sweep(lambda loop: js.program(TWO_TIMERS)(loop), costs=[True, False])
    assert rows[0]["duration"] > rows[1]["duration"] == 5
    path = tmp_path / "quiz.js"
    path.write_text(TIMER_OR_IMMEDIATE)
    assert command([str(path), "-q", "--no-costs"]) == 0
    assert capsys.readouterr().out.split() == ["e", "I", "T"]
    with pytest.raises(SystemExit):
        command([str(path), "--real", "--no-costs"])
    with pytest.raises(ValueError, match="costs=False needs the virtual clock"):
        lg.run(two_timers, costs=False)
    with pytest.raises(TypeError, match="costs needs True or False"):
        lg.simulate(two_timers, costs="no")
