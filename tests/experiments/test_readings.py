"""Predictions as students type them."""

import pytest

import loopglass as lg


def printing(*lines):
    def main(loop):
        for line in lines:
            loop.queue_microtask(print, line)

    return main


QUIZ = printing("script start", "1, 2", "it's [x]", "end")


@pytest.mark.parametrize(
    "typed",
    [
        '"script start"\n"1, 2"\n"it\'s [x]"\n"end"',
        "“script start”\r\n“1, 2”\r\n\r\n“it's [x]”\r\n“end”\r\n",
        "script start, 1, 2, it's [x], end",
        "script start 1, 2 it's [x] end",
        "script start -> 1, 2 -> it's [x] -> end",
        "['script start', '1, 2', \"it's [x]\", 'end']",
        '[\n  "script start",\n  "1, 2",\n  "it\'s [x]",\n  "end"\n]',
    ],
)
def test_they_count_like_clean_ones(typed):
    assert lg.check_prediction(QUIZ, typed)


@pytest.mark.parametrize("typed", ["a c b", "a,c,b", "'a', 'x', 'c'", "a"])
def test_a_wrong_one_is_told_its_first_wrong_line(typed):
    verdict = lg.check_prediction(printing("a", "b", "c"), typed)
    assert (verdict.line, verdict.certain) == (2, True)


def test_items_need_something_between_them():
    assert not lg.check_prediction(printing("1", "2", "12"), "1212")
    assert lg.check_prediction(printing("1", "2", "12"), "1 2 12")


def test_quotes_that_are_printed_stay():
    assert lg.check_prediction(printing('"a"', "b"), '"a"\nb')
    assert not lg.check_prediction(printing('"a"', "b"), "a\nb")


def test_an_ambiguous_line_is_not_guessed_at():
    verdict = lg.check_prediction(printing("a", "b", "a b"), "a b a b")
    assert not verdict and not verdict.certain and "several ways" in verdict.message
