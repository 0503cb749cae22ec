"""Reads a live loop's queues and recording out of the core."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from ..binding import check, ffi, lib, take
from . import TraceLoop
from .entries import Entry, Queues, entry_from
from .events import LAYOUT, NS_PER_MS, Events
from .sites import Site, Sites, site_from, sources_of
from .trace import AnyTrace

if TYPE_CHECKING:
    from .._native import RawName

_MAX_EVENTS_COPIED = 100_000


def entries_of(
    loop: TraceLoop, entries: Any, queue: str = "", known: Sites | None = None
) -> list[Entry]:
    """From an lg_entries. `queue` replaces the name of theirs. `known` lasts from call to call."""
    sites = known or Sites(loop.sites)
    core, now_ns = int(ffi.cast("uintptr_t", loop.core)), lib.lg_now_ns(loop.core)
    all_names = take(lib.lgpy_names(loop.core, entries))
    loop.raise_interrupt()
    unrecorded: dict[tuple[int, int], Site] = {}  # by identity: equal labels may differ in rank

    def site_of(item: Any, names: tuple[RawName, RawName] | None) -> Site:
        if not names:
            return sites[lib.lg_loop_recording(loop.core).events[item.id].site]
        if (key := (id(names[0]), id(names[1]))) not in unrecorded:
            unrecorded[key] = site_from((*names, None, 0))
        return unrecorded[key]

    def live_entry(item: Any, names: tuple[RawName, RawName] | None) -> Entry:
        entry = entry_from(item, site_of(item, names), queue)
        entry.core, entry.ticket = core, item.ticket
        if 0 <= item.ready_ns <= now_ns:
            entry.waited = (now_ns - item.ready_ns) / NS_PER_MS
        if item.work_ns >= 0:
            entry.duration = item.work_ns / NS_PER_MS
        return entry

    return list(map(live_entry, entries.items[0 : entries.count], all_names)) if all_names else []


def queues_of(loop: TraceLoop) -> Queues:
    entries = ffi.new("lg_entries *")
    try:
        check(lib.lg_loop_entries(loop.core, entries))
        return Queues.of(loop.traits, entries_of(loop, entries))
    finally:
        lib.lg_entries_free(loop.core, entries)


def final_trace_of(loop: TraceLoop, kind: type[AnyTrace]) -> AnyTrace:
    """Ends the recording, and gives all its steps."""
    lib.lg_stop_recording(loop.core)
    return trace_of(loop, kind, is_final=True)


def trace_of(loop: TraceLoop, kind: type[AnyTrace], is_final: bool = False) -> AnyTrace:
    """The steps so far. A long, final recording is not copied: the trace keeps the loop instead."""
    recorded = lib.lg_loop_recording(loop.core)
    size = recorded.count * LAYOUT.size
    if is_final and recorded.count > _MAX_EVENTS_COPIED:
        events = memoryview(ffi.buffer(ffi.gc(recorded.events, lambda _: loop), size)).toreadonly()
    else:
        events = ffi.buffer(recorded.events, size)[:]
    recording = loop.recording
    assert recording
    dropped = recorded.dropped_steps
    notes = loop.watcher.notes if loop.watcher else []
    notes += getattr(loop, "page_notes", ())
    if route_note := getattr(loop, "route_note", None):
        notes.append(route_note)
    if dropped:
        notes.append(
            f"The recording was full: {dropped:,} later steps are not in it. "
            "For more, raise max_events=."
        )
    trace = kind(
        Events(events),
        Sites(loop.sites),
        host=loop.traits.given,
        clock=loop.clock,
        output=recording.output.lines,
        errors=recording.errors[:],
        dropped_steps=dropped,
        ended_ns=lib.lg_now_ns(loop.core),
        stopped=recording.stopped,
        notes=notes,
        sources=sources_of(loop.sites, recording.sources),
        files=_written_files(loop.core),
        name=recording.worker_name or "main",
    )
    trace.exit_status = loop.exit_status
    if recording.worker_name is None:
        trace.workers = [trace_of(worker, kind) for worker in loop.recorded_workers or ()]
    return trace


def _written_files(core: Any) -> dict[str, bytes]:
    files = {}
    file = lib.lg_written_files(core)
    while file:
        files[os.fsdecode(ffi.string(file.path))] = ffi.buffer(file.bytes, file.size)[:]
        file = file.next
    return files
