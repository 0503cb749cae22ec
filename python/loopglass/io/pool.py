"""The user's work on the thread pool."""

from __future__ import annotations

import time
from _thread import get_ident
from _weakref import ref
from contextvars import copy_context
from types import CoroutineType

from ..binding import Label, check, ffi, lib
from ..binding.hooks import name_of, reason_of
from .options import latency_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from . import IoLoop, Latency

_working_threads: set[int] = set()


def block(ms: float) -> bool:
    if get_ident() not in _working_threads:
        return False
    time.sleep(ms / 1000)
    return True


def _weakly(work: Callable[[], None]) -> Callable[[], object]:
    reference = ref(work)
    return lambda: (alive := reference()) and alive()


def start_work(
    loop: IoLoop,
    fn: Callable[..., object],
    args: tuple[object, ...],
    duration: Latency | None,
    label: Label,
    resolve: Callable[[object], object],
    reject: Callable[[object], object],
) -> None:
    """Calls `resolve` or `reject` in the step in which the work's outcome arrives."""
    stated = ffi.NULL if duration is None else [latency_of("duration", duration)]
    context = copy_context()
    has_run = False
    result: object = None
    failure: BaseException | None = None

    def work() -> None:
        nonlocal has_run, result, failure
        has_run = True
        _working_threads.add(thread := get_ident())
        try:
            result = context.run(fn, *args)
            if isinstance(result, CoroutineType):
                result.close()
                raise TypeError("the pool runs plain functions: spawn an `async def` on the loop")
        except BaseException as error:
            failure = error
        _working_threads.discard(thread)

    def done(_work: object) -> None:
        if not has_run:  # a finalizer revived the loop, after the weak reference had gone
            work()
        if failure is None:
            resolve(result)
        elif isinstance(failure, Exception):
            reject(reason_of(failure))
        else:
            raise failure

    callback = loop.callback(done, (work,), label or name_of(fn))
    # The garbage collector can't see the pool's reference. A simulated job never ends unless the
    # loop runs, so there a strong reference would keep an abandoned loop alive for ever.
    held = _weakly(work) if loop.clock == "virtual" else work
    check(lib.lgpy_queue_work(loop.core, id(held), stated, callback))
