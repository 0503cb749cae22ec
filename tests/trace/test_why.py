import itertools

import pytest

import loopglass as lg
from loopglass.trace.events import REASONS
from loopglass.trace.sentences import sentence
from tests.chromium.programs import BrowserGenerator
from tests.oracle.node_programs import NodeGenerator, RacyGenerator


def nothing(*_):
    pass


def node(loop):
    def in_microtask():
        loop.next_tick(nothing, label="late tick")
        loop.queue_microtask(nothing, label="next microtask")

    def in_io(*_):
        loop.set_timeout(nothing, 0, label="timer from io")
        loop.set_immediate(nothing, label="immediate from io")

    loop.set_timeout(lambda: print("printed"), 0, label="timeout")
    loop.set_timeout(nothing, 0, label="twin")
    loop.set_timeout(nothing, 0, label="twin")
    loop.set_timeout(lambda: loop.block(10), 10, label="busy")
    loop.set_timeout(nothing, 13, label="thirteen")
    loop.set_timeout(nothing, 12, label="twelve")
    loop.set_immediate(nothing, label="immediate")
    loop.queue_microtask(in_microtask, label="microtask")
    loop.queue_microtask(nothing, label="second microtask")
    loop.next_tick(nothing, label="tick")
    loop.fs.read_file("file", callback=in_io, label="read")


def page(loop):
    loop.request_idle_callback(nothing, label="idle")
    loop.request_animation_frame(nothing, label="frame")
    loop.post_task(nothing, priority="background", label="background")
    loop.set_timeout(nothing, 0, label="timeout")
    loop.post_task(nothing, label="visible")
    loop.post_task(nothing, priority="user-blocking", label="blocking")
    loop.queue_microtask(nothing, label="microtask")


@pytest.fixture(scope="module")
def traces():
    return {
        "node": lg.simulate(node, files={"file": ""}, latency=50),
        "browser": lg.simulate(page, host="browser"),
    }


@pytest.mark.parametrize(
    ("host", "first", "second", "words", "is_chance"),
    [
        ("node", "script", "tick", "runs to its end", False),
        ("node", "script", "late tick", "which led to late tick", False),
        ("node", "tick", "microtask", "next_tick queue is emptied before microtasks", False),
        ("node", "microtask", "second microtask", "oldest first", False),
        ("node", "next microtask", "late tick", "before Node goes back to next_tick", False),
        ("node", "second microtask", "late tick", "before Node goes back to next_tick", False),
        ("node", "microtask", "timeout", "emptied before any timer", False),
        ("node", "immediate", "timeout", "not due until 1 ms (Node's shortest", True),
        ("node", "immediate", "busy", "not due until 10 ms", False),
        ("node", "timeout", "twin", "same delay", False),
        ("node", "twelve", "thirteen", "a list for each delay, here 12 ms and 13 ms", True),
        ("node", "busy", "read", "still waiting, until 50 ms", False),
        ("node", "busy", "timer from io", "goes back to read", False),
        ("node", "immediate from io", "timer from io", "timers, poll, check, close", False),
        ("browser", "microtask", "blocking", "emptied before any timer or other task", False),
        ("browser", "blocking", "timeout", "ranks higher", False),
        ("browser", "timeout", "visible", "oldest first", False),
        ("browser", "visible", "background", "ranks higher", False),
        ("browser", "timeout", "frame", "waits for the next frame", True),
        ("browser", "background", "idle", "only when no task", False),
    ],
)
def test_it_names_the_rule_and_owns_up_to_chance(traces, host, first, second, words, is_chance):
    text = traces[host].why(first, second)
    assert text.startswith(f"{first} (step ")
    assert words in text
    assert ("by chance" in text) == is_chance
    assert traces[host].why(second, first) == text


def test_a_step_is_named_by_index_label_or_output(traces):
    trace = traces["node"]
    index = trace.order.index("timeout")
    names = ["timeout", "printed", index, index - len(trace.steps), trace.steps[index]]
    assert len({trace.why("tick", name) for name in names}) == 1
    assert trace.why("twin", "twin") == trace.why(index + 1, index + 2)
    assert "Both are timeout" in trace.why("timeout", index)


@pytest.mark.parametrize(
    ("name", "error", "words"),
    [
        ("timout", ValueError, "no step has the label 'timout'.*'timeout'"),
        ("tick", ValueError, "only one step"),
        (99, IndexError, "no step 99"),
        (1.5, TypeError, "label or index"),
    ],
)
def test_a_wrong_name_is_a_clear_error(traces, name, error, words):
    with pytest.raises(error, match=words):
        traces["node"].why("tick", name)


def test_every_reason_has_one_sentence(traces):
    for reason, by_chance in itertools.product(REASONS, [False, True]):
        text = sentence(reason, "call", by_chance)
        assert text.endswith(".") and ". " not in text
        assert ("chance" in text) == by_chance
    assert traces["node"].steps[2].why == (
        "The microtask queue is emptied before any timer or other task runs."
    )


@pytest.mark.parametrize(
    ("host", "generator"),
    [("node", NodeGenerator), ("node", RacyGenerator), ("browser", BrowserGenerator)],
)
def test_any_two_steps_of_any_program_get_an_answer(host, generator):
    for seed in range(15):
        try:
            trace = lg.simulate(generator(seed).program().main(), host=host)
        except lg.ProgramError as error:
            trace = error.trace
        for first, second in itertools.combinations(range(min(len(trace.steps), 20)), 2):
            verdict, *reasons = trace.why(second, first).splitlines()
            assert f"(step {first}) ran before" in verdict and reasons


def test_a_nameless_callback_is_called_by_the_line_that_was_asked_about():
    def main(loop):
        loop.set_timeout(lambda: print("late"), 5)
        loop.queue_microtask(print, "soon")

    first_line = lg.simulate(main).why("late", "soon").splitlines()[0]
    assert first_line == (
        "The callback that prints 'soon' ran before the callback that prints 'late'."
    )
