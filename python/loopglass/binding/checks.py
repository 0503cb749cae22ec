"""Checks of arguments that several calls share."""

from __future__ import annotations

import os

from . import lib
from .hooks import not_callable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any


def one_of(name: str, value: object, options: Collection[str]) -> None:
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")


def function(call: str, given: object) -> None:
    if not callable(given):
        raise not_callable(call, given)


def duration_ns(name: str, ms: Any) -> int:
    """Nanoseconds, from a user's milliseconds."""
    if not hasattr(ms, "__float__"):
        raise TypeError(f"{name} needs a number of milliseconds, not {ms!r}")
    if not 0 <= ms <= lib.LG_MAX_TIME_MS:
        raise ValueError(f"{name} must be from 0 to {lib.LG_MAX_TIME_MS:,} ms, not {ms!r}")
    return round(float(ms) * 1_000_000)


def count(name: str, value: Any, most: int) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} needs a whole number, not {value!r}")
    if not 1 <= value <= most:
        raise ValueError(f"{name} must be from 1 to {most:,}, not {value!r}")
    return int(value)


def c_path(path: Any) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"embedded null byte in {path!r}")
    return encoded


def as_bytes(what: str, data: Any, encoding: str = "utf-8") -> bytes:
    if isinstance(data, bytes):
        return data
    if isinstance(data, str):
        return data.encode(encoding)
    try:
        return memoryview(data).tobytes()
    except TypeError:
        raise TypeError(f"{what} must be bytes or text, not {type(data).__name__}") from None
