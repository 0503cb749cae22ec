"""Python's `time` module, and waiting for the clock, in a simulation."""

import queue
import subprocess
import sys
import threading
import time
from time import monotonic, sleep

import pytest

import loopglass as lg

CLOCKS = ["time", "monotonic", "perf_counter"]


def test_sleep_blocks_the_virtual_clock():
    def main(loop):
        loop.set_timeout(lambda: print("timer", loop.now), 10)
        start = monotonic()
        time.sleep(3600)
        sleep(0.5)
        print(monotonic() - start)

    assert lg.simulate(main).output == ["3600.5", "timer 3600500.0"]


@pytest.mark.parametrize("name", CLOCKS)
def test_each_clock_starts_at_the_present_and_follows(name):
    seconds, nanoseconds = getattr(time, name), getattr(time, f"{name}_ns")

    async def main(loop):
        start, start_ns = seconds(), nanoseconds()
        await loop.sleep(250_000)
        readings.extend((start, seconds() - start, nanoseconds() - start_ns))

    readings, before = [], seconds()
    lg.simulate(main)
    assert before <= readings[0] <= seconds() + 0.002
    assert readings[1:] == [250, 250 * 10**9]


def test_a_worker_and_the_pool_sleep_on_their_own_time():
    def worker(loop, start):
        time.sleep(2)
        loop.parent.post_message(time.time() - start)

    def work():
        start = time.monotonic()
        time.sleep(1)
        return time.monotonic() - start

    def main(loop):
        loop.Worker(worker, time.time()).on("message", lambda took: print("worker", took))
        loop.queue_work(work).then(lambda took: print("pool", took, loop.now))
        loop.queue_work(time.sleep, 0.5).then(lambda: print("sleep", loop.now))
        loop.set_timeout(print, 10, "timer")

    assert lg.simulate(main).output == ["timer", "sleep 500.0", "pool 1.0 1000.0", "worker 2.0"]


def test_other_threads_real_loops_and_real_waits_keep_real_time():
    def takes_real_time(_=None):
        start = time.monotonic()
        time.sleep(0.002)
        taken.append(time.monotonic() - start)

    def main(loop):
        thread = threading.Thread(target=takes_real_time)
        thread.start()
        thread.join()
        lg.run(takes_real_time)
        with pytest.raises(queue.Empty):
            queue.Queue().get(timeout=0.002)
        subprocess.Popen([sys.executable, "-S", "-c", ""]).wait(timeout=60)

    taken = []
    assert lg.simulate(main).ended_at == 0
    takes_real_time()
    assert len(taken) == 3 and min(taken) >= 0.002


@pytest.mark.parametrize(("given", "error"), [(-1, ValueError), ("1", TypeError)])
def test_sleep_refuses_what_it_always_did(given, error):
    with pytest.raises(lg.ProgramError) as raised:
        lg.simulate(lambda loop: time.sleep(given))
    assert isinstance(raised.value.__cause__, error)


@pytest.mark.parametrize("ms", [0.5, 100, 3000])
def test_waiting_for_the_clock_ends_on_time(ms):
    def main(loop):
        end = loop.now + ms
        while loop.now < end: pass  # fmt: skip  # noqa: E701
        print(loop.now)
        start = time.perf_counter_ns()
        while True:
            if time.perf_counter_ns() - start >= ms * 10**6:
                break
        print(loop.now)

    assert lg.simulate(main).output == [str(float(ms)), str(2.0 * ms)]


def test_reading_the_clock_in_passing_takes_no_time():
    def main(loop):
        stamps = [loop.now for _ in range(5000)]
        for _ in range(5000):
            stamps.append(time.monotonic())

    assert lg.simulate(main).ended_at == 0


def test_explore_starts_every_run_at_one_time_of_day():
    result = lg.explore(lambda loop: print(time.time_ns()))
    time.sleep(0.005)
    assert [outcome.trace.output for outcome in result.outcomes] == [result.outcomes[0].output]


@pytest.mark.filterwarnings("ignore:.*utcnow:DeprecationWarning")
def test_datetime_follows_the_virtual_clock():
    from datetime import datetime, timedelta, timezone

    class Mine(datetime):
        pass

    zone = timezone(timedelta(hours=3))
    clocks = [datetime.now, datetime.utcnow, lambda: Mine.now(tz=zone)]

    def main(loop):
        before = [clock() for clock in clocks]
        loop.block(1500.25)
        print(*(clock() - earlier for clock, earlier in zip(clocks, before, strict=True)))
        assert (type(before[2]), before[2].tzinfo, before[1].tzinfo) == (Mine, zone, None)
        assert before[1] == before[2].replace(tzinfo=None) - timedelta(hours=3)
        assert datetime.now().timestamp() == pytest.approx(time.time(), abs=1e-5)

    assert lg.simulate(main).output == [" ".join(["0:00:01.500250"] * 3)]
    assert time.time() <= datetime.now().timestamp() + 1e-5 <= time.time() + 1e-4
