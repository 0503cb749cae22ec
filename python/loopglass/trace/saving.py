"""Writes a trace as JSON. docs/trace-format.md describes the format."""

from __future__ import annotations

import base64
import json
import os
from collections.abc import Iterator
from typing import Any

from .. import __version__
from .events import COLUMNS, LAYOUT, column
from .failures import error_parts
from .sharing import without_folders
from .trace import BaseTrace
from .writing import write_text

FORMAT = "loopglass-trace"
VERSION = 2
# Events go in blocks, so that neither saving nor loading holds a Python object for every number.
_BLOCK_BYTES = 65_536 * LAYOUT.size
_json = json.JSONEncoder(separators=(",", ":")).encode


def _members(members: dict[str, Any]) -> str:
    return "".join(f'"{name}": {_json(value)},\n' for name, value in members.items())


def _described(trace: BaseTrace) -> dict[str, Any]:
    errors = map(error_parts, trace.errors)
    return {
        "name": trace.name,
        "host": trace.host,
        "rules": trace.rules.values,
        "clock": trace.clock,
        "ended_ns": trace.ended_ns,
        "schedule": trace.schedule,
        "stopped": trace.stopped,
        "dropped_steps": trace.dropped_steps,
        "notes": trace.notes,
        "output": trace.output,
        "errors": [{"type": name, "message": message} for name, message in errors],
        "sources": trace.sources,
        "files": {path: base64.b64encode(data).decode() for path, data in trace.files.items()},
        "sites": [
            [site.name, site.rejection_name, *(site.location or (None, 0))]
            for site in trace.sites.all()
        ],
    }


def _pieces(header: str, loops: list[tuple[str, memoryview]]) -> Iterator[str]:
    yield f'{{\n{header}"loops": ['
    for number, (members, events) in enumerate(loops):
        yield f'{"," if number else ""}\n{{\n{members}"events": ['
        for start in range(0, len(events), _BLOCK_BYTES):
            block = events[start : start + _BLOCK_BYTES]
            columns = (f'"{name}": {_json(column(block, name).tolist())}' for name in COLUMNS)
            yield ("," if start else "") + "{\n" + ",\n".join(columns) + "\n}"
        yield "]\n}"
    yield "\n]\n}\n"


def save(trace: BaseTrace, path: str | os.PathLike[str]) -> None:
    trace = without_folders(trace)
    header = {"format": FORMAT, "version": VERSION, "written_by": f"loopglass {__version__}"}
    loops = [
        (_members(_described(loop)), memoryview(loop.events.data))
        for loop in (trace, *trace.workers)
    ]
    write_text(path, _pieces(_members(header), loops))
