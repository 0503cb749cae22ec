"""Serves ports from several processes. This is the one that starts, watches and stops them."""

from __future__ import annotations

import os
import signal
import sys
import threading
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from ..binding import checks
from ..binding.hooks import exception_of
from ..workers.ports import LentListeners
from ..workers.serving import serve
from ..workers.worker import require_processes
from . import Loop

if TYPE_CHECKING:
    from ..binding import Promise
    from ..binding.hosts import Host
    from ..workers.worker import Worker

MAX_WORKERS = 1024
Client = Callable[[Loop, int], Any]


def _ending(code: int) -> str:
    return f"was killed: {signal.strsignal(-code)}" if code < 0 else f"exited with code {code}"


class _Primary:
    def __init__(
        self, loop: Loop, listeners: LentListeners, grace: float, client: Client | None
    ) -> None:
        self._loop = loop
        self._listeners = listeners
        self._grace = grace
        self._alive: list[Worker] = []
        self._errors: dict[Worker, BaseException] = {}
        self._is_stopping = False
        self._any_ended_well = False
        self._listening: dict[int, set[Worker]] = defaultdict(set)
        self._client = client
        self._result: Promise[Any] | None = None

    def adopt(self, worker: Worker) -> None:
        self._alive.append(worker)
        worker.on("error", partial(self._errors.setdefault, worker))
        worker.on("exit", partial(self._exited, worker))
        worker.on("message", partial(self._listens, worker))

    def _listens(self, worker: Worker, port: int) -> None:
        self._listeners.collect()
        self._listening[port].add(worker)
        self._start_client()

    def _start_client(self) -> None:
        client = self._client
        ports = [port for port, some in self._listening.items() if some.issuperset(self._alive)]
        if client and ports and self._alive and not (self._result or self._is_stopping):
            self._result = self._loop.Promise.resolve().then(lambda: client(self._loop, ports[0]))
            self._result.then(self._client_ended, self._client_ended)

    def _client_ended(self) -> None:
        if not self._is_stopping:
            self.stop()

    def run(self) -> Any:
        """Ends with the last worker, whatever the client is still waiting for."""
        while self._alive:
            self._loop.step()
        if self._result and self._result.state == "rejected":
            raise exception_of(self._result.reason)
        if self._client and not (self._result or self._is_stopping):
            raise RuntimeError("the client never started: the workers ended with no port to share")
        return self._result.value if self._result and self._result.state == "fulfilled" else None

    def _exited(self, worker: Worker, code: int) -> None:
        self._listeners.shut(worker.pid)
        self._alive.remove(worker)
        error = self._errors.pop(worker, None)
        self._any_ended_well |= not code
        news = f"worker {worker.pid} {_ending(code)}"
        if not (self._alive or self._is_stopping or self._any_ended_well):
            raise error or RuntimeError(f"every worker has died: {news}")
        if error:
            traceback.print_exception(error)
        if error or (code and not self._is_stopping):
            print(f"loopglass: {news}; {len(self._alive)} left", file=sys.stderr, flush=True)
        self._start_client()

    def stop(self) -> None:
        """Asks the workers to finish. The second time, it doesn't ask."""
        if self._is_stopping:
            self._cut_short()
            return
        self._is_stopping = True
        self._loop.set_timeout(self._cut_short, self._grace).unref()
        for worker in self._alive:
            assert worker.pid
            with suppress(ProcessLookupError):
                os.kill(worker.pid, signal.SIGTERM)

    def _cut_short(self) -> None:
        for worker in self._alive:
            print(f"loopglass: worker {worker.pid} was cut short", file=sys.stderr, flush=True)
            worker.terminate()


@contextmanager
def _on_stop_signals(handle: Callable[[], object]) -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    earlier = {number: signal.signal(number, lambda *_: handle()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler or signal.SIG_DFL)


def cluster(
    main: Callable[[Loop], Any],
    workers: int = 3,
    *,
    host: Host = "node",
    until: float | None = None,
    grace: float = 30_000,
    client: Client | None = None,
    **options: Any,
) -> Any:
    """Runs main(loop) in that many processes, which share the ports that it listens on.

    It returns once they have all ended. One that dies is reported on stderr and the others go on;
    if all die, the last one's error is raised.

    On Ctrl-C or SIGTERM, or after `until` ms, they stop accepting and finish the requests in
    flight. They are killed after `grace` ms more, or at a second signal. Other keywords go to
    `Loop`.

    client(loop, port) runs in this process, once every worker is listening on that port. When it
    has finished they are stopped in the same way, and `cluster` returns what it gave, awaited.
    """
    require_processes("cluster()")
    checks.function("cluster", main)
    if client is not None:
        checks.function("client=", client)
    count = checks.count("workers", workers, MAX_WORKERS)
    checks.duration_ns("grace", grace)
    with (
        TemporaryDirectory(prefix="loopglass-") as folder,
        closing(LentListeners(folder)) as listeners,
        Loop(host, "real", **options) as loop,
    ):
        primary = _Primary(loop, listeners, grace, client)
        if until is not None:
            checks.duration_ns("until", until)
            loop.set_timeout(primary.stop, until).unref()
        with _on_stop_signals(lambda: loop.call_threadsafe(primary.stop)):
            for _ in range(count):
                primary.adopt(loop.Worker(serve, main, folder))
            return primary.run()
