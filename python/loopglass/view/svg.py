"""A still picture of a run: a row for each step, in the column of the queue that it came from."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from html import escape

from ..trace.queue_table import QUEUE_COLOURS, colour_of
from .model import Window
from .rows import Job, Tables

MAX_PICTURE_STEPS = 40

_CHARACTER = 7.3  # the width of one, in pixels
_ROW = 26
_LINE = 17
_MAX_LABEL = 34
_MAX_LINE = 44
_MAX_LINES_A_STEP = 6
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_STYLE = (
    "text{font:12px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;fill:#1a202c;"
    "white-space:pre}.soft{fill:#586377}.bold{font-weight:700}.error{fill:#b3261e}"
)


def _columns(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def _shorten(text: str, limit: int) -> str:
    kept = text[:limit]
    while _columns(kept) > limit:
        kept = kept[:-1]
    return text if kept == text else kept[:-1] + "…"


def _text(x: float, y: float, text: str, style: str = "", anchor: str = "start") -> str:
    safe = escape(_NOT_IN_XML.sub(" ", text))
    return f'<text x="{x:.0f}" y="{y:.0f}" class="{style}" text-anchor="{anchor}">{safe}</text>'


def _ms(time_ns: int) -> str:
    return f"{time_ns / 1e6:,.3f}".rstrip("0").rstrip(".")


def _printed(tables: Tables) -> dict[int, list[tuple[str, str]]]:
    """Job -> the text and style of each line beside it."""
    lines: dict[int, list[tuple[str, str]]] = defaultdict(list)
    for line in tables.output:
        own, text = lines[tables.moments[line.moment].job], line.text
        if line.continues and own and not own[-1][1]:
            text = own.pop()[0] + text
        own.append((_shorten(text, _MAX_LINE), "error" if line.is_error else ""))
    for own in lines.values():
        if len(own) > _MAX_LINES_A_STEP:
            left_out = len(own) - _MAX_LINES_A_STEP + 1
            own[_MAX_LINES_A_STEP - 1 :] = [(f"and {left_out:,} more lines", "soft")]
    for index, job in enumerate(tables.jobs):
        if job.badge:
            lines[index].append((f"[{job.badge}]", "error"))
    return lines


def _link(start: tuple[float, float], end: tuple[float, float]) -> str:
    """From a dot on the scheduling step's row, down the queue's column, to the scheduled step."""
    (x, top), (left, bottom) = start, end
    return (
        f'<circle cx="{x:.0f}" cy="{top:.0f}" r="2.5"/>'
        f'<path d="M{x:.0f} {top:.0f}V{bottom:.0f}H{left:.0f}" fill="none"/>'
    )


def draw_svg(window: Window, max_steps: int) -> str:
    """The picture of the window's first steps, with notes under it."""
    tables = window.tables
    ran = sorted((job.first, index) for index, job in enumerate(tables.jobs) if job.first >= 0)
    steps = {index: tables.jobs[index] for _, index in ran[:max_steps]}
    printed = _printed(tables)

    def lane_of(job: Job) -> str:
        return f"{window.loops[job.loop].name}: {job.queue}" if job.loop else job.queue

    rank = {queue: place for place, queue in enumerate(QUEUE_COLOURS)}
    widths: dict[str, float] = {}
    for job in sorted(steps.values(), key=lambda job: (job.loop, rank.get(job.queue, -1))):
        needed = max(_columns(lane_of(job)), _columns(_shorten(job.label, _MAX_LABEL)))
        widths[lane_of(job)] = max(widths.get(lane_of(job), 0), needed * _CHARACTER + 36)

    def right_of(start: float, texts: list[str]) -> float:
        return start + 14 + _CHARACTER * max(map(_columns, texts))

    step_x = right_of(0, ["step", *(str(job.step) for job in steps.values())])
    time_x = right_of(step_x, ["ms", *(_ms(job.started_at) for job in steps.values())])
    lefts, output_x = {}, time_x + 10
    for lane, lane_width in widths.items():
        lefts[lane], output_x = output_x, output_x + lane_width
    lines = [text for index in steps for text, _ in printed[index]]
    total = sum(loop.step_count for loop in window.loops)
    notes = [f"Showing {len(steps):,} of {total:,} steps."] if len(steps) < total else []
    notes += [_shorten(note, 110) for note in window.loops[0].trace.notes]
    width = max(right_of(output_x + 8, ["output", *lines]), right_of(10, ["", *notes]))

    parts = [_text(step_x, 20, "step", "bold", "end"), _text(time_x, 20, "ms", "bold", "end")]
    parts += [_text(left + 16, 20, lane, "bold") for lane, left in lefts.items()]
    parts.append(_text(output_x + 8, 20, "output", "bold"))
    middles: dict[int, float] = {}
    links = []
    y = 30.0
    for index, job in steps.items():
        colour = colour_of(job.queue)
        left, label = lefts[lane_of(job)] + 16, _shorten(job.label, _MAX_LABEL)
        middles[index] = y + _ROW / 2
        if job.parent in middles:
            link = _link((left - 9, middles[job.parent]), (left, middles[index]))
            links.append(f'<g stroke="{colour}" fill="{colour}">{link}</g>')
        parts += [
            f'<path d="M0 {y:.0f}H{width:.0f}" stroke="#e4e7ee"/>',
            _text(step_x, y + 17, str(job.step), "soft", "end"),
            _text(time_x, y + 17, _ms(job.started_at), "soft", "end"),
            f'<rect x="{left:.0f}" y="{y + 3:.0f}" width="{_columns(label) * _CHARACTER + 12:.0f}"'
            f' height="20" rx="4" fill="{colour}" fill-opacity=".22" stroke="{colour}"/>',
            _text(left + 6, y + 17, label),
        ]
        for row, (text, style) in enumerate(printed[index]):
            parts.append(_text(output_x + 8, y + 17 + row * _LINE, text, style))
        y += _ROW + _LINE * max(0, len(printed[index]) - 1)
    for note in notes:
        y += _LINE + 3
        parts.append(_text(10, y, note, "soft"))
    size = f'width="{width:.0f}" height="{y + 8:.0f}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {width:.0f} {y + 8:.0f}" '
        f'role="img"><title>The steps of the run, in order</title><style>{_STYLE}</style>'
        f'<rect {size} rx="6" fill="#fff"/>{"".join(parts + links)}</svg>\n'
    )
