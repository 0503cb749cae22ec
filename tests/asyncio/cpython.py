"""python -m tests.asyncio.cpython: CPython's own tests of a loop, on ours, uvloop's and its own.

They come from this interpreter's `test` package, and use only loopback. Each runs in a process of
its own, because a test that looks inside asyncio's loop may hang another.
"""

import asyncio
import importlib
import inspect
import os
import signal
import sys
import tempfile
import unittest
import warnings
from collections import Counter, defaultdict
from unittest import mock

# For each module, the classes that run on a whole loop. The others are of mocks.
SUITES = {
    "test_events": ["EPollEventLoopTests"],
    "test_streams": ["StreamTests"],
    "test_tasks": ["CTask_CFuture_Tests", "RunCoroutineThreadsafeTests", "SleepTests"],
    "test_subprocess": ["SubprocessThreadedWatcherTests", "SubprocessPidfdWatcherTests"],
    "test_sock_lowlevel": ["EPollEventLoopTests"],
    "test_sendfile": ["EPollEventLoopTests"],
    "test_server": ["SelectorStartServerTests", "TestServer2"],
    "test_sslproto": ["SelectorStartTLSTests"],
    "test_buffered_proto": ["BufferedProtocolSelectorTests"],
    "test_taskgroups": ["TestTaskGroup"],
    "test_timeouts": ["TimeoutTests"],
    "test_waitfor": ["AsyncioWaitForTest"],
}
LOOPS = ("asyncio", "loopglass.asyncio", "uvloop")
SECONDS_FOR_EACH = 6


def all_tests():
    for name, classes in SUITES.items():
        try:
            module = importlib.import_module(f"test.test_asyncio.{name}")
        except ModuleNotFoundError:
            continue
        for case in filter(None, (getattr(module, one, None) for one in classes)):
            tests = unittest.defaultTestLoader.loadTestsFromTestCase(case)
            # Where their mocks didn't take hold, these would use addresses beyond loopback.
            yield from (test for test in tests if "multiple_hosts" not in test.id())


def outcome_here(test, loop_name):
    """Empty if it passes."""
    new_loop = importlib.import_module(loop_name).new_event_loop
    if loop_name != "asyncio":
        policy = type(asyncio.get_event_loop_policy())
        mock.patch.object(policy, "new_event_loop", lambda _: new_loop()).start()
        test.create_event_loop = new_loop
    result = unittest.TestResult()

    def new_test_loop(clock_script=None):
        """A test that scripts the clock of a mock loop would test no other."""
        if clock_script:
            test.skipTest("it needs a mock")
        test.set_event_loop(loop := new_loop())
        return loop

    def close_loop(loop):
        """The suite's own reads private attributes, which uvloop lacks."""
        if not loop.is_closed():
            loop.run_until_complete(loop.shutdown_default_executor())
            loop.close()

    if hasattr(test, "new_test_loop"):
        test.new_test_loop, test.close_loop = new_test_loop, close_loop
    test.new_loop = new_loop
    if make_task := getattr(test, "new_task", None):  # uvloop gives a task factory more keywords.
        known = inspect.signature(make_task).parameters
        test.new_task = lambda *args, **options: make_task(
            *args, **{name: value for name, value in options.items() if name in known}
        )
    unittest.TestSuite([test]).run(result)
    if result.skipped:
        return "skipped"
    problems = [text.strip().splitlines()[-1] for _, text in result.errors + result.failures]
    return problems[0][:150] if problems else ""


def outcome(test, loop_name):
    reader, writer = os.pipe()
    if not (child := os.fork()):
        try:
            signal.alarm(SECONDS_FOR_EACH)
            for descriptor in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
            os.write(writer, f"{outcome_here(test, loop_name)}\n".encode())
        finally:
            os._exit(0)
    os.close(writer)
    os.waitpid(child, 0)
    os.set_blocking(reader, False)
    with open(reader, "rb") as pipe:
        return (pipe.read() or b"it hung or crashed").decode().strip()


def main(wanted):
    warnings.simplefilter("ignore")
    for name in LOOPS:
        importlib.import_module(name)
    failures, count = {name: {} for name in LOOPS[1:]}, 0
    for test in all_tests():
        # Only what passes on asyncio's own loop, and really uses it, says anything about another.
        if not all(word in test.id() for word in wanted) or outcome(test, "asyncio"):
            continue
        count += 1
        for name, its_failures in failures.items():
            if problem := outcome(test, name):
                its_failures[test.id().removeprefix("test.test_asyncio.")] = problem
    ours, uvloops = failures.values()
    print(f"Of {count} tests, we pass {count - len(ours)} and uvloop {count - len(uvloops)}.")
    print("Failures of uvloop:", dict(Counter(text.partition(":")[0] for text in uvloops.values())))
    by_cause = defaultdict(list)
    for name, problem in ours.items():
        by_cause[problem].append(name + " (uvloop passes)" * (name not in uvloops))
    for problem, names in by_cause.items():
        print(problem, *names, sep="\n    ")
    return int(bool(ours.keys() - uvloops.keys()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        sys.exit(main(sys.argv[1:]))
