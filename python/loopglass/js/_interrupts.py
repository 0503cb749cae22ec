"""Lets Ctrl-C and a timeout reach into a regular expression, where no line of a program polls."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

import _quickjs

from .. import _native

if TYPE_CHECKING:
    from ..loop import BaseLoop


@cache
def _hook_setter() -> int | None:
    """JS_SetInterruptHandler's address. The package exports no C function on Windows."""
    sample, seconds = _quickjs.Context(), 7
    sample.set_time_limit(seconds)
    setter = getattr(ctypes.CDLL(_quickjs.__file__), "JS_SetInterruptHandler", None)
    if setter is None or not _native.knows_quickjs(sample, seconds):
        return None
    return ctypes.cast(setter, ctypes.c_void_p).value


def start_polling(context: object, loop: BaseLoop, poll: Callable[[], object]) -> object:
    """Has the engine call `poll` now and then. The result must last as long as it is used.

    An exception from `poll` ends the JavaScript past every `catch`, as the loop's interrupt.
    """
    setter = _hook_setter()
    return setter and (_native.poll_quickjs(context, setter, loop, poll), loop, poll)
