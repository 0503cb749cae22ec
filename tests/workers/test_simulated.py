"""Workers on the virtual clock: their time, their trace, and the search of their orders."""

import gc
import signal
import subprocess
import sys
import threading
import time

import pytest

import loopglass as lg

hosts = pytest.mark.parametrize("host", ["node", "browser"])


def slow(loop, ms, word):
    loop.block(ms)
    print(word, "done at", loop.now)
    loop.parent.post_message(word)


def two_workers(loop):
    for ms, word in (5000, "slow"), (20, "quick"):
        loop.Worker(slow, ms, word).on("message", lambda word: print("got", word, "at", loop.now))
    loop.set_timeout(lambda: print("timer at", loop.now), 100)


def said(trace):
    return [(m.kind, m.sender, m.receiver, round(m.sent_at)) for m in trace.messages]


@hosts
def test_a_blocked_worker_delays_nobody(host):
    threads, stdout = threading.active_count(), sys.stdout
    trace = lg.simulate(two_workers, host=host)
    assert trace.output == [
        "quick done at 20.0",
        "got quick at 20.0",
        "timer at 100.0",
        "slow done at 5000.0",
        "got slow at 5000.0",
    ]
    assert threading.active_count() <= threads
    assert sys.stdout is stdout


@hosts
def test_a_blocked_parent_delays_no_worker(host):
    def main(loop):
        loop.Worker(slow, 20, "work").on("message", lambda: print("got it at", loop.now))
        loop.block(1000)

    assert lg.simulate(main, host=host).output == ["work done at 20.0", "got it at 1000.0"]


def test_a_conversation_keeps_whole_times():
    def work(loop):
        loop.parent.on("message", lambda: loop.block(30) or loop.parent.post_message())

    def main(loop):
        worker = loop.Worker(work)
        worker.on("message", lambda: print(loop.now) or worker.post_message()).post_message()

    assert lg.simulate(main, until=100).output == ["30.0", "60.0", "90.0"]


def test_messages_leave_in_the_middle_of_a_callback():
    def work(loop):
        for _ in range(3):
            loop.block(10)
            loop.parent.post_message()

    def main(loop):
        loop.Worker(work).on("message", lambda: print(loop.now))

    assert lg.simulate(main).output == ["10.0", "20.0", "30.0"]


def test_the_trace_has_every_loop_and_survives_saving(tmp_path):
    trace = lg.simulate(two_workers)
    trace.save(tmp_path / "trace.json")
    loaded = lg.Trace.load(tmp_path / "trace.json")
    for one in trace, loaded:
        assert [worker.name for worker in one.workers] == ["slow 1", "slow 2"]
        assert [(s.started_at, s.ended_at) for s in one.workers[0].steps] == [(0, 5000)]
        assert one.workers[1].output == ["quick done at 20.0"]
        assert said(one) == [
            ("start", 0, 1, 0),
            ("start", 0, 2, 0),
            ("message", 2, 0, 20),
            ("exit", 2, 0, 20),
            ("message", 1, 0, 5000),
            ("exit", 1, 0, 5000),
        ]
    assert str(loaded) == str(trace)
    loops = [line.split()[2] for line in str(trace).splitlines()[1:]]
    assert loops == ["main", "slow", "slow", *["main"] * 5]


def test_waiting_for_a_turn_is_not_being_slow():
    def main(loop):
        loop.Worker(lambda loop: threading.Event().wait(0.2))
        loop.block(1)

    trace = lg.simulate(main)
    assert trace.workers[0].steps[0].slow
    ends = (
        trace.events[trace.steps.ends[0]],
        trace.workers[0].events[trace.workers[0].steps.ends[0]],
    )
    assert ends[0].detail < ends[1].detail


@hosts
def test_an_idle_worker_ends_the_simulation(host):
    def main(loop):
        loop.Worker(lambda own: own.parent.on("message", print)).post_message("hello")

    assert lg.simulate(main, host=host).output == ["hello"]


@hosts
def test_until_stops_the_workers_too(host):
    def work(loop):
        while True:
            loop.block(10)
            loop.parent.post_message(loop.now)

    def main(loop):
        loop.Worker(work).on("message", print)

    assert lg.simulate(main, host=host, until=30).output == ["10.0", "20.0", "30.0"]


def test_stepping_and_advancing_keep_the_workers_in_time(loop):
    worker = loop.Worker(slow, 50, "work")
    got = []
    worker.on("message", got.append)
    loop.advance(49)
    assert got == []
    assert loop.step().label == "append"
    assert (got, loop.now) == (["work"], 50)


def test_workers_share_the_simulated_files():
    async def work(loop):
        await loop.fs.write_file("out", await loop.fs.read_file("in") + b"!")

    async def main(loop):
        await loop.fs.write_file("in", "changed")
        await loop.Promise(lambda resolve: loop.Worker(work).on("exit", resolve))
        print(await loop.fs.read_file("out"))

    trace = lg.simulate(main, files={"in": "given"}, latency=10)
    assert trace.output == ["b'changed!'"]
    assert trace.files["out"] == b"changed!"
    assert trace.workers[0].steps[-1].started_at > 20


def test_a_runaway_worker_stops_the_simulation():
    def work(loop):
        def again():
            loop.queue_microtask(again)

        again()

    with pytest.raises(lg.Runaway, match="again") as caught:
        lg.simulate(lambda loop: loop.Worker(work).on("error", print), max_steps=100)
    assert len(caught.value.trace.workers[0].steps) > 100


def race(loop):
    for word in "ab":
        worker = loop.Worker(lambda own, word: own.parent.post_message(word), word)
        worker.on("message", print)


def outputs(main, **options):
    found = lg.explore(main, **options)
    assert found.complete
    for outcome in found.outcomes:
        replay = lg.simulate(main, schedule=outcome.schedule, host=options.get("host", "node"))
        assert replay.output == outcome.output
    return {" ".join(outcome.output) for outcome in found.outcomes}


@hosts
def test_explore_finds_either_worker_first(host):
    assert lg.simulate(race, host=host).output == ["a", "b"]
    assert outputs(race, host=host) == {"a b", "b a"}


@hosts
def test_explore_races_a_message_with_a_timer_and_keeps_its_order(host):
    def work(loop):
        loop.block(10)
        loop.parent.post_message("1")
        loop.parent.post_message("2")

    def main(loop):
        loop.Worker(work).on("message", print)
        loop.set_timeout(print, 10, "timer")
        loop.set_timeout(print, 20, "late")

    orders = outputs(main, host=host, costs=False)
    assert orders == {"timer 1 2 late", "1 timer 2 late", "1 2 timer late"}


def test_a_seed_gives_the_same_run_every_time():
    runs = [[lg.simulate(race, seed=seed).output for seed in range(20)] for _ in range(2)]
    assert runs[0] == runs[1]
    assert {tuple(output) for output in runs[0]} == {("a", "b"), ("b", "a")}


def test_ctrl_c_stops_a_worker_that_never_passes_time():
    source = """
import signal, sys, threading
import loopglass as lg

def work(loop):
    print("spinning", file=sys.stderr, flush=True)
    while True:
        pass

signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    lg.simulate(lambda loop: loop.Worker(lambda own: own.Worker(work)))
except KeyboardInterrupt:
    print(threading.active_count())
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", source], **pipes) as process:
        try:
            process.stderr.readline()
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60) == (b"1\n", b"")
        finally:
            process.kill()


def spin(loop):
    while True:
        pass


def spin_on_one_line(loop):
    while True: pass  # fmt: skip # noqa: E701


def spin_in_calls(loop):
    while True:
        sum(number * number for number in range(50))


def spin_and_swallow(loop):
    while True:
        try:  # noqa: SIM105
            loop.block(1)
        except BaseException:
            pass


@hosts
@pytest.mark.parametrize("work", [spin, spin_on_one_line, spin_in_calls, spin_and_swallow])
@pytest.mark.parametrize("options", [{}, {"stack": False, "inline": True}])
def test_terminate_stops_a_loop_with_no_way_out(host, work, options):
    def main(loop):
        worker = loop.Worker(work)
        worker.on("exit", lambda code: print(code, round(loop.now)))
        loop.set_timeout(worker.terminate, 100)

    assert lg.simulate(main, host=host, **options).output == ["1 100"]


def test_terminate_stops_it_with_nothing_recorded():
    with lg.Loop(clock="virtual") as loop:
        worker = loop.Worker(spin)
        loop.set_timeout(worker.terminate, 5000)
        loop.run()
        assert (worker.exit_code, round(loop.now)) == (1, 5000)


def test_long_work_that_ends_takes_no_time():
    def count(loop):
        number = 0
        while True:
            number += 1
            if number == 50_000:
                break
        while True:
            number -= 1
            if not number:
                print(loop.now)
                sys.exit()

    assert lg.simulate(lambda loop: loop.Worker(count)).output == ["0.0"]


def test_why_finds_the_steps_of_workers():
    def work(loop):
        loop.set_timeout(print, 5, "late", label="work timer")
        loop.next_tick(loop.parent.post_message, 1, label="work tick")
        loop.set_timeout(int, 20, label="work tie")

    def main(loop):
        loop.Worker(work).on("message", lambda: loop.set_timeout(int, 1, label="reply"))
        loop.set_timeout(int, 10, label="main timer")
        loop.set_timeout(int, 20, label="main tie")

    trace = lg.simulate(main)
    inside = trace.workers[0].why("work tick", "work timer")
    assert trace.why("late", "work tick") == f"Both ran in work 1.\n{inside}"
    assert trace.why(*trace.workers[0].steps[1:3]).endswith(inside)
    assert "the message that work 1 sent" in trace.why("reply", "work tick")
    assert "work 1 was started" in trace.why("work tick", "script")
    apart = trace.why("main timer", "work timer")
    assert apart.startswith("work timer (step 2 of work 1) ran before main timer (")
    assert "5 ms and 10 ms" in apart
    assert "by chance" in trace.why("main tie", "work tie")
    with pytest.raises(ValueError, match="there are 'work timer'"):
        trace.why("work timr", "script")


def test_no_thread_is_started(monkeypatch):
    monkeypatch.delattr(threading.Thread, "start")

    def main(loop):
        loop.Worker(lambda own: own.Worker(lambda _: print(threading.get_ident())))

    assert lg.simulate(main).output == [str(threading.get_ident())]


def test_endless_callbacks_take_turns_and_outlast_a_run(loop):
    def work(loop, ms):
        while True:
            loop.block(ms)
            loop.parent.post_message(loop.now)

    got = []
    workers = [loop.Worker(work, ms).on("message", got.append) for ms in (20, 30)]
    loop.advance(50)
    assert got == [20, 30, 40]
    workers[0].terminate()
    loop.advance(50)
    assert got == [20, 30, 40, 60, 90]


def test_each_loop_keeps_its_own_lines_across_a_pause():
    def work(loop):
        loop.block(2)
        inside()

    def inside():
        pass

    def main(loop):
        loop.Worker(work)
        loop.block(1)
        inside()

    gc.collect()  # The finalizers of other tests' garbage would be recorded as calls.
    trace = lg.simulate(main)
    assert [call.name for call in trace.calls_of(0)] == ["main", "inside"]
    assert [call.name for call in trace.workers[0].calls_of(0)] == ["work", "inside"]
    assert sys.get_coroutine_origin_tracking_depth() == 0


def test_a_line_is_printed_once_however_it_is_written():
    def work(loop):
        sys.stdout.write("a\n")
        sys.stdout.write("b\nc\nd")

    trace = lg.simulate(lambda loop: loop.Worker(lambda own: own.Worker(work)))
    assert trace.output == trace.workers[1].output == ["a", "b", "c", "d"]


@hosts
def test_on_node_output_may_follow_a_later_message(host):
    def work(loop):
        print("1")
        print("2")
        loop.parent.post_message("m")

    def main(loop):
        loop.Worker(work).on("message", print)

    assert lg.simulate(main, host=host).output == ["1", "2", "m"]
    assert outputs(main, host=host) == {"1 2 m", *(["1 m 2", "m 1 2"] if host == "node" else [])}


def test_sleeping_blocks_the_workers_own_clock():
    def main(loop):
        loop.Worker(lambda own: time.sleep(0.5) or print("worker", own.now))
        time.sleep(0.1)
        print("main", loop.now)

    assert lg.simulate(main).output == ["main 100.0", "worker 500.0"]


def test_by_default_a_line_shows_as_it_is_printed():
    def main(loop):
        loop.Worker(lambda own: own.block(5) or print("worker"))
        loop.block(10)
        print("main")

    assert lg.simulate(main).output == ["worker", "main"]
