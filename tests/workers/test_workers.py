"""What a worker does on both hosts and both clocks."""

import dataclasses
import enum
import functools
import gc
import os
import signal
import sys
import threading
import traceback
import weakref

import pytest

import loopglass as lg
from tests.workers.helpers import wait_until_gone, watch

SEEN = []


@dataclasses.dataclass
class Point:
    x: int

    def seen(self):
        return SEEN


class Colour(enum.Enum):
    RED = 1


class Refused(Exception):
    def __init__(self, code, why):
        super().__init__(f"{code}: {why}")
        self.code = code


@functools.cache
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


@pytest.fixture(params=["node-virtual", "browser-virtual", "node-real", "browser-real"])
def anywhere(request):
    with lg.Loop(*request.param.split("-")) as loop:
        yield loop


@pytest.fixture(params=["virtual", "real"])
def node(request):
    with lg.Loop("node", request.param) as loop:
        yield loop


def echo(loop, count):
    def reply(value):
        nonlocal count
        loop.parent.post_message(value)
        count -= 1
        if not count:
            loop.parent.close()

    loop.parent.on("message", reply)


def test_messages_are_copies_and_keep_their_order(anywhere):
    values = [None, 0, "é", b"\0", [1, {"a": (2.5, {3})}], Point(1), Colour.RED, *range(3000)]
    values.append([*range(5000), Point(2)])
    worker = anywhere.Worker(echo, len(values) + 1)
    log = watch(worker)
    changing = [1]
    for value in [changing, *values]:
        worker.post_message(value)
    changing.append(2)
    anywhere.run()
    assert log == [*(("message", value) for value in [[1], *values]), ("exit", 0)]
    assert worker.exit_code == 0
    assert Point(1).seen() is SEEN  # the class is still the one that was sent


def test_a_worker_shares_no_variable(node):
    captured = []

    def work(loop, given):
        for shared in SEEN, captured, given:
            shared.append(1)
        loop.parent.post_message((SEEN, fibonacci(80), loop.host, loop.clock))

    log = watch(node.Worker(work, given := []))
    node.run()
    assert log[0] == ("message", ([1], 23416728348467685, "node", node.clock))
    assert SEEN == captured == given == []
    assert node.parent is None


def test_messages_wait_for_a_listener_at_both_ends(anywhere):
    async def late(loop):
        await loop.sleep(20)
        echo(loop, 2)

    worker = anywhere.Worker(late)
    worker.post_message("a")
    worker.post_message("b")
    log = watch(worker, ["exit"])
    worker.on("exit", lambda: worker.on("message", log.append) and anywhere.sleep(1))
    anywhere.run()
    assert log == [("exit", 0), "a", "b"]


def test_no_message_is_lost_between_listeners(anywhere):
    worker = anywhere.Worker(lambda loop: [loop.parent.post_message(n) for n in range(6)])
    log = []

    async def read():
        for n in range(6):
            log.append(await anywhere.Promise(lambda resolve: worker.once("message", resolve)))
            if n % 2:
                await anywhere.sleep(2)

    alive = anywhere.keep_alive()
    anywhere.spawn(read()).then(alive)
    anywhere.run()
    assert log == list(range(6))


def test_each_message_is_a_task(anywhere):
    worker = anywhere.Worker(lambda loop: [loop.parent.post_message(n) for n in "ab"])
    log = []
    worker.on("message", lambda n: anywhere.queue_microtask(log.append, n.upper()) or log.append(n))
    anywhere.run()
    assert log == ["a", "A", "b", "B"]


def test_prints_reach_the_parents_streams(node, capsys):
    def work(loop):
        print("one", "é")
        print("oops", file=sys.stderr)
        print("no newline", end="")

    node.Worker(work)
    node.run()
    assert capsys.readouterr() == ("one é\nno newline", "oops\n")


def test_workers_nest(node):
    def outer(loop):
        inner = loop.Worker(lambda own, n: own.parent.post_message(n + 1), 1)
        inner.on("message", lambda n: loop.parent.post_message(n + 1))

    log = watch(node.Worker(outer))
    node.run()
    assert log == [("message", 3), ("exit", 0)]


def fail(loop):
    def inner():
        try:
            {}["key"]
        except KeyError as cause:
            raise Refused(403, "not today") from cause

    loop.parent.post_message("before")
    loop.set_timeout(inner, 1)
    loop.set_timeout(loop.parent.post_message, 30, "after")


def test_an_exception_reaches_error_with_its_traceback(anywhere):
    log = watch(anywhere.Worker(fail))
    anywhere.run()
    error = log[1][1]
    # A page's worker outlives its errors.
    after = [("message", "after")] if anywhere.host == "browser" else []
    assert log == [("message", "before"), ("error", error), *after, ("exit", 1)]
    assert (type(error), str(error), error.code) == (Refused, "403: not today", 403)
    text = "".join(traceback.format_exception(error))
    assert 'in inner\n    raise Refused(403, "not today") from cause' in text
    assert '{}["key"]' in text
    assert type(error.__cause__) is KeyError


def test_an_error_that_nobody_hears_is_uncaught(node):
    node.Worker(fail)
    with pytest.raises(Refused) as caught:
        node.run()
    assert caught.traceback[-1].name == "inner"


def test_errors_that_cannot_be_copied_still_arrive(loop):
    async def work(loop):
        raise ValueError("holds", threading.Lock())

    log = watch(loop.Worker(work))
    loop.run()
    assert type(log[0][1]) is ValueError
    assert "holds" in str(log[0][1])


def test_sys_exit_gives_the_code_after_the_last_messages(node):
    def work(loop):
        loop.set_interval(lambda: None, 1)
        for n in range(5000):
            loop.parent.post_message(n)
        sys.exit(7)

    log = watch(node.Worker(work))
    node.run()
    assert log == [*(("message", n) for n in range(5000)), ("exit", 7)]


def test_terminate_stops_an_endless_loop(anywhere, capsys):
    def work(loop):
        loop.parent.post_message("spinning")
        try:
            while True:
                loop.block(1)
        finally:
            print("a killed process would not say this")
            loop.parent.post_message("nor this")

    worker = anywhere.Worker(work)
    log = watch(worker)
    worker.on("message", lambda: worker.terminate().then(log.append))
    anywhere.run()
    assert log == [("message", "spinning"), ("exit", 1), 1]
    assert capsys.readouterr().out == ""
    worker.post_message("too late")
    assert worker.terminate().value == 1


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_every_posted_message_outlives_its_worker(node, ending, tmp_path):
    def work(loop, posted):
        for n in range(2000):
            loop.parent.post_message((n, bytes(1_000_000 if n == 1500 else 100)))
        posted.touch()
        loop.set_interval(int, 1000)

    def heard(message):
        got.append(message[0])
        if got == [0]:  # The parent reads nothing meanwhile, so the socket fills up.
            while not (tmp_path / "posted").exists():
                node.block(1)
            if ending == "kill" and worker.pid:
                os.kill(worker.pid, signal.SIGKILL)
            else:
                worker.terminate()

    got = []
    worker = node.Worker(work, tmp_path / "posted").on("message", heard)
    worker.on("exit", lambda: got.append("exit"))
    node.run()
    assert got == [*range(2000), "exit"]


def test_terminate_before_the_start(node):
    worker = node.Worker(echo, 1)
    log = watch(worker)
    worker.terminate()
    node.run()
    assert log == [("exit", 1)]


def test_an_unrefd_worker_ends_with_its_parent(node):
    threads = threading.active_count()
    worker = node.Worker(lambda loop: loop.set_interval(lambda: None, 5))
    worker.unref()
    node.advance(10)
    node.run()
    node.close()
    assert threading.active_count() <= threads
    with pytest.raises(lg.LoopError, match="closed"):
        worker.post_message(1)


def test_what_cannot_be_copied_is_named(loop):
    worker = loop.Worker(echo, 1)
    log = watch(worker)
    with pytest.raises(lg.DataCloneError, match=r"value\['a'\]\[1\], which is <unlocked _thread"):
        worker.post_message({"a": [0, threading.Lock()]})
    with pytest.raises(TypeError, match=r"value\.x, which is <generator"):
        worker.post_message(Point(n for n in ()))
    with open(__file__) as file, pytest.raises(TypeError, match="it is an open file"):
        worker.post_message(file)
    with pytest.raises(TypeError, match="<Worker echo>"):
        worker.post_message(worker)
    with pytest.raises(TypeError, match="nested so deeply"):
        worker.post_message(functools.reduce(lambda inner, _: [inner], range(100_000), []))
    worker.post_message("fine")
    loop.run()
    assert log == [("message", "fine"), ("exit", 0)]


def test_a_function_that_uses_the_parents_loop_is_refused(node):
    with pytest.raises(lg.DataCloneError, match=r"<lambda>'s variable node, .* its own loop"):
        node.Worker(lambda loop: node.sleep(1))
    node.run()


def test_bad_arguments(loop):
    with pytest.raises(TypeError, match=r"Worker\(\) needs a function"):
        loop.Worker("file.py")
    with pytest.raises(TypeError, match="name must be a string"):
        loop.Worker(print, name=3)
    with pytest.raises(ValueError, match="no 'mesage' event: it has 'message', 'error', 'exit'"):
        loop.Worker(echo, 1).on("mesage", print)


@pytest.mark.parametrize("clock", ["virtual", "real"])
@pytest.mark.parametrize("has_run", [False, True])
def test_an_abandoned_loop_is_collected_with_its_workers(clock, has_run, capsys):
    def work(loop):
        try:
            loop.block(1_000_000)
        finally:
            print("not shown")

    earlier = set(threading.enumerate())
    loop = lg.Loop(clock=clock)
    workers = [loop.Worker(work) for _ in range(2)]
    pids = [worker.pid for worker in workers]
    runners = [weakref.ref(worker._runner) for worker in workers]
    if has_run:
        loop.advance(1)
    threads, gone = set(threading.enumerate()) - earlier, weakref.ref(loop)
    del loop, workers
    gc.collect()
    assert gone() is None
    wait_until_gone(*filter(None, pids))
    for thread in threads:
        thread.join(30)
    assert [thread.is_alive() for thread in threads] == [False, False] * (clock == "real")
    gc.collect()
    assert [runner() for runner in runners] == [None, None]
    assert capsys.readouterr().out == ""
