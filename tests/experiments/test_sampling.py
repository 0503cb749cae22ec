"""Programs with far more schedules than a search can run."""

import asyncio
from functools import partial

import pytest

import loopglass as lg
from loopglass.cli import main as command

FILES = {"f": ""}


async def trips(loop, count):
    for _ in range(count):
        await loop.fs.stat("f")


async def lags_behind_all(loop):
    """It fails once in 2**30 runs if every choice is a fresh draw."""
    start = loop.async_function(trips)
    settings = loop.fs.stat("f")
    await loop.Promise.all([start(loop, 3) for _ in range(10)])
    assert settings.state == "fulfilled"


async def lands_in_a_window():
    closed = []

    async def trips(count):
        for _ in range(count):
            await asyncio.to_thread(int)

    async def close():
        await trips(1)
        closed.append(True)

    async def client():
        await trips(8)
        was_closed = bool(closed)
        await trips(1)
        assert was_closed == bool(closed)

    await asyncio.gather(client(), close(), *(trips(2) for _ in range(10)))


@pytest.mark.parametrize(
    ("main", "host", "most_departures"),
    [
        (lags_behind_all, "node", 1),
        (lags_behind_all, "browser", 1),
        (lands_in_a_window, "asyncio", 2),
    ],
)
def test_a_rare_race_is_found_and_simplified(main, host, most_departures):
    result = lg.explore(main, host=host, files=FILES, stop_at_failure=True)
    assert result.runs < 500 and not result.complete
    schedule = result.failure.schedule
    assert schedule.count("late") == schedule.count("-") + 1 <= most_departures
    assert f"It fails under the schedule {schedule!r}" in str(result)
    assert "stopped at the first failure" in str(result) and "I/O was late, so" in str(result)
    with pytest.raises(lg.ProgramError, match="AssertionError"):
        lg.simulate(main, host=host, files=FILES, schedule=schedule)


def test_the_command_finds_one_in_javascript(tmp_path, capsys):
    file = tmp_path / "race.js"
    file.write_text("""const stat = () => require("fs/promises").stat(__filename);
    let settings;
    stat().then(() => (settings = {}));
    Promise.all(Array.from({ length: 10 }, stat)).then(() => settings.port);""")
    assert command([str(file), "--explore", "--stop-at-failure"]) == 1
    schedule = capsys.readouterr().out.split("It fails under the schedule '")[1].split("'")[0]
    assert command([str(file), "--schedule", schedule]) == 1
    assert command([str(file)]) == 0


def reads(count, loop):
    for number in range(count):
        loop.fs.stat("f").then(lambda _, number=number: print(number))


def test_the_stated_chance_holds():
    explore = partial(lg.explore, partial(reads, 12), files=FILES, max_runs=40)
    results = [explore(seed=seed) for seed in range(12)]
    bound = results[0].chance_to_miss(1)
    assert bound == (1 - 1 / 48) ** 20 < results[0].chance_to_miss(2) < 1
    assert "at most 66%" in str(results[0])
    misses = [all(one.output[-1] != "0" for one in result.outcomes) for result in results]
    assert sum(misses) < bound * len(results)
    assert lg.explore(partial(reads, 3), files=FILES).chance_to_miss(3) == 0


@pytest.mark.parametrize("host", ["node", "browser"])
def test_random_runs_reach_every_order_of_io_and_timers(host):
    def main(loop):
        reads(2, loop)
        loop.set_timeout(print, 5, "a")
        loop.set_timeout(print, 50, "b")

    options = {"host": host, "files": FILES, "stack": False}
    traces = {
        str(one.output): one for n in range(400) if (one := lg.simulate(main, seed=n, **options))
    }
    assert set(traces) == {str(one.output) for one in lg.explore(main, **options).outcomes}
    for trace in traces.values():
        assert lg.simulate(main, schedule=trace.schedule, **options).order == trace.order


def test_a_random_run_ends_although_the_program_polls():
    def main(loop):
        read = loop.fs.stat("f")

        def poll():
            if read.state == "pending":
                loop.set_immediate(poll)

        poll()

    for seed in range(10):
        assert len(lg.simulate(main, files=FILES, seed=seed).steps) < 120


def test_a_late_operation_comes_although_other_io_polls_for_it():
    async def main(loop):
        awaited = loop.fs.stat("f")
        while awaited.state == "pending":
            await loop.fs.stat("f")

    options = {"files": FILES, "stack": False, "inline": True}
    first = lg.simulate(main, seed=0, **options).schedule.split("-")
    schedule = next(word for word in first if word.startswith("late"))
    assert 1000 < len(lg.simulate(main, schedule=schedule, **options).steps) < 2100


def test_a_plain_coroutine_that_matters_in_one_order_of_the_same_lines_is_caught():
    def main(loop):
        done = []

        async def nothing():
            pass

        async def read(name):
            await loop.fs.stat("f")
            done.append(name)
            if done == ["b"]:
                loop.queue_microtask(print, "microtask")
            await nothing()
            print(name)
            if done == ["a"]:
                loop.queue_microtask(print, "microtask")

        loop.async_function(read)("a")
        loop.async_function(read)("b")

    lg.simulate(main, files=FILES)
    with pytest.raises(lg.CoroutineOrderError):
        lg.check_prediction(main, ["b", "a", "microtask"], files=FILES)
    with pytest.raises(lg.CoroutineOrderError):
        lg.explore(main, files=FILES)


@pytest.mark.parametrize(("count", "usual"), [(3, ["after", "helper"]), (20, ["helper", "after"])])
def test_a_plain_coroutine_that_only_some_schedules_call_is_caught(count, usual):
    async def helper():
        print("helper")

    async def main(loop):
        await loop.Promise.all([loop.queue_work(int) for _ in range(count)])
        first, second = loop.fs.stat("f"), loop.fs.stat("f")
        if await loop.Promise.race([first.then(lambda: True), second.then(lambda: False)]):
            print(*usual, sep="\n")
        else:
            started = helper()
            print("after")
            await started

    lg.simulate(main, files=FILES)
    with pytest.raises(lg.CoroutineOrderError):
        lg.explore(main, files=FILES, max_runs=200)


def test_the_report_owns_up_to_the_longest_lag():
    many, few = (lg.explore(partial(reads, n), files=FILES, max_runs=4) for n in (101, 20))
    assert "That leaves out a race" in str(many) and "leaves out" not in str(few)
