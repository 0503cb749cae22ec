"""Copies and endings that the usual worker never meets."""

import functools
import sys
import threading

import pytest

import loopglass as lg
from tests.workers.helpers import watch

LOCK = threading.Lock()


class Holder:
    def __init__(self):
        self.lock = threading.Lock()

    def work(self, loop):
        pass


def test_what_cannot_be_copied_is_found_inside_methods_and_nested_functions(loop):
    with pytest.raises(lg.DataCloneError, match=r"work\.__self__\.lock"):
        loop.Worker(Holder().work)

    def work(own):
        return lambda: (LOCK, later)

    worker = loop.Worker(id)
    with pytest.raises(lg.DataCloneError, match="work's variable LOCK"):
        worker.post_message([sys, work, work])
    later = None


def test_a_partial_with_a_standard_stream_and_a_librarys_cache():
    from fnmatch import _compile_pattern as cached

    def work(file, function, own):
        print(file is sys.stderr, function.__module__)

    def main(loop):
        loop.Worker(functools.partial(work, sys.stderr, cached))

    assert lg.simulate(main).output == ["True fnmatch"]


def test_an_exit_with_words_prints_them_and_fails(loop, capsys):
    log = watch(loop.Worker(lambda own: sys.exit("no luck")))
    loop.run()
    assert log == [("exit", 1)] and capsys.readouterr().err == "no luck\n"


def test_terminating_twice_ends_it_once(loop):
    worker = loop.Worker(lambda own: own.set_interval(int, 1))
    log, endings = watch(worker), [worker.terminate(), worker.terminate()]
    loop.run()
    worker.unref()
    assert log == [("exit", 1)] and [ending.value for ending in endings] == [1, 1]


def test_a_second_listener_leaves_the_first_listening(loop):
    def work(own):
        own.parent.once("message", own.parent.post_message)
        own.parent.once("message", own.parent.post_message)

    worker = loop.Worker(work)
    log = watch(worker)
    worker.post_message("echo")
    loop.run()
    assert log == [("message", "echo"), ("message", "echo"), ("exit", 0)]


def test_an_error_that_no_copy_does_justice_keeps_its_words(loop):
    def work(own):
        class Locked(Exception):
            lock = threading.Lock()

        raise Locked("its words")

    log = watch(loop.Worker(work), ["error"])
    loop.run()
    assert "its words" in str(log[0][1])


def test_a_workers_error_adds_no_call_to_the_parents_trace():
    def boom(own):
        raise ValueError

    trace = lg.simulate(lambda loop: loop.Worker(boom).on("error", id))
    calls = [call.name for at in range(len(trace.steps)) for call in trace.calls_of(at)]
    assert calls == ["<lambda>"]
    assert trace.workers[0].errors[0].__traceback__


def test_onmessage_is_refused(loop):
    with pytest.raises(AttributeError, match=r'\.on\("message", fn\)'):
        loop.Worker(id).onmessage = print
