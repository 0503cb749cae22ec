"""Requests that can be taken back: animation frames, idle callbacks and tasks with a signal."""

from __future__ import annotations

from collections.abc import Callable
from itertools import count
from types import CoroutineType
from typing import Any

from ..binding import Label, Promise, call_trimmed, check, checks, ffi, lib
from ..binding.hooks import name_of, reason_of
from ..events.abort import checked_signal
from . import BrowserLoop

_NS_PER_MS: int = lib.LG_NS_PER_MS
_PRIORITIES = {
    "user-blocking": lib.LG_USER_BLOCKING,
    "user-visible": lib.LG_USER_VISIBLE,
    "background": lib.LG_BACKGROUND,
}


class IdleDeadline:
    """What an idle callback gets. `did_timeout`: it ran because its timeout passed."""

    __slots__ = ("_deadline_ms", "_loop", "did_timeout")

    def __init__(self, loop: BrowserLoop, did_timeout: bool) -> None:
        self._loop = loop
        self._deadline_ms = 0.0 if did_timeout else lib.lg_idle_deadline_ns(loop.core) / _NS_PER_MS
        self.did_timeout = did_timeout

    def time_remaining(self) -> float:
        """Milliseconds until the page expects its next frame or timer; 50 at most."""
        return max(0.0, self._deadline_ms - self._loop.now)

    def __repr__(self) -> str:
        return f"<IdleDeadline at {self._deadline_ms:.0f} ms, did_timeout={self.did_timeout}>"


class Requests:
    """Maps the ids that users get to the core's jobs, until each has run or been cancelled."""

    def __init__(self, loop: BrowserLoop) -> None:
        self._loop = loop
        self._ids = count(1)
        self._handles: dict[int, Any] = {}
        self._timeouts: dict[int, int] = {}
        self._followers: dict[object, set[int]] = {}  # waiting tasks that have a signal's priority
        self._made = ffi.new("lg_job **")

    def _keep(self, id: int, status: int) -> int:
        check(status)
        self._handles[id] = self._made[0]
        return id

    def _post(self, id: int, priority: int, delay: float, callback: Any) -> int:
        status = lib.lg_post_task(self._loop.core, priority, delay, callback, ffi.NULL, self._made)
        return self._keep(id, status)

    def cancel(self, function: str, id: object) -> None:
        if id is None:
            return
        if not isinstance(id, int):
            raise TypeError(f"{function}() needs the id that the request gave, not {id!r}")
        if id in self._handles and not self._loop.closed:
            check(lib.lg_loop_check(self._loop.core))
            check(lib.lg_task_cancel(self._loop.core, self._handles.pop(id)))
        self.cancel(function, self._timeouts.pop(id, None))

    def animation_frame(self, fn: Callable[..., object], label: Label) -> int:
        checks.function("request_animation_frame", fn)
        loop, id = self._loop, next(self._ids)
        callback = loop.callback(self._animate, (id, fn), label or name_of(fn))
        return self._keep(id, lib.lg_request_animation_frame(loop.core, callback, self._made))

    def _animate(self, id: int, fn: Callable[..., object]) -> object:
        del self._handles[id]
        return call_trimmed(fn, lib.lg_frame_time_ns(self._loop.core) / _NS_PER_MS)

    def idle_callback(self, fn: Callable[..., object], timeout: float, label: Label) -> int:
        checks.function("request_idle_callback", fn)
        timeout_ms = checks.duration_ns("timeout", timeout or 0) // _NS_PER_MS
        loop, id, label = self._loop, next(self._ids), label or name_of(fn)
        callback = loop.callback(self._idle, (id, id, fn), label)
        self._keep(id, lib.lg_request_idle_callback(loop.core, callback, self._made))
        if timeout_ms:
            timer = self._timeouts[id] = next(self._ids)
            callback = loop.callback(self._idle, (id, timer, fn), label)
            self._post(timer, lib.LG_USER_VISIBLE, min(timeout_ms, lib.LG_MAX_DELAY_MS), callback)
        return id

    def _idle(self, id: int, running: int, fn: Callable[..., object]) -> object:
        del self._handles[running]
        self.cancel("", id)
        return call_trimmed(fn, IdleDeadline(self._loop, did_timeout=running != id))

    def set_priority(self, signal: object, priority: str) -> None:
        """Moves the waiting tasks that follow the signal."""
        handles = [self._handles[id] for id in self._followers.get(signal, ())]
        core = self._loop.core
        check(lib.lg_tasks_set_priority(core, handles, len(handles), _PRIORITIES[priority]))

    def abortable_task(
        self,
        fn: Callable[[], object],
        priority: int | str,
        delay: float,
        signal: Any,
        label: Label = None,
        *,
        follows: bool = False,
        is_yield: bool = False,
    ) -> Promise[Any]:
        """follows: set_priority() moves it. is_yield: it goes where a continuation would."""
        level = _PRIORITIES[priority] if isinstance(priority, str) else priority
        checked_signal(signal)
        loop, id = self._loop, next(self._ids)
        if signal.aborted:
            return loop.Promise.reject(signal.reason)
        promise, resolve, reject = loop.Promise.with_resolvers()

        def unfollow() -> None:
            self._followers.get(signal, set()).discard(id)
            if not self._followers.get(signal):
                self._followers.pop(signal, None)

        def abort(*_: object) -> None:
            unfollow()
            self.cancel("", id)
            reject(signal.reason)

        def run() -> None:
            del self._handles[id]
            unfollow()
            if is_yield:
                settle(resolve, None)
                return
            try:
                result = fn()
                outcome = (
                    resolve,
                    loop.spawn(result) if isinstance(result, CoroutineType) else result,
                )
            except Exception as error:
                outcome = reject, reason_of(error)
            check(lib.lg_continue_task(loop.core, loop.callback(settle, outcome), False))

        def settle(how: Callable[[object], object], result: object) -> None:
            how(result)
            signal.remove_event_listener("abort", abort)

        callback = loop.callback(run, label=label or name_of(fn))
        if is_yield:
            self._keep(id, lib.lg_post_continuation(loop.core, level, callback, self._made))
        else:
            self._post(id, level, delay, callback)
        if follows:
            self._followers.setdefault(signal, set()).add(id)
        signal.add_event_listener("abort", abort)
        return promise
