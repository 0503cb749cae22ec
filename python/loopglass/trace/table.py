"""A trace as a table of text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .steps import Step
    from .trace import Trace

MAX_ROWS = 1000
_MAX_CELL = 60
_HEADINGS = ("step", "time (ms)", "phase", "queue", "label", "queued at", "printed", "")
_NUMBER_COLUMNS = 2


def printable(text: str) -> str:
    """The text on one line, with nothing in it that a terminal would obey."""
    if len(text) > _MAX_CELL:
        text = text[: _MAX_CELL - 1] + "…"
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _row(trace: Trace, step: Step) -> tuple[str, ...]:
    notes = [
        *(["first by chance, not by rule"] if step.by_chance else []),
        *(["slow: really took over 50 ms"] if step.slow else []),
    ]
    return (
        str(step.index),
        f"{step.started_at:.3f}".rstrip("0").rstrip("."),
        step.phase,
        step.queue,
        printable(step.label),
        printable(str(step.location or "")),
        printable(" | ".join(trace.output_of(step.index)[:_MAX_CELL])),
        "; ".join(notes),
    )


def aligned(rows: Sequence[Sequence[str]], number_columns: int = 0) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.rjust(width) if column < number_columns else cell.ljust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]


def table(trace: Trace, max_rows: int = MAX_ROWS) -> str:
    """A long trace shows its first and last steps."""
    steps = trace.steps
    hidden = max(len(steps) - max_rows, 0)
    head = max_rows - max_rows // 10 if hidden else len(steps)
    shown = [*steps[:head], *steps[head + hidden :]]
    lines = aligned([_HEADINGS, *(_row(trace, step) for step in shown)], _NUMBER_COLUMNS)
    if hidden:
        lines.insert(1 + head, f"… {hidden:,} more steps, all in trace.steps …")
    if trace.dropped_steps:
        lines.append(f"The recording was full: {trace.dropped_steps:,} later steps are not in it.")
    lines += [f"Error: {printable(repr(error))}" for error in trace.errors]
    return "\n".join(lines)
