"""A live loop and its queues as HTML tables, in the notebook's own colours."""

from __future__ import annotations

from html import escape

from . import TraceLoop
from .entries import Entry, Queues
from .table import printable

# These are the light theme's in view/assets/player.css.
QUEUE_COLOURS = {
    "next_tick": "#d55e00",
    "microtask": "#c0609a",
    "timer": "#e69f00",
    "io": "#0072b2",
    "immediate": "#009e73",
    "close": "#56b4e9",
    "task": "#e69f00",
    "animation_frame": "#009e73",
    "idle": "#56b4e9",
}
_MAX_ENTRIES = 12
_CAPTION = 'style="caption-side: top; white-space: nowrap"'
_CELL = 'style="text-align: left; vertical-align: baseline"'


def colour_of(queue: str) -> str:
    return QUEUE_COLOURS.get(queue, "#66748c")


def _chip(entry: Entry) -> str:
    colour = colour_of(entry.queue)
    border = "dashed" if entry.queue == "waiting" else "solid"
    due = "" if entry.due_at is None else f" <small>due {entry.due_at:,.10g} ms</small>"
    title = f"{entry.role}, from {entry.location}" if entry.location else entry.role
    return (
        f'<span title="{escape(printable(title))}" style="display: inline-block; margin: 1px 0; '
        f"padding: 0 6px; border: 1px {border} {colour}; border-radius: 4px; "
        f'background-color: {colour}30"><code style="background: none">'
        f"{escape(printable(entry.label))}</code>{due}</span>"
    )


def _row(name: str, entries: list[Entry]) -> str:
    chips = [_chip(entry) for entry in entries[:_MAX_ENTRIES]]
    if len(entries) > _MAX_ENTRIES:
        chips.append(f"and {len(entries) - _MAX_ENTRIES:,} more")
    return (
        f'<tr><th scope="row" {_CELL}>{escape(name)}</th><td>{len(entries):,}</td>'
        f"<td {_CELL}>{' '.join(chips)}</td></tr>"
    )


def queues_table(queues: Queues, caption: str = "") -> str:
    caption = caption and f"<caption {_CAPTION}>{caption}</caption>"
    head = f"<tr><th {_CELL}>queue</th><th>size</th><th {_CELL}>in run order</th></tr>"
    body = "".join(_row(*queue) for queue in queues.items())
    return f"<table>{caption}<thead>{head}</thead><tbody>{body}</tbody></table>"


def loop_table(loop: TraceLoop) -> str:
    caption = escape(repr(loop).strip("<>"))
    return f"<p>{caption}</p>" if loop.closed else queues_table(loop.queues(), caption)
