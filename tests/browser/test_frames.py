"""Frames, idle periods, the user's input, and the figures made from them."""

import pytest
from pytest import approx

import loopglass as lg
from tests.chromium.chunks import simulated_chunks


def animation(cost=0):
    def main(loop):
        def frame(time):
            print(time)
            loop.block(cost)
            loop.request_animation_frame(frame)

        loop.request_animation_frame(frame)

    return main


def outputs(main):
    found = lg.explore(main, host="browser")
    assert found.complete
    return {" ".join(outcome.output) for outcome in found.outcomes}


@pytest.mark.parametrize("rate", [30, 60, 144])
def test_frames_follow_the_refresh_rate(rate):
    trace = lg.simulate(animation(), host="browser", until=999, refresh_rate=rate)
    assert list(map(float, trace.output)) == approx([n * 1000 / rate for n in range(rate)])
    assert (trace.stats.frames_drawn, trace.stats.frames_dropped) == (rate, 0)


@pytest.mark.parametrize(("cost", "options"), [(20, {}), (0, {"frame_cost": 20})])
def test_slow_frames_follow_each_other_at_once(cost, options):
    stats = lg.simulate(animation(cost), host="browser", until=1001, **options).stats
    assert stats.frames_drawn == approx(50, abs=1)
    assert stats.frames_dropped == approx(10, abs=1)


def test_an_idle_page_costs_no_steps():
    trace = lg.simulate(lambda loop: loop.set_timeout(print, 3_600_000), host="browser")
    assert (len(trace.steps), trace.stats.frames_drawn, trace.stats.frames_dropped) == (2, 0, 0)


def test_chunks_agree_with_what_chromium_measured():
    assert simulated_chunks("microtask") == (0, approx(205, rel=0.15))
    assert simulated_chunks("timer") == (approx(21, rel=0.15), approx(341, rel=0.15))


def test_a_starved_frame_counts_as_dropped_when_the_run_is_cut_short():
    def main(loop):
        def spin():
            loop.block(100)
            loop.queue_microtask(spin)

        loop.request_animation_frame(print)
        spin()

    stats = lg.simulate(main, host="browser", until=19_950).stats
    assert (stats.frames_drawn, stats.frames_dropped) == (0, approx(1200, abs=1))
    assert [task.label for task in stats.long_tasks] == ["spin"]
    assert stats.unresponsive_at == 15_000


def test_a_click_waits_behind_a_long_task():
    def main(loop):
        def parse():
            loop.block(50)

        loop.set_timeout(parse, 10)
        loop.set_timeout(loop.block, 20, 49)
        loop.user.click(loop.document.body, at=30)

    stats = lg.simulate(main, host="browser").stats
    assert [task[:3] for task in stats.long_tasks] == [("parse", 10, 50)]
    assert [one[:3] for one in stats.input_delays] == [
        ("click on <body>", 30, approx(30, abs=0.01))
    ]
    assert stats.unresponsive_at is None


def test_many_appends_drop_frames_unless_they_are_free():
    def main(loop):
        for _ in range(20_000):
            loop.document.body.append_child(loop.document.create_element("li"))

    assert lg.simulate(main, host="browser").stats.frames_dropped == 7
    assert lg.simulate(main, host="browser", change_cost=0, layout_cost=0).stats.frames_dropped == 0


def test_a_change_outside_the_document_needs_no_frame(loop):
    loop.document.create_element("p").set_attribute("title", "x")
    loop.run()
    assert loop.trace.stats.frames_drawn == 0


def test_the_frame_after_a_click_goes_before_its_tasks():
    def main(loop):
        def clicked():
            loop.set_timeout(print, 0, "timer")
            loop.post_task(lambda: print("urgent"), "user-blocking")
            loop.request_animation_frame(lambda: print("frame"))

        loop.document.body.onclick = clicked
        loop.user.click(loop.document.body, at=5)

    assert outputs(main) == {"frame urgent timer"}


def test_a_frame_goes_first_only_after_100_ms_without_one(loop):
    log = []

    def race(blocked):
        loop.set_timeout(log.append, 0, "timer")
        loop.request_animation_frame(lambda: log.append("frame"))
        loop.block(blocked)

    loop.request_animation_frame(lambda: loop.set_timeout(race, 0, 30))
    loop.run()
    loop.set_timeout(race, 0, 120)
    loop.run()
    assert log == ["timer", "frame", "frame", "timer"]


@pytest.mark.parametrize(
    ("delay", "expected"),
    [
        (0, {"timer frame", "frame timer"}),
        (10, {"timer frame", "frame timer"}),
        (25, {"timer frame", "frame timer"}),  # as in Chromium, while a page loads
        (50, {"frame timer"}),
    ],
)
def test_the_first_frame_comes_within_a_beat_and_the_loading(delay, expected):
    def main(loop):
        loop.request_animation_frame(lambda: print("frame"))
        loop.set_timeout(print, delay, "timer")

    assert outputs(main) == expected


def test_a_frame_races_an_idle_callback():
    def main(loop):
        loop.request_animation_frame(lambda: print("frame"))
        loop.request_idle_callback(lambda: print("idle"))

    assert outputs(main) == {"frame idle", "idle frame"}


@pytest.mark.parametrize(
    ("at", "expected"), [(10, {"click timer", "timer click"}), (5, {"click timer"})]
)
def test_a_click_races_only_a_timer_of_the_same_moment(at, expected):
    def main(loop):
        loop.document.body.onclick = lambda: print("click")
        loop.user.click(loop.document.body, at=at)
        loop.set_timeout(print, 10, "timer")

    assert outputs(main) == expected


def test_an_idle_period_ends_at_the_next_timer_or_after_50_ms(loop):
    seen = []

    def idle(deadline):
        seen.append((round(loop.now), round(deadline.time_remaining())))
        if len(seen) < 3:
            loop.request_idle_callback(idle)

    loop.set_timeout(int, 30)
    loop.request_idle_callback(idle)
    loop.run()
    assert seen == [(0, 30), (30, 50), (80, 50)]


def test_an_idle_period_ends_once_nothing_waits_for_the_next(loop):
    loop.request_idle_callback(lambda: loop.set_timeout(loop.request_idle_callback, 0, print))
    loop.run()
    assert loop.now < 1


def test_an_idle_callback_runs_once_with_or_without_its_timeout(loop):
    seen = []
    loop.request_idle_callback(lambda deadline: seen.append(deadline.did_timeout), timeout=2)
    loop.request_idle_callback(lambda deadline: seen.append(deadline.did_timeout), timeout=500)
    loop.cancel_idle_callback(loop.request_idle_callback(seen.append, timeout=500))
    loop.block(10)
    loop.run()
    assert seen == [True, False]
    assert loop.now < 11


def test_a_deadline_prints_the_same_in_every_run():
    trace = lg.simulate(lambda loop: loop.request_idle_callback(print), host="browser")
    assert trace.output == ["<IdleDeadline at 50 ms, did_timeout=False>"]
