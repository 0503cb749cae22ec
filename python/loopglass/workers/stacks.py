"""A second call stack on this thread, so that a function can pause at any depth."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

if sys.platform != "emscripten":
    from greenlet import getcurrent, greenlet  # type: ignore[import-untyped]

    def has_stacks() -> bool:
        return True

    class Stack:
        """resume() runs the function until that calls pause() or ends, and raises its error."""

        def __init__(self, function: Callable[[], None]) -> None:
            self._function = function
            self._greenlet: Any = None

        def resume(self) -> None:
            self._greenlet = self._greenlet or greenlet(self._function)
            self._greenlet.parent = getcurrent()
            self._greenlet.switch()

        def pause(self) -> None:
            resumer: Any = getcurrent().parent
            resumer.switch()

        def drop(self) -> None:
            """Makes pause() raise an exception, on its own thread."""
            self._greenlet = None

else:
    import asyncio

    from pyodide.ffi import can_run_sync as has_stacks
    from pyodide.ffi import run_sync

    from ..errors import LoopError

    _web_loop = asyncio.get_event_loop()

    def _wait_for(future: Any) -> None:
        """Pyodide needs its own loop to be the running one, where a simulation has put ours."""
        ours = asyncio._get_running_loop()
        asyncio._set_running_loop(_web_loop)
        try:
            run_sync(future)
        finally:
            asyncio._set_running_loop(ours)

    class Stack:
        """Under Pyodide each task has a stack of its own, which run_sync() pauses."""

        def __init__(self, function: Callable[[], None]) -> None:
            if not has_stacks():
                raise LoopError("Worker() needs WebAssembly's JSPI, and Pyodide's runPythonAsync")
            self._resumed = _web_loop.create_future()
            self._task = _web_loop.create_task(self._run(function, self._resumed))

        async def _run(self, function: Callable[[], None], start: Any) -> None:
            await start
            try:
                function()
            except BaseException as error:
                self._paused_with(error)
            else:
                self._paused_with(None)

        def resume(self) -> None:
            paused = _web_loop.create_future()
            self._paused_with = paused.set_result
            self._resumed.set_result(None)
            _wait_for(paused)
            if error := paused.result():
                raise error

        def pause(self) -> None:
            self._resumed = _web_loop.create_future()
            self._paused_with(None)
            _wait_for(self._resumed)

        def drop(self) -> None:
            self._paused_with = id
            self._resumed.cancel()
