"""How the loops of a trace relate: their messages, and the order of their steps."""

from __future__ import annotations

from bisect import bisect
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from ..binding import enum_names, lib
from .events import NS_PER_MS

if TYPE_CHECKING:
    from .trace import BaseTrace

_KINDS = enum_names("lg_note_kind")


class Message(NamedTuple):
    """Something that passed between two simulated loops.

    kind: "message", or a worker's "start", "error" or "exit".
    sender, receiver: 0 for the program's own loop, and n for `trace.workers[n - 1]`.
    sent_at, arrived_at: in milliseconds. A busy receiver notices a message only when it polls.
    sent_event, scheduled_event: where it is in the two loops' recordings.
    """

    kind: str
    sender: int
    receiver: int
    sent_at: float
    arrived_at: float
    sent_event: int
    scheduled_event: int


def messages_of(trace: BaseTrace) -> list[Message]:
    recordings = [one.events for one in (trace, *trace.workers)]
    found = []
    for receiver, events in enumerate(recordings if trace.workers else ()):
        for index in events.indices(lib.LG_EVENT_RECEIVED):
            received = events[index]
            sender, sent = received.group, received.site
            scheduled = events.kinds.find(lib.LG_EVENT_SCHEDULED, index)
            # Either recording may have been full by then, and a file may be damaged.
            if scheduled >= 0 and sender < len(recordings) and sent < len(recordings[sender]):
                times = recordings[sender][sent].time_ns / NS_PER_MS, received.time_ns / NS_PER_MS
                found.append(
                    Message(_KINDS[received.code], sender, receiver, *times, sent, scheduled)
                )
    return sorted(found, key=lambda message: (message.sent_at, message.sender, message.sent_event))


def steps_in_order(trace: BaseTrace) -> list[tuple[int, range]]:
    """All steps in order, as pairs: a loop's number, and steps that it ran without a break."""
    stretches = []
    for number, loop in enumerate((trace, *trace.workers)):
        marks = list(loop.events.indices(lib.LG_EVENT_TURN))
        counts = [0, *(loop.events[mark].detail for mark in marks)]
        cuts = [0, *(bisect(loop.steps.begins, mark) for mark in marks), len(loop.steps)]
        stretches += [
            (count, number, *cut) for count, cut in zip(counts, pairwise(cuts), strict=True)
        ]
    return [(number, range(start, stop)) for _, number, start, stop in sorted(stretches)]
