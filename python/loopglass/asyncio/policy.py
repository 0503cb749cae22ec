"""Makes asyncio.run and its like use our loops, on the threads that are running a program."""

from __future__ import annotations

import asyncio
import sys
from _thread import RLock, get_ident
from asyncio import events
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

_events: Any = events
_lock = RLock()


class _Own:
    """One program's part of the policy."""

    def __init__(self, new_event_loop: Callable[[], Any]) -> None:
        self.new_event_loop = new_event_loop
        self._loop: Any = None

    def set_event_loop(self, loop: Any) -> None:
        self._loop = loop

    def get_event_loop(self) -> Any:
        self._loop = self._loop or self.new_event_loop()
        return self._loop


class _Policy:
    """Other threads go on with the policy that they had."""

    def __init__(self) -> None:
        self.usual = getattr(_events, "_get_event_loop_policy", _events.get_event_loop_policy)()
        self.by_thread: dict[int, _Own] = {}

    def __getattr__(self, name: str) -> Any:
        own = self.by_thread.get(get_ident())
        return getattr(own if own and hasattr(own, name) else self.usual, name)


@contextmanager
def loops_from(new_event_loop: Callable[[], Any]) -> Iterator[None]:
    """Also sets aside the loop and the task that are running already, as a notebook's are."""
    outer_loop, thread = events._get_running_loop(), get_ident()
    # Before 3.14 each loop has a current task of its own, and since then each thread has.
    outer_task = outer_loop and sys.version_info >= (3, 14) and asyncio.current_task(outer_loop)
    with _lock:
        policy = _events._event_loop_policy
        if not isinstance(policy, _Policy):
            policy = _events._event_loop_policy = _Policy()
        outer_own = policy.by_thread.get(thread)
        policy.by_thread[thread] = _Own(new_event_loop)
    if outer_task:
        asyncio.tasks._leave_task(outer_loop, outer_task)  # type: ignore[arg-type]
    events._set_running_loop(None)
    try:
        yield
    finally:
        events._set_running_loop(outer_loop)
        if outer_task:
            asyncio.tasks._enter_task(outer_loop, outer_task)  # type: ignore[arg-type]
        with _lock:
            del policy.by_thread[thread]
            if outer_own:
                policy.by_thread[thread] = outer_own
            if not policy.by_thread:
                _events._event_loop_policy = policy.usual
