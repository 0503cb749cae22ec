"""The tables for a range of a trace's steps, and the JSON in which the player gets them."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any, get_args, get_type_hints

from .._native import column
from ..trace.rendering import spans
from .merge import merge
from .names import shortened
from .order import WAITING, arrange_placements, count_unnamed, rank_timers
from .promises import add_promises, add_tasks
from .recording import Recording
from .rows import Line, Span, Tables
from .sources import listings
from .walk import Walk

_LEFT_BEHIND = (
    "Nothing is left that keeps the loop alive. What is still listed never runs: "
    "it is unref'd, or came too late."
)
_REORDERED = (
    "Each line appears here when it is printed. A worker's lines reach the terminal through its "
    "parent, so trace.output has them in another order."
)
_ROW_TYPES = {name: get_args(rows)[0] for name, rows in get_type_hints(Tables).items()}
_BLOCK_ROWS = 1024  # few enough to stay in the processor's cache from one column to the next
_TIME_COLUMNS = {"time", "clock", "started_at", "ended_at", "due", "since", "until", "sent_at"}


@dataclass
class Window:
    """The steps from `start` up to `stop`, and what other loops did meanwhile."""

    loops: list[Recording]
    tables: Tables
    notes: list[str]
    is_at_end: bool

    def source(self, file: str) -> str:
        return next(filter(None, (loop.trace.sources.get(file) for loop in self.loops)), "")


def _add_spans(walk: Walk) -> None:
    tables = walk.tables
    since, until = tables.moments[0].time, tables.moments[-1].time
    for span in spans(walk.recording.trace):
        is_inside = span.last_event >= walk.first_event and span.since_ns <= until
        if is_inside and len(tables.spans) < walk.max_rows:
            start = max(0, walk.moment_of(span.first_event)), max(since, span.since_ns)
            end = walk.moment_of(span.last_event), min(until, span.until_ns)
            tables.spans.append(Span(walk.loop, span.lane, span.label, span.warning, *start, *end))


def _steps_meanwhile(worker: Recording, main: Recording, steps: range) -> range:
    every = range(worker.step_count)

    def first_from(step: int) -> int:
        return bisect_left(every, main.step_time(step), key=worker.step_time)

    start = first_from(steps.start) if steps.start else 0
    stop = first_from(steps.stop) if steps.stop < main.step_count else None
    return every[start:stop]


def _is_reordered(shown: list[Line], output: list[str]) -> bool:
    """Whether these are the same lines in another order."""
    texts = [line.text for line in shown if not line.is_error]
    return texts != output and Counter(texts) == Counter(output)


def open_window(main: Recording, start: int, size: int, max_rows: int) -> Window:
    """At most `size` steps of each loop, with at most `max_rows` rows of each kind of detail."""
    loops = [main, *map(Recording, main.trace.workers)]
    steps = range(main.step_count)[start : start + size]
    names = Counter(loop.name for loop in loops)
    for number, worker in enumerate(loops[1:], 1):
        if names[worker.name] > 1:
            worker.name += f" {number}"
    walks, notes = [], []
    is_at_end = True
    for loop, recording in enumerate(loops):
        own = _steps_meanwhile(recording, main, steps)[:size] if loop else steps
        walk = Walk(recording, loop, own, max_rows)
        arrange_placements(walk.tables, recording)
        rank_timers(walk)
        count_unnamed(walk)
        if recording.trace.traits.has_page:
            _add_spans(walk)
        (add_tasks if recording.has_tasks else add_promises)(walk)
        walks.append(walk)
        is_at_end &= own.stop >= recording.step_count
        if len(own) < recording.step_count:
            shown = f"steps {own.start:,} to {own.stop - 1:,}" if own else "none"
            whose = f" in {recording.name}" if loop else ""
            notes.append(f"Showing {shown} of {recording.step_count:,}{whose}.")
    if any(walk.is_stack_cut for walk in walks):
        notes.append(f"Only the first {max_rows:,} lines and calls are shown one by one.")
    if earlier := sum(walk.recording.lines_before(walk.first_event) for walk in walks):
        notes.append(f"The first {earlier:,} lines of output belong to earlier steps.")
    if left_out := sum(walk.lines_left_out for walk in walks):
        notes.append(f"The last {left_out:,} lines of output are left out.")
    tables = walks[0].tables
    if len(walks) > 1:
        tables = merge(walks)
        if _is_reordered(tables.output, main.trace.output):
            notes.append(_REORDERED)
    if main.trace.stopped and not is_at_end:
        notes.append(main.trace.stopped)
    return Window(loops, tables, list(map(shortened, notes + main.trace.notes)), is_at_end)


def _columns(
    rows: list[Any], row_type: Any, strings: Mapping[str, int], sources: Mapping[str, int]
) -> dict[str, list[str]]:
    """Differences are short and repeat, so they compress far better than the values."""
    columns: dict[str, list[str]] = {name: [] for name in row_type.__slots__ if name != "group"}
    for start in range(0, len(rows), _BLOCK_ROWS):
        block = tuple(rows[start : start + _BLOCK_ROWS])
        for name, texts in columns.items():
            numbers = sources if name == "source" else strings
            texts.append(column(block, name, numbers, name in _TIME_COLUMNS))
    return columns


def _about(loop: Recording) -> dict[str, Any]:
    queues = [name for name in loop.trace.traits.queues if name != WAITING]
    return {"name": loop.name, "queues": queues, "phases": loop.trace.traits.phases}


def _ending(window: Window) -> tuple[str, str]:
    trace, end = window.loops[0].trace, len(window.tables.moments) - 1
    if not window.is_at_end:
        return "End of this window", "The run goes on: trace.show(start) shows later steps."
    if trace.stopped:
        return "Stopped", shortened(trace.stopped)
    if any(placement.last == end for placement in window.tables.placements):
        if window.loops[0].is_done:
            return "Finished", _LEFT_BEHIND
        return "End of the recording", "What is still queued or waiting had not run by then."
    if trace.dropped_steps:
        return "End of the recording", "The recording was full, and the run went on."
    if trace.errors and trace.traits.never_exits:
        return "Finished", "Nothing is left to run. A page reports an uncaught error, and goes on."
    return "Finished", "Nothing is left that keeps the loop alive."


def page_model(window: Window, max_rows: int) -> dict[str, Any]:
    """What assets/model.js reads. Text is an index into `strings`, a file one into `sources`."""
    main = window.loops[0]
    shown = listings(window.tables, window.source, max_rows)
    sources = defaultdict(lambda: -1, zip(shown, count(), strict=False))
    strings = defaultdict(count(1).__next__, {"": 0})
    model: dict[str, Any] = {
        name: _columns(getattr(window.tables, name), row_type, strings, sources)
        for name, row_type in _ROW_TYPES.items()
    }
    return model | {
        "strings": list(strings),
        "sources": list(shown.values()),
        "loops": [_about(loop) for loop in window.loops],
        "has_tasks": main.has_tasks,
        "host": main.trace.host,
        "clock": main.trace.clock,
        "notes": window.notes,
        "ending": dict(zip(("headline", "sentence"), _ending(window), strict=True)),
    }
