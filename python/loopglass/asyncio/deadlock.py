"""Says which tasks are stuck, where, and on what."""

from __future__ import annotations

import asyncio
import linecache
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from ..trace.sites import Location
from ..trace.watch import is_library
from .hooks import awaited, task_label
from .simulated import SimulatedLoop

if TYPE_CHECKING:
    from types import FrameType

    from .threads import Thread

_MOST_TASKS_NAMED = 20


def _frames(task: asyncio.Task[Any]) -> list[FrameType]:
    """Outermost first."""
    frames, coroutine = [], task.get_coro()
    while frame := getattr(coroutine, "cr_frame", None):
        frames.append(frame)
        coroutine = coroutine.cr_await  # type: ignore[union-attr]
    return frames


def _known_as(value: object, frame: FrameType | None) -> str:
    visible = {**frame.f_globals, **frame.f_locals} if frame else {}
    return next((f" on `{name}`" for name, its in visible.items() if its is value), "")


def _call_in(callee: FrameType, own: FrameType | None) -> str:
    if "self" not in callee.f_locals:
        return f"{callee.f_code.co_name}()"
    subject = callee.f_locals["self"]
    return f"{type(subject).__name__}.{callee.f_code.co_name}(){_known_as(subject, own)}"


def _wait_of(task: Any, own: FrameType | None, callee: FrameType | None) -> str:
    future = task._fut_waiter
    if callee:
        return _call_in(callee, own)
    if children := [child for child in getattr(future, "_children", ()) if not child.done()]:
        names = (
            task_label(one) if isinstance(one, asyncio.Task) else "a future" for one in children
        )
        return f"gather() of {', '.join(list(names)[:_MOST_TASKS_NAMED])}"
    name = "" if isinstance(future, asyncio.Task) else _known_as(future, own)
    return name.replace(" on", "the future", 1) or awaited(task) or "nothing"


def _line_for(task: asyncio.Task[Any]) -> str:
    frames = _frames(task)
    users = [at for at, frame in enumerate(frames) if not is_library(frame.f_code.co_filename)]
    at = users[-1] if users else 0
    own, callee = [*frames[at : at + 2], None, None][:2]
    wait = _wait_of(task, own, callee)
    if not own:
        return f"  {task_label(task)} waits for {wait}"
    return _line_at(own, task_label(task), wait)


def _line_at(frame: FrameType, who: str, wait: str) -> str:
    location = Location(frame.f_code.co_filename, frame.f_lineno)
    source = linecache.getline(*location).strip()
    return f"  {who}, at {location}, waits for {wait}" + (source and f"\n    {source}")


def _line_for_thread(thread: Thread) -> str:
    who, callee = f"the thread of {thread.name}", None
    what = "SimpleQueue.get()" if isinstance(thread.lock, SimpleQueue) else "a lock"
    for frame in thread.frames:
        if not is_library(frame.f_code.co_filename):
            wait = _call_in(callee, frame) if callee else what + _known_as(thread.lock, frame)
            return _line_at(frame, who, wait)
        callee = frame
    return f"  {who} waits for a lock or an Event"


def report(tasks: list[asyncio.Task[Any]], loop: Any) -> str:
    lines = ["deadlock: every task is waiting, and no timer or I/O is left to wake one"]
    lines += map(_line_for, tasks[:_MOST_TASKS_NAMED])
    if len(tasks) > _MOST_TASKS_NAMED:
        lines.append(f"  and {len(tasks) - _MOST_TASKS_NAMED:,} more")
    if isinstance(loop, SimulatedLoop):
        lines += map(_line_for_thread, loop.threads.busy[:_MOST_TASKS_NAMED])
    return "\n".join(lines)
