"""Simulated threads sleep and wait as real ones do. Each `expected` is what CPython prints."""

import asyncio
import queue
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import loopglass as lg


def simulate(main, **options):
    return lg.simulate(main, host="asyncio", **options)


def prints(*expected):
    def mark(main):
        PROGRAMS.append(pytest.param(main, list(expected), id=main.__name__))
        return main

    return mark


PROGRAMS = []


def say_after(seconds, *words):
    for word in words:
        time.sleep(seconds)
        print(word)


@prints("a", "task", "b", "gave up", "c")
async def sleeps():
    asyncio.get_running_loop().call_later(0.3, print, "task")
    try:
        await asyncio.wait_for(asyncio.to_thread(say_after, 0.2, "a", "b", "c"), 0.5)
    except asyncio.TimeoutError:
        print("gave up")


@prints("a", "b", "loop", "c", "0.6")
async def a_blocked_loop():
    began = time.monotonic()
    work = asyncio.get_running_loop().run_in_executor(None, say_after, 0.2, "a", "b", "c")
    say_after(0.5, "loop")
    await work
    print(round(time.monotonic() - began, 1))


@prints("False False", "releasing", "got it")
async def a_lock_of_the_loops():
    lock = threading.Lock()

    def take():
        print(lock.acquire(blocking=False), lock.acquire(timeout=0.1))
        with lock:
            print("got it")

    with lock:
        work = asyncio.create_task(asyncio.to_thread(take))
        await asyncio.sleep(0.2)
        print("releasing")
    await work


async def deposits(lock):
    account = [0]

    def deposit():
        with lock:
            balance = account[0]
            time.sleep(0.1)
            account[0] = balance + 1

    work = asyncio.gather(*(asyncio.to_thread(deposit) for _ in range(3)))
    await asyncio.sleep(0.05)
    with lock:
        account[0] += 10
    await work
    print(account[0])


@prints("13", "13", "13", "1")
async def exclusion():
    for lock in (threading.Lock(), threading.RLock(), threading.Condition()):
        await deposits(lock)
    await deposits(threading.Semaphore(4))


@prints("idle", "item 0.3", "3")
async def a_queue_and_an_event():
    items, stop, began = queue.Queue(), threading.Event(), time.monotonic()

    def consume():
        while True:
            try:
                return print(items.get(timeout=0.2), round(time.monotonic() - began, 1))
            except queue.Empty:
                print("idle")

    def count():
        return sum(1 for _ in iter(lambda: stop.wait(0.1), True))

    asyncio.get_running_loop().call_later(0.3, items.put, "item")
    asyncio.get_running_loop().call_later(0.35, stop.set)
    print((await asyncio.gather(asyncio.to_thread(consume), asyncio.to_thread(count)))[1])


@prints("called", "slept", "last", "done")
async def calls_into_the_loop():
    loop = asyncio.get_running_loop()

    def work():
        loop.call_soon_threadsafe(print, "called")
        print(asyncio.run_coroutine_threadsafe(asyncio.sleep(0.1, "slept"), loop).result())
        loop.call_soon_threadsafe(print, "last")

    await asyncio.to_thread(work)
    print("done")


@prints("empty", "empty", "['a', 'b']", "late")
async def a_simple_queue():
    items, loop = queue.SimpleQueue(), asyncio.get_running_loop()

    def give_up(**patience):
        with pytest.raises(queue.Empty):
            items.get(**patience)
        print("empty")

    await asyncio.to_thread(give_up, timeout=0.1)
    await asyncio.to_thread(give_up, block=False)
    loop.call_later(0.1, lambda: (items.put("a"), items.put_nowait(item="b")))
    print(sorted(await asyncio.gather(*(asyncio.to_thread(items.get) for _ in "ab"))))
    loop.run_in_executor(None, lambda: (time.sleep(0.1), items.put("late")))
    print(items.get())


@prints("ValueError")
async def a_late_error():
    def fail():
        time.sleep(0.1)
        raise ValueError

    (error,) = await asyncio.gather(asyncio.to_thread(fail), return_exceptions=True)
    print(type(error).__name__)


@prints("SystemExit", "CancelledError")
async def errors_that_are_no_exception():
    def fail(kind):
        raise kind

    for kind in SystemExit, asyncio.CancelledError:
        try:
            await asyncio.to_thread(fail, kind)
        except kind:
            print(kind.__name__)


@prints("a", "b", "shut", "c", "shut", "e", "shut")
async def shutting_down_an_executor():
    def start(*words):
        pool = ThreadPoolExecutor(1)
        for word in words:
            asyncio.get_running_loop().run_in_executor(pool, say_after, 0.1, word)
        return pool

    with start("a", "b"):
        pass
    print("shut")
    pool = start("c", "d")
    await asyncio.sleep(0.05)
    pool.shutdown(cancel_futures=True)
    print("shut")
    await asyncio.to_thread(start("e").shutdown)
    print("shut")


@prints("a", "cannot schedule new futures after shutdown")
async def using_an_executor_after_its_shutdown():
    loop = asyncio.get_running_loop()
    with ThreadPoolExecutor(1) as pool:
        await loop.run_in_executor(pool, print, "a")
    try:
        await loop.run_in_executor(pool, print, "b")
    except RuntimeError as error:
        print(error)


@prints("late")
async def an_executor_that_nobody_awaits():
    asyncio.get_running_loop().run_in_executor(ThreadPoolExecutor(1), say_after, 0.1, "late")


@pytest.mark.parametrize(("main", "expected"), PROGRAMS)
def test_it_prints_what_cpython_does(main, expected):
    trace = simulate(main)
    assert (trace.output, trace.errors) == (expected, [])


@pytest.mark.parametrize("make_lock", [threading.Lock, threading.RLock])
def test_a_lock_excludes_under_every_schedule(make_lock):
    found = lg.explore(lambda: deposits(make_lock()), host="asyncio", jitter=0)
    assert found.complete and found.runs > 1
    assert [outcome.output for outcome in found.outcomes] == [["13"]]


def test_a_deadlock_names_the_threads_and_leaves_their_locks_free():
    left, right, never = threading.Lock(), threading.Lock(), threading.Event()

    def take(first, second):
        try:
            with first:
                time.sleep(1)
                second.acquire()
        finally:
            print("never")

    def listen():
        never.wait()

    def consume(items):
        items.get()

    async def main():
        calls = (take, left, right), (take, right, left), (listen,), (consume, queue.SimpleQueue())
        await asyncio.gather(*(asyncio.to_thread(*call) for call in calls))

    with pytest.raises(lg.ProgramError) as caught:
        simulate(main)
    assert str(caught.value).count("waits for a lock on `second`\n    second.acquire()") == 2
    assert "the thread of listen, at " in str(caught.value)
    assert "waits for Event.wait() on `never`" in str(caught.value)
    assert "waits for SimpleQueue.get() on `items`" in str(caught.value)
    assert caught.value.trace.output == []
    assert not (left.locked() or right.locked())


def test_a_loop_that_blocks_on_what_no_thread_will_release_is_a_deadlock(monkeypatch):
    monkeypatch.setattr("loopglass.asyncio.threads._SECONDS_FOR_A_REAL_THREAD", 0)

    async def main(loop):
        event = threading.Event()
        loop.run_in_executor(None, time.sleep, 1)
        event.wait()

    with pytest.raises(lg.ProgramError, match="deadlock: the loop is blocked"):
        simulate(main)


def test_a_thread_that_never_ends_is_stopped():
    def sleep_for_ever():
        while True:
            time.sleep(1)

    def spin():
        time.sleep(1)
        while True:
            pass

    assert simulate(lambda: asyncio.to_thread(sleep_for_ever), until=5500).ended_at == 5500
    with pytest.raises(lg.Runaway, match="one step was still running"):
        simulate(lambda: asyncio.to_thread(spin), timeout=0.05)


@pytest.mark.parametrize("kind", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_an_executor_s_initializer_is_refused_by_name(kind):
    async def main():
        await asyncio.get_running_loop().run_in_executor(pool, print, "ran")

    with kind(1, initializer=print) as pool, pytest.raises(lg.ProgramError, match="initializer="):
        lg.simulate(main, host="asyncio")
