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
        assert differences(agreed(chromium, 10_000, FRESH_COUNT)) == {}
