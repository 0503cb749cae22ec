"""What only a worker on the real clock can do, or suffer."""

import hashlib
import os
import signal
import subprocess
import sys
import textwrap
import time

import pytest

import loopglass as lg
from tests.workers.helpers import wait_until_gone, watch


@pytest.fixture
def loop():
    with lg.Loop() as loop:
        yield loop


def spin(loop):
    loop.parent.post_message(os.getpid())
    while True:
        pass


def script(tmp_path, source, name="script.py"):
    (tmp_path / name).write_text(textwrap.dedent(source))
    return [sys.executable, tmp_path / name]


@pytest.mark.parametrize("backend", ["auto", "epoll", "poll"])
def test_a_killed_worker_gives_its_code(backend):
    with lg.Loop(backend=backend) as loop:
        worker = loop.Worker(spin)
        log = watch(worker)
        worker.on("message", lambda pid: os.kill(pid, signal.SIGKILL))
        worker.post_message(bytes(5_000_000))  # which it never reads
        loop.run()
    assert log == [("message", worker.pid), ("exit", -signal.SIGKILL)]


def test_terminate_stops_pure_computation(loop):
    worker = loop.Worker(spin)
    log = watch(worker, ["exit"])
    worker.on("message", lambda: worker.terminate())
    loop.run()
    assert log == [("exit", 1)]
    wait_until_gone(worker.pid)


def test_a_backlog_goes_out_while_the_worker_computes(loop):
    def work(loop):
        for n in range(20_000):
            loop.parent.post_message([n] * 20)
        while True:
            pass

    worker = loop.Worker(work)
    seen = []
    worker.on(
        "message", lambda row: seen.append(row[0]) or (row[0] == 19_999 and worker.terminate())
    )
    loop.run()
    assert seen == list(range(20_000))


def test_exit_comes_although_a_forked_process_holds_the_connection(loop):
    def work(loop):
        if not (pid := os.fork()):
            time.sleep(600)
            os._exit(0)
        loop.parent.post_message(pid)
        os._exit(3)

    log = watch(loop.Worker(work))
    loop.run()
    os.kill(log[0][1], signal.SIGKILL)
    assert log[1:] == [("exit", 3)]


def test_200_megabytes_arrive_whole_both_ways(loop):
    def work(loop):
        loop.parent.once("message", loop.parent.post_message)

    data = hashlib.shake_128().digest(1_000_003) * 200
    worker = loop.Worker(work)
    same = []
    worker.on("message", lambda copy: same.append(copy == data))
    worker.post_message(data)
    loop.run()
    assert same == [True]


def test_closing_the_loop_ends_its_workers_and_leaks_nothing():
    def main(loop):
        worker = loop.Worker(spin)
        worker.on("message", worker.unref)
        loop.Worker(lambda loop: None)
        return worker.pid

    descriptors = len(os.listdir("/dev/fd"))
    with pytest.raises(ProcessLookupError):
        os.kill(lg.run(main), 0)
    assert len(os.listdir("/dev/fd")) <= descriptors


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_workers_end_with_their_parent(tmp_path, number):
    source = """
        import os, signal
        import loopglass as lg

        def inner(loop):
            print(os.getpid())
            sum(range(10**15))  # never gives up the GIL

        def outer(loop):
            print(os.getpid())
            loop.Worker(inner)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        lg.run(lambda loop: loop.Worker(outer))
    """
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(script(tmp_path, source), **pipes) as parent:
        pids = [int(parent.stdout.readline()) for _ in range(2)]
        parent.send_signal(number)
        assert parent.stderr.read().count(b"Traceback") == (number == signal.SIGINT)
    wait_until_gone(*pids)


def test_a_script_needs_no_guard_and_its_modules_work(tmp_path):
    source = """
        import threading
        LOCK = threading.Lock()

        def work(loop, shape):
            with LOCK:
                loop.parent.post_message(shape.grown())
    """
    script(tmp_path, source, "neighbour.py")
    source = """
        import loopglass as lg
        from neighbour import work

        class Shape:
            size = 1
            def grown(self):
                self.size += 1
                return self

        def show(shape):
            print(type(shape) is Shape, shape.size)

        print("top level")
        lg.run(lambda loop: loop.Worker(work, Shape()).on("message", show))
    """
    assert subprocess.check_output(script(tmp_path, source)) == b"top level\nTrue 2\n"


def test_the_command_runs_a_file_with_workers(tmp_path):
    source = """
        def work(loop):
            print("from the worker")

        def main(loop):
            loop.Worker(work)
    """
    python, file = script(tmp_path, source)
    for flags in [], ["--real"]:
        output = subprocess.check_output([python, "-m", "loopglass", "-q", *flags, file])
        assert output == b"from the worker\n"


def test_messages_of_all_sizes_stay_whole_as_the_socket_fills_and_empties(loop):
    def work(loop):
        def burst(sizes):
            for size in sizes:
                loop.parent.post_message(hashlib.shake_128(b"%d" % size).digest(size))

        loop.parent.on("message", burst)

    def heard(data):
        assert data == hashlib.shake_128(b"%d" % len(data)).digest(len(data))
        seen.append(len(data))
        if len(seen) == 3 * len(sizes):
            worker.terminate()
        elif len(seen) % len(sizes) == 0:
            worker.post_message(sizes)

    sizes, seen = [0, 1, 700_000, *range(300), 2**20, 5, 2**21 + 1, 9], []
    worker = loop.Worker(work).on("message", heard)
    worker.post_message(sizes)
    loop.run()
    assert seen == sizes * 3
