"""Arrivals and service times give the figures of queueing theory."""

import math
import random
import tracemalloc

import pytest

import loopglass as lg


def mean_wait_by_erlang(arrival_rate, service_ms, servers):
    load = arrival_rate * service_ms
    queued = load**servers / math.factorial(servers) * servers / (servers - load)
    unqueued = sum(load**busy / math.factorial(busy) for busy in range(servers))
    return queued / (queued + unqueued) * service_ms / (servers - load)


def queue(loop, rate, jobs=3000):
    def arrive(left):
        loop.queue_work(int, duration=lambda random: random.expovariate(2))
        if left:
            loop.at(loop.now + loop.random.expovariate(rate), arrive, left - 1)

    arrive(jobs)


@pytest.mark.parametrize(("servers", "rate"), [(1, 1.0), (4, 5.0)])
def test_the_mean_wait_is_that_of_an_mmc_queue(servers, rate):
    rows = lg.sweep(queue, rate=rate, pool_size=servers, repeats=6, stack=False, costs=False)
    [row] = rows.summary()
    expected = mean_wait_by_erlang(rate, 0.5, servers)
    assert abs(row["mean_pool_waiting"] - expected) < row["mean_pool_waiting_margin"] < expected / 4


@pytest.mark.parametrize("host", ["node", "browser"])
@pytest.mark.parametrize("rate", [1, 5, 500])
def test_chained_arrivals_come_exactly_when_asked(host, rate):
    gaps, errors = random.Random(1), []

    def main(loop):
        def arrive(due, left):
            errors.append(abs(loop.now - due))
            if left:
                due += gaps.expovariate(rate)
                loop.at(due, arrive, due, left - 1)

        arrive(0, 2000)

    lg.simulate(main, host=host, stack=False)
    assert len(errors) == 2001 and max(errors) < 1e-6


def test_an_event_waits_for_a_blocked_loop_and_keeps_its_order():
    def main(loop):
        for ms in 7.25, 2.5, 30:
            loop.at(ms, lambda ms=ms: print(ms, loop.now))
        loop.block(10)

    assert lg.simulate(main).output == ["2.5 10.0", "7.25 10.0", "30 30.0"]


def test_on_the_real_clock_an_event_is_never_early():
    times = []
    lg.run(lambda loop: loop.at(3.5, lambda: times.append(loop.now)))
    assert times[0] >= 3.5


@pytest.mark.parametrize("ms", [-1, math.nan, math.inf, "soon"])
def test_a_bad_time_is_refused(ms):
    with lg.Loop(clock="virtual") as loop, pytest.raises((TypeError, ValueError), match=r"at\(\)"):
        loop.at(ms, print)


def test_memory_does_not_grow_with_the_jobs():
    peaks = []
    for jobs in 500, 500, 5000:
        tracemalloc.start()
        lg.run(lambda loop, jobs=jobs: queue(loop, 5, jobs), clock="virtual")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 20_000


def reads(loop):
    def read(left, *_):
        print(loop.now)
        if left:
            loop.fs.read_file("a", callback=lambda *_: read(left - 1))

    read(3)


def test_a_latency_is_drawn_for_each_operation():
    times = iter([1.5, 2.25, 40])
    trace = lg.simulate(reads, files={"a": ""}, latency={"a": lambda: next(times)})
    assert trace.output == ["0.0", "1.5", "3.75", "43.75"]


def test_a_drawn_latency_follows_the_seed_for_routes_and_sockets():
    async def main(loop):
        with loop.http.listen(lambda _, response: response.end("")) as server:
            for url in "/route", server.url:
                await loop.fetch(url)
                print(loop.now)

    options = {"routes": {"/route": ""}, "latency": lambda random: random.uniform(100, 200)}
    first, again, other = (lg.simulate(main, seed=n, **options).output for n in (1, 1, 2))
    assert first == again != other
    assert 100 < float(first[0]) < 240 and 300 < float(first[1]) - float(first[0]) < 640


@pytest.mark.parametrize(
    ("draw", "message"),
    [(lambda: -1, "latency"), (lambda: "1", "latency"), (lambda: 1 / 0, "division")],
)
def test_a_bad_latency_function_stops_the_run(draw, message):
    with pytest.raises(lg.ProgramError, match=message):
        lg.simulate(reads, files={"a": ""}, latency=draw)


def test_a_latency_function_cannot_use_the_loop():
    with lg.Loop(clock="virtual", files={"a": ""}, latency=lambda: loop.close()) as loop:
        loop.fs.read_file("a")
        with pytest.raises(lg.LoopError):
            loop.run()
