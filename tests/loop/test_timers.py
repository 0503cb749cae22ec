import random
import time

import pytest

import loopglass as lg


def test_arguments_reach_the_callback(loop):
    seen = []
    for args in [(), (None,), ((1, 2),), (1, 2, 3)]:
        loop.set_timeout(lambda *got: seen.append(got), 1, *args)
    loop.run()
    assert seen == [(), (None,), ((1, 2),), (1, 2, 3)]


def test_an_interval_repeats_until_it_clears_itself(loop):
    times = []

    def beat():
        times.append(loop.now)
        if len(times) == 3:
            loop.clear_interval(interval)

    interval = loop.set_interval(beat, delay=10)
    loop.run()
    assert times == [10, 20, 30]
    assert not interval.pending


def test_refresh_revives_a_fired_timer_but_not_a_cleared_one(loop):
    times = []
    timer = loop.set_timeout(lambda: times.append(loop.now), 10)
    loop.run()
    assert timer.refresh() is timer
    loop.run()
    loop.clear_timeout(timer)
    timer.refresh()
    loop.run()
    assert times == [10, 20]


def test_an_unrefd_timer_does_not_keep_the_loop_alive(loop):
    fired = []
    timer = loop.set_timeout(fired.append, 10, "late").unref()
    loop.run()
    assert (fired, timer.has_ref(), loop.now) == ([], False, 0)
    timer.ref()
    loop.run()
    assert fired == ["late"]


def test_polling_with_immediates_for_a_timer_ends(loop):
    done = []

    def poll():
        if not done:
            loop.set_immediate(poll)

    loop.set_timeout(done.append, 2, True)
    poll()
    loop.run()
    assert loop.now == pytest.approx(2, abs=0.01)


def test_clearing_nothing_is_harmless_and_clearing_nonsense_is_not(loop):
    loop.clear_timeout(None)
    with pytest.raises(TypeError, match="handle"):
        loop.clear_timeout(3)
    with lg.Loop() as other, pytest.raises(ValueError, match="another loop"):
        loop.clear_timeout(other.set_timeout(print))
    with pytest.raises(TypeError, match="delay to refresh"):
        loop.set_immediate(print).refresh()


@pytest.mark.parametrize("delay", ["10", None, [1]])
def test_a_delay_must_be_a_number(loop, delay):
    with pytest.raises(TypeError, match="number of milliseconds"):
        loop.set_timeout(print, delay)
    assert loop.step() is None


def test_no_timer_fires_early_on_the_real_clock():
    early, chance = [], random.Random(1)

    def start(loop, left):
        delay, began = chance.randint(1, 4), loop.now

        def fired():
            if loop.now - began < delay - 1e-9:
                early.append((delay, loop.now - began))
            if left:
                start(loop, left - 1)

        loop.set_timeout(fired, delay)
        loop.block(chance.random() / 10)

    lg.run(lambda loop: [start(loop, 10) for _ in range(30)])
    assert early == []


def test_an_idle_loop_sleeps():
    before = time.thread_time()
    lg.run(lambda loop: loop.sleep(300))
    assert time.thread_time() - before < 0.1


def test_a_burst_that_fills_several_large_blocks_keeps_its_order():
    seen = []
    with lg.Loop() as loop:
        handles = [loop.set_immediate(seen.append, number) for number in range(50_000)]
        loop.run()
    assert seen == list(range(50_000))
    del loop
    assert not any(handle.pending for handle in handles)
