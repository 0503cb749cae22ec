"""A schedule is the choices in which a run departs from the default, and a string for them.

"slip2-completion0.3" lets 1 ms slip by at clock reading 2, and then takes option 3 of completion
choice 0. Each kind of choice is counted from 0 on its own, so a schedule needs no other setting.
"cost0.40" makes lg_cost_kind 0 take 40% of its usual time. "late5120-late77.2" puts off the I/O
that the core calls 5120 for as long as anything else can happen, and 77 for longer still.

Clock readings are numbered differently once costs have changed an order. So a schedule with no cost
in it is for the ideal machine, unless it ends in "+costs".
"""

from __future__ import annotations

import re
import struct
from collections.abc import Callable
from itertools import starmap
from typing import Any

from ..binding import check, enum_names, ffi, lib
from ..errors import ProgramError
from ..trace import TraceLoop
from ..trace.trace import AnyTrace

# Each departure is (kind, ordinal, option).
Departures = tuple[tuple[int, int, int], ...]

DEFAULT = "default"
_WITH_COSTS = "+costs"
KINDS = enum_names("lg_choice_kind")
# An lg_choice: kind, ordinal, taken, options, event, history.
CHOICE = struct.Struct("=6I")
_pack_departure = struct.Struct("=3I").pack
_DEPARTURES, _PLAN, _COUNT = map(ffi.typeof, ("lg_departure[]", "lg_plan *", "size_t *"))
_DEPARTURE = re.compile(r"([a-z_]+)([0-9]{1,9})(?:\.([1-9][0-9]{0,8}))?")


def _has_cost(departures: Departures) -> bool:
    slow_frame = lib.LG_CHOICE_FRAME, lib.LG_SLOW_FIRST_FRAME
    return any(
        kind == lib.LG_CHOICE_COST or (kind, option) == slow_frame for kind, _, option in departures
    )


def is_timed(loop: TraceLoop) -> bool:
    """Whether costs take their usual time, as they do in JavaScript."""
    return bool(lib.lg_loop_costs(loop.core) == lib.LG_COSTS_USUAL)


def needs_costs(schedule: str) -> bool | None:
    """Whether it was made with costs or on the ideal machine. The default goes with either."""
    departures = parse(schedule)
    return _has_cost(departures) or _WITH_COSTS in schedule if departures else None


def text_of(departures: Departures, timed: bool = False) -> str:
    words = [
        f"{KINDS[kind]}{ordinal}" if option == 1 else f"{KINDS[kind]}{ordinal}.{option}"
        for kind, ordinal, option in departures
    ]
    ending = _WITH_COSTS if timed and not _has_cost(departures) else ""
    return "-".join(words) + ending if words else DEFAULT


def parse(schedule: object) -> Departures:
    if not isinstance(schedule, str):
        raise TypeError(f"schedule needs a string, such as an outcome's schedule, not {schedule!r}")
    if schedule.strip() in (DEFAULT, ""):
        return ()
    departures = []
    for word in schedule.strip().removesuffix(_WITH_COSTS).split("-"):
        match = _DEPARTURE.fullmatch(word)
        if not match or match[1] not in KINDS:
            raise ValueError(f"{schedule!r} is no schedule: take one from an outcome of explore()")
        departures.append((KINDS.index(match[1]), int(match[2]), int(match[3] or 1)))
    return tuple(departures)


def choices_of(loop: TraceLoop) -> bytes:
    """The choices that the loop has made, each packed as CHOICE."""
    count = ffi.new(_COUNT)
    choices = lib.lg_loop_choices(loop.core, count)
    packed: bytes = ffi.buffer(choices, count[0] * CHOICE.size)[:]
    return packed


def departures_in(choices: bytes) -> Departures:
    return tuple(choice[:3] for choice in CHOICE.iter_unpack(choices) if choice[2])


def checked_jitter(jitter: Any) -> int:
    if not hasattr(jitter, "__index__"):
        raise TypeError(f"jitter needs a whole number of milliseconds, not {jitter!r}")
    if not 0 <= jitter <= lib.LG_MAX_JITTER_MS:
        raise ValueError(f"jitter must be from 0 to {lib.LG_MAX_JITTER_MS:,} ms, not {jitter!r}")
    return int(jitter)


def checked_seed(seed: Any) -> int:
    if not hasattr(seed, "__index__"):
        raise TypeError(f"seed needs a whole number, not {seed!r}")
    return int(seed) % 2**64


def steer(
    loop: TraceLoop, departures: Departures, jitter: int, seed: int | None = None, slips: int = 0
) -> None:
    """Gives the loop's chooser its plan. With a seed it goes on at random after the departures."""
    # CFFI takes several times as long as struct to fill in an array.
    replay = ffi.from_buffer(_DEPARTURES, b"".join(starmap(_pack_departure, departures)))
    plan = ffi.new(_PLAN, (replay, len(departures), seed is not None, seed or 0, jitter, slips))
    if status := lib.lg_loop_plan(loop.core, plan):
        check(status)


def steered(
    loop: TraceLoop,
    record: Callable[[], AnyTrace],
    schedule: str | None,
    seed: int | None,
    jitter: int,
) -> AnyTrace:
    """Carries out the last three arguments of simulate()."""
    if schedule is not None and seed is not None:
        raise ValueError("pass schedule= to replay a run or seed= to pick one, but not both")
    wanted = () if schedule is None else parse(schedule)
    steer(loop, wanted, checked_jitter(jitter), None if seed is None else checked_seed(seed))
    try:
        trace = record()
    except ProgramError as error:
        error.trace.schedule = text_of(departures_in(choices_of(loop)), is_timed(loop))
        raise
    taken = departures_in(choices_of(loop))
    if missed := set(wanted).difference(taken):
        first = next(departure for departure in wanted if departure in missed)
        raise ValueError(
            f"the schedule {schedule!r} doesn't fit this program, which never came to the choice "
            f"{text_of((first,))!r}. A schedule belongs to the program and options that it was "
            "found with: explore() again after changing them"
        )
    trace.schedule = text_of(taken, is_timed(loop))
    return trace
