"""MessageChannel on both hosts. The comparisons with the engines cover its order."""

import gc
import threading
import weakref

import pytest

import loopglass as lg
from tests.chromium.ports import NodePortGenerator
from tests.oracle.compare_node import differences

both_hosts = pytest.mark.parametrize("host", ["node", "browser"])


@both_hosts
def test_a_message_is_a_copy_and_waits_for_a_listener(host):
    with lg.Loop(host, "virtual") as loop:
        (here, there), sent, got = loop.MessageChannel(), {"items": [1]}, []
        here.post_message(sent)
        sent["items"].append(2)
        here.post_message(None)
        loop.run()
        assert [entry.role for entry in loop.queues()["waiting"]] == ["message"] * 2
        there.onmessage = lambda event: got.append(event.data)
        loop.run()
        assert got == [{"items": [1]}, None]
        with pytest.raises(TypeError, match="a message is copied"):
            here.post_message(threading.Lock())


@both_hosts
def test_a_port_travels_in_a_message(host):
    def main(loop):
        outer, inner = loop.MessageChannel(), loop.MessageChannel()
        outer.port2.once("message", lambda message: message["reply"].post_message("hello"))
        inner.port1.once("message", print)
        outer.port1.post_message({"reply": inner.port2})

    assert list(lg.simulate(main, host=host).output) == ["hello"]


@both_hosts
def test_unused_ports_and_their_loop_are_collected(host):
    loop = lg.Loop(host)
    idle, busy = loop.MessageChannel(), loop.MessageChannel()
    busy.port2.onmessage = print
    busy.port1.post_message(1)
    idle, busy = weakref.ref(idle.port1), weakref.ref(busy.port1)
    gc.collect()
    assert (idle(), bool(busy())) == (None, True)
    del loop
    gc.collect()
    assert busy() is None


def test_a_listening_port_keeps_node_alive_until_closed():
    def main(loop):
        here, there = loop.MessageChannel()
        there.on("message", print).on("close", lambda: print("closed"))
        loop.set_timeout(here.close, 5).unref()

    assert list(lg.simulate(main).output) == ["closed"]


def test_node_leaves_a_busy_port_after_1000_messages():
    with lg.Loop(clock="virtual") as loop:
        (here, there), got = loop.MessageChannel(), []
        there.on("message", lambda count: (got.append(count), here.post_message(count + 1)))
        here.post_message(1)
        loop.set_immediate(there.close)
        loop.run()
    assert len(got) == 1000


@pytest.mark.node
@pytest.mark.filterwarnings(
    "ignore::RuntimeWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_random_programs_with_ports_print_what_node_prints():
    programs = [NodePortGenerator(seed).program() for seed in range(100)]
    assert {seed: diff for seed, diff in enumerate(differences(programs)) if diff} == {}
