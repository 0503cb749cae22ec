import pytest

import loopglass as lg
from tests.experiments.programs import pool_jobs
from tests.oracle.node_programs import RacyGenerator


def test_a_long_callback_shows_in_every_figure():
    def main(loop):
        loop.set_timeout(int, 10, label="late")
        loop.set_immediate(loop.block, 100, label="hog")
        loop.queue_microtask(loop.block, 5)

    stats = lg.simulate(main).stats
    assert (stats.steps, stats.duration) == (4, 105)
    assert (stats.running["immediate"].max, stats.waiting["immediate"].max) == (100, 5)
    assert stats.timer_lateness.max == stats.waiting["timer"].max == 95
    assert stats.loop_delay.max == 100
    starved = stats.starvation
    assert (starved.label, starved.duration, starved.cause) == ("late", 95, "hog")
    assert "mostly behind hog" in str(stats)
    assert "<table>" in stats._repr_html_()


def test_percentiles_and_depths():
    def main(loop):
        for ms in range(1, 201):
            loop.set_immediate(loop.block, ms)

    stats = lg.simulate(main).stats
    assert stats.running["immediate"] == (200, 100.5, 198, 200, 20100)
    assert stats.depths["immediate"] == 200
    assert stats.loop_delay.max == 20100


def test_yielding_between_chunks_keeps_the_delay_short():
    def main(loop, left=10):
        loop.block(3)
        if left:
            loop.set_immediate(main, loop, left - 1)

    assert lg.simulate(main).stats.loop_delay.max == 3


def test_starvation_by_microtasks_that_take_no_time():
    def main(loop):
        def again():
            loop.queue_microtask(again)

        loop.set_immediate(int, label="victim")
        again()

    with pytest.raises(lg.Runaway) as stopped:
        lg.simulate(main, max_steps=500)
    starved = stopped.value.trace.stats.starvation
    assert (starved.label, starved.cause, starved.steps) == ("victim", "again", 500)
    assert not starved.ran


def test_pool_waiting():
    waiting = lg.simulate(lambda loop: pool_jobs(loop, 6), pool_size=2).stats.pool_waiting
    assert (waiting.count, waiting.median, waiting.max) == (6, 10, 20)


def test_a_page_has_frames_and_long_tasks():
    def main(loop):
        loop.request_animation_frame(lambda: loop.set_timeout(loop.block, 0, 80))
        loop.set_timeout(int, 30)

    stats = lg.simulate(main, host="browser").stats
    assert (stats.frames_drawn, [task.duration for task in stats.long_tasks]) == (1, [80])
    assert stats.loop_delay.max == 80
    assert stats.timer_lateness.max == pytest.approx(50, abs=1)
    assert "1 drawn" in str(stats)


def test_figures_agree_with_the_steps_and_queues():
    for seed in range(30):
        trace = lg.simulate(RacyGenerator(seed, size=15).program().main())
        for queue, summary in trace.stats.waiting.items():
            waits = [step.started_at - step.ready_at for step in trace.steps if step.queue == queue]
            assert summary.total == pytest.approx(sum(waits))
        for step in trace.steps:
            for queue, entries in trace.queues_after(step.index).items():
                assert len(entries) <= trace.stats.depths.get(queue, 0)


def test_an_empty_trace():
    with lg.Loop(trace=True) as loop:
        assert "0 steps" in str(loop.trace.stats)
