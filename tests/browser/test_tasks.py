"""Timers, posted tasks, errors and rejections. Each order here was seen in Chromium."""

import pytest

import loopglass as lg


def test_the_seventh_nested_timer_is_clamped(loop):
    times = []

    def again():
        times.append(round(loop.now))
        if len(times) < 9:
            loop.queue_microtask(loop.set_timeout, again)

    loop.set_timeout(again)
    loop.run()
    assert times == [0, 0, 0, 0, 0, 0, 4, 8, 12]


@pytest.mark.parametrize(
    ("delay", "expected"), [(0, [0, 0, 0, 0, 0, 0, 4, 8]), (2, [2, 4, 6, 8, 10, 12, 16, 20])]
)
def test_the_seventh_round_of_an_interval_is_clamped(loop, delay, expected):
    times = []
    loop.set_interval(lambda: times.append(round(loop.now)), delay)
    loop.advance(expected[-1] + 1)
    assert times == expected


def test_an_interval_keeps_its_grid(loop):
    times = []

    def tick():
        times.append(round(loop.now))
        loop.block(450 if len(times) == 1 else 0)

    loop.set_interval(tick, 200)
    loop.advance(1100)
    assert times == [200, 650, 800, 1000]


def test_an_interval_wins_ties_with_timers_set_after_it(loop):
    log = []
    loop.set_interval(log.append, 10, "tick")
    loop.set_timeout(log.append, 20, "timeout")
    loop.advance(25)
    assert log == ["tick", "tick", "timeout"]


@pytest.mark.parametrize(("blocked", "expected"), [(27, [20, 40]), (29, [40, 20])])
def test_a_long_timer_waits_up_to_8_ms_for_a_short_one(loop, blocked, expected):
    log = []
    loop.set_timeout(log.append, 40, 40)
    loop.block(blocked)
    loop.set_timeout(log.append, 20, 20)
    assert [entry.due_at for entry in loop.queues()["waiting"]] == [
        40 if delay == 40 else blocked + 20 for delay in expected
    ]
    loop.run()
    assert log == expected


def test_queues_show_tasks_in_the_order_in_which_they_run(loop):
    loop.set_timeout(int, 1, label="overdue")
    loop.block(2)
    loop.post_task(int, "background", label="background")
    loop.set_timeout(int, label="zero")
    loop.yield_()
    loop.post_task(int, "user-blocking", label="blocking")
    loop.user.click(loop.document.body, at=1, label="click")
    shown = [entry.label for entry in loop.queues()["task"]]
    assert shown == ["click", "blocking", "yield", "zero", "overdue", "background"]
    assert [entry.label for entry in iter(loop.step, None)] == shown


def test_a_task_settles_its_promise(loop):
    error = ValueError("no")

    def fail():
        raise error

    async def later():
        return await loop.sleep(5, "awaited")

    outcomes = loop.Promise.all_settled([loop.post_task(fn) for fn in (lambda: 7, later, fail)])
    loop.run()
    assert [one.value or one.reason for one in outcomes.value] == [7, "awaited", error]


@pytest.mark.parametrize("delay", [0, 1000])
def test_a_signal_cancels_a_task(loop, delay):
    controller, ran = loop.AbortController(), []
    kept = loop.post_task(lambda: "kept", signal=loop.AbortController().signal)
    task = loop.post_task(lambda: ran.append(1), delay=delay, signal=controller.signal)
    task.catch(int)
    controller.abort(7)
    late = loop.post_task(lambda: ran.append(2), signal=controller.signal)
    late.catch(int)
    loop.run()
    assert (ran, task.reason, late.reason, kept.value) == ([], 7, 7, "kept")
    assert loop.now < 1


def failing(loop):
    loop.set_timeout(lambda: 1 / 0)
    loop.Promise.reject(KeyError("second"))
    loop.set_timeout(print, 10, "went on")
    loop.set_timeout(print, 100, "to the end")


@pytest.mark.parametrize(
    ("until", "output"), [(None, ["went on", "to the end"]), (50, ["went on"])]
)
def test_a_page_goes_on_after_errors_and_raises_the_first(until, output):
    with pytest.raises(lg.ProgramError) as caught:
        lg.simulate(failing, host="browser", until=until)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    assert list(caught.value.trace.output) == output
    assert [type(error) for error in caught.value.trace.errors] == [ZeroDivisionError, KeyError]


def test_an_interrupt_leaves_through_a_scripted_dispatch(loop):
    def interrupt():
        raise KeyboardInterrupt

    loop.on("uncaught_exception", interrupt)
    loop.document.body.onclick = lambda: 1 / 0
    loop.set_timeout(loop.document.body.click)
    with pytest.raises(KeyboardInterrupt):
        loop.run()


def test_alert_blocks_and_prints_nothing():
    def main(loop):
        loop.set_timeout(lambda: print(loop.now), 10)
        loop.alert("Hello", ms=300)

    assert list(lg.simulate(main, host="browser").output) == ["300.0"]


def test_polling_for_a_timer_with_tasks_ends(loop):
    done = []

    async def poll():
        while not done:
            await loop.post_task(int)

    loop.set_timeout(done.append, 1, True)
    polling = loop.spawn(poll())
    loop.run()
    assert polling.state == "fulfilled"


@pytest.mark.parametrize(
    "use",
    [
        lambda loop: loop.document,
        lambda loop: loop.user,
        lambda loop: loop.post_task(print),
        lambda loop: loop.yield_(),
        lambda loop: loop.alert("x"),
        lambda loop: loop.request_animation_frame(print),
        lambda loop: loop.request_idle_callback(print),
        lambda loop: loop.MutationObserver(print),
        lambda _: lg.Loop(refresh_rate=120),
    ],
)
def test_node_has_none_of_the_browsers_names(use):
    with lg.Loop() as loop, pytest.raises(lg.HostError, match="host='browser'"):
        use(loop)


@pytest.mark.parametrize(
    ("use", "error", "cause"),
    [
        (lambda loop: loop.post_task(None), TypeError, "needs a function"),
        (lambda loop: loop.post_task(print, "high"), ValueError, "user-blocking"),
        (lambda loop: loop.post_task(print, delay=-1), ValueError, "delay"),
        (lambda loop: loop.post_task(print, signal=3), TypeError, "signal"),
        (lambda loop: loop.request_animation_frame(3), TypeError, "needs a function"),
        (lambda loop: loop.cancel_animation_frame("a"), TypeError, "the id"),
        (lambda loop: loop.alert("x", ms=-1), ValueError, "alert"),
        (lambda loop: loop.user.click("button"), TypeError, "element"),
        (lambda loop: loop.user.click(loop.document.body, at=-1), ValueError, "at must be"),
        (lambda loop: loop.next_tick(print), lg.HostError, "next_tick"),
        (lambda _: lg.Loop("browser", refresh_rate=0), ValueError, "refresh_rate"),
        (lambda _: lg.Loop("browser", frame_cost=-1), ValueError, "frame_cost"),
    ],
)
def test_bad_input_is_named(loop, use, error, cause):
    with pytest.raises(error, match=cause):
        use(loop)


@pytest.mark.parametrize(("blocked", "order"), [(1000, "fetch timer"), (3000, "timer fetch")])
def test_a_long_alert_lets_a_timer_overtake_a_fetch(blocked, order):
    def main(loop):
        loop.set_timeout(print, 2000, "timer")
        loop.fetch("https://example.test/").then(lambda: print("fetch"))
        loop.alert("Wait", ms=blocked)

    trace = lg.simulate(main, host="browser", routes={"https://example.test/": ""}, latency=100)
    assert " ".join(trace.output) == order
