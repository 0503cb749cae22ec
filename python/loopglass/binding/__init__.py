"""The C API, and the passing of Python objects through it as opaque pointers."""

from __future__ import annotations

import sys

from .. import _native
from .._native import ffi, lib
from .hooks import error_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["Label", "LoopBase", "Promise", "Resolver", "Timer", "call_trimmed", "ffi", "lib"]
__all__ += ["CoroutineType", "check", "checks", "enum_names", "give", "take"]

Label = str | tuple[str, str, int] | None  # a step's name, or that with its file and line


def check(status: int, function: str | None = None) -> int:
    """Returns a status that is no error, and raises the exception of one that is."""
    if status < 0:
        raise error_for(status, function)
    return status


def give(value: object) -> Any:
    """A `void *` that owns a reference to the value."""
    return lib.lgpy_retain(id(value))


def take(pointer: Any) -> Any:
    """The object behind a `void *`, whose reference this takes over. None for NULL."""
    return _native.take_object(int(ffi.cast("uintptr_t", pointer)))


def enum_names(enum: str) -> tuple[str, ...]:
    """The names of a C enum by number, as Python spells them: LG_QUEUE_IO is "io"."""
    elements = ffi.typeof(enum).elements
    return tuple(elements[number].split("_", 2)[2].lower() for number in range(len(elements)))


if not getattr(sys, "_is_gil_enabled", lambda: True)():
    raise ImportError("loopglass needs the GIL: run Python without PYTHON_GIL=0 or -X gil=0")

check(lib.lgpy_install())

# These have just been added.
from .._native import CoroutineType, LoopBase, Promise, Resolver, Timer, call_trimmed  # noqa: E402
