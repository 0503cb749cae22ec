"""Every back end, and every way that the ring may be cut down."""

import pytest

import loopglass as lg
from loopglass.binding import lib
from loopglass.io import BACKENDS
from loopglass.running import Program

# name: (back end, ring entries, ring features switched off)
REAL = {
    "io_uring": ("io_uring", 0, 0),
    "tiny-ring": ("io_uring", 2, 0),
    "no-multishot-accept": ("io_uring", 0, lib.LG_RING_MULTISHOT_ACCEPT),
    "no-multishot-receive": ("io_uring", 0, lib.LG_RING_MULTISHOT_RECEIVE),
    "no-buffer-ring": ("io_uring", 0, lib.LG_RING_BUFFERS),
    "no-defer-taskrun": ("io_uring", 0, lib.LG_RING_DEFER_TASKRUN),
    "epoll": ("epoll", 0, 0),
    "poll": ("poll", 0, 0),
}
EVERY = {**REAL, "simulated": ("simulated", 0, 0)}


def new_loop(name, host="node", pool_size=0):
    backend, entries, off = EVERY[name]
    loop = lg.Loop(host, "virtual" if backend == "simulated" else "real")
    status = lib.lg_io_configure(loop.core, [(BACKENDS.index(backend), pool_size, entries, off)])
    if status and backend in ("io_uring", "epoll"):
        loop.close()
        pytest.skip(f"this system refuses {backend}")
    assert loop.backend == backend
    assert not loop._io_info().ring_features & off
    return loop


def run(loop, main):
    """As lg.run, on a loop that is there already."""
    program = Program(main, loop)
    program.run(None)
    return program.result()


async def read_all(stream):
    return b"".join([chunk async for chunk in stream])


def pattern(size):
    """Bytes in which a lost, doubled or swapped chunk shows."""
    return (bytes(range(251)) * (size // 251 + 1))[:size]
