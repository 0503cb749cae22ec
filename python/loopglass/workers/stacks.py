"""A second call stack on this thread, so that a function can pause at any depth."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

if sys.platform != "emscripten":
    from greenlet import getcurrent, greenlet  # type: ignore[import-untyped]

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

    from pyodide.ffi import can_run_sync, run_sync

    from ..errors import LoopError

    class Stack:
        """Under Pyodide each task has a stack of its own, which run_sync() pauses."""

        def __init__(self, function: Callable[[], None]) -> None:
            if not can_run_sync():
                raise LoopError("Worker() needs WebAssembly's JSPI, and Pyodide's runPythonAsync")
            self._resumed = asyncio.Future()
            self._task = asyncio.ensure_future(self._run(function, self._resumed))

        async def _run(self, function: Callable[[], None], start: Any) -> None:
            await start
            try:
                function()
            except BaseException as error:
                self._paused_with(error)
            else:
                self._paused_with(None)

        def resume(self) -> None:
            paused = asyncio.Future()
            self._paused_with = paused.set_result
            self._resumed.set_result(None)
            run_sync(paused)
            if error := paused.result():
                raise error

        def pause(self) -> None:
            self._resumed = asyncio.Future()
            self._paused_with(None)
            run_sync(self._resumed)

        def drop(self) -> None:
            self._paused_with = id
            self._resumed.cancel()
