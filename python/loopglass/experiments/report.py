"""An exploration's outcomes side by side, as text and as HTML."""

from __future__ import annotations

import shutil
from html import escape
from itertools import zip_longest
from typing import NamedTuple

from ..trace.table import aligned, counted, printable
from .causes import cause_of
from .comparison import shared_length
from .exploration import Exploration, Outcome

_MOST_OUTCOMES = 12
_MOST_LINES = 24
_LINES_BEFORE_MARK = 6


class _Column(NamedTuple):
    """marked: the index of the first line that differs, or -1."""

    title: str
    schedule: str
    lines: list[str]
    marked: int
    cause: str


def _summary(result: Exploration) -> list[str]:
    found = f"{counted(len(result.outcomes), 'outcome')} in {counted(result.runs, 'run')}"
    if result.only:
        found += f", comparing only {'the last line' if result.only == 'last-line' else 'failures'}"
    if result.complete:
        lines = [f"{found}. That is every schedule, assuming {result.assumptions}."]
    elif result._is_stopped:
        lines = [f"{found}. It stopped at the first failure, so there may be more."]
    elif result._draws_random:
        lines = [
            f"{found}. The program takes random numbers, and no search can try them all, so there "
            f"may be more. {result.sampled:,} of the runs were random (seed {result.seed})."
        ]
    elif result.sampled:
        lines = [
            f"{found}. The search is not complete, so there may be more: it ran the simplest "
            f"schedules and {result.sampled:,} random ones (seed {result.seed})."
            f"{result._coverage.in_words()} Raise max_runs to try more."
        ]
    else:
        lines = [f"{found}. The search is not complete, so there may be more."]
    # Without a check, a complete search has the simplest schedule of each error in its columns.
    if (failure := result.failure) and (result._checked or not result.complete):
        what = "The check" if result._checked else "It"
        lines.append(f"{what} fails under the schedule {failure.schedule!r}: {failure.complaint}")
    elif result._checked:
        lines.append("Every run passed the check.")
    return lines


def _lines_of(outcome: Outcome, only: str | None) -> list[str]:
    error = outcome._run.error
    if only == "failures":
        return [f"✗ {error}" if error else "(no error)"]
    output = outcome.output[-1:] if only else outcome.output
    return [*output, f"✗ {error}"] if error else output


def _column(title: str, outcome: Outcome, usual: Outcome, lines: list[str], marked: int) -> _Column:
    if marked == len(lines) or not lines:
        lines = [*lines, "(nothing more)" if lines else "(nothing printed)"]
    start = max(marked - _LINES_BEFORE_MARK, 0) if marked >= _MOST_LINES else 0
    shown = lines[start : start + _MOST_LINES]
    if left := len(lines) - start - len(shown):
        shown.append(f"… {counted(left, 'more line')}")
    if start:
        shown.insert(0, f"… {counted(start, 'line')}")
        marked += 1 - start
    cause = cause_of(outcome.trace, outcome._usual_trace(usual))
    return _Column(title, outcome.schedule, shown, marked, cause)


def _columns(result: Exploration) -> list[_Column]:
    shown = {
        f"outcome {number}": outcome
        for number, outcome in enumerate(result.outcomes[:_MOST_OUTCOMES], 1)
    }
    if result.failure and result.failure not in shown.values():
        shown["failure"] = result.failure
    usual = result.outcomes[0]
    texts = [_lines_of(outcome, result.only) for outcome in shown.values()]
    marks = [-1 if lines == texts[0] else shared_length(lines, texts[0]) for lines in texts]
    marks[0] = min((mark for mark in marks if mark >= 0), default=-1)
    return [
        _column(title, outcome, usual, lines, mark)
        for (title, outcome), lines, mark in zip(shown.items(), texts, marks, strict=True)
    ]


def _left_out(result: Exploration) -> list[str]:
    more = len(result.outcomes) - _MOST_OUTCOMES
    return [f"… and {counted(more, 'more outcome')}, all in .outcomes"] if more > 0 else []


def as_text(result: Exploration) -> str:
    columns = _columns(result)
    cells = [
        [f"  {column.title}"]
        + [
            f"{'>' if at == column.marked else ' '} {printable(line)}"
            for at, line in enumerate(column.lines)
        ]
        for column in columns
    ]
    width = max(len(cell) for column in cells for cell in column) + 2
    abreast = max(shutil.get_terminal_size().columns // width, 1)
    lines = _summary(result)
    for first in range(0, len(cells), abreast):
        lines += ["", *aligned(list(zip_longest(*cells[first : first + abreast], fillvalue="")))]
    if len(columns) > 1:
        lines += ["", "> marks the first difference from outcome 1."]
        lines += [
            f"{column.title}, schedule {column.schedule!r}: {column.cause}" for column in columns
        ]
    return "\n".join(lines + _left_out(result))


# Inline and translucent, to suit any notebook's theme.
_CARD = "border:1px solid #8886;border-radius:6px;padding:8px 10px;flex:0 1 17em;min-width:0"
_LINE = (
    "font-family:monospace;white-space:pre-wrap;overflow-wrap:anywhere;min-height:1.3em;"
    "padding:0 6px;border-left:3px solid "
)
_MARKED = "#e69f00;background:#e69f0040"


def _card(column: _Column, explain: bool) -> str:
    lines = "".join(
        f'<div style="{_LINE}{_MARKED}" title="the first difference">{escape(line)}</div>'
        if at == column.marked
        else f'<div style="{_LINE}transparent">{escape(line)}</div>'
        for at, line in enumerate(column.lines)
    )
    cause = (
        f'<div style="font-size:0.9em;overflow-wrap:anywhere">{escape(column.cause)}<br>'
        f'<code>schedule="{column.schedule}"</code></div>'
    )
    return (
        f'<div style="{_CARD}"><b>{column.title.capitalize()}</b>'
        f'<div style="margin:6px 0">{lines}</div>{cause if explain else ""}</div>'
    )


def as_html(result: Exploration) -> str:
    columns = _columns(result)
    cards = "".join(_card(column, len(columns) > 1) for column in columns)
    above, below = (
        "".join(f"<p>{escape(line)}</p>" for line in lines)
        for lines in (_summary(result), _left_out(result))
    )
    return (
        f'<div class="tex2jax_ignore mathjax_ignore">{above}'
        f'<div style="display:flex;flex-wrap:wrap;gap:8px">{cards}</div>{below}</div>'
    )
