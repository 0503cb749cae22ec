"""trace.stats: the figures of one run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from html import escape
from typing import Any, NamedTuple

from ..trace import rendering
from ..trace.events import NS_PER_MS, QUEUES
from ..trace.table import aligned, counted
from ..trace.trace import BaseTrace
from .waits import Waits, longest_starvation

_HEADINGS = ("ms", "count", "median", "p99", "max", "total")


class Summary(NamedTuple):
    """Some durations, in milliseconds. p99 is the smallest that 99% of them don't exceed."""

    count: int = 0  # type: ignore[assignment] # hides tuple.count
    median: float = 0.0
    p99: float = 0.0
    max: float = 0.0
    total: float = 0.0

    @property
    def mean(self) -> float:
        return self.total / self.count if self.count else 0.0

    @classmethod
    def of(cls, durations_ns: Iterable[int]) -> Summary:
        ordered = sorted(durations_ns)
        if not (count := len(ordered)):
            return cls()
        median = (ordered[(count - 1) // 2] + ordered[count // 2]) / 2
        figures = median, ordered[(count * 99 - 1) // 100], ordered[-1], sum(ordered)
        return cls(count, *(figure / NS_PER_MS for figure in figures))


def _of_ms(durations: Iterable[float]) -> Summary:
    return Summary.of(round(duration * NS_PER_MS) for duration in durations)


class Stats:
    """The figures of one run, in milliseconds on its clock. `print(stats)` is a table.

    steps, duration: how many callbacks ran, and when the recording ends.
    waiting, running: for each queue, a `Summary` of how long its callbacks were ready before
        they began, and of how long they ran.
    loop_delay: a Summary of how long each turn of the loop kept new work waiting.
    timer_lateness: a Summary of how long after its time each timer ran.
    pool_waiting: a Summary of how long each job waited for a thread of the pool.
    depths: for each queue, the most entries that it held at once.
    starvation: the callback that others kept waiting longest, with the cause; or None.

    On the browser host also `frames`, `frames_drawn`, `frames_dropped`, `long_tasks`,
    `input_delays` and `unresponsive_at`: when a task had first held the page for 15 s, or None.
    """

    def __init__(self, trace: BaseTrace) -> None:
        record = Waits(trace)
        waiting, running = defaultdict(list), defaultdict(list)
        for wait, start_ns, end_ns in zip(record.waits, record.starts, record.ends, strict=True):
            waiting[wait.queue].append(start_ns - wait.ready_ns)
            running[wait.queue].append(end_ns - start_ns)
        self.steps = len(record.starts)
        self.duration = record.end_ns / NS_PER_MS
        self.waiting = {QUEUES[queue]: Summary.of(waiting[queue]) for queue in sorted(waiting)}
        self.running = {QUEUES[queue]: Summary.of(running[queue]) for queue in sorted(running)}
        self.loop_delay = Summary.of(trace.steps.turn_lengths())
        self.timer_lateness = Summary.of(record.timer_lateness)
        self.pool_waiting = Summary.of(record.pool_waiting)
        self.depths = {QUEUES[queue]: depth for queue, depth in sorted(record.deepest.items())}
        self.starvation = longest_starvation(trace, record)
        self._dropped_steps = trace.dropped_steps
        self._is_page = trace.traits.has_page
        if self._is_page:
            self.frames = rendering.frames(trace)
            self.frames_drawn = len(self.frames)
            dropped = sum(frame.dropped_before for frame in self.frames)
            self.frames_dropped = dropped + rendering.dropped_at_end(trace)
            self.long_tasks = rendering.long_tasks(trace)
            self.input_delays = rendering.inputs(trace)
            limit = rendering.UNRESPONSIVE_MS
            hangs = (task.started_at + limit for task in self.long_tasks if task.duration >= limit)
            self.unresponsive_at = next(hangs, None)

    def as_row(self) -> dict[str, Any]:
        """The main figures as flat columns, as `sweep` takes them from a trace."""
        row = {
            "duration": self.duration,
            "steps": self.steps,
            "max_loop_delay": self.loop_delay.max,
            "max_timer_lateness": self.timer_lateness.max,
            "longest_starvation": self.starvation.duration if self.starvation else 0.0,
        }
        if not self._is_page:
            return row | {
                "mean_pool_waiting": self.pool_waiting.mean,
                "max_pool_waiting": self.pool_waiting.max,
            }
        return row | {
            "frames_drawn": self.frames_drawn,
            "frames_dropped": self.frames_dropped,
            "long_tasks": len(self.long_tasks),
            "max_input_delay": max((waited.delay for waited in self.input_delays), default=0.0),
        }

    def _rows(self) -> list[tuple[str, ...]]:
        summaries = {
            **{f"{queue}: waiting": summary for queue, summary in self.waiting.items()},
            **{f"{queue}: running": summary for queue, summary in self.running.items()},
            "loop delay": self.loop_delay,
            "timer lateness": self.timer_lateness,
            "pool waiting": self.pool_waiting,
        }
        if self._is_page:
            summaries["long tasks"] = _of_ms(task.duration for task in self.long_tasks)
            summaries["input delay"] = _of_ms(waited.delay for waited in self.input_delays)
        return [
            (name, *(f"{figure:,.3f}".rstrip("0").rstrip(".") for figure in summary))
            for name, summary in summaries.items()
            if summary.count
        ]

    def _notes(self) -> list[str]:
        depths = ", ".join(f"{queue} {depth:,}" for queue, depth in self.depths.items())
        notes = [
            f"{counted(self.steps, 'step')} in {self.duration:,.9g} ms. "
            f"Deepest queues: {depths or '-'}."
        ]
        if self.starvation:
            notes.append(f"Longest starvation: {self.starvation}.")
        if self._is_page:
            notes.append(f"Frames: {self.frames_drawn:,} drawn, {self.frames_dropped:,} dropped.")
            if self.unresponsive_at is not None:
                notes.append(f"The page was unresponsive at {self.unresponsive_at:,.9g} ms.")
        if self._dropped_steps:
            notes.append(
                f"The recording was full: {self._dropped_steps:,} later steps don't count."
            )
        return notes

    def __repr__(self) -> str:
        rows = [_HEADINGS, *self._rows()]
        width = max(len(row[0]) for row in rows)
        table = aligned([(row[0].ljust(width), *row[1:]) for row in rows], len(_HEADINGS))
        return "\n".join(table + self._notes())

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{escape(note)}</p>" for note in self._notes())
        return html_table(_HEADINGS, self._rows()) + notes


def html_table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    def line(tag: str, cells: Iterable[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<table><thead>{line('th', headings)}</thead><tbody>{body}</tbody></table>"
