import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import loopglass as lg


def test_run_returns_what_main_gives():
    async def main(loop):
        return await loop.sleep(1, "awaited")

    assert lg.run(main) == "awaited"
    assert lg.run(lambda loop: 3) == 3
    assert lg.run(lambda loop: loop.sleep(1, "promised")) == "promised"


def test_run_raises_what_main_raises_even_if_a_listener_heard():
    async def main(loop):
        loop.on("unhandled_rejection", lambda: None)
        raise KeyError

    with pytest.raises(KeyError):
        lg.run(main)


def test_until_stops_an_endless_program():
    def main(loop):
        loop.set_interval(lambda: print(loop.now), 10)

    assert lg.simulate(main, until=30).output == ["10.0", "20.0", "30.0"]
    assert lg.run(lambda loop: loop.sleep(10**6), until=5) is None


def test_a_failed_simulation_keeps_its_cause_and_its_trace():
    def main(loop):
        print("so far", end="")
        loop.set_timeout(lambda: {}["key"], 1)

    with pytest.raises(lg.ProgramError, match="KeyError") as stopped:
        lg.simulate(main)
    assert stopped.value.trace.errors == [stopped.value.__cause__]
    assert stopped.value.trace.output == ["so far"]


def test_a_runaway_names_the_culprit_and_what_it_starves():
    def main(loop):
        def again():
            loop.queue_microtask(again)

        loop.set_timeout(print, 0, label="poor timer")
        again()

    with pytest.raises(lg.Runaway, match=r"again .*microtask.*starves poor timer") as stopped:
        lg.simulate(main, max_steps=100)
    assert set(stopped.value.trace.order) == {"script", "again"}
    assert len(lg.simulate(lambda loop: loop.next_tick(int), max_steps=2).steps) == 2


@pytest.mark.parametrize("start", [lg.run, lg.simulate])
def test_a_main_that_can_never_finish_names_its_promise(start):
    async def main(loop):
        forgotten, _, _ = loop.Promise.with_resolvers()
        await forgotten

    with pytest.raises(lg.Runaway, match=r"test_running\.py:\d+ it waits on `forgotten`"):
        start(main)


def test_a_step_that_really_took_long_is_marked():
    trace = lg.simulate(lambda loop: loop.next_tick(threading.Event().wait, 0.06))
    assert trace.steps[1].slow
    assert "slow" in str(trace).splitlines()[2]


def test_it_works_inside_a_running_asyncio_loop():
    async def notebook():
        return lg.run(lambda loop: loop.sleep(1, "inside")), await asyncio.sleep(0.001, "after")

    assert asyncio.run(notebook()) == ("inside", "after")


def test_output_is_captured_per_loop_and_other_threads_pass_through(capsys):
    together = threading.Barrier(3, timeout=60)

    def simulate(name):
        def main(loop):
            together.wait()
            print(name)
            together.wait()

        return lg.simulate(main).output

    with ThreadPoolExecutor(2) as pool:
        outputs = pool.map(simulate, "ab")
        together.wait()
        print("outside")
        together.wait()
        assert list(outputs) == [["a"], ["b"]]
    assert capsys.readouterr().out == "outside\n"


def test_a_simulation_may_run_inside_another():
    def outer(loop):
        print(lg.simulate(lambda inner: print("inner")).output)

    assert lg.simulate(outer).output == ["['inner']"]


def test_call_threadsafe_wakes_a_sleeping_loop_and_loses_nothing():
    with lg.Loop() as loop:
        seen, release = [], loop.keep_alive()

        def send():
            for number in range(5000):
                loop.call_threadsafe(seen.append, number)
            loop.call_threadsafe(release)

        thread = threading.Timer(0.02, send)
        thread.start()
        loop.run()
        thread.join()
    assert seen == list(range(5000))


def test_dir_lists_what_users_have_and_not_what_the_package_shares():
    with lg.Loop(clock="virtual", trace=True) as loop:
        names = set(dir(loop))
    assert names >= {"set_timeout", "fs", "host", "parent", "random", "Promise"}
    assert not names & {"core", "callback", "held", "page", "run_until", "watcher", "endpoints"}
    assert not names & {"fetch_client", "page_notes", "route_note", "run_around", "served_folder"}
