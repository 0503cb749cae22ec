"""The panel of promises, and what is recorded for it."""

import asyncio
import sys

import pytest

import loopglass as lg
from loopglass import js
from loopglass.view.model import open_window
from loopglass.view.recording import Recording

from .test_player import browser, page, play  # noqa: F401

# ruff: noqa: F811
JAVASCRIPT = """
const { promise, resolve } = Promise.withResolvers();
promise.then(function show(value) { throw new TypeError("no"); })
  .catch(function mend() { return 7; });
setTimeout(function answer() { resolve([1, 2]); }, 5);
"""


def python(loop):
    def show(value):
        raise TypeError("no")

    def mend(error):
        return 7

    promise, resolve, _ = loop.Promise.with_resolvers()
    promise.then(show).catch(mend)
    loop.set_timeout(resolve, 5, [1, 2])


def tables_of(trace):
    return open_window(Recording(trace), 0, 10_000, 100_000).tables


@pytest.mark.chromium
@pytest.mark.xdist_group("player")
@pytest.mark.parametrize("make", [lambda: python, lambda: js.program(JAVASCRIPT)])
def test_it_shows_states_values_and_who_waits_after_a_save(play, make, tmp_path):
    lg.simulate(make()).save(tmp_path / "run.json")
    player = play(lg.Trace.load(tmp_path / "run.json"))
    player.press("ArrowDown")
    assert player.texts(".promise .name") == ["Promise", "then()", "catch()"]
    assert player.texts(".promise .state") == ["pending"] * 3
    assert player.texts(".promise .chip") == ["show", "mend"]
    assert player.texts(".promise .leaders") == ["on #1", "on #2"]
    player.press("ArrowDown")
    assert player.queue("microtask") == ["show"] and player.texts(".promise .chip") == ["mend"]
    player.press("End")
    assert player.texts(".promise .state") == ["fulfilled", "rejected", "fulfilled"]
    assert player.texts(".promise .value") == ["7", "TypeError: no", "[1, 2]"]


def test_a_value_is_described_without_running_the_program_s_code():
    class Loud:
        def __repr__(self):
            print("repr")

    assert lg.simulate(lambda loop: loop.Promise.resolve([Loud()])).output == []
    for value in (
        "{ get a() { console.log('getter') }, toString() { console.log('text') } }",
        "[new Proxy({}, new Proxy({}, { get: (_, trap) => console.log(trap) }))]",
    ):
        trace = lg.simulate(js.program(f"Promise.resolve({value})"))
        assert trace.output == [] and tables_of(trace).promises[-1].state == "fulfilled"


def test_past_its_limit_it_claims_nothing():
    def main(loop):
        loop.Promise.with_resolvers()
        for number in range(30):
            loop.Promise.resolve(number)

    tables = tables_of(lg.simulate(main, stack=200))
    end = len(tables.moments) - 1
    assert [row.number for row in tables.promises if row.last == end] == [0]
    assert not tables_of(lg.simulate(main, stack=False)).promises


@pytest.mark.skipif(sys.version_info < (3, 11), reason="code has no columns")
def test_lambdas_on_one_line_are_told_apart():
    trace = lg.simulate(lambda loop: loop.Promise.resolve().then(lambda _: 1).then(lambda n: n + 1))
    tables = tables_of(trace)
    assert [job.label for job in tables.jobs[1:]] == ["then: 1", "then: n + 1"]
    assert [call.name for call in tables.calls[1:]] == ["then: 1", "then: n + 1"]
    assert trace.order == ["script", "<lambda>", "<lambda>"]


@pytest.mark.chromium
@pytest.mark.xdist_group("player")
def test_asyncio_s_tasks_show_what_they_await(play):
    async def child():
        await asyncio.sleep(1)
        print("slept")

    async def main():
        await asyncio.create_task(child())

    player = play(lg.simulate(main, host="asyncio"))
    player.forward_to_line("asyncio.create_task")
    assert player.text("#promises-title") == "Tasks"
    player.press("ArrowDown", "ArrowDown", "ArrowLeft")
    assert player.texts(".promise .state") == ["waiting", "waiting"]
    assert "child" in player.texts(".promise .value")[0]
    player.forward_to_line("asyncio.sleep")
    assert player.texts(".promise .state") == ["waiting", "running"]


def test_a_timer_that_resolves_a_promise_says_so():
    trace = lg.simulate(js.program("new Promise((done) => setTimeout(done, 5))"))
    assert tables_of(trace).jobs[1].label == "timeout: resolve"
