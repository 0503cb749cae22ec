"""Random programs print what they print in Node 10 and in Firefox."""

import pytest

import loopglass as lg
from loopglass import js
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


# `probe` yields beside a new user-visible task, and so shows if the background priority got there.
PROBE = """let kept;
const nothing = () => {}, fail = () => { throw 1; };
async function probe() {
  scheduler.postTask(() => console.log("kept"));
  await scheduler.yield();
  console.log("lost");
}
addEventListener("error", (event) => { event.preventDefault(); probe(); });
scheduler.postTask(async () => { BODY }, { priority: "background" });"""
# What Firefox 153 prints first.
INHERITANCE = {
    "await 0; probe();": "lost",
    "await scheduler.yield(); await 0; probe();": "kept",
    "await scheduler.yield(); await 0; await Promise.resolve(1); probe();": "kept",
    "await scheduler.yield(); try { await Promise.reject(1); } catch {} probe();": "lost",
    "await scheduler.yield(); queueMicrotask(nothing); await 0; probe();": "lost",
    "await scheduler.yield(); await (async () => { await 0; probe(); })();": "lost",
    "await scheduler.yield(); queueMicrotask(probe);": "lost",
    "queueMicrotask(nothing); queueMicrotask(probe);": "kept",
    "kept = Promise.resolve().then(nothing); queueMicrotask(probe);": "lost",
    "queueMicrotask(fail); kept = Promise.resolve().then(nothing);": "kept",
    "kept = Promise.resolve().then(nothing); queueMicrotask(fail);": "lost",
    "requestIdleCallback(fail);": "kept",
}


def probing(body):
    return PROBE.replace("BODY", body)


@pytest.mark.parametrize(("body", "first"), INHERITANCE.items())
def test_where_a_priority_reaches_a_yield_in_firefox(body, first):
    assert lg.simulate(js.program(probing(body)), host="firefox").output[0] == first


@pytest.mark.firefox
def test_fresh_on_firefox():
    programs = [browsers.FirefoxGenerator(seed).program() for seed in (200229, 200535)]
    with Firefox() as firefox:
        assert differing(browsers.difference, browsers.agreed(firefox, 300, 5), "firefox") == {}
        outputs = firefox.run(map(probing, INHERITANCE), quiet_ms=10)
        assert [output[0] for output in outputs] == list(INHERITANCE.values())
        for program in programs:
            [printed] = firefox.outputs([program.javascript()], 3)
            assert browsers.run_on_loopglass(program, "firefox") in printed
