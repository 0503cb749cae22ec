"""Snapshots of the queues."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from math import inf
from typing import Any, NamedTuple

from ..binding import check, ffi, lib
from ..binding.hooks import RankedLabel
from ..binding.hosts import Traits
from .events import NS_PER_MS, QUEUES, ROLES, Events
from .sites import Location, Site
from .table import printable

_LABELS_SHOWN = 8
_NEVER: int = lib.LG_NEVER


class _Fields(NamedTuple):
    label: str
    queue: str
    role: str
    due_at: float | None
    location: Location | None


class Entry(_Fields):
    """A callback in a queue.

    role: what it does, such as "call", "timeout", "fulfilled" (a `then` handler) or "await".
    due_at: when a timer is due, in milliseconds; otherwise None.
    location: the line that queued it, on a loop that records.

    The rest are for a policy, and play no part when entries are compared.
    priority, deadline: what the scheduling call gave it; otherwise 0 and infinity.
    waited: for how many milliseconds it has been ready, on a loop that records or has a policy.
    duration: for the pool's work, the least that it is stated to take; otherwise None.
    """

    priority: float = 0
    deadline = inf
    waited: float | None = None
    duration: float | None = None
    ticket = core = 0  # these two say which job of which loop it is

    def __repr__(self) -> str:
        names = ("priority", "deadline", "duration")
        more = "".join(f", {name}={vars(self)[name]!r}" for name in names if name in vars(self))
        return f"{super().__repr__()[:-1]}{more})"


def entry_from(item: Any, site: Site, queue: str = "") -> Entry:
    """From an lg_entry."""
    role = ROLES[item.role]
    due_at = item.due_ns / NS_PER_MS if 0 <= item.due_ns < _NEVER else None
    fields = site.label(role), queue or QUEUES[item.queue], role, due_at, site.location
    entry = tuple.__new__(Entry, fields)
    if item.priority:
        entry.priority = item.priority
    if isinstance(site.name, RankedLabel):
        vars(entry).update(vars(site.name))
    return entry


class Replay:
    """Rebuilds the queues at any event, in time that grows with them and not with the trace."""

    def __init__(self, traits: Traits, events: Events) -> None:
        self._host, self._events = traits.number, events
        self._index = bytearray(len(events) * ffi.sizeof("lg_event_index"))
        self._call(lib.lg_replay_prepare)

    def _call(self, function: Any, *args: object) -> None:
        """The lg_replay is made anew, so that a trace stays plain data that can be pickled."""
        events = ffi.from_buffer("lg_event[]", self._events.data)
        index = ffi.from_buffer("lg_event_index[]", self._index)
        replay = ffi.new("lg_replay *", (lib.lg_host_of(self._host), events, index, len(events)))
        check(function(replay, *args))

    @contextmanager
    def entries(self, count: int, now_ns: int) -> Iterator[Any]:
        """The lg_entries of what is pending after `count` events, in the host's order."""
        entries = ffi.new("lg_entries *")
        try:
            self._call(lib.lg_replay_queues, count, now_ns, entries)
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
