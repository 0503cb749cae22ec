"""Refuses the waits that would hang a simulated thread, which really runs on the loop's own.

`Event`, `Semaphore`, `Barrier`, `queue.Queue` and concurrent futures all wait in `Condition.wait`.
"""

from __future__ import annotations

from contextlib import contextmanager
from threading import Condition, Lock, get_ident
from typing import TYPE_CHECKING

from ..errors import LoopError

if TYPE_CHECKING:
    from collections.abc import Iterator

_usual_wait = Condition.wait
_lock = Lock()
_threads: list[int] = []


def _wait(self: Condition, timeout: float | None = None) -> bool:
    if timeout is None and get_ident() in _threads:
        raise LoopError(
            "a simulated thread can't wait for the loop or for another thread, as it does here "
            "on a threading.Event, a queue.Queue or their like. Wait in a task, or run it for "
            "real with loopglass.asyncio.run() or --real"
        )
    return _usual_wait(self, timeout)


@contextmanager
def no_endless_waits() -> Iterator[None]:
    """Applies to this thread alone."""
    with _lock:
        _threads.append(get_ident())
        Condition.wait = _wait  # type: ignore[method-assign]
    try:
        yield
    finally:
        with _lock:
            _threads.remove(get_ident())
            if not _threads:
                Condition.wait = _usual_wait  # type: ignore[method-assign]
