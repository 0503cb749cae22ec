import itertools
import re
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context

import pytest

import loopglass as lg
from loopglass.cli import main as command
from tests.experiments import programs
from tests.experiments.chance import score
from tests.experiments.programs import FILES, crashes_if_timer_wins, read_all, timeout_and_immediate
from tests.oracle.generator import Generator
from tests.oracle.node_programs import RacyGenerator


def orders(result):
    return {"".join(outcome.output) for outcome in result.outcomes}


def test_timeout_and_immediate_go_both_ways():
    result = lg.explore(timeout_and_immediate)
    assert [outcome.output for outcome in result.outcomes] == [
        ["immediate", "timeout"],
        ["timeout", "immediate"],
    ]
    assert result.complete
    assert result.outcomes[0].schedule == "default"
    assert len(lg.explore(timeout_and_immediate, jitter=0, costs=False).outcomes) == 1


def test_from_an_io_callback_they_do_not_race():
    def main(loop):
        loop.fs.read_file("a", callback=lambda *_: timeout_and_immediate(loop))

    assert orders(lg.explore(main, files=FILES, jitter=3)) == {"immediatetimeout"}


def test_jitter_is_a_total():
    def main(loop):
        loop.set_timeout(print, 4, "a")
        loop.set_timeout(print, 1, "b")

    assert orders(lg.explore(main, jitter=2)) == {"ba"}
    assert orders(lg.explore(main, jitter=3)) == {"ba", "ab"}


def test_six_reads_take_one_run_for_each_order():
    result = lg.explore(partial(read_all, "abcdef"), files=FILES, max_runs=720)
    assert orders(result) == set(map("".join, itertools.permutations("abcdef")))
    assert (result.runs, result.complete) == (720, True)


def test_a_page_tries_each_order_of_independent_completions_once():
    result = lg.explore(partial(read_all, "abcde"), host="browser", files=FILES)
    assert (len(result.outcomes), result.runs, result.complete) == (120, 120, True)


def test_a_page_holds_a_completion_back_for_a_timer_that_it_would_clear():
    def main(loop):
        timers = []
        loop.fs.read_file("a").then(lambda: timers.append(loop.set_timeout(print, 5, "t")))
        loop.fs.read_file("b").then(lambda: (print("b"), list(map(loop.clear_timeout, timers))))

    assert orders(lg.explore(main, host="browser", files=FILES)) == {"b", "tb", "bt"}


@pytest.mark.parametrize(
    ("latency", "expected"),
    [
        ({"a": 30, "b": 10}, {"bta"}),
        ({"a": (5, 15), "b": 10}, {"abt", "bat"}),
        ({"a": (5, 30), "b": 10}, {"abt", "bat", "bta"}),
        ({"b": 10}, {"abt", "bat", "bta"}),
    ],
)
def test_latencies_bound_the_orders(latency, expected):
    def main(loop):
        read_all("ab", loop)
        loop.set_timeout(print, 20, "t")

    assert orders(lg.explore(main, files=FILES, latency=latency, costs=False)) == expected


@pytest.mark.parametrize("host", ["node", "browser"])
def test_a_completion_may_come_at_any_time_between_timers(host):
    def main(loop):
        loop.set_timeout(print, 100, "a")
        loop.set_timeout(print, 120, "b")
        loop.fetch("http://example.test/").then(lambda _: loop.set_timeout(print, 50, "r"))

    explore = partial(lg.explore, main, host=host, routes={"/": "text"})
    assert orders(explore()) == {"rab", "arb", "abr"}
    assert orders(explore(latency=(10, 60))) == {"rab", "arb"}
    assert orders(explore(latency=10)) == {"rab"}


@pytest.mark.parametrize("host", ["node", "browser"])
def test_promises_alone_never_race(host):
    for seed in range(15):
        result = lg.explore(Generator(seed, throws=False).program().main(), host=host, jitter=3)
        assert (len(result.outcomes), result.complete) == (1, True)


def test_schedules_replay_and_seeds_stay_among_the_outcomes():
    for seed in range(25):
        main = RacyGenerator(seed).program().main()
        outcomes = lg.explore(main, jitter=2).outcomes
        for outcome in outcomes:
            assert lg.simulate(main, schedule=outcome.schedule, jitter=0).output == outcome.output
        for run_seed in range(4):
            trace = lg.simulate(main, seed=run_seed, jitter=2)
            assert trace.output in [outcome.output for outcome in outcomes]
            assert lg.simulate(main, schedule=trace.schedule).order == trace.order


def test_seeds_give_both_orders_and_repeat():
    firsts = [lg.simulate(timeout_and_immediate, seed=seed).output[0] for seed in range(30)]
    assert set(firsts) == {"timeout", "immediate"}
    assert firsts == [lg.simulate(timeout_and_immediate, seed=n).output[0] for n in range(30)]


def test_errors_are_outcomes():
    passes, crashes = lg.explore(crashes_if_timer_wins).outcomes
    assert (passes.output, passes.error) == (["yes"], None)
    assert isinstance(crashes.error, KeyError)
    with pytest.raises(lg.ProgramError) as stopped:
        lg.simulate(crashes_if_timer_wins, schedule=crashes.schedule)
    assert stopped.value.trace.schedule == crashes.schedule
    assert lg.explore(crashes_if_timer_wins, check=lambda _: True).failure == crashes


def test_a_deadlock_is_an_outcome_and_an_endless_program_an_error():
    async def main(loop):
        promise, resolve, _ = loop.Promise.with_resolvers()
        immediate = loop.set_immediate(resolve)
        loop.set_timeout(loop.clear_immediate, 0, immediate)
        await promise

    assert [type(one.error) for one in lg.explore(main).outcomes] == [type(None), lg.Runaway]
    with pytest.raises(lg.Runaway):
        lg.explore(lambda loop: loop.set_interval(int, 5), max_steps=100)
    assert lg.explore(lambda loop: loop.set_interval(print, 5), until=12).complete


def test_check_finds_the_simplest_failing_schedule():
    main = partial(read_all, "abc")
    result = lg.explore(main, files=FILES, check=lambda trace: trace.output[0] != "c")
    assert result.failure.output == ["c", "a", "b"]
    assert result.failure.schedule in str(result)
    assert lg.explore(main, files=FILES, check=lambda trace: None).failure is None


def test_past_max_runs_it_samples_and_says_so(capsys):
    explore = partial(lg.explore, partial(read_all, FILES), files=FILES, max_runs=60)
    result = explore(progress=True, check=programs.ends_with_a)
    assert (result.runs, result.complete, result.sampled) == (60, False, 30)
    assert "not complete" in str(result)
    assert "not complete" in result._repr_html_()
    assert "exploring [" in capsys.readouterr().err
    assert explore(seed=1).outcomes == explore(seed=1).outcomes != explore(seed=2).outcomes
    failure = result.failure
    replayed = lg.simulate(partial(read_all, FILES), files=FILES, schedule=failure.schedule)
    assert replayed.output[-1] == "a"


@pytest.mark.parametrize("varying", ["output", "steps"])
def test_a_nondeterministic_program_is_reported(varying):
    runs = itertools.count()

    def main(loop):
        if varying == "output":
            print(next(runs) // 8)
        elif next(runs):
            loop.queue_microtask(int)
        timeout_and_immediate(loop)

    with pytest.raises(lg.Nondeterministic, match="nondeterministic"):
        lg.explore(main)


def test_a_plain_coroutine_is_caught_under_any_schedule():
    def main(loop):
        async def inner():
            print("inner")

        async def outer():
            loop.queue_microtask(print, "microtask")
            await inner()
            print("outer")

        timer = loop.set_timeout(outer, 0)
        loop.set_immediate(loop.clear_timeout, timer)

    seen = []
    with pytest.raises(lg.ProgramError, match="async_function"):
        lg.explore(main, check=lambda trace: seen.append(trace))
    assert len(lg.explore(main, inline=True).outcomes) == 2


def test_frames_race_with_zero_timers():
    def main(loop):
        loop.request_animation_frame(lambda: print("f"))
        loop.set_timeout(print, 0, "t")

    assert orders(lg.explore(main, host="browser")) == {"ft", "tf"}


def speaks(loop, name):
    loop.parent.post_message(name)


def test_messages_of_workers_race():
    def main(loop):
        for name in "ab":
            loop.Worker(speaks, name).on("message", print)

    result = lg.explore(main)
    assert orders(result) == {"ab", "ba"}
    assert all(one.trace.output == one.output for one in result.outcomes)
    assert "outcome 2" in str(result)
    assert lg.check_prediction(main, ["b", "a"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"schedule": "nonsense"}, "no schedule"),
        ({"schedule": "slip900"}, "doesn't fit"),
        ({"schedule": "completion0.999999999"}, "doesn't fit"),
        ({"schedule": 3}, "needs a string"),
        ({"schedule": "default", "seed": 1}, "not both"),
        ({"seed": "x"}, "whole number"),
        ({"seed": 1, "jitter": -1}, "jitter must be"),
    ],
)
def test_bad_steering_is_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lg.simulate(timeout_and_immediate, **options)


def test_reports_mark_the_difference_and_keep_text_as_text():
    def main(loop):
        print("<script>\x1b")
        timeout_and_immediate(loop)

    result = lg.explore(main)
    assert re.search(r"^> immediate +> timeout$", str(result), re.M)
    assert re.search(r"1 ms slipped by .* so timeout .* in place of immediate", str(result))
    assert "\x1b" not in str(result)
    assert "<script>" not in result._repr_html_()
    assert result._repr_html_().count("the first difference") == 2


def test_the_command_explores_and_replays(tmp_path, capsys):
    file = tmp_path / "race.py"
    file.write_text(f"from {programs.__name__} import timeout_and_immediate as main")
    assert command([str(file), "--explore"]) == 0
    result = lg.explore(timeout_and_immediate)
    assert capsys.readouterr().out == f"{result}\n"
    assert command([str(file), "-q", "--schedule", result.outcomes[1].schedule]) == 0
    assert capsys.readouterr().out == "timeout\nimmediate\n"


def test_by_chance_agrees_with_the_search():
    marked, wrong, missed = score(120)
    assert marked > 20
    assert wrong + missed <= marked // 10


@pytest.fixture(params=["threads", "processes", "dask"])
def executor(request):
    if request.param == "threads":
        with ThreadPoolExecutor(2) as pool:
            yield pool
    elif request.param == "processes":
        with ProcessPoolExecutor(2, get_context("spawn")) as pool:
            yield pool
    else:
        from distributed import Client

        with Client(
            n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0", host="127.0.0.1"
        ) as client:
            yield client.get_executor()


def test_a_local_function_gets_to_any_executor(executor):
    def race(loop):
        timeout_and_immediate(loop)

    assert len(lg.explore(race, check=lambda trace: True, executor=executor).outcomes) == 2
    [row] = lg.sweep(lambda n: {"half": n / 2}, n=[3], executor=executor)
    assert row["half"] == 1.5


@pytest.mark.parametrize("leave", ["process.exit({})", "process.exitCode = {}"])
def test_an_exit_status_is_part_of_the_outcome(leave):
    source = f"setTimeout(() => {leave.format(3)}); setImmediate(() => {leave.format(0)})"
    errors = [outcome.error for outcome in lg.explore(lg.js.program(source)).outcomes]
    assert sorted(map(repr, errors)) == ["None", "SystemExit(3)"]


def test_executors_give_the_same_results(executor):
    for main, options in [
        (partial(read_all, "abcd"), {"check": programs.ends_with_a}),
        (partial(read_all, FILES), {"check": programs.ends_with_a, "max_runs": 80}),
        (crashes_if_timer_wins, {}),
    ]:
        here = lg.explore(main, files=FILES, **options)
        there = lg.explore(main, files=FILES, executor=executor, **options)
        assert vars(there) == vars(here)
    sweep = partial(lg.sweep, programs.pool_jobs, jobs=[2, 8, "x"], pool_size=[1, 4], repeats=2)
    assert sweep(executor=executor) == sweep()
    first, second = (lg.sweep(programs.measured, n=[1], executor=executor) for _ in range(2))
    assert first != second
