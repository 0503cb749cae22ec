"""Corners of the loop's own names."""

import re
import sys
import threading

import pytest

import loopglass as lg


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("loop.async_function(1)", "async_function()"),
        ("loop.on('exit', 1)", "on()"),
        ("loop.on('exit', print, label=1)", "label must be a string"),
        ("loop.queue_work(1)", "queue_work()"),
        ("loop.AbortController().signal.add_event_listener('abort', 1)", "add_event_listener()"),
        ("lg.simulate(1)", "simulate()"),
        ("lg.explore(1)", "explore()"),
        ("lg.sweep(1)", "sweep()"),
        ("lg.cluster(1)", "cluster()"),
        ("lg.explore(print, check=1)", "check needs a function"),
        ("lg.explore(print, schedule='slip1')", "simulate(schedule=)"),
        ("lg.explore(print, jitter=0.5)", "whole number"),
        ("lg.check_prediction(print, {'a', 'b'})", "list of the printed lines"),
        ("lg.js.program(b'1')", "as a string"),
    ],
)
def test_an_argument_of_the_wrong_type_is_named(loop, call, words):
    with pytest.raises(TypeError, match=re.escape(words)):
        eval(call, {"lg": lg, "loop": loop})


def test_the_clock_has_an_end(loop):
    loop.block(3e12)
    with pytest.raises(OverflowError, match="clock can't go past"):
        loop.block(3e12)


def test_off_removes_only_its_own_listener(loop):
    first, second = [], []
    loop.on("exit", first.append)
    loop.on("exit", second.append)
    loop.off("exit", first.append)
    loop.off("exit", print)
    loop.run()
    assert (first, second) == ([], [0])


def test_releasing_twice_leaves_another_hold_alone():
    with lg.Loop() as loop:
        release, other, ran = loop.keep_alive(), loop.keep_alive(), []
        release()
        release()
        loop.set_timeout(lambda: (ran.append(True), other()), 2).unref()
        loop.run()
    assert ran


def test_pool_work_may_block_but_other_threads_may_not():
    def block(loop, refusals):
        with pytest.raises(lg.LoopError) as caught:
            loop.block(1)
        refusals.append(caught.value)

    async def main(loop):
        refusals = []
        thread = threading.Thread(target=block, args=(loop, refusals))
        thread.start()
        thread.join()
        await loop.queue_work(loop.block, 5)
        return len(refusals), loop.now >= 5

    assert lg.run(main) == (1, True)


def test_an_exit_in_pool_work_leaves_the_run():
    with pytest.raises(SystemExit, match="3"):
        lg.run(lambda loop: loop.queue_work(sys.exit, 3))


def test_the_reason_for_a_back_end(loop):
    assert "virtual" in loop.backend_reason
    with lg.Loop(backend="poll") as real:
        assert real.backend_reason == "poll was asked for"


def test_a_callable_object_is_named_by_its_class_and_writelines_is_output():
    class Greeter:
        def __call__(self):
            sys.stdout.writelines(["a\n", "b\n"])

    trace = lg.simulate(lambda loop: loop.queue_microtask(Greeter()))
    assert (trace.order[1], trace.output) == ("Greeter", ["a", "b"])


def test_a_stuck_program_is_traced_to_its_innermost_await():
    async def inner(loop):
        await loop.Promise(lambda: None)

    async def outer(loop):
        await inner(loop)

    async def returns(loop):
        return loop.Promise(lambda: None)

    with pytest.raises(lg.Runaway, match=f":{inner.__code__.co_firstlineno + 1}"):
        lg.simulate(outer)
    with pytest.raises(lg.Runaway, match="the promise that it returned"):
        lg.simulate(returns)


def test_a_pages_abort_listener_may_throw_or_be_async():
    async def later():
        print("spawned")

    def main(loop):
        loop.on("uncaught_exception", lambda error: print(type(error).__name__))
        controller = loop.AbortController()
        controller.signal.add_event_listener("abort", lambda: 1 / 0)
        controller.signal.add_event_listener("abort", later)
        controller.abort()
        print("after")

    assert lg.simulate(main, host="browser").output == ["ZeroDivisionError", "spawned", "after"]
