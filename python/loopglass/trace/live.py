"""Reads a live loop's queues and recording out of the core."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from .._core import check, ffi, lib, take
from .entries import Entry, Queues, entry_from
from .events import LAYOUT, Events
from .sites import Site, Sites, site_from
from .sources import sources_of
from .trace import Trace

if TYPE_CHECKING:
    from ..loop import Loop

_MAX_EVENTS_COPIED = 100_000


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
    """The steps so far."""
    recording = lib.lg_loop_recording(loop._c)
    return _trace(loop, ffi.buffer(recording.events, recording.count * LAYOUT.size)[:])


def final_trace_of(loop: Loop) -> Trace:
    """Ends the recording. A long one is not copied: the trace keeps the loop instead."""
    lib.lg_stop_recording(loop._c)
    recording = lib.lg_loop_recording(loop._c)
    if recording.count <= _MAX_EVENTS_COPIED:
        return trace_of(loop)
    events = ffi.gc(recording.events, lambda _: loop)
    return _trace(loop, memoryview(ffi.buffer(events, recording.count * LAYOUT.size)).toreadonly())


def _trace(loop: Loop, events: bytes | memoryview) -> Trace:
    assert loop._output
    dropped = lib.lg_loop_recording(loop._c).dropped_steps
    notes = loop._watcher.notes if loop._watcher else []
    if dropped:
        notes.append(
            f"The recording was full: {dropped:,} later steps are not in it. "
            "For more, raise max_events=."
        )
    trace = Trace(
        Events(events),
        Sites(loop._sites),
        host=loop.host,
        clock=loop.clock,
        output=loop._output.lines,
        errors=loop._errors[:],
        dropped_steps=dropped,
        ended_ns=lib.lg_now_ns(loop._c),
        stopped=loop._stopped,
        notes=notes,
        sources=sources_of(loop._sites, loop._sources),
        files=_written_files(loop._c),
        name=loop._worker_name or "main",
    )
    trace._exit_code = loop._exit_code
    if loop._worker_name is None:
        trace.workers = [trace_of(worker) for worker in loop._workers or ()]
    return trace


def _written_files(core: Any) -> dict[str, bytes]:
    files = {}
    file = lib.lg_written_files(core)
    while file:
        files[os.fsdecode(ffi.string(file.path))] = ffi.buffer(file.bytes, file.size)[:]
        file = file.next
    return files
