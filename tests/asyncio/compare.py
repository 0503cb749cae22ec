"""python -m tests.asyncio.compare [COUNT]: random programs, on CPython's loop and on ours.

With delays, CPython's loop runs under a virtual clock. Since that changes it, each program also
runs with its delays set to 0 on CPython's loop as it is, and on both of our loops.
"""

import asyncio
import contextlib
import contextvars
import io
import selectors
import sys

import loopglass as lg
import loopglass.asyncio
from tests.asyncio.programs import main_of, source


class VirtualSelector(selectors.SelectSelector):
    seconds = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "the program is stuck"
        self.seconds = round(self.seconds + timeout, 3)
        return []


class VirtualLoop(asyncio.SelectorEventLoop):
    """As on a real clock, no two readings agree, and timers that are close run in one turn."""

    def __init__(self):
        self.readings = 0
        super().__init__(VirtualSelector())
        self._clock_resolution = 1e-4

    def time(self):
        self.readings += 1
        return self._selector.seconds + self.readings * 1e-9


def printed_on(new_loop, text):
    with (
        contextlib.redirect_stdout(io.StringIO()) as output,
        contextlib.closing(new_loop()) as loop,
    ):
        contextvars.Context().run(loop.run_until_complete, main_of(text)())
        while tasks := asyncio.all_tasks(loop):
            for task in tasks:
                task.cancel()
            loop.run_until_complete(asyncio.wait(tasks, timeout=0))
    return output.getvalue().splitlines()


def simulated(text):
    return lg.simulate(main_of(text), host="asyncio", stack=False).output


def differences(seed):
    """The comparisons that fail for this program, and how many lines were compared."""
    timed, untimed = source(seed), source(seed, unit=0)
    virtual = printed_on(VirtualLoop, timed)
    real = printed_on(asyncio.SelectorEventLoop, untimed)
    same = {
        "simulated": simulated(timed) == virtual,
        "simulated, no delays": simulated(untimed) == real,
        "real, no delays": printed_on(loopglass.asyncio.new_event_loop, untimed) == real,
    }
    return [name for name, is_same in same.items() if not is_same], len(virtual) + 2 * len(real)


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 5000
    results = [differences(seed) for seed in range(count)]
    wrong = {seed: names for seed, (names, _) in enumerate(results) if names}
    lines = sum(lines for _, lines in results)
    print(f"Python {sys.version.split()[0]}: {count - len(wrong)} of {count} agree ({lines} lines)")
    sys.exit(f"These seeds differ: {wrong}" if wrong else 0)
