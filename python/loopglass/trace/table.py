"""A trace as a table of text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby, islice
from typing import TYPE_CHECKING

from .failures import error_text
from .messages import steps_in_order
from .sites import package_of
from .steps import Step

if TYPE_CHECKING:
    from .trace import BaseTrace

MAX_ROWS = 1000
_MAX_CELL = 60
_MAX_NOTE = 400
_MAX_NOTES = 20
_HEADINGS = ("step", "time (ms)", "phase", "queue", "label", "queued at", "printed", "")
_NUMBER_COLUMNS = 2
_Row = tuple[int, tuple[str, ...]]  # a loop's number, and the cells


def printable(text: str, max_length: int = _MAX_CELL) -> str:
    """The text on one line, with nothing in it that a terminal would obey."""
    if len(text) > max_length:
        text = text[: max_length - 1] + "…"
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def _number(ms: float) -> str:
    return f"{ms:.3f}".rstrip("0").rstrip(".")


def milliseconds(ms: float) -> str:
    return f"{_number(ms)} ms"


def _row(trace: BaseTrace, step: Step) -> tuple[str, ...]:
    notes = [
        *([step.by_speed] if step.by_speed else []),
        *(["first by chance, not by rule"] if step.by_chance and not step.by_speed else []),
        *(["slow: really took over 50 ms"] if step.slow else []),
    ]
    return (
        str(step.index),
        _number(step.started_at),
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


def _taken(stretches: Iterable[tuple[int, range]], count: int) -> list[tuple[int, int]]:
    return list(islice(((loop, step) for loop, steps in stretches for step in steps), count))


def _busy_package(trace: BaseTrace, index: int) -> str:
    """The package that queued a step, if the step neither printed nor ran the program's code."""
    location = trace.steps[index].location
    package = package_of(location.file) if location else ""
    return "" if not package or trace.output_of(index) or trace.calls_of(index) else package


def _folded(loops: Sequence[BaseTrace], shown: list[tuple[int, int]]) -> list[_Row]:
    rows: list[_Row] = []
    for (loop, package), run in groupby(
        shown, lambda at: (at[0], _busy_package(loops[at[0]], at[1]))
    ):
        steps = [loops[loop].steps[index] for _, index in run]
        if package and len(steps) > 1:
            first, label = steps[0], f"… {len(steps):,} steps"
            cells = str(first.index), _number(first.started_at), "", "", label, printable(package)
            rows.append((loop, (*cells, "", "")))
        else:
            rows += [(loop, _row(loops[loop], step)) for step in steps]
    return rows


def table(trace: BaseTrace, max_rows: int = MAX_ROWS, fold: bool = False) -> str:
    """A long trace shows its first and last steps. Workers' steps stand among the others."""
    loops, stretches = (trace, *trace.workers), steps_in_order(trace)
    total = sum(len(loop.steps) for loop in loops)
    hidden = max(total - max_rows, 0)
    head = max_rows - max_rows // 10 if hidden else total
    backwards = ((loop, steps[::-1]) for loop, steps in reversed(stretches))
    first, last = (
        _folded(loops, shown)
        if fold
        else [(at, _row(loops[at], loops[at].steps[step])) for at, step in shown]
        for shown in (_taken(stretches, head), _taken(backwards, total - head - hidden)[::-1])
    )
    rows = [_HEADINGS, *(cells for _, cells in first + last)]
    if trace.workers:
        names = ["loop", *(printable(loops[loop].name) for loop, _ in first + last)]
        rows = [(*row[:2], name, *row[2:]) for name, row in zip(names, rows, strict=True)]
    lines = aligned(rows, _NUMBER_COLUMNS)
    if hidden:
        lines.insert(1 + len(first), f"… {hidden:,} more steps, all in trace.steps …")
    lines += [printable(note, _MAX_NOTE) for note in trace.notes[:_MAX_NOTES]]
    errors = trace.errors[:_MAX_NOTES]
    texts = (error_text(error).removeprefix("Error: ") for error in errors)  # JavaScript's class
    lines += [f"Error: {printable(text, _MAX_NOTE)}" for text in texts]
    if len(trace.errors) > len(errors):
        lines.append(f"… {len(trace.errors) - len(errors):,} more errors, all in trace.errors")
    return "\n".join(lines)
