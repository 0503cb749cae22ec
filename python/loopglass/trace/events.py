"""The core's stream of fixed-size events."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ..binding import enum_names, ffi, lib

QUEUES = enum_names("lg_queue")
PHASES = enum_names("lg_phase")
ROLES = enum_names("lg_role")
REASONS = enum_names("lg_reason")
NS_PER_MS: int = lib.LG_NS_PER_MS


class Event(NamedTuple):
    """An lg_event: loopglass/inspect.h says what each kind keeps in which field."""

    time_ns: int
    detail: int
    id: int
    group: int
    site: int
    kind: int
    queue: int
    code: int
    reason: int


LAYOUT = struct.Struct("=qqIIIBBBB")
_KIND_OFFSET = ffi.offsetof("lg_event", "kind")
COLUMNS = dict(zip(Event._fields, LAYOUT.format[1:], strict=True))  # name -> struct's code


def column(events: bytes | bytearray | memoryview, name: str) -> memoryview:
    """One field of each event, in place."""
    numbers: memoryview = memoryview(events).cast(COLUMNS[name])  # type: ignore[call-overload]
    size = numbers.itemsize
    return numbers[ffi.offsetof("lg_event", name) // size :: LAYOUT.size // size]


class Events:
    """Unpacks an event only when it is asked for."""

    def __init__(self, data: bytes | memoryview) -> None:
        self.data = data

    def __len__(self) -> int:
        return len(self.data) // LAYOUT.size

    def __getitem__(self, index: int) -> Event:
        return Event._make(LAYOUT.unpack_from(self.data, index * LAYOUT.size))

    def __iter__(self) -> Iterator[Event]:
        return map(Event._make, LAYOUT.iter_unpack(self.data))

    def __reduce__(self) -> tuple[type[Events], tuple[bytes]]:
        return Events, (bytes(self.data),)

    @cached_property
    def kinds(self) -> bytes:
        return bytes(self.data[_KIND_OFFSET :: LAYOUT.size])

    def indices(self, kind: int) -> Iterator[int]:
        index = -1
        while (index := self.kinds.find(kind, index + 1)) >= 0:
            yield index
