"""What a real and a simulated asyncio loop share: the core in place of asyncio's queue and heap."""

from __future__ import annotations

import asyncio
import sys
from asyncio import base_events, events, format_helpers, sslproto
from asyncio.log import logger
from operator import methodcaller
from typing import TYPE_CHECKING, Any

from .._native import AsyncioBase, asyncio_setup
from ..binding import check, lib
from ..trace.watch import library_paths
from . import hooks

if TYPE_CHECKING:
    from collections.abc import Callable, Coroutine

    from ..api import Loop
    from ..api.trace import Trace

_timeout = getattr(asyncio, "Timeout", None)
asyncio_setup(
    asyncio.Handle,
    asyncio.TimerHandle,
    asyncio.Future,
    asyncio.tasks._CTask,  # type: ignore[attr-defined]
    library_paths(),
    hooks,
    _timeout and _timeout.reschedule.__code__,
)


class CoreLoop(AsyncioBase):
    """Stands before a loop class of asyncio's. `engine` is the loopglass.Loop underneath.

    A loop of new_event_loop() owns its engine. One that a program makes under `simulate` or the
    command shares that program's, and has `run_core` set by it.
    """

    _task_count: int
    run_core: Callable[[Any], None] | None = None

    if TYPE_CHECKING:  # The rest comes from asyncio, whose private names have no stubs.

        def __getattr__(self, name: str) -> Any: ...

    def __init__(self, engine: Loop) -> None:
        self.engine = engine
        self._attach(engine, bool(engine.recording))
        super().__init__()

    @property
    def trace(self) -> Trace | None:
        """The steps so far; None unless the loop records."""
        return self.engine.trace

    def set_debug(self, enabled: bool) -> None:
        super().set_debug(bool(enabled))  # type: ignore[misc]

    def stop(self) -> None:
        """Stops the loop once the callbacks of this turn have run."""
        self._stopping = True
        lib.lg_asyncio_stop(self.engine.core, True)

    def close(self) -> None:
        """Drops whatever is still queued, and releases everything."""
        if self.is_running():
            raise RuntimeError("Cannot close a running event loop")
        if self.is_closed():
            return
        lib.lg_asyncio_adopt(self.engine.core)
        self.stop_holding()
        self.report_unretrieved()
        super().close()  # type: ignore[misc]
        self._detach()
        if self.run_core:
            lib.lg_asyncio_clear(self.engine.core)
        else:
            self.engine.close()

    def stop_holding(self) -> None:
        """Lets a run end once nothing is left to do. A real loop otherwise waits for threads."""

    def report_unretrieved(self) -> None:
        """Reports the tasks whose exceptions nobody asked for, if the collector is not to."""

    def _run_once(self) -> None:
        """Runs every turn until stop(). A recording looks for the user's line no further up."""
        core = self.engine.core
        check(lib.lg_asyncio_adopt(core))
        lib.lg_asyncio_stop(core, self._stopping)
        if self.run_core:
            self.run_core(self)
        else:
            self.engine.run()

    def _call_soon(self, callback: Any, args: tuple[Any, ...], context: Any) -> Any:
        return self.call_soon_threadsafe(callback, *args, context=context)

    def _write_to_self(self) -> None:
        lib.lg_asyncio_wake(self.engine.core)

    def _check_call(self, callback: object, method: str) -> None:
        if method != "call_soon_threadsafe":
            self._check_thread()
        self._check_callback(callback, method.replace("call_later", "call_at"))

    def _run_timed(self, handle: asyncio.Handle) -> None:
        self._current_handle: asyncio.Handle | None = handle
        began_ns = lib.lg_now_ns(self.engine.core)
        try:
            methodcaller("_run")(handle)
        finally:
            self._current_handle = None
        seconds = (lib.lg_now_ns(self.engine.core) - began_ns) / 1e9
        if seconds >= self.slow_callback_duration:
            what = base_events._format_handle(handle)  # type: ignore[attr-defined]
            logger.warning("Executing %s took %.3f seconds", what, seconds)

    def _callback_failed(self, error: BaseException, handle: Any) -> None:
        source = format_helpers._format_callback_source(handle._callback, handle._args)
        message = f"Exception in callback {source}"
        self.call_exception_handler({"message": message, "exception": error, "handle": handle})

    def default_exception_handler(self, context: dict[str, Any]) -> None:
        """Logs the error, as asyncio does, and adds it to the trace."""
        self.record_error(context)
        super().default_exception_handler(context)  # type: ignore[misc]

    def record_error(self, context: dict[str, Any]) -> None:
        error = context.get("exception")
        if self.engine.recording and isinstance(error, BaseException) and not self.engine.closed:
            self.engine.report_unheard(error)

    def _make_ssl_transport(
        self,
        rawsock: Any,
        protocol: asyncio.BaseProtocol,
        sslcontext: Any,
        waiter: Any = None,
        *,
        extra: dict[str, Any] | None = None,
        server: Any = None,
        **options: Any,
    ) -> Any:
        secure: Any = sslproto.SSLProtocol(self, protocol, sslcontext, waiter, **options)  # type: ignore[arg-type]
        self._make_socket_transport(rawsock, secure, extra=extra, server=server)
        return secure._app_transport


def cancel_the_rest(loop: Any, tasks: list[asyncio.Task[Any]]) -> None:
    """What asyncio.run does once its coroutine has ended."""
    for task in tasks:
        task.cancel()
    if tasks:
        loop.run_until_complete(asyncio.gather(*tasks, return_exceptions=True))
    for task in tasks:
        if not task.cancelled() and (error := task.exception()):
            message = "unhandled exception during asyncio.run() shutdown"
            loop.call_exception_handler({"message": message, "exception": error, "task": task})
    loop.run_until_complete(loop.shutdown_asyncgens())
    loop.run_until_complete(loop.shutdown_default_executor())


def run_and_close(loop: Any, main: Coroutine[Any, Any, Any], debug: bool | None) -> Any:
    if sys.version_info >= (3, 11):
        with asyncio.Runner(debug=debug, loop_factory=lambda: loop) as runner:
            return runner.run(main)
    try:
        events.set_event_loop(loop)
        if debug is not None:
            loop.set_debug(debug)
        return loop.run_until_complete(main)
    finally:
        try:
            cancel_the_rest(loop, list(asyncio.all_tasks(loop)))
        finally:
            events.set_event_loop(None)
            loop.close()
