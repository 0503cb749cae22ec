"""Says where the machine's speed, and no rule, put a step first."""

from __future__ import annotations

import struct
from typing import NamedTuple

from ..binding import check, ffi, lib
from .events import NS_PER_MS, Events

_MARK = struct.Struct("=IIq")  # an lg_speed_mark
# For each lg_cost_kind.
_CAUSES = (
    "Node's first console.log takes about {}",
    "The printing before it takes about {}",
    "The computation before it takes about {}",
    "Starting the loop takes about {}",
    "Loading the page takes about {}",
)
_TIMER_ROLES = (lib.LG_ROLE_TIMEOUT, lib.LG_ROLE_INTERVAL)


class SpeedMark(NamedTuple):
    """overtaken: the SCHEDULED event of a step that would have gone first on an ideal machine."""

    overtaken: int
    words: str


def roughly(duration_ns: int) -> str:
    """To two digits, which is all that an estimate of another machine is good for."""
    return f"{float(f'{duration_ns / NS_PER_MS:.2g}'):,.10g} ms"


def _effect(events: Events, own: int, overtaken: int) -> str:
    if events[own].code not in _TIMER_ROLES:
        return "this came first"
    if events[overtaken].code in _TIMER_ROLES:
        return "this timer was due first"
    return "the timer was due"


def speed_marks(events: Events) -> dict[int, SpeedMark]:
    """By the index of the step."""
    if lib.LG_EVENT_COST not in events.kinds:
        return {}
    marks = bytearray(events.kinds.count(lib.LG_EVENT_BEGIN) * _MARK.size)
    recorded = ffi.from_buffer("lg_event[]", events.data)
    found = ffi.from_buffer("lg_speed_mark[]", marks)
    check(lib.lg_recording_speed_marks(recorded, len(recorded), found))
    if not any(memoryview(marks).cast("q")[1::2]):  # Most runs have no mark with a cost.
        return {}
    begins = list(events.indices(lib.LG_EVENT_BEGIN))
    return {
        step: SpeedMark(
            overtaken,
            f"{_CAUSES[kind].format(roughly(cost_ns))}, "
            f"so {_effect(events, events[begins[step]].id, overtaken)}",
        )
        for step, (overtaken, kind, cost_ns) in enumerate(_MARK.iter_unpack(marks))
        if cost_ns
    }
