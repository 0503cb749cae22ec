"""asyncio's tasks, and what each was waiting for, as the recording's marks tell it."""

from __future__ import annotations

from typing import NamedTuple

from ..binding import enum_names, lib
from .sites import Location
from .trace import BaseTrace

_STATES = enum_names("lg_task_state")
_ENDINGS = ("done", "failed", "cancelled")


class Task(NamedTuple):
    """An asyncio task at one moment.

    number: counts the run's tasks from 1. name: the label of its steps.
    state: "ready", "waiting", "done", "failed" or "cancelled".
    location: the line at which it will go on. awaits: what it is waiting for, or None.
    """

    number: int
    name: str
    state: str
    location: Location | None
    awaits: str | None


def task_changes(trace: BaseTrace) -> list[tuple[int, Task]]:
    changes, names = [], {}
    for at in trace.events.indices(lib.LG_EVENT_MARK):
        mark = trace.events[at]
        number, code = divmod(mark.detail, lib.LG_TASK_STATES)
        if mark.code != lib.LG_MARK_TASK or code >= len(_STATES):
            continue
        site, state = trace.sites[mark.site], _STATES[code]
        names[number] = site.name or ""
        location = None if state in _ENDINGS else site.location
        awaits = site.rejection_name if state == "waiting" else None
        changes.append((at, number, state, location, awaits))
    # A task is queued before it is given its name, so its last mark has the right one.
    return [(at, Task(number, names[number], *rest)) for at, number, *rest in changes]  # type: ignore[arg-type]
