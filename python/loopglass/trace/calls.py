"""The calls that `stack=` recorded."""

from __future__ import annotations

from typing import NamedTuple

from ..binding import lib
from .events import NS_PER_MS, Events
from .sites import Location, Sites


class Call(NamedTuple):
    """One run of a function; a coroutine has one for each stretch between `await`s.

    location: where it is defined. depth: 0 for the step's outermost function.
    lines: the numbers of the lines that it ran, in order.
    """

    name: str
    location: Location | None
    depth: int
    started_at: float
    ended_at: float
    lines: list[int]


def calls_in(events: Events, step: range, sites: Sites) -> list[Call]:
    """A call whose return was not recorded ends with the step."""
    calls: list[Call] = []
    stack: list[int] = []
    ended_at = events[step[-1]].time_ns / NS_PER_MS
    for event in map(events.__getitem__, step):
        if event.kind != lib.LG_EVENT_MARK:
            continue
        now = event.time_ns / NS_PER_MS
        if event.code == lib.LG_MARK_CALL:
            site = sites[event.site]
            calls.append(Call(site.name or "", site.location, len(stack), now, ended_at, []))
            stack.append(len(calls) - 1)
        elif event.code == lib.LG_MARK_LINE and stack:
            calls[stack[-1]].lines.append(event.detail)
        elif event.code == lib.LG_MARK_RETURN and stack:
            at = stack.pop()
            calls[at] = calls[at]._replace(ended_at=now)
    return calls
