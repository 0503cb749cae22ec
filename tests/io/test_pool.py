import asyncio
import contextvars
import gc
import signal
import sys
import threading
import weakref

import pytest

import loopglass as lg
from tests.io.backends import run


def test_results_errors_and_context(loop):
    user = contextvars.ContextVar("user")

    async def spawned():
        pass

    def main(loop):
        user.set("ada")
        jobs = [(pow, 2, 10), (int, "x"), (user.get,), (spawned,), (loop.block, 1)]
        return loop.Promise.all_settled(loop.queue_work(*job) for job in jobs)

    power, failed, who, coroutine, blocked = run(loop, main)
    assert (power.value, who.value, blocked.status) == (1024, "ada", "fulfilled")
    assert type(failed.reason) is ValueError and type(coroutine.reason) is TypeError


@pytest.mark.parametrize("size", [1, 4, 9])
def test_exactly_pool_size_jobs_run_at_once(backend, size):
    together = threading.Barrier(size)

    def work():
        together.wait(30)
        return threading.get_ident()

    def main(loop):
        return loop.Promise.all(loop.queue_work(work) for _ in range(3 * size))

    threads = set(lg.run(main, backend=backend, pool_size=size))
    assert len(threads) == size and threading.get_ident() not in threads


def test_timers_and_files_go_on_while_the_pool_is_full(backend):
    go_on = threading.Event()

    async def main(loop):
        work = loop.queue_work(go_on.wait, 30)
        await loop.sleep(1)
        await loop.fs.stat(".")
        go_on.set()
        return await work

    assert lg.run(main, backend=backend, pool_size=1) is True


def test_close_waits_for_started_work_and_drops_the_rest(backend):
    started, ran = threading.Event(), []

    def first():
        started.set()
        while not loop.closed:
            pass
        ran.append("first")

    with lg.Loop(backend=backend, pool_size=1) as loop:
        loop.queue_work(first)
        loop.queue_work(ran.append, "second")
        started.wait(30)
    assert ran == ["first"]


def test_after_ctrl_c_close_does_not_wait_for_work(backend):
    started, go_on, ended = threading.Event(), threading.Event(), threading.Event()

    def work():
        started.set()
        go_on.wait(30)
        ended.set()

    def main(loop):
        loop.queue_work(work)
        started.wait(30)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lg.run(main, backend=backend)
    assert not ended.is_set()
    go_on.set()
    assert ended.wait(30)


def test_a_loop_may_be_freed_by_its_own_pool_thread(backend):
    go_on, freed = threading.Event(), threading.Event()
    loop = lg.Loop(backend=backend, pool_size=1)
    loop.queue_work(lambda _: go_on.wait(30), loop)
    loop.queue_work(lambda: None)
    watcher = weakref.ref(loop, lambda _: freed.set())
    del loop
    go_on.set()
    while not freed.wait(0.005):
        gc.collect()
    assert watcher() is None


@pytest.mark.parametrize("size", [0, 1025, 1.5])
def test_bad_pool_sizes(size):
    with pytest.raises((ValueError, TypeError), match="pool_size"):
        lg.Loop(pool_size=size)


def test_work_that_ends_between_two_runs_is_delivered_under_asyncio(backend):
    async def under_asyncio():
        asyncio.get_running_loop().add_signal_handler(signal.SIGUSR2, print)
        with lg.Loop(backend=backend, pool_size=1) as loop:
            first_is_done = threading.Event()

            def start():
                loop.queue_work(int).then(lambda: finish.set())
                loop.queue_work(lambda: (first_is_done.set(), finish.wait()))
                first_is_done.wait()

            loop.queue_microtask(start)
            loop.step()
            loop.run()

    finish = threading.Event()
    asyncio.run(under_asyncio())
    assert finish.is_set()


def test_jobs_in_quick_succession_each_run_once_and_in_order(backend):
    started = []
    with lg.Loop(backend=backend, pool_size=1) as loop:
        jobs = [loop.queue_work(started.append, number) for number in range(3000)]
        assert run(loop, lambda loop: loop.Promise.all(jobs)) == [None] * 3000
    assert started == list(range(3000))


def test_a_job_finds_nothing_that_the_one_before_left_on_its_thread():
    local, variable = threading.local(), contextvars.ContextVar("variable", default=None)

    def job(number):
        found = sys.getprofile(), variable.get(), vars(local).copy() if number % 3 else {}
        variable.set(number)
        if number % 3 == 1:
            local.number = number
        elif number % 6 == 0:
            sys.setprofile(lambda *_: None)
        return found

    def main(loop):
        return loop.Promise.all([loop.queue_work(job, number) for number in range(300)])

    assert lg.run(main, pool_size=1) == [(None, None, {})] * 300
