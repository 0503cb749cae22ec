"""explore() against what the real engines printed on their real clocks."""

import pytest

from tests.experiments.soundness import KINDS, Score, least_jitter, recorded
from tests.oracle.real_node import run_on_node


@pytest.mark.parametrize("name", KINDS)
def test_every_recorded_order_is_an_outcome(name):
    score = Score(KINDS[name], recorded(name))
    assert not score.unexplained
    # The rest are runs that a busy machine held up for more than a millisecond.
    assert score.runs[1] > 0.9 * score.runs.total()


@pytest.mark.node
def test_live_node_stays_among_the_outcomes():
    racy = [seed for seed, seen in recorded("timers").items() if len(seen) > 1]
    programs = [KINDS["timers"].generator(seed).program() for seed in racy[:10]] * 3
    results = run_on_node([program.javascript() for program in programs], virtual_clock=False)
    for program, result in zip(programs, results, strict=True):
        assert least_jitter(program.main(), result.output, "node")
