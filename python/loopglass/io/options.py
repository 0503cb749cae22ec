"""The I/O options of a loop."""

from __future__ import annotations

import errno
import os

from .._native import simulate_file, state_drawn_latency
from ..binding import call_trimmed, check, checks, ffi, lib
from ..binding.checks import as_bytes, c_path
from . import BACKENDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from random import Random
    from typing import Any, TypeAlias

    from . import Files, IoLoop

    Stated: TypeAlias = "tuple[float, float] | DrawnLatency"

_RING_HINTS = {
    errno.EPERM: "as Docker, a seccomp filter or the io_uring_disabled sysctl does",
    errno.ENOSYS: "as Podman, gVisor and systems other than Linux do",
    errno.ENOMEM: "probably because of the limit on locked memory",
    errno.ENOTSUP: "because it is older than Linux 5.11",
}


def why_not_io_uring(status: int) -> str:
    hint = f", {_RING_HINTS[-status]}" if -status in _RING_HINTS else ""
    return f"the system refused io_uring with {errno.errorcode[-status]}{hint}"


def choose_backend(loop: IoLoop, backend: str, pool_size: int) -> None:
    checks.one_of("backend", backend, BACKENDS)
    if backend != "auto" and (backend == "simulated") != (loop.clock == "virtual"):
        raise ValueError(
            f"backend={backend!r} can't go with the {loop.clock} clock: "
            "I/O is simulated on the virtual clock, and only there"
        )
    size = checks.count("pool_size", pool_size, lib.LG_MAX_POOL_SIZE)
    status = lib.lg_io_configure(loop.core, [(BACKENDS.index(backend), size)])
    if status and backend != "auto":
        why = why_not_io_uring(status) if backend == "io_uring" else os.strerror(-status)
        raise OSError(-status, f"the {backend} back end is not available: {why}")
    check(status)


def add_files(loop: IoLoop, files: Files) -> None:
    if not hasattr(files, "items"):
        raise TypeError(f"files= needs a mapping from paths to contents, not {files!r}")
    for path, contents in files.items():
        is_plain = type(contents) in (str, bytes)
        simulate_file(loop, path, contents if is_plain else as_bytes("a file's contents", contents))


def latency_of(name: str, given: Any) -> tuple[float, float]:
    """An lg_latency, from milliseconds or (low, high)."""
    is_range = isinstance(given, tuple | list) and len(given) == 2
    low, high = given if is_range else (given, given)
    if checks.duration_ns(name, low) > checks.duration_ns(name, high):
        raise ValueError(f"{name} needs (low, high), but {low!r} is above {high!r}")
    return float(low), float(high)


class DrawnLatency:
    """A user's function that gives each operation its latency.

    The loop can't be used while it runs, so it gets a generator that the loop's schedule seeds.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._random: Random | None = None

    def __call__(self, loop: IoLoop) -> float:
        if self._random is None:
            from random import Random

            self._random = Random(lib.lg_random(loop.core))
        drawn = call_trimmed(self._function, self._random)
        checks.duration_ns("the result of a latency function", drawn)
        return float(drawn)


def _add_latency(loop: IoLoop, name: Any, given: Any) -> Stated:
    path = None if name is None else c_path(name)
    if callable(given):
        drawn = DrawnLatency(given)
        state_drawn_latency(loop, path, drawn)
        return drawn
    window = latency_of("latency" if name is None else f"the latency of {name!r}", given)
    check(lib.lg_simulate_latency(loop.core, ffi.NULL if path is None else path, window))
    return window


def add_latencies(loop: IoLoop, latency: Any) -> Stated | dict[Any, Stated]:
    """The loop has to keep the result, since the core only borrows its functions."""
    if not hasattr(latency, "items"):
        return _add_latency(loop, None, latency)
    return {name: _add_latency(loop, name, ms) for name, ms in latency.items()}
