"""How a simulated program starts and ends, its executors, and the words of a deadlock."""

import asyncio
import queue
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

import loopglass as lg

simulate = partial(lg.simulate, host="asyncio")
result_of = partial(lg.run, host="asyncio", clock="virtual")


def deadlock_of(main):
    with pytest.raises(lg.Runaway, match="deadlock") as raised:
        simulate(main)
    return str(raised.value)


def test_a_partial_is_given_the_loop_if_it_lacks_an_argument():
    async def main(seconds, loop):
        await asyncio.sleep(seconds)
        return loop is asyncio.get_running_loop()

    assert result_of(partial(main, 60)) is True


def test_only_an_exit_with_a_failing_status_is_an_error():
    async def main(status):
        print("leaving")
        sys.exit(status)

    assert simulate(partial(main, 0)).output == ["leaving"]
    with pytest.raises(SystemExit, match="3"):
        simulate(partial(main, 3))


def test_a_script_may_catch_an_interrupt_and_run_its_loop_again(capsys):
    def interrupt():
        raise KeyboardInterrupt

    def script():
        loop = asyncio.new_event_loop()
        loop.call_soon(interrupt)
        loop.call_soon(print, "still queued")
        try:
            loop.run_forever()
        except KeyboardInterrupt:
            print("caught")
        loop.run_until_complete(asyncio.sleep(0))
        loop.close()

    script()
    assert capsys.readouterr().out == "caught\nstill queued\n"
    assert simulate(script).output == ["caught", "still queued"]


def test_a_second_loop_is_refused_while_the_first_has_work():
    def script():
        asyncio.new_event_loop().call_soon(print, "queued")
        asyncio.new_event_loop()

    with pytest.raises(lg.ProgramError, match="one asyncio loop at a time"):
        simulate(script)


def test_a_loop_that_nothing_can_stop_is_reported():
    with pytest.raises(lg.Runaway, match="the loop can never stop"):
        simulate(lambda: asyncio.new_event_loop().run_forever())


def test_a_stopped_script_cannot_run_on_in_its_finally_block():
    reached = []

    def script():
        loop = asyncio.new_event_loop()
        try:
            loop.run_until_complete(asyncio.sleep(60))
        finally:
            loop.call_soon(reached.append, "tidied")
            loop.run_forever()

    assert "until=5 ms" in simulate(script, until=5).stopped
    assert reached == []


def test_a_simulation_may_run_inside_another():
    async def outer(loop):
        inner = result_of(lambda: asyncio.run(asyncio.sleep(60, "inner")))
        await asyncio.sleep(1)
        return inner, asyncio.get_running_loop() is loop

    assert result_of(outer) == ("inner", True)


def test_an_error_while_leftover_tasks_are_cancelled_is_reported():
    async def leftover():
        try:
            await asyncio.Event().wait()
        finally:
            raise KeyError("in cleanup")

    async def main():
        loop = asyncio.get_running_loop()
        loop.set_exception_handler(lambda _, about: reports.append(about["message"]))
        tasks.append(loop.create_task(leftover()))
        await asyncio.sleep(0)

    reports, tasks = [], []
    asyncio.run(main())
    simulate(main)
    assert reports == ["unhandled exception during asyncio.run() shutdown"] * 2


def test_a_task_factory_and_a_tasks_name_are_honoured():
    class Own(asyncio.Task):
        pass

    async def main(loop):
        named = loop.create_task(asyncio.sleep(0), name="mine")
        loop.set_task_factory(lambda loop, coro, **options: Own(coro, loop=loop, **options))
        made = loop.create_task(asyncio.sleep(0))
        await asyncio.gather(named, made)
        return named.get_name(), type(made)

    assert result_of(main) == ("mine", Own)


def test_an_unretrieved_error_is_not_lost_among_many_tasks():
    async def fail():
        raise KeyError("early")

    async def main(loop):
        loop.set_exception_handler(lambda _, about: reports.append(about["exception"].args))
        loop.create_task(fail())
        for _ in range(1100):
            await loop.create_task(asyncio.sleep(0))

    reports = []
    simulate(main)
    assert reports == [("early",)]


def test_the_loops_random_numbers_follow_the_seed():
    async def main(loop):
        print(loop.random.random())

    first, again, other = (simulate(main, seed=seed).output for seed in (1, 1, 2))
    assert first == again != other


def test_a_running_simulated_loop_refuses_to_close_and_debug_mode_checks_functions():
    async def main(loop):
        with pytest.raises(RuntimeError, match="Cannot close a running event loop"):
            loop.close()
        loop.set_debug(True)
        with pytest.raises(TypeError, match="coroutines cannot be used with run_in_executor"):
            loop.run_in_executor(None, main)
        return await loop.run_in_executor(None, abs, -1)

    assert result_of(main) == 1


def test_a_shutdown_without_waiting_cancels_only_what_has_not_started():
    async def main(loop):
        began, executor = loop.time(), ThreadPoolExecutor(1)
        first, second = (loop.run_in_executor(executor, time.sleep, 5) for _ in range(2))
        executor.shutdown(wait=False, cancel_futures=True)
        assert loop.time() == began
        await first
        return second.cancelled(), round(loop.time() - began)

    assert result_of(main) == (True, 5)


def test_two_threads_may_wait_for_one_executors_shutdown():
    async def main(loop):
        executor = ThreadPoolExecutor(1)
        work = loop.run_in_executor(executor, time.sleep, 5)

        def shut_down():
            executor.shutdown()
            return round(time.monotonic() - began)

        began = time.monotonic()
        return await asyncio.gather(work, *(asyncio.to_thread(shut_down) for _ in range(2)))

    assert result_of(main) == [None, 5, 5]


def test_the_loops_side_may_wait_for_an_event_with_a_timeout():
    async def main(loop):
        began, work = loop.time(), loop.run_in_executor(None, time.sleep, 60)
        outcome = threading.Event().wait(2), round(loop.time() - began)
        await work
        return outcome

    assert result_of(main) == (False, 2)


def test_a_loop_that_blocks_on_an_empty_queue_is_a_deadlock(monkeypatch):
    monkeypatch.setattr("loopglass.asyncio.threads._SECONDS_FOR_A_REAL_THREAD", 0)

    async def main(loop):
        loop.run_in_executor(None, time.sleep, 1)
        queue.SimpleQueue().get()

    with pytest.raises(lg.ProgramError, match="deadlock: the loop is blocked"):
        simulate(main)


def test_a_deadlock_names_a_plain_function_that_is_awaited():
    async def main(loop):
        await asyncio.wait([loop.create_future()])

    assert "waits for wait()" in deadlock_of(main)


def test_a_deadlock_of_many_tasks_counts_those_it_leaves_out():
    async def main():
        await asyncio.gather(*(asyncio.Event().wait() for _ in range(24)))

    report = deadlock_of(main)
    assert (report.count("waits for"), report.splitlines()[-1]) == (20, "  and 5 more")


def test_a_deadlock_names_a_thread_that_has_no_line_of_the_programs():
    async def main():
        await asyncio.to_thread(threading.Event().wait)

    assert "wait waits for a lock or an Event" in deadlock_of(main)
