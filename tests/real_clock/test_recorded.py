"""A sample of what unmodified Node and Chromium printed on their real clocks."""

from pathlib import Path

import pytest

from tests.real_clock.score import Score, read

RECORDED = Path(__file__).with_name("recorded")


def records(host):
    return [record for record in read(RECORDED / f"{host}.jsonl") if not record.quiz().is_slow]


def test_javascript_gets_the_order_that_node_usually_gave():
    assert Score(records("node"), "JavaScript", searches=False).usual.share >= 0.95


@pytest.mark.parametrize("host", ["node", "browser"])
def test_the_engines_orders_are_accepted(host):
    score = Score(records(host)[:40], "Python")
    assert score.runs.share >= 0.99
    assert not score.disagreements


def test_the_ideal_machine_would_fail():
    assert Score(records("node")[:40], "Python", costs=False).runs.share < 0.99
