"""The programs of tests/cases that need a browser or ports, in Python."""

import json
from math import inf, nan
from pathlib import Path

import pytest

import loopglass as lg

EXPECTED = json.loads((Path(__file__).parent.parent / "cases/expected.json").read_text())


def browser_timer_order(loop):
    loop.set_timeout(print, 60, "60")
    loop.set_timeout(print, 2**32 + 30, "2**32 + 30")
    loop.set_timeout(print, 1, "1, overdue")
    loop.block(5)
    delays = {"0.9": 0.9, "-7": -7, "NaN": nan, "2147483648": 2**31, "Infinity": inf, "0": 0}
    for name, delay in delays.items():
        loop.set_timeout(print, delay, name)


async def fetch_needs_tasks(loop):
    @loop.async_function
    async def via(name, promise):
        settled = []
        promise.then(settled.append, settled.append)
        for _ in range(50):
            await loop.Promise.resolve()
        print(name + (": same checkpoint" if settled else ": later task"))
        return promise.catch(lambda: None)

    response = await via("headers", loop.fetch("data:,abc"))
    await via("body", response.text())
    await via("aborted", loop.fetch("data:,abc", signal=loop.AbortSignal.abort()))


def frame_callbacks(loop):
    stamps = []

    def first(time):
        stamps.append(time)
        print("frame 1 a")
        loop.cancel_animation_frame(doomed)
        loop.queue_microtask(print, "micro")
        loop.set_timeout(print, 0, "timer from frame 1")
        loop.request_animation_frame(
            lambda later: print("frame 2, later stamp:", json.dumps(later > time))
        )

    loop.request_animation_frame(first)
    doomed = loop.request_animation_frame(lambda: print("never"))
    loop.request_animation_frame(
        lambda time: print("frame 1 b, same stamp:", json.dumps([time] == stamps))
    )


def mutation_batch(loop):
    left, right = map(loop.document.create_element, "ib")

    def older(records):
        print("older observer", len(records))
        loop.queue_microtask(print, "micro from observer")

    loop.MutationObserver(older).observe(left, attributes=True)
    newer = loop.MutationObserver(lambda records: print("newer observer", len(records)))
    newer.observe(right, attributes=True)
    loop.queue_microtask(print, "micro before")
    right.set_attribute("title", "one")
    loop.queue_microtask(print, "micro between")
    left.set_attribute("title", "two")
    right.set_attribute("title", "three")


def node_ports_and_emitter(loop):
    older, newer, bus = loop.MessageChannel(), loop.MessageChannel(), loop.EventEmitter()

    def first(text):
        print("listener 1", text)
        bus.off("note", second)
        loop.queue_microtask(print, "micro", text)

    def second(text):
        print("listener 2", text)

    def finish():
        print("immediate")
        older.port1.close()
        newer.port1.close()

    bus.on("note", first).on("note", second)
    for channel in (newer, older):
        channel.port1.on("message", lambda text: bus.emit("note", text))
    loop.set_immediate(finish)
    newer.port2.post_message("newer-1")
    older.port2.post_message("older-1")
    older.port2.post_message("older-2")


def port_timer_frame(loop):
    port1, port2 = loop.MessageChannel()
    port1.onmessage = lambda event: print(event.data)
    loop.request_animation_frame(lambda: print("frame"))
    for number in (1, 2):
        port2.post_message(f"message {number}")
        loop.set_timeout(print, 0, "timer", number)


def real_click_vs_script_click(loop):
    button = loop.document.body.append_child(loop.document.create_element("button"))
    for name, node in (("button", button), ("body", loop.document.body)):

        def listener(event, name=name):
            label = ("real " if event.is_trusted else "scripted ") + name
            print(label)
            loop.queue_microtask(print, "micro", label)

        node.add_event_listener("click", listener)
    button.click()
    print("click() returned")
    loop.user.click(button, at=100)


def scheduler_priorities(loop):
    async def visible():
        print("user-visible 1")
        loop.post_task(lambda: print("user-blocking, posted later"), priority="user-blocking")
        await loop.yield_()
        print("user-visible 1 resumed")

    loop.request_idle_callback(lambda: print("idle"))
    loop.post_task(lambda: print("background"), priority="background")
    loop.set_timeout(print, 0, "timer")
    loop.post_task(visible)
    loop.post_task(lambda: print("user-visible 2"))
    loop.yield_().then(lambda: print("plain yield"))
    loop.post_task(lambda: print("user-blocking"), priority="user-blocking")


CASES = [name for name, case in EXPECTED.items() if case["host"] == "browser" or "ports" in name]
# Chromium's frame may fall anywhere among this program's tasks; it nearly always comes last.
RACY = {"port-timer-frame.js"}


def program(name):
    return globals()[name.removesuffix(".js").replace("-", "_")]


@pytest.mark.parametrize("name", CASES)
def test_the_simulation_prints_what_the_engine_did(name):
    trace = lg.simulate(program(name), host=EXPECTED[name]["host"])
    assert [list(trace.output)] == EXPECTED[name]["outputs"]


@pytest.mark.parametrize("name", sorted(set(CASES) - RACY))
def test_explore_finds_no_other_order(name):
    found = lg.explore(program(name), host=EXPECTED[name]["host"])
    assert found.complete
    assert [list(outcome.output) for outcome in found.outcomes] == EXPECTED[name]["outputs"]


def test_explore_moves_only_the_frame():
    *tasks, frame = EXPECTED["port-timer-frame.js"]["outputs"][0]
    found = lg.explore(port_timer_frame, host="browser")
    assert {tuple(outcome.output) for outcome in found.outcomes} == {
        (*tasks[:at], frame, *tasks[at:]) for at in range(len(tasks) + 1)
    }


@pytest.mark.parametrize("name", sorted(set(CASES) - RACY - {"browser-timer-order.js"}))
def test_the_real_clock_gives_the_same_order(name, capsys):
    lg.run(program(name), host=EXPECTED[name]["host"])
    assert [capsys.readouterr().out.splitlines()] == EXPECTED[name]["outputs"]
