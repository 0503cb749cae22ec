import pytest

import loopglass as lg


def labels(queues):
    return {name: [entry.label for entry in entries] for name, entries in queues.items() if entries}


def fill(loop):
    loop.set_timeout(int, 20, label="late")
    loop.set_timeout(int, 10, label="soon")
    loop.set_immediate(int, label="immediate")
    loop.Promise.resolve().then(lambda: None, label="then")
    loop.Promise(lambda: None).then(print, label="in no queue")
    loop.next_tick(int)


@pytest.mark.parametrize("trace", [False, True])
def test_queues_show_what_step_then_runs(trace):
    with lg.Loop(clock="virtual", trace=trace) as loop:
        fill(loop)
        assert labels(loop.queues()) == {
            "next_tick": ["int"],
            "microtask": ["then"],
            "immediate": ["immediate"],
            "waiting": ["soon", "late"],
        }
        assert "soon (due at 10 ms), late (due at 20 ms)" in repr(loop.queues())
        assert [(entry.label, entry.queue, loop.phase) for entry in iter(loop.step, None)] == [
            ("int", "next_tick", "script"),
            ("then", "microtask", "script"),
            ("immediate", "immediate", "check"),
            ("soon", "timer", "timers"),
            ("late", "timer", "timers"),
        ]
        assert labels(loop.queues()) == {}


def test_a_timer_moves_from_waiting_to_its_queue_when_due(loop):
    seen = []

    def look():
        loop.block(15)
        seen.append(labels(loop.queues()))

    loop.set_timeout(int, 10, label="due")
    loop.set_timeout(int, 20, label="not due")
    loop.next_tick(look)
    loop.run()
    assert seen == [{"timer": ["due"], "waiting": ["not due"]}]


def test_advance_runs_for_exactly_that_long(loop):
    times = []
    loop.set_interval(lambda: times.append(loop.now), 10)
    loop.advance(30)
    assert (times, loop.now) == ([10, 20, 30], 30)
    loop.advance(5)
    assert (len(times), loop.now) == (3, 35)


def test_after_an_uncaught_exception_the_queues_remain_and_run_goes_on(loop):
    def explode():
        raise KeyError("boom")

    seen = []
    loop.next_tick(explode)
    loop.next_tick(seen.append, "next", label="survivor")
    with pytest.raises(KeyError) as raised:
        loop.run()
    assert raised.traceback[-1].name == "explode"
    assert labels(loop.queues()) == {"next_tick": ["survivor"]}
    loop.run()
    assert seen == ["next"]


def test_steps_say_who_queued_them_and_when():
    def main(loop):
        def first():
            loop.block(3)
            loop.set_timeout(print, 5, "done", label="second")

        loop.set_timeout(first, 10)

    trace = lg.simulate(main)
    step = trace.steps[2]
    assert (trace.order, trace.output) == (["script", "first", "second"], ["done"])
    assert (step.queue, step.phase, step.parent) == ("timer", "timers", 1)
    assert (step.enqueued_at, step.started_at, trace.steps[1].ended_at) == (13, 18, 13)
    assert step.location == (__file__, main.__code__.co_firstlineno + 3)
    assert "second" in str(trace).splitlines()[3]
