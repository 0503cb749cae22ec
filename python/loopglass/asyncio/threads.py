"""Simulated threads, for to_thread and executors.

Each function runs on the loop's own thread, on a stack of its own. It pauses where it sleeps or
waits for a lock, and goes on in a later step. While the loop's side does either, the threads run.
"""

from __future__ import annotations

import sys
from _thread import LockType, allocate_lock
from asyncio import CancelledError, events
from collections import deque
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from threading import Event
from traceback import walk_stack
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from .._native import asyncio_follow_locks
from ..binding import check, checks, lib
from ..errors import LoopError
from ..io.pool import start_work
from ..loop import running
from ..loop.virtual_time import waits_in_real_time
from ..workers.stacks import Stack, has_stacks

if TYPE_CHECKING:
    import asyncio
    from collections.abc import Callable
    from types import FrameType

_NEVER: int = lib.LG_NEVER
_NS_PER_MS = 10**6
_SECONDS_FOR_A_REAL_THREAD = 1


class _Dropped(BaseException):
    """Unwinds a thread that is still paused when its run is over."""


class Executor:
    def __init__(self, count: int) -> None:
        self.free = count
        self.is_shut_down = False  # in this run: a search may use the real one in many
        self.waiting: deque[Thread] = deque()


class Thread:
    """One call of a function."""

    stack: Stack | None = None
    settle: Callable[[], None] | None = None  # once the function has ended
    wake_ns = _NEVER
    lock: object = None  # that it waits for
    frames: tuple[FrameType, ...] = ()  # Innermost first. A paused stack can't safely be walked.
    timer: asyncio.TimerHandle | None = None
    is_in_pool = False  # The core's pool decides when its next step comes.
    is_aside = False  # It runs between steps, where time passes for it alone.
    is_dropped = False
    has_place = False  # in its executor
    unfinished: LockType | None = None  # is held until the function ends, if anyone waits for that

    def __init__(
        self, name: str, function: Callable[[], object], future: Any, executor: Executor
    ) -> None:
        self.name, self.function, self.future, self.executor = name, function, future, executor


def _patience(blocking: bool = True, timeout: float = -1) -> float:
    """Seconds, from the arguments of Lock.acquire. It is -1 for no limit."""
    return timeout if blocking else 0


class Threads:
    """Those of one loop. `busy` has each from its start until its future is settled."""

    def __init__(self, loop: Any) -> None:
        self._loop, self._engine = loop, loop.engine
        self.busy: list[Thread] = []
        self.all_done: asyncio.Future[None] | None = None  # is settled once none is busy
        self.current: Thread | None = None
        self._waiters: list[Thread] = []
        # To an RLock they are all one thread. None stands for the loop's side.
        self._owners: WeakKeyDictionary[object, Thread | None] = WeakKeyDictionary()

    @property
    def _now_ns(self) -> int:
        return int(lib.lg_now_ns(self._engine.core))

    # ---- Steps ----

    def start_next(self, executor: Executor) -> None:
        while executor.free and executor.waiting:
            thread = executor.waiting.popleft()
            if thread.future.cancelled():
                continue
            if not self.busy:
                self._outer_listener = asyncio_follow_locks(self)
                self._engine.virtual_time.sleep_among_threads = self._sleep
            executor.free -= 1
            thread.has_place = True
            self.busy.append(thread)
            thread.wake_ns = self._now_ns
            latency = self._engine.latency_for(thread.name)
            self._put_in_pool(thread, partial(self._begin, thread), latency)

    def _put_in_pool(self, thread: Thread, work: Callable[[], object], latency: Any) -> None:
        def arrive(_: object) -> None:
            thread.is_in_pool = False
            self._step(thread)

        thread.is_in_pool = True
        check(lib.lg_simulate_pool_size(self._engine.core, lib.LG_MAX_POOL_SIZE))
        label = thread.name, "", 0
        start_work(self._engine, work, (), latency, label, arrive, thread.future.set_exception)

    def _begin(self, thread: Thread) -> None:
        if thread.stack or thread.settle or thread not in self.busy:
            return
        thread.is_aside = True
        self._run(thread)
        thread.is_aside = False

    def _step(self, thread: Thread) -> None:
        if thread not in self.busy:
            return
        if thread.wake_ns <= self._now_ns:
            self._run(thread)
        if not thread.settle:
            self._set_timer(thread)
            return
        self._forget(thread)
        self._give_place(thread)
        if not thread.future.done():
            thread.settle()
        if not self.busy and self.all_done and not self.all_done.done():
            self.all_done.set_result(None)

    def _give_place(self, thread: Thread) -> None:
        if thread.has_place:
            thread.has_place = False
            thread.executor.free += 1
            self.start_next(thread.executor)

    def _give_places_of_ended(self) -> None:
        """A real executor goes on to its next function although the loop is blocked."""
        for thread in [one for one in self.busy if one.settle]:
            self._give_place(thread)

    def _set_timer(self, thread: Thread) -> None:
        def go_on() -> None:
            thread.wake_ns = _NEVER if thread.settle else 0
            self._step(thread)

        if not thread.is_in_pool and (thread.settle or thread.wake_ns != _NEVER):
            go_on.__name__ = thread.name
            seconds = 0 if thread.settle else (thread.wake_ns - self._now_ns) / 1e9
            thread.timer = self._loop.call_later(seconds, go_on)

    def _forget(self, thread: Thread) -> None:
        self.busy.remove(thread)
        if not self.busy:
            asyncio_follow_locks(self._outer_listener)
            self._engine.virtual_time.sleep_among_threads = None
            self._owners.clear()

    def _run(self, thread: Thread) -> None:
        """Until it pauses or ends."""
        if thread.timer:
            thread.timer.cancel()
        running_loop, self.current = events._get_running_loop(), thread
        try:
            if has_stacks():
                thread.stack = thread.stack or Stack(partial(self._call, thread))
                resume = thread.stack.resume
                lib.lgpy_call_apart(id(self._engine), id(resume))
                self._engine.raise_interrupt()
            else:
                self._call(thread)
        finally:
            events._set_running_loop(running_loop)
            self.current = None

    def _call(self, thread: Thread) -> None:
        running.loop = self._engine  # Under Pyodide each stack has thread-local values of its own.
        events._set_running_loop(None)
        try:
            thread.settle = partial(thread.future.set_result, thread.function())
        except _Dropped:
            pass
        except (Exception, CancelledError, SystemExit) as error:
            thread.settle = partial(thread.future.set_exception, error)
        finally:
            thread.wake_ns = _NEVER
            if thread.unfinished:
                thread.unfinished.release()

    # ---- Waiting ----

    def _pause(self, thread: Thread, wake_ns: int) -> None:
        if not thread.stack:
            raise LoopError("a simulated thread that sleeps or waits needs WebAssembly's JSPI")
        thread.wake_ns = wake_ns
        if not thread.is_dropped:
            thread.stack.pause()
            events._set_running_loop(None)
        if thread.is_dropped:
            raise _Dropped

    def _block_until(self, time_ns: int) -> None:
        if (left_ns := time_ns - self._now_ns) > 0:
            self._engine.block(left_ns / _NS_PER_MS)

    def _run_threads(self, deadline_ns: int, is_over: Callable[[], bool] = bool) -> None:
        """Blocks the loop while a thread can go on before the deadline."""
        while self.busy and not is_over():
            self._give_places_of_ended()
            thread = min(self.busy, key=lambda one: one.wake_ns)
            if thread.wake_ns >= deadline_ns:
                return
            self._block_until(thread.wake_ns)
            self._run(thread)
            self._set_timer(thread)

    def _sleep(self, ms: float) -> None:
        thread, length_ns = self.current, checks.duration_ns("time.sleep()", ms)
        if not thread:
            deadline_ns = self._now_ns + length_ns
            self._run_threads(deadline_ns)
            self._block_until(deadline_ns)
        elif thread.is_aside:
            self._engine.block(ms)
            self._pause(thread, thread.wake_ns + length_ns)
        else:
            self._pause(thread, self._now_ns + length_ns)

    def _is_free(self, lock: Any) -> bool:
        if isinstance(lock, LockType):
            return not lock.locked()
        if isinstance(lock, SimpleQueue):
            return not SimpleQueue.empty(lock)
        return not lock._is_owned() or self._owners.get(lock) is self.current

    def await_lock(self, lock: Any, args: tuple[Any, ...], names: dict[str, Any] | None) -> bool:
        """python/native/asyncio_locks.c calls this before a lock is taken. False refuses it."""
        if not self._is_free(lock):
            frame = sys._getframe().f_back
            if waits_in_real_time(frame):
                return True
            self._wait(lock, _patience(*args, **names or {}), frame)
            if not self._is_free(lock):
                return False
        if not isinstance(lock, LockType):
            self._owners[lock] = self.current
        return True

    def await_item(
        self, items: SimpleQueue[Any], block: bool = True, timeout: float | None = None
    ) -> None:
        """The same, before SimpleQueue.get(), which is left to refuse a negative timeout."""
        frame = sys._getframe().f_back
        if not block or (timeout or 0) < 0 or self._is_free(items) or waits_in_real_time(frame):
            return
        self._wait(items, -1 if timeout is None else timeout, frame)
        if not self._is_free(items):
            raise Empty

    def _wait(self, lock: Any, seconds: float, frame: FrameType | None) -> None:
        if not seconds:
            return
        # In whole microseconds, and never none: callers ask again for what is left.
        deadline_ns = _NEVER if seconds < 0 else self._now_ns + max(1, round(seconds * 1e6)) * 1000
        if thread := self.current:
            thread.lock, thread.frames = lock, tuple(one for one, _ in walk_stack(frame))
            self._waiters.append(thread)
            try:
                while not self._is_free(lock) and self._now_ns < deadline_ns:
                    self._pause(thread, deadline_ns)
            finally:
                self._waiters.remove(thread)
                thread.lock, thread.frames = None, ()
            return
        self._run_threads(deadline_ns, partial(self._is_free, lock))
        if self._is_free(lock):
            return
        if deadline_ns != _NEVER:
            self._block_until(deadline_ns)
        elif not self._is_freed_from_outside(lock):
            raise LoopError(
                "deadlock: the loop is blocked on a threading.Lock, an Event or their like, and no "
                "thread can go on to release it. Await it through asyncio.to_thread()"
            )

    def _is_freed_from_outside(self, lock: Any) -> bool:
        """A real thread, which was started before the simulation, may have it for a moment."""
        asyncio_follow_locks(None)
        try:
            if isinstance(lock, SimpleQueue):  # It can't be waited for without taking an item.
                Event().wait(_SECONDS_FOR_A_REAL_THREAD)
            elif lock.acquire(timeout=_SECONDS_FOR_A_REAL_THREAD):
                lock.release()
        finally:
            asyncio_follow_locks(self)
        return self._is_free(lock)

    def released(self, lock: Any) -> None:
        """Wakes the thread that has waited longest for it. A queue's earlier items have theirs."""
        place = SimpleQueue.qsize(lock) - 1 if isinstance(lock, SimpleQueue) else 0
        waiters = (one for one in self._waiters if one.lock is lock)
        thread = next(islice(waiters, max(place, 0), None), None)
        if not thread or thread.is_dropped or (hasattr(lock, "_is_owned") and lock._is_owned()):
            return
        thread.wake_ns = self._now_ns
        if thread.timer:
            thread.timer.cancel()
        if not thread.is_in_pool:
            self._put_in_pool(thread, int, None)

    # ---- The end ----

    def wait_for(self, executor: Executor) -> None:
        """Blocks its caller until all of the executor's functions have ended."""
        while True:
            self._give_places_of_ended()
            left = (one for one in self.busy if one.executor is executor and not one.settle)
            if not (thread := next(left, None)):
                return
            if not thread.unfinished:
                thread.unfinished = allocate_lock()
                thread.unfinished.acquire()
            with thread.unfinished:
                pass

    def join(self) -> None:
        """Runs each as far as it can get with the loop stopped, as Python does at its exit."""
        self._run_threads(_NEVER)

    def drop(self) -> None:
        """Unwinds those that are paused, so that they release their locks."""
        for thread in self.busy:
            thread.is_dropped = True
        for thread in self.busy[:]:
            try:
                if thread.stack and not thread.settle:
                    self._run(thread)
            finally:
                self._forget(thread)
