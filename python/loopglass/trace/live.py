"""Reads a live loop's queues and recording out of the core."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._core import check, ffi, lib, take
from ..io.options import written_files
from .entries import Entry, Queues, entry_from
from .events import LAYOUT, Events
from .sites import Site, Sites, site_from
from .trace import Trace

if TYPE_CHECKING:
    from ..loop import Loop


def entries_of(loop: Loop, entries: Any) -> list[Entry]:
    """From an lg_entries."""
    sites = Sites(loop._sites)

    def site_of(item: Any) -> Site:
        if item.id != lib.LG_NO_ID:
            return sites[lib.lg_loop_recording(loop._c).events[item.id].site]
        names = take(lib.lgpy_names(loop._c, ffi.addressof(item, "callback")))
        loop._raise_interrupt()
        return site_from((names[0], names[1], None, 0))

    items = (entries.items[index] for index in range(entries.count))
    return [entry_from(item, site_of(item)) for item in items]


def queues_of(loop: Loop) -> Queues:
    entries = ffi.new("lg_entries *")
    try:
        check(lib.lg_loop_entries(loop._c, entries))
        return Queues.of(loop.host, entries_of(loop, entries))
    finally:
        lib.lg_entries_free(loop._c, entries)


def trace_of(loop: Loop) -> Trace:
    assert loop._output
    recording = lib.lg_loop_recording(loop._c)
    return Trace(
        Events(ffi.buffer(recording.events, recording.count * LAYOUT.size)[:]),
        Sites(loop._sites),
        host=loop.host,
        clock=loop.clock,
        output=loop._output.lines,
        errors=loop._errors[:],
        dropped_steps=recording.dropped_steps,
        files=written_files(loop._c),
    )
