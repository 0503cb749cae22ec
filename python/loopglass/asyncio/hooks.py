"""What python/native/asyncio_*.c calls for names, and for its rare cases."""

from __future__ import annotations

import asyncio
import re
import sys
from asyncio import format_helpers
from typing import Any

from ..binding import lib
from ..binding.hooks import name_of

_DEFAULT_NAME = re.compile(r"Task-\d+")
# asyncio's own callbacks, by what they are for.
_PURPOSES = {
    "_run_until_complete_cb": "stop the loop",
    "_done_callback": "gather",
    "_on_completion": "wait",
    "_on_timeout": "timeout",
    "_release_waiter": "end the wait",
    "_on_task_done": "TaskGroup",
    "_set_result_unless_cancelled": "set result",
    "_call_connection_lost": "connection_lost",
}


def task_label(task: asyncio.Task[Any]) -> str:
    """Its name, and its coroutine's too if nobody chose that name."""
    name = task.get_name()
    if _DEFAULT_NAME.fullmatch(name):
        name = f"{name} ({name_of(task.get_coro())})"
    return sys.intern(str(name))


def callback_label(callback: object) -> str:
    name = name_of(callback)
    return _PURPOSES.get(name, name)


def awaited(task: Any) -> str | None:
    """What the task's own code awaits, when that is no coroutine."""
    future = task._fut_waiter
    if future is None:
        return None
    if isinstance(future, asyncio.Task):
        return task_label(future)
    return "gather" if hasattr(future, "_children") else "a future"


def ending(task: Any) -> int:
    """An lg_task_state. Asking for the exception would count as having retrieved it."""
    if task.cancelled():
        return int(lib.LG_TASK_CANCELLED)
    return int(lib.LG_TASK_DONE if task._exception is None else lib.LG_TASK_FAILED)


def with_origin(handle: Any) -> Any:
    handle._source_traceback = format_helpers.extract_stack(sys._getframe().f_back)
    return handle
