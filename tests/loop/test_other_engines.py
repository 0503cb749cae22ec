"""Random programs print what they print in Node 10 and in Firefox."""

import pytest

from tests.chromium import compare as browsers
from tests.chromium.firefox import Firefox
from tests.oracle import compare_node10 as node10

# Some random programs make a coroutine that is still unstarted when they end.
pytestmark = pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")


def differing(difference, results, *more):
    return {seed: diff for seed, *result in results if (diff := difference(*result, *more))}


def test_recorded_on_node10():
    results = list(node10.recorded())
    assert len(results) == node10.RECORDED_COUNT
    assert differing(node10.difference, results) == {}


@pytest.mark.node10
def test_fresh_javascript_on_node10():
    results = node10.survived(5000, 10, plain_awaits=True)
    assert differing(node10.difference, results, True) == {}


def test_recorded_on_firefox():
    results = list(browsers.recorded("firefox"))
    assert len(results) == browsers.RECORDED_COUNTS["firefox"]
    assert differing(browsers.difference, results, "firefox") == {}
    assert differing(browsers.difference, results[:40], "browser")


@pytest.mark.firefox
def test_fresh_on_firefox():
    with Firefox() as firefox:
        assert differing(browsers.difference, browsers.agreed(firefox, 300, 5), "firefox") == {}
