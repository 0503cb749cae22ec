"""The asyncio loop on the virtual clock. It uses no thread, descriptor or signal."""

from __future__ import annotations

import asyncio
import weakref
from collections import deque
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from ..binding import check, lib
from ..binding.hooks import name_of
from ..io.pool import start_work
from ..loop import virtual_time
from .network import SimulatedNetwork, refusal
from .waiting import no_endless_waits

if TYPE_CHECKING:
    from collections.abc import Callable
    from random import Random

    from ..api import Loop

_DEFAULT_THREADS = 32  # the most that asyncio's own executor has
_LEAST_TASKS_SWEPT = 1000
_REAL_ONLY = """add_reader add_writer add_signal_handler connect_accepted_socket connect_read_pipe
    connect_write_pipe create_datagram_endpoint create_unix_connection create_unix_server
    sock_accept sock_recv sock_recv_into sock_recvfrom sock_recvfrom_into sock_sendall
    sock_sendfile sock_sendto subprocess_exec subprocess_shell"""


class Task(asyncio.Task):  # type: ignore[type-arg]
    """asyncio's own, but for its hash. A set of tasks then has the same order in every run."""

    __slots__ = ("number",)
    number: int

    def __hash__(self) -> int:
        return self.number


class _Threads:
    """An executor's simulated threads. A function really runs on the loop's, when one is free."""

    def __init__(self, count: int) -> None:
        self.free = count
        self.waiting: deque[tuple[asyncio.Future[Any], Callable[[], object], str]] = deque()


class SimulatedLoop(SimulatedNetwork, asyncio.BaseEventLoop):  # type: ignore[misc]
    """What asyncio.get_running_loop() gives under host="asyncio"."""

    _running_work = 0
    _all_done: asyncio.Future[None] | None = None

    def __init__(self, engine: Loop) -> None:
        super().__init__(engine)
        self.made_tasks: list[Task] = []  # Only those that ended well are ever left out.
        self._made_count, self._sweep_at = 0, _LEAST_TASKS_SWEPT
        self._own_threads = _Threads(engine.keywords.get("pool_size", _DEFAULT_THREADS))
        self._threads: weakref.WeakKeyDictionary[Any, _Threads] = weakref.WeakKeyDictionary()

    @property
    def random(self) -> Random:
        """A `random.Random` that follows the run's seed and schedule."""
        return self.engine.random

    def create_task(self, coro: Any, **options: Any) -> Any:
        """As asyncio's, but each simulation numbers its tasks from 1."""
        if self._task_factory or self._closed:
            return super().create_task(coro, **options)
        task = Task.__new__(Task)
        task.number = self._made_count = self._made_count + 1
        if options.get("name") is None:
            options["name"] = f"Task-{task.number}"
        task.__init__(coro, loop=self, **options)  # type: ignore[misc]
        if len(self.made_tasks) >= self._sweep_at:
            kept = [one for one in self.made_tasks if not one.done() or one._log_traceback]
            self.made_tasks, self._sweep_at = kept, 2 * len(kept) + _LEAST_TASKS_SWEPT
        self.made_tasks.append(task)
        return task

    def run_until_complete(self, future: Any) -> Any:
        """As asyncio's. When asyncio.run has nothing to tidy up, the trace is spared the steps."""
        code = getattr(future, "cr_code", None)
        is_tidying = code is SimulatedLoop.shutdown_default_executor.__code__ or (
            code is SimulatedLoop.shutdown_asyncgens.__code__ and not self._asyncgens
        )
        if not is_tidying or self._running_work or not lib.lg_asyncio_is_idle(self.engine.core):
            return super().run_until_complete(future)
        try:
            future.send(None)
        except StopIteration:
            return None

    def report_unretrieved(self) -> None:
        """asyncio leaves this to the garbage collector, whose timing no schedule fixes."""
        for task in self.made_tasks:
            if task._log_traceback:
                about = {"exception": task.exception(), "future": task}
                message = "Task exception was never retrieved"
                self.call_exception_handler({"message": message, **about})

    def default_exception_handler(self, context: dict[str, Any]) -> None:
        """Adds the error to the trace. It is logged too, but not by each run of a search."""
        if virtual_time.held.origins and "exception" in context:
            self.record_error(context)
        else:
            super().default_exception_handler(context)

    # ---- Threads ----

    def run_in_executor(self, executor: Any, func: Any, *args: Any) -> Any:  # type: ignore[override]
        """The function takes as long as it passes to time.sleep(), plus its name's `latency`."""
        self._check_closed()
        if self._debug:
            self._check_callback(func, "run_in_executor")
        if executor is None:
            self._check_default_executor()
            executor = self._default_executor
        threads = self._own_threads
        if executor is not None:
            count = getattr(executor, "_max_workers", _DEFAULT_THREADS)
            threads = self._threads.setdefault(executor, _Threads(count))
        # to_thread wraps its function in partial(context.run, function).
        is_wrapped = name_of(func) == "run" and getattr(func, "args", None)
        name = name_of(func.args[0] if is_wrapped else func)
        future = self.create_future()
        threads.waiting.append((future, lambda: self._as_thread(func, args), name))
        self._start_work(threads)
        return future

    def _as_thread(self, function: Callable[..., object], args: tuple[object, ...]) -> object:
        asyncio.events._set_running_loop(None)
        self.call_soon_threadsafe = self._call_from_thread  # type: ignore[method-assign]
        try:
            with no_endless_waits():
                return function(*args)
        finally:
            del self.call_soon_threadsafe
            asyncio.events._set_running_loop(self)

    def _call_from_thread(self, callback: Any, *args: Any, context: Any = None) -> Any:
        """The function is ahead of the loop by the time that it has slept, so the call is timed."""
        if getattr(callback, "__qualname__", "").startswith("run_coroutine_threadsafe"):
            raise refusal("run_coroutine_threadsafe(), which waits for the loop from a thread,")
        return self.call_later(0, callback, *args, context=context)

    def _start_work(self, threads: _Threads) -> None:
        def finish(future: asyncio.Future[Any], settle: Callable[[Any], None], it: object) -> None:
            threads.free += 1
            self._running_work -= 1
            if self.is_closed():
                return
            self._start_work(threads)
            if not future.done():
                settle(it)
            if self._all_done and not (self._running_work or self._all_done.done()):
                self._all_done.set_result(None)

        while threads.free and threads.waiting:
            future, work, name = threads.waiting.popleft()
            if future.cancelled():
                continue
            threads.free -= 1
            self._running_work += 1
            check(lib.lg_simulate_pool_size(self.engine.core, lib.LG_MAX_POOL_SIZE))
            start_work(
                *(self.engine, work, (), self.engine.latency_for(name), (name, "", 0)),
                partial(finish, future, future.set_result),
                partial(finish, future, future.set_exception),
            )

    async def shutdown_default_executor(self, timeout: float | None = None) -> None:
        """Waits for the functions that are still running."""
        self._executor_shutdown_called = True
        if self._running_work:
            self._all_done = self.create_future()
            await asyncio.wait([self._all_done], timeout=timeout)

    def remove_reader(self, fd: Any) -> bool:
        """There is never one."""
        return False

    remove_writer = remove_signal_handler = remove_reader  # type: ignore[assignment]


def _refuser(name: str) -> Callable[..., NoReturn]:
    def refuse(*_: object, **__: object) -> NoReturn:
        raise refusal(f"loop.{name}()")

    return refuse


for _name in _REAL_ONLY.split():
    setattr(SimulatedLoop, _name, _refuser(_name))
