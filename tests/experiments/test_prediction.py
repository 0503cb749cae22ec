import itertools
from functools import partial

import pytest

import loopglass as lg
from tests.experiments.programs import FILES, read_all, timeout_and_immediate


def quiz(loop):
    loop.set_timeout(lambda: (print("timeout"), loop.set_timeout(print, 5, "secret")), 0)
    loop.Promise.resolve().then(lambda _: print("promise"))
    print("script")


def test_any_legal_order_is_right():
    assert lg.check_prediction(timeout_and_immediate, ["timeout", "immediate"])
    assert lg.check_prediction(timeout_and_immediate, "\n  immediate \r\n  timeout\n")
    assert lg.check_prediction(lambda loop: print(1), [1])


def test_it_accepts_exactly_the_outcomes():
    def main(loop):
        timeout_and_immediate(loop)
        loop.fs.read_file("a", callback=lambda *_: (print("a"), loop.set_immediate(print, "b")))

    legal = [outcome.output for outcome in lg.explore(main, files=FILES).outcomes]
    for order in map(list, itertools.permutations(legal[0])):
        assert lg.check_prediction(main, order, files=FILES).correct == (order in legal)


def test_it_is_certain_among_millions_of_orders():
    check = partial(lg.check_prediction, partial(read_all, FILES), files=FILES)
    assert check(list("jihgfedcba"), max_runs=100)
    verdict = check(list("jihgfedcbb"), max_runs=100)
    assert (verdict.line, verdict.certain) == (10, True)
    assert "not certain" in check(list("jihgfedcba"), max_runs=3).message


@pytest.mark.parametrize(
    ("prediction", "line", "words"),
    [
        (["script", "timeout", "promise", "secret"], 2, "microtask"),
        (["script", "promis"], 2, "doesn't print"),
        (["script", "script"], 2, "already"),
        (["script"], 2, "missing"),
        ([], 1, "missing"),
    ],
)
def test_it_explains_only_the_first_wrong_line(prediction, line, words):
    verdict = lg.check_prediction(quiz, prediction)
    assert not verdict
    assert verdict.line == line
    assert words in verdict.message
    assert "secret" not in repr(verdict) + verdict._repr_html_()


def test_a_line_too_many_is_wrong_and_stays_text():
    verdict = lg.check_prediction(quiz, ["script", "promise", "timeout", "secret", "<b>"])
    assert verdict.line == 5
    assert "<b>" not in verdict._repr_html_()


def test_a_plain_assert_carries_the_explanation():
    names = {"verdict": lg.check_prediction(quiz, ["promise"])}
    exec("assert not verdict\nif verdict: raise ValueError\nverdict or 1", names)
    with pytest.raises(AssertionError, match="Line 1 is wrong"):
        exec("assert verdict", names)
    with pytest.raises(AssertionError, match="my own"):
        exec("assert verdict, 'my own'", names)


def test_a_right_prediction_does_not_hide_the_programs_error():
    verdict = lg.check_prediction(lambda loop: (print("a"), 1 / 0), ["a"])
    assert verdict
    assert "ZeroDivisionError" in str(verdict)
