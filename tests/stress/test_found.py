"""The smallest program for each fault that a stress run has found."""

import gc
import weakref

import pytest

import loopglass as lg
from tests.stress import rewriter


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


@pytest.mark.parametrize("options", [{"clock": "virtual"}, {"pool_policy": min}])
def test_pool_work_that_waits_for_a_run_does_not_keep_a_dropped_loop(options):
    loop = lg.Loop(**options)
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


@pytest.mark.parametrize("policy", [None, min])
def test_simulated_work_still_runs_on_a_loop_that_a_finalizer_revives(policy):
    revived = []

    class Reviver:
        def __del__(self):
            revived.append(self)

    reviver = Reviver()
    reviver.cycle, reviver.loop = reviver, lg.Loop(clock="virtual", policy=policy)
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


def test_a_timer_that_a_policy_passed_over_has_not_fired_on_node10():
    def main(loop):
        passed_over = loop.set_timeout(print, 1, "passed over")
        loop.set_timeout(passed_over.unref, 1)
        loop.set_timeout(int, 5)

    trace = lg.simulate(main, host="node10", policy=lambda ready: ready[-1])
    assert trace.output == ["passed over"]


def test_a_replay_knows_which_timers_have_a_handle_of_their_own_on_node10():
    def main(loop):
        loop.set_timeout(int, 1, label="a")
        loop.set_timeout(int, 1, label="b").unref()
        loop.set_timeout(int, 1, label="c")
        loop.set_timeout(int, 5, label="d")

    trace = lg.simulate(main, host="node10")
    assert [entry.label for entry in trace.queues_after(0)["waiting"]] == trace.order[1:]
    assert trace.order[1:] == list("acbd")


def test_a_replay_knows_the_new_priority_of_a_delayed_task():
    source = """
    const controller = new TaskController();
    scheduler.postTask(function lowered() {}, { signal: controller.signal, delay: 1 });
    scheduler.postTask(function kept() {}, { delay: 1 });
    controller.setPriority("background");
    loopglass.block(5)"""
    trace = lg.simulate(lg.js.program(source), host="browser")
    assert [entry.label for entry in trace.queues_after(0)["task"]] == ["kept", "lowered"]
    assert [label for label in trace.order if label in ("kept", "lowered")] == ["kept", "lowered"]


@pytest.mark.parametrize(
    "source",
    [
        "use(() => { (4)\u00a0})",
        "use({ await() {}, p: box.await = async () => {} })",
        "use(async () => { await /**/ using x = resource() })",
        "use(async () => { for /**/ await (a of [1]) log(a) })",
        "use(() => eval)",
        "use(class { static\nq })",
        "use(function () { use(async () => ({ arguments })) })",
        "use(function () { use(async () => new . target) })",
        "use(class { async #m(x, y, z = 1) {} q() { log(this.#m) } })",
        "use(async function \\u0061() {})",
        "use(async function a() { a++; a ||= 1; [a] = [2]; return a })",
        "use(class { p\n[Symbol.iterator]() {} q // c\n*then() {} ñ = () => {}\n*get() {} })",
        "use(function () { use(async () => ({ [arguments[0]]() {}, [this.p]() {} })) }, 1)",
        "a++\n[a, b] = [b, a]\nfor (;;) { log(a, b); break\n(0) }",
        "use(() => { return a++ // c\n* b })",
        "use(async () => { await a++\n(log(a)) })",
        "use(() => { let\nx = 1; return x })",
    ],
)
def test_the_rewrite_keeps_the_meaning(source):
    found = rewriter.on_loopglass(source, "commonjs", rewriter.RECORDINGS[-1])
    assert found == rewriter.on_quickjs(source, "commonjs") != rewriter.REFUSED
