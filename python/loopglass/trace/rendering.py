"""How a page fared: its frames, long tasks and input delays, worked out from a trace."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ..binding import lib
from .events import NS_PER_MS, column
from .trace import BaseTrace

LONG_TASK_MS = 50
# Desktop Chromium offers to close a page that has left an input unanswered for this long.
UNRESPONSIVE_MS = 15_000

_TASK_QUEUES = {lib.LG_QUEUE_SCRIPT, lib.LG_QUEUE_TASK, lib.LG_QUEUE_IDLE}
_REJECTION_REASONS = {lib.LG_REASON_UNHANDLED_REJECTION, lib.LG_REASON_REJECTION_HANDLED}


class Frame(NamedTuple):
    """A frame, from its first callback until it was on the screen. Times are milliseconds.

    drawing: the time after its callbacks. dropped_before: how many refreshes it missed.
    """

    started_at: float
    ended_at: float
    drawing: float
    dropped_before: int


class LongTask(NamedTuple):
    """A task or frame that, with its microtasks, held the page for 50 ms or more.

    label: the callback that took most of that time. step: the index of its first step, if any.
    """

    label: str
    started_at: float
    duration: float
    step: int | None


class InputDelay(NamedTuple):
    """How long the user's input waited to be handled. step: the index of the input's step."""

    label: str
    arrived_at: float
    delay: float
    step: int


class Span(NamedTuple):
    """A bar on a timeline. The indices of its events place it among steps at the same time."""

    lane: str
    label: str
    since_ns: int
    until_ns: int
    first_event: int
    last_event: int
    warning: bool


def frames(trace: BaseTrace) -> list[Frame]:
    """Each frame that was drawn."""
    events = map(trace.events.__getitem__, trace.events.indices(lib.LG_EVENT_FRAME))
    return [
        Frame(event.detail / NS_PER_MS, event.time_ns / NS_PER_MS, event.site / 1000, event.group)
        for event in events
    ]


def long_tasks(trace: BaseTrace) -> list[LongTask]:
    """Each long task, in the order in which they ran."""
    return [
        LongTask(
            span.label,
            span.since_ns / NS_PER_MS,
            (span.until_ns - span.since_ns) / NS_PER_MS,
            next(iter(_steps_in(trace, span.first_event, span.last_event)), None),
        )
        for span in _long_task_spans(trace)
    ]


def inputs(trace: BaseTrace) -> list[InputDelay]:
    """Each input that was handled."""
    return [
        InputDelay(
            span.label,
            span.since_ns / NS_PER_MS,
            (span.until_ns - span.since_ns) / NS_PER_MS,
            trace.events[span.last_event].site,
        )
        for span in _input_spans(trace)
    ]


def spans(trace: BaseTrace) -> list[Span]:
    """The lanes "frames", "long tasks" and "input"."""
    return [*_frame_spans(trace), *_long_task_spans(trace), *_input_spans(trace)]


def dropped_at_end(trace: BaseTrace) -> int:
    """The refreshes missed by a frame that was still wanted when the run stopped."""
    events = trace.events
    last_wanted = events.kinds.rfind(lib.LG_EVENT_FRAME_WANTED)
    if last_wanted <= events.kinds.rfind(lib.LG_EVENT_FRAME):
        return 0
    wanted = events[last_wanted]
    return max(0, (events[len(events) - 1].time_ns - wanted.detail) // max(wanted.group, 1))


def _frame_spans(trace: BaseTrace) -> Iterator[Span]:
    for index in trace.events.indices(lib.LG_EVENT_FRAME):
        frame = trace.events[index]
        label = f"frame, after {frame.group:,} dropped" if frame.group else "frame"
        yield Span("frames", label, frame.detail, frame.time_ns, frame.id, index, frame.group > 0)


def _input_spans(trace: BaseTrace) -> Iterator[Span]:
    events, reasons = trace.events, bytes(column(trace.events.data, "reason"))
    index = -1
    while (index := reasons.find(lib.LG_REASON_INPUT, index + 1)) >= 0:
        begin = events[index]
        if begin.kind == lib.LG_EVENT_BEGIN:
            arrived_ns = events[begin.id].detail
            is_slow = begin.time_ns - arrived_ns >= LONG_TASK_MS * NS_PER_MS
            label = trace.steps[begin.site].label
            yield Span("input", label, arrived_ns, begin.time_ns, begin.id, index, is_slow)


def _task_starts(trace: BaseTrace) -> Iterator[int]:
    """The first event of each task, frames aside."""
    queues, reasons, ids = (column(trace.events.data, field) for field in ("queue", "reason", "id"))
    same_task, microtask, nobody = lib.LG_REASON_SAME_TASK, lib.LG_QUEUE_MICROTASK, lib.LG_NO_ID
    for begin in trace.steps.begins:
        if queues[begin] == microtask:
            if ids[ids[begin]] == nobody:  # code outside the loop queued it
                yield begin
        elif reasons[begin] in _REJECTION_REASONS or (
            queues[begin] in _TASK_QUEUES and reasons[begin] != same_task
        ):
            yield begin


def _long_task_spans(trace: BaseTrace) -> Iterator[Span]:
    events = trace.events
    times = column(trace.events.data, "time_ns")
    frame_from = {span.first_event: span for span in _frame_spans(trace)}
    for first, following in pairwise([*sorted({*_task_starts(trace), *frame_from}), len(events)]):
        if frame := frame_from.get(first):
            since_ns, last = frame.since_ns, frame.last_event
        else:
            since_ns, last = times[first], events.kinds.rfind(lib.LG_EVENT_END, first, following)
            if last < 0:  # it is still running
                last = following - 1
        if times[last] - since_ns >= LONG_TASK_MS * NS_PER_MS:
            label = _busiest(trace, first, last)
            yield Span("long tasks", label, since_ns, times[last], first, last, True)


def _steps_in(trace: BaseTrace, first_event: int, last_event: int) -> range:
    begins = trace.steps.begins
    return range(bisect_left(begins, first_event), bisect_left(begins, last_event + 1))


def _busiest(trace: BaseTrace, first_event: int, last_event: int) -> str:
    events, (starts, ends) = trace.events, trace.steps.times_ns()
    spent_ns: Counter[str] = Counter()
    for step in _steps_in(trace, first_event, last_event):
        if took_ns := ends[step] - starts[step]:
            spent_ns[trace.steps[step].label] += took_ns
    if events[last_event].kind == lib.LG_EVENT_FRAME:
        spent_ns["drawing"] += events[last_event].site * 1000
    return max(spent_ns, key=spent_ns.__getitem__, default="task")
