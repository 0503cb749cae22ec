"""What events of every kind share: naming a listener, calling it, and putting a call off."""

from __future__ import annotations

from types import CoroutineType

from ._core import call_trimmed
from ._hooks import name_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ._native import Label
    from .loop import Loop


def label_of(fn: object, name: str | None = None) -> Label:
    """For a step that no line of the program queues: its place is the function's definition."""
    code = getattr(fn, "__code__", None)
    name = name or name_of(fn)
    return (name, code.co_filename, code.co_firstlineno) if code else name


def soon(loop: Loop, fn: Callable[[], object], label: str) -> None:
    """As Node's streams do, in a tick. A page has only microtasks."""
    (loop.next_tick if loop.host == "node" else loop.queue_microtask)(fn, label=label)


def _raise(error: Exception) -> None:
    raise error


def call_reporting(
    loop: Loop, fn: Callable[..., object], argument: object, error_label: str = "listener's error"
) -> None:
    """Calls a listener inside another callback, which its exception must not end."""
    try:
        result = call_trimmed(fn, argument)
        if isinstance(result, CoroutineType):
            loop.spawn(result)
    except Exception as error:
        if loop.host == "browser":
            loop.report_error(error)
        else:
            loop.next_tick(_raise, error, label=error_label)
