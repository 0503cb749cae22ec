import itertools
import signal
import sys
import threading

import pytest

import loopglass as lg


@pytest.fixture(autouse=True)
def python_handles_ctrl_c():
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


def press_ctrl_c_soon():
    """The signal goes to the other thread: the hard case, which interrupts no system call."""
    threading.Timer(0.03, signal.raise_signal, [signal.SIGINT]).start()


def endless_microtasks(loop):
    def again():
        loop.queue_microtask(again)

    again()


@pytest.mark.parametrize(
    "occupy", [lambda loop: None, endless_microtasks, lambda loop: loop.block(10**7)]
)
def test_ctrl_c_ends_run_and_loses_no_other_callback(occupy):
    with lg.Loop() as loop:
        loop.set_timeout(print, 10**7, label="far off")
        loop.next_tick(press_ctrl_c_soon)
        loop.next_tick(occupy, loop)
        with pytest.raises(KeyboardInterrupt):
            loop.run()
        assert [entry.label for entry in loop.queues()["waiting"]] == ["far off"]


@pytest.mark.parametrize("interrupt", [KeyboardInterrupt, SystemExit])
@pytest.mark.parametrize("place", ["callback", "handler", "coroutine", "executor"])
def test_an_interrupt_is_never_a_rejection_and_run_goes_on(loop, interrupt, place):
    def stop():
        raise interrupt

    async def stop_later():
        await loop.sleep(1)
        stop()

    seen = []
    loop.on("uncaught_exception", seen.append)
    {
        "callback": lambda: loop.next_tick(stop),
        "handler": lambda: loop.Promise.resolve().then(stop).catch(seen.append),
        "coroutine": lambda: loop.spawn(stop_later()).catch(seen.append),
        "executor": lambda: loop.next_tick(loop.Promise, stop),
    }[place]()
    loop.set_timeout(seen.append, 5, "the rest")
    with pytest.raises(interrupt):
        loop.run()
    loop.run()
    assert seen == ["the rest"]


def test_a_simulation_stuck_in_a_plain_loop_still_yields_its_trace():
    def main(loop):
        print("before")
        press_ctrl_c_soon()
        while True:
            pass

    with pytest.raises(KeyboardInterrupt) as raised:
        lg.simulate(main)
    assert raised.value.trace.output == ["before"]


def test_a_signal_handler_may_schedule_on_a_sleeping_loop():
    with lg.Loop() as loop:
        release = loop.keep_alive()
        signal.signal(signal.SIGINT, lambda *_: loop.set_immediate(release))
        loop.next_tick(press_ctrl_c_soon)
        loop.run()
        assert loop.step() is None


def test_ctrl_c_at_any_call_of_a_run_leaves_the_interpreter_as_it_was():
    def press_at(moment):
        def count(frame, event, _):
            # Python handles a signal as a function begins, and after a call into C.
            if event in ("call", "c_return") and next(moments) == moment:
                raise KeyboardInterrupt

        moments = itertools.count()
        with lg.Loop(clock="virtual", trace=True, inline=False) as loop:
            loop.set_timeout(len, 1, "")
            sys.setprofile(count)
            try:
                loop.run()
            except KeyboardInterrupt:
                return True
            finally:
                sys.setprofile(None)

    def state():
        return sys.stdout, sys.gettrace(), sys.get_coroutine_origin_tracking_depth()

    before, moment = state(), 0
    press_at(-1)
    while press_at(moment):
        assert state() == before, moment
        moment += 1
    assert moment > 20
    # No lock is left held either, which would stop a simulation on another thread.
    other = threading.Thread(target=lg.simulate, args=[print], daemon=True)
    other.start()
    other.join(30)
    assert not other.is_alive()
