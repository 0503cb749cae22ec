"""Says why a program stopped, or would never end."""

from __future__ import annotations

import linecache
import re
from collections import Counter
from types import CoroutineType, TracebackType
from typing import Any

from ..binding.hooks import PACKAGE_PATH
from ..trace import TraceLoop
from ..trace.failures import error_parts
from ..trace.live import final_trace_of
from ..trace.sites import Location
from ..trace.trace import BaseTrace

_STEPS_LOOKED_AT = 1000
_STARVED_NAMED = 3
# The ways in which Python's own messages name the type of a value that they can't use.
_AWAITABLE = re.compile(
    r"""(?:['"]|not |of type )(?:loopglass\.|_asyncio\.)?(Promise|coroutine|Task|Future)"""
    r"""(?:['"]|$| is not JSON)"""
)


def _named(label: str, location: Location | None) -> str:
    return f"{label} ({location})" if location else label


def python_spelling(name: str, owner: object) -> str | None:
    """Our spelling of one of JavaScript's names, such as setTimeout, if `owner` has it."""
    ours = re.sub("(?<=[a-z])[A-Z]", r"_\g<0>", name).lower()
    return ours if ours != name and ours in dir(owner) else None


def advice_for(error: BaseException) -> str:
    """A sentence on the slip that is likely to be behind an error, or nothing."""
    if not isinstance(error, AttributeError | TypeError):
        return ""
    name = isinstance(error, AttributeError) and error.name
    if name and (ours := python_spelling(name, getattr(error, "obj", None))):
        return f"In Python it is spelt {ours}"
    if found := _AWAITABLE.search(error_parts(error)[1]):
        kind = found[1].lower()
        return f"That is a {kind}, and not yet its value: is an `await` missing?"
    return ""


def endless(loop: TraceLoop, max_steps: int) -> str:
    recent = final_trace_of(loop, BaseTrace).steps[-_STEPS_LOOKED_AT:]
    counts = Counter((step.label, step.location, step.queue) for step in recent)
    label, location, queue = counts.most_common(1)[0][0]
    message = (
        f"the program was still going after {max_steps:,} steps: "
        f"{_named(label, location)} keeps being queued again, in the {queue} queue"
    )
    running = {(step.label, step.location) for step in recent[len(recent) // 2 :]}
    waiting = [
        (entry.label, entry.location) for entries in loop.queues().values() for entry in entries
    ]
    starved = [_named(*entry) for entry in dict.fromkeys(waiting) if entry not in running]
    if queue not in ("microtask", "next_tick"):
        return f"{message}. To stop it pass until=, and to let it go on raise max_steps="
    if not starved:
        return f"{message}, so no other task could ever run"
    more = len(starved) - _STARVED_NAMED
    return f"{message}. It starves {', '.join(starved[:_STARVED_NAMED])}" + (
        f" and {more:,} more" if more > 0 else ""
    )


def stuck(main: CoroutineType[Any, Any, Any]) -> str:
    inner = main
    while isinstance(inner.cr_await, CoroutineType):
        inner = inner.cr_await
    frame = inner.cr_frame
    if frame is None:
        return f"{main.__name__} can never finish: nothing will settle the promise that it returned"
    promise = getattr(inner.cr_await, "promise", inner.cr_await)
    visible = {**frame.f_globals, **frame.f_locals}
    name = next((f"`{name}`" for name, value in visible.items() if value is promise), "a promise")
    location = Location(frame.f_code.co_filename, frame.f_lineno)
    line = linecache.getline(*location).strip()
    return (
        f"{main.__name__} can never finish: at {location} it waits on {name}, "
        "which nothing is left to settle" + (f"\n    {line}" if line else "")
    )


def users_frames(error: BaseException) -> TracebackType | None:
    """The error's traceback, from where it enters the user's code."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(PACKAGE_PATH):
        frames = frames.tb_next
    return frames
