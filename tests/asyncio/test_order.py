"""The order of CPython's loop, and how a trace shows and explains it."""

import asyncio
import sys
from contextlib import closing
from pathlib import Path

import pytest

import loopglass as lg
import loopglass.asyncio
from loopglass.asyncio.script import from_file
from tests.asyncio.compare import differences

CASES = sorted(Path(__file__).with_name("cases").glob("*.py"))


def simulate(main, **options):
    return lg.simulate(main, host="asyncio", **options)


def test_random_programs_print_what_cpython_prints():
    assert {seed: wrong for seed in range(40) if (wrong := differences(seed)[0])} == {}


@pytest.mark.parametrize("case", CASES, ids=lambda path: path.stem)
def test_a_script_prints_what_it_does_under_python(case):
    if sys.version_info < (3, 11) and "asyncio.timeout" in case.read_text():
        pytest.skip("asyncio.timeout came with Python 3.11")
    trace = simulate(from_file(str(case), case.read_bytes(), []))
    assert trace.output == case.with_suffix(".txt").read_text().splitlines()


@pytest.mark.parametrize("count", [20, 300])
def test_timers_for_the_very_same_time_come_in_heapqs_order(count):
    async def main():
        loop, order = asyncio.get_running_loop(), []
        when = loop.time() + 0.002
        timers = [loop.call_at(when, order.append, number) for number in range(count)]
        for timer in timers[1::4] + timers[2::4] + timers[7::8]:
            timer.cancel()
        done = loop.create_future()
        loop.call_at(when + 0.001, done.set_result, None)
        await done
        print(order)
        return order

    expected = asyncio.run(main())
    assert expected != sorted(expected)
    assert loopglass.asyncio.run(main()) == expected
    assert simulate(main).output == [str(expected)]


def test_virtual_times_are_round_and_finer_than_a_millisecond():
    async def main(loop):
        for delay in (0.0001, 0.0002, 3600):
            await asyncio.wait_for(asyncio.sleep(delay), 9999)
            print(loop.time())

    assert simulate(main).output == ["0.0001", "0.0003", "3600.0003"]


def test_a_program_that_waits_for_the_clock_to_pass_a_deadline_ends():
    def rearms(loop):
        def check():
            if loop.time() <= 0.3:
                loop.call_at(0.3, check)
            else:
                print("passed")

        loop.call_later(0.1, check)

    async def yields(loop):
        while loop.time() < 0.01:
            await asyncio.sleep(0)
        print("passed")

    assert simulate(rearms).output == simulate(yields).output == ["passed"]


async def two_workers():
    async def work(queue, delay):
        await asyncio.sleep(delay)
        print("got", await queue.get())

    queue = asyncio.Queue()
    slow = asyncio.create_task(work(queue, 2), name="slow")
    quick = asyncio.create_task(work(queue, 1))
    await asyncio.sleep(3)
    queue.put_nowait(1)
    queue.put_nowait(2)
    await asyncio.gather(slow, quick)


def test_steps_carry_the_tasks_name_and_line_and_survive_saving(tmp_path):
    first_line = two_workers.__code__.co_firstlineno
    simulate(two_workers).save(tmp_path / "trace.json")
    trace = lg.Trace.load(tmp_path / "trace.json")
    lines = [step.location.line - first_line for step in trace.steps if step.label == "slow"]
    assert lines == [1, 2, 3]
    last_sleep = max(step.index for step in trace.steps if step.started_at == 2000)
    assert [(task.name, task.awaits.split(".")[-1]) for task in trace.tasks_after(last_sleep)] == [
        ("Task-1 (two_workers)", "sleep"),
        ("slow", "get"),
        ("Task-3 (work)", "get"),
    ]
    assert {task.state for task in trace.tasks_after(-1)} == {"done"}
    assert trace.stats and trace.to_perfetto() and "slow" in trace.to_svg() + trace.to_html()


def test_the_replayed_queues_are_the_live_ones():
    seen = []

    def main(loop):
        def look():
            seen.append(loop.engine.queues())

        for delay in (2, 0, 1, 1):
            loop.call_later(delay, look)
        loop.call_later(5, look).cancel()
        loop.call_soon(look)

    trace = simulate(main)
    assert seen == [trace.queues_at(index) for index in range(1, 6)]
    assert [len(entries) for entries in seen[0].values()] == [1, 0, 3]


def test_why_gives_asyncios_rules():
    def main(loop):
        loop.call_later(0, print, "timer")
        loop.call_soon(print, "one")
        loop.call_soon(print, "two")
        loop.call_later(1, print, "late")

    trace = simulate(main)
    assert "Even with no delay, a timer joins" in trace.why("one", "timer")
    assert "queued both, in this order" in trace.why("one", "two")
    assert "not due until 1000 ms" in trace.why("timer", "late")
    assert "was not due until 3000 ms" in simulate(two_workers).why("got 1", 4)
    verdict = lg.check_prediction(main, ["timer", "one", "two", "late"], host="asyncio")
    assert not verdict and "ready queue" in str(verdict)


def tied_timers(loop, first, second):
    when = loop.time() + 0.001
    loop.call_at(when, first)
    loop.call_at(when, second)


def timer_and_later_callback(loop, first, second):
    loop.call_soon(loop.call_soon, second)
    loop.call_later(0, first)


def callback_and_its_child(loop, first, second):
    loop.call_soon(first, lambda: loop.call_soon(second))


@pytest.mark.parametrize(
    ("schedule", "reason"),
    [
        (tied_timers, "was set first"),
        (timer_and_later_callback, "joined the ready queue when a turn began"),
        (callback_and_its_child, "a step runs to its end before another begins"),
    ],
)
def test_why_gives_the_rule_behind_cpythons_order(schedule, reason):
    ran = []

    async def main():
        done = asyncio.Event()

        def first(then=lambda: None):
            then()
            ran.append("first")

        def second():
            ran.append("second")
            done.set()

        schedule(asyncio.get_running_loop(), first, second)
        await done.wait()

    asyncio.run(main())
    assert reason in simulate(main).why("first", "second")
    assert ran == ["first", "second"] * 2


def test_explore_varies_close_timers_and_never_the_ready_queue():
    def racing(first, second):
        def main(loop):
            loop.call_later(first, print, "a")
            loop.call_later(second, print, "b")
            loop.call_soon(print, 1)
            loop.call_soon(print, 2)

        return sorted("".join(one.output) for one in lg.explore(main, host="asyncio").outcomes)

    assert racing(0.0105, 0.01) == ["12ab", "12ba"]
    assert racing(0.01, 0.01) == ["12ab"]
    assert racing(0.02, 0.01) == ["12ba"]


def test_other_hosts_point_to_this_one():
    async def main(_):
        await asyncio.sleep(1)

    with pytest.raises(lg.ProgramError, match='host="asyncio"'):
        lg.simulate(main)
    with closing(lg.Loop("asyncio")) as loop, pytest.raises(lg.HostError, match="set_timeout"):
        loop.set_timeout(print)
