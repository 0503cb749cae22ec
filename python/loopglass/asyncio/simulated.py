"""The asyncio loop on the virtual clock. It uses no thread, descriptor or signal."""

from __future__ import annotations

import asyncio
import weakref
from concurrent import futures
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from ..binding import lib
from ..binding.hooks import name_of
from ..errors import LoopError
from ..loop import virtual_time
from .network import SimulatedNetwork, refusal
from .threads import Executor, Thread, Threads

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


def _has_initializer(executor: Any) -> bool:
    """From Python 3.14, a pool of threads or interpreters keeps it in each worker's context."""
    holder = getattr(executor, "_create_worker_context", lambda: executor)()
    return any(getattr(holder, name, None) for name in ("_initializer", "initializer", "initdata"))


class SimulatedLoop(SimulatedNetwork, asyncio.BaseEventLoop):  # type: ignore[misc]
    """What asyncio.get_running_loop() gives under host="asyncio"."""

    def __init__(self, engine: Loop) -> None:
        super().__init__(engine)
        self.made_tasks: list[Task] = []  # Only those that ended well are ever left out.
        self._made_count, self._sweep_at = 0, _LEAST_TASKS_SWEPT
        self.threads = Threads(self)
        self._own_executor = Executor(engine.keywords.get("pool_size", _DEFAULT_THREADS))
        self._executors: weakref.WeakKeyDictionary[Any, Executor] = weakref.WeakKeyDictionary()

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
        if not is_tidying or self.threads.busy or not lib.lg_asyncio_is_idle(self.engine.core):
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
        simulated = self._own_executor
        if executor is not None:
            if isinstance(executor, futures.Executor) and _has_initializer(executor):
                raise LoopError(
                    "a simulation can't honour an executor's initializer=, since its threads are "
                    "all one real thread: call it at the start of the function instead"
                )
            count = getattr(executor, "_max_workers", _DEFAULT_THREADS)
            simulated = self._executors.setdefault(executor, Executor(count))
            if isinstance(executor, futures.Executor):
                vars(executor)["shutdown"] = partial(self._shut_down, executor)
        if simulated.is_shut_down:
            raise RuntimeError("cannot schedule new futures after shutdown")
        # to_thread wraps its function in partial(context.run, function).
        is_wrapped = name_of(func) == "run" and getattr(func, "args", None)
        name = name_of(func.args[0] if is_wrapped else func)
        future = self.create_future()
        simulated.waiting.append(Thread(name, partial(func, *args), future, simulated))
        self.threads.start_next(simulated)
        return future

    def _shut_down(self, executor: Any, wait: bool = True, **options: bool) -> None:
        """Stands in for the executor's shutdown(), which knows nothing of simulated threads."""
        simulated = self._executors[executor]
        simulated.is_shut_down = True
        for thread in simulated.waiting if options.get("cancel_futures") else ():
            thread.future.cancel()
        if wait:
            self.threads.wait_for(simulated)
        type(executor).shutdown(executor, wait, **options)

    def close(self) -> None:
        """Threads that are still running get to their end first."""
        if not self.is_running():
            try:
                self.threads.join()
            finally:
                self.threads.drop()
                for executor in self._executors:
                    getattr(executor, "__dict__", {}).pop("shutdown", None)
        super().close()

    async def shutdown_default_executor(self, timeout: float | None = None) -> None:
        """Waits for the functions that are still running."""
        self._executor_shutdown_called = True
        if self.threads.busy:
            self.threads.all_done = self.create_future()
            await asyncio.wait([self.threads.all_done], timeout=timeout)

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
