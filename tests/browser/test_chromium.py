"""Random programs print what they print in Chromium."""

import pytest

from tests.chromium.compare import RECORDED_COUNT, agreed, difference, recorded
from tests.chromium.engine import Chromium

FRESH_COUNT = 100

# Some random programs make a coroutine that is still unstarted when they end.
pytestmark = pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")


def differences(results):
    return {seed: diff for seed, *result in results if (diff := difference(*result))}


def test_recorded_programs():
    results = list(recorded())
    assert len(results) == RECORDED_COUNT
    assert differences(results) == {}


@pytest.mark.chromium
def test_fresh_programs():
    with Chromium() as chromium:
        for _, program, output in agreed(chromium, 10_000, FRESH_COUNT):
            if diff := difference(program, output):
                # A busy machine can make a few runs of a racy program agree.
                [outputs] = chromium.outputs([program.javascript()], repeats=30)
                assert outputs != [output], diff
