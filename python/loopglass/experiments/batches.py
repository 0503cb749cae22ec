"""Runs a queue of jobs in this thread or on an executor; results come in the same order."""

from __future__ import annotations

import os
import time
from collections import deque
from collections.abc import Callable, Generator
from functools import partial
from pickle import loads
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

# Long enough to dwarf the cost of sending it, short enough to share out evenly.
_BATCH_SECONDS = 0.15
# An executor doesn't say how many workers it has.
_CORES = max(os.cpu_count() or 1, 4)
_MOST_IN_FLIGHT = 4 * _CORES


def checked_executor(executor: Executor | None) -> Executor | None:
    if executor is not None and (isinstance(executor, type) or not hasattr(executor, "submit")):
        raise TypeError(f"executor needs a concurrent.futures executor, not {executor!r}")
    return executor


class _Portable(partial[_Result]):
    """Gets to another process even with a lambda in it, or a function from a notebook."""

    def __reduce__(self) -> Any:
        import cloudpickle  # type: ignore[import-untyped]

        return loads, (cloudpickle.dumps(partial(self.func, *self.args)),)


def _call(_ticket: bytes, work: Callable[[], _Result]) -> _Result:
    return work()


def submit(executor: Executor, work: Callable[..., _Result], *args: object) -> Future[_Result]:
    """Dask answers a call that it has seen before from memory, so each gets a ticket of its own."""
    return executor.submit(_call, os.urandom(16), _Portable(work, *args))


def _do_batch(work: Callable[[_Job], _Result], jobs: list[_Job]) -> tuple[list[_Result], float]:
    started = time.perf_counter()
    return [work(job) for job in jobs], time.perf_counter() - started


def in_order(
    work: Callable[[_Job], _Result], waiting: deque[_Job], executor: Executor | None
) -> Generator[tuple[_Job, _Result], None, None]:
    """Each job with its result. The caller may add to `waiting` as it goes."""
    if executor is None:
        while waiting:
            job = waiting.popleft()
            yield job, work(job)
        return
    in_flight: deque[tuple[list[_Job], Future[tuple[list[_Result], float]]]] = deque()
    ideal_size = 1
    try:
        while waiting or in_flight:
            size = min(ideal_size, -(-len(waiting) // _CORES))
            # Small batches go only to idle workers: those under way may add jobs for fuller ones.
            while waiting and len(in_flight) < (_MOST_IN_FLIGHT if size == ideal_size else _CORES):
                jobs = [waiting.popleft() for _ in range(min(size, len(waiting)))]
                in_flight.append((jobs, submit(executor, _do_batch, work, jobs)))
            jobs, future = in_flight.popleft()
            results, seconds = future.result()
            ideal_size = int(len(jobs) * _BATCH_SECONDS / max(seconds, 1e-6)) + 1
            yield from zip(jobs, results, strict=True)
    finally:
        for _, future in in_flight:
            future.cancel()
