"""What events of every kind share: naming a listener, calling it, and putting a call off."""

from __future__ import annotations

from ..binding import CoroutineType, Label, call_trimmed, check, give, lib
from ..binding.hooks import name_of, reason_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from . import BaseLoop


def label_of(fn: object, name: str | None = None) -> Label:
    """A label that points at the function's definition, for a step that no line queues."""
    code = getattr(fn, "__code__", None)
    name = name or name_of(fn)
    return (name, code.co_filename, code.co_firstlineno) if code else name


def soon(loop: BaseLoop, fn: Callable[..., object], label: str, *args: object) -> None:
    """Calls fn(*args) in a tick, as Node's streams do, or else in a microtask."""
    (loop.next_tick if loop.traits.has_ticks else loop.queue_microtask)(fn, *args, label=label)


def _raise(error: Exception) -> None:
    raise error


def call_reporting(
    loop: BaseLoop,
    fn: Callable[..., object],
    argument: object,
    error_label: str = "listener's error",
) -> None:
    """Calls a listener inside another callback, which its exception must not end."""
    try:
        result = call_trimmed(fn, argument)
        if isinstance(result, CoroutineType):
            loop.spawn(result)
    except Exception as error:
        if loop.traits.never_exits:
            report_error(loop, error)
        else:
            soon(loop, _raise, error_label, error)


def report_error(loop: BaseLoop, error: object) -> None:
    """Calls a page's uncaught_exception listeners now."""
    reason = reason_of(error) if isinstance(error, Exception) else error
    status = lib.lg_report_error(loop.core, give(reason))
    loop.raise_interrupt()
    check(status, "report_error")
