"""The smallest program for each fault that a stress run has found."""

import gc
import weakref

import pytest

import loopglass as lg


@pytest.mark.parametrize("host", ["node", "browser"])
def test_a_finalizer_may_use_a_port_of_its_own_garbage_cycle(host):
    class Farewell:
        def __del__(self):
            self.channel.port2.onmessage = lambda event: heard.append(event.data)
            self.channel.port1.post_message("bye")

    heard = []
    with lg.Loop(host, "virtual") as loop:
        channel, farewell = loop.MessageChannel(), Farewell()
        farewell.channel, farewell.cycle = channel, farewell
        del channel, farewell
        gc.collect()
        loop.advance(1)
    assert heard == ["bye"]


def test_simulated_pool_work_does_not_keep_a_dropped_loop():
    loop = lg.Loop(clock="virtual")
    loop.queue_work(loop.block, 1)
    gone = weakref.ref(loop)
    del loop
    gc.collect()
    assert gone() is None
