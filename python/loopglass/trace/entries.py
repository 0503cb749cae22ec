"""Snapshots of the queues."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ..binding import check, ffi, lib
from ..binding.hosts import Traits
from .events import NS_PER_MS, QUEUES, ROLES
from .sites import Location, Site
from .table import printable

_LABELS_SHOWN = 8


class Entry(NamedTuple):
    """A callback in a queue.

    role: what it does, such as "call", "timeout", "fulfilled" (a `then` handler) or "await".
    due_at: when a timer is due, in milliseconds; otherwise None.
    location: the line that queued it, on a loop that records.
    """

    label: str
    queue: str
    role: str
    due_at: float | None
    location: Location | None


def entry_from(item: Any, site: Site) -> Entry:
    """From an lg_entry."""
    role = ROLES[item.role]
    due_at = item.due_ns / NS_PER_MS if 0 <= item.due_ns < lib.LG_NEVER else None
    return Entry(site.label(role), QUEUES[item.queue], role, due_at, site.location)


@contextmanager
def replayed(events: bytes | memoryview, count: int, now_ns: int) -> Iterator[Any]:
    """The lg_entries of what is pending after `count` events, in the core's order."""
    entries = ffi.new("lg_entries *")
    check(lib.lg_replay_entries(ffi.from_buffer("lg_event[]", events), count, now_ns, entries))
    try:
        yield entries
    finally:
        lib.lg_entries_free(ffi.NULL, entries)


class Queues(dict[str, list[Entry]]):
    """Each queue's name, with its entries in the order in which they will run.

    "waiting" holds timers that are not yet due, and I/O in flight.
    """

    @classmethod
    def of(cls, host: Traits, entries: Iterable[Entry]) -> Queues:
        queues = cls((name, []) for name in host.queues)
        for entry in entries:
            queues.setdefault(entry.queue, []).append(entry)
        return queues

    def __repr__(self) -> str:
        width = max(map(len, self), default=0)
        return "\n".join(f"{name:<{width}}  {_summary(entries)}" for name, entries in self.items())

    def _repr_html_(self) -> str:
        from .queue_table import queues_table

        return queues_table(self)


def _summary(entries: list[Entry]) -> str:
    labels = [
        printable(entry.label) + ("" if entry.due_at is None else f" (due at {entry.due_at:g} ms)")
        for entry in entries[:_LABELS_SHOWN]
    ]
    if len(entries) > _LABELS_SHOWN:
        labels.append(f"and {len(entries) - _LABELS_SHOWN:,} more")
    return ", ".join(labels) or "-"
