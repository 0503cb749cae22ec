"""Programs that several test files use. At module level, so that other processes can load them."""

import time

FILES = dict.fromkeys("abcdefghij", "text")


def timeout_and_immediate(loop):
    loop.set_timeout(print, 0, "timeout", label="timeout")
    loop.set_immediate(print, "immediate", label="immediate")


def read_all(names, loop):
    for name in names:
        loop.fs.read_file(name).then(lambda _, name=name: print(name))


def crashes_if_timer_wins(loop):
    state = {}
    loop.set_timeout(lambda: print(state["ready"]), 0)
    loop.set_immediate(lambda: state.update(ready="yes"))


def pool_jobs(loop, jobs):
    for _ in range(jobs):
        loop.queue_work(int, duration=10)


def ends_with_a(trace):
    return trace.output[-1] != "a"


def measured(n):
    return time.monotonic_ns()
