"""Node's thread pool, which hashing, compression, name lookups and files all share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from ...binding import check, lib
from ...io.pool import start_work

if TYPE_CHECKING:
    from ...api import Loop

# Called with an error or None, and the result.
Done = Callable[..., object]
# How many times longer work may take, on a slow machine or with fewer cores than threads.
_SLOWEST = 4


class Job(NamedTuple):
    """usual_ms: what Node takes for it. With 0, a simulation lets it end at any time."""

    work: Callable[[], object]
    usual_ms: float = 0


class Pool:
    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._unfinished = 0
        self.has_started = False

    def resize(self, size: int) -> None:
        """As in libuv, a size counts only before the first work, and is brought into range."""
        if not self.has_started:
            size = min(max(size, 1), lib.LG_MAX_POOL_SIZE)
            check(lib.lg_io_set_pool_size(self._loop.core, size))

    def now(self, job: Job) -> object:
        """Does the job on the loop's own thread."""
        check(lib.lg_charge(self._loop.core, lib.LG_COST_COMPUTATION, job.usual_ms))
        return job.work()

    def later(self, job: Job, done: Done, label: str | None = None) -> None:
        def end(error: object, value: object = None) -> None:
            self._unfinished -= 1
            done(error, value)

        is_timed = job.usual_ms and lib.lg_loop_costs(self._loop.core) != lib.LG_COSTS_NONE
        duration = (job.usual_ms, job.usual_ms * _SLOWEST) if is_timed else None
        label = label or done.__name__
        start_work(self._loop, job.work, (), duration, label, lambda value: end(None, value), end)
        self._unfinished += 1
        self.has_started = True

    def when_free(self, action: Callable[[], object]) -> None:
        """For I/O that needs a thread in Node and none here: it waits while all are taken."""
        self.has_started = True
        if self._unfinished < lib.lg_io_pool_size(self._loop.core):
            action()
        else:
            self.later(Job(int), lambda *_: action(), "a thread is free")
