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


@pytest.mark.parametrize("trace", [False, True])
def test_a_combinator_may_be_decided_while_its_inputs_still_come(trace):
    def inputs():
        yield "first"
        loop.run()
        yield loop.Promise.reject("late, and handled")

    with lg.Loop(clock="virtual", trace=trace) as loop:
        raced = loop.Promise.race(inputs())
        assert loop.step().queue == "microtask"
        loop.run()
        assert raced.value == "first"


def test_a_timer_refreshed_after_it_was_cleared_leaves_a_sound_trace(tmp_path):
    with lg.Loop(clock="virtual", trace=True) as loop:
        timer = loop.set_timeout(int, 1)
        loop.run()
        loop.clear_timeout(timer)
        timer.refresh()
        timer.refresh()
        loop.run()
        loop.trace.save(tmp_path / "trace.json")
    assert lg.Trace.load(tmp_path / "trace.json").order == ["int"]


def test_simulated_work_still_runs_on_a_loop_that_a_finalizer_revives():
    revived = []

    class Reviver:
        def __del__(self):
            revived.append(self)

    reviver = Reviver()
    reviver.cycle, reviver.loop = reviver, lg.Loop(clock="virtual")
    reviver.promise = reviver.loop.queue_work(abs, -7)
    del reviver
    gc.collect()
    with revived[0].loop as loop:
        loop.run()
    assert revived[0].promise.value == 7


def test_no_error_listener_runs_after_another_has_closed_the_loop():
    loop, heard = lg.Loop("browser", "virtual"), []
    loop.on("uncaught_exception", loop.close)
    loop.on("uncaught_exception", heard.append)
    loop.document.body.add_event_listener("click", lambda: 1 / 0)
    loop.document.body.click()
    assert loop.closed and heard == []


def test_a_pages_timers_that_are_due_together_run_in_the_order_set():
    def main(loop):
        loop.set_timeout(print, 3, "first")
        loop.set_interval(lambda: loop.now == 3 and print("second"), 1)
        loop.set_timeout(print, 3, "third")

    assert lg.simulate(main, host="browser", until=3).output == ["first", "second", "third"]
