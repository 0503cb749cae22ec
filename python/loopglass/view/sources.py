"""The parts of a program's files that the player shows."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from ..trace.sites import is_cell, package_of, short_name
from .rows import Tables

_WHOLE_FILE_LINES = 40
_MAX_LINE_LENGTH = 300
_LINE_BREAK = re.compile(r"\r\n?|\n")  # str.splitlines knows more breaks than compilers do


def _lines_used(tables: Tables) -> dict[str, set[int]]:
    used = defaultdict(set)
    for moment in tables.moments:
        if moment.call >= 0:
            used[tables.calls[moment.call].source].add(moment.line)
    for job in tables.jobs:
        used[job.source].add(job.line)
    for rows in (tables.promises, tables.handlers):
        for row in rows:
            used[row.source].add(row.line)
    return used


def _excerpt(lines: list[str], used: set[int]) -> range:
    """All of a short file. Of a long one, the top-level statements around the lines in use."""
    start, stop = 0, len(lines)
    if stop > _WHOLE_FILE_LINES:
        start, stop = max(0, min(*used, stop) - 1), min(max(used), stop)
        while start > 0 and not lines[start][:1].strip():
            start -= 1
        while stop < len(lines) and not lines[stop][:1].strip(" \t)]}"):
            stop += 1
    while start < stop and not lines[start].strip():
        start += 1
    while start < stop and not lines[stop - 1].strip():
        stop -= 1
    return range(start, stop)


def _cut(line: str) -> str:
    extra = len(line) - _MAX_LINE_LENGTH
    return f"{line[:_MAX_LINE_LENGTH]}… ({extra:,} more characters)" if extra > 0 else line


def listings(
    tables: Tables, text_of: Callable[[str], str], max_lines: int
) -> dict[str, dict[str, Any]]:
    """File -> its listing, for the files that the tables point into."""
    found = {}
    # A package may be one long statement, which must leave room for the program's own files.
    for file, used in sorted(_lines_used(tables).items(), key=lambda item: package_of(item[0])):
        lines = _LINE_BREAK.split(text_of(file).removeprefix("\ufeff"))
        shown = _excerpt(lines, used)[:max_lines]
        if not shown:
            continue
        max_lines -= len(shown)
        found[file] = {
            "name": "" if is_cell(file) else short_name(file),
            "language": "javascript" if re.search(r"\.([cm]?[jt]s|html?)>?$", file) else "python",
            "first_line": shown.start + 1,
            "lines_before": shown.start * any(map(str.strip, lines[: shown.start])),
            "lines_after": len("\n".join(lines[shown.stop :]).rstrip().splitlines()),
            "text": "\n".join(map(_cut, lines[shown.start : shown.stop])),
        }
    return found
