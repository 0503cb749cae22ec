"""What the C part of the binding calls for its rare cases: errors and odd names."""

from __future__ import annotations

import errno
import os
import sys

from .. import _native
from .._native import ffi, lib
from ..errors import AggregateError, HostError, LoopError, PolicyError, Rejection
from .hosts import where_to_find

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Coroutine
    from typing import Any

    from .settlement import Settlement

# A step's location is the nearest line outside the package.
PACKAGE_PATH = os.path.dirname(os.path.dirname(__file__)) + os.sep

_NO_ASYNCIO = (
    "asyncio's objects can't be awaited on this host: use host=\"asyncio\", "
    "or else use loop.sleep(), loop.spawn() and loop.Promise"
)
_ADVICE = {
    lib.LG_ETHREAD: ": from other threads, use loop.call_threadsafe()",
    lib.LG_EFOREIGN: ", so this one would never see it settle",
}


_WINDOWS_ERRNO_NAMES = {
    100: "EADDRINUSE", 101: "EADDRNOTAVAIL", 102: "EAFNOSUPPORT", 106: "ECONNABORTED",
    107: "ECONNREFUSED", 108: "ECONNRESET", 110: "EHOSTUNREACH", 114: "ELOOP", 116: "ENETDOWN",
    118: "ENETUNREACH", 119: "ENOBUFS", 123: "ENOPROTOOPT", 126: "ENOTCONN", 128: "ENOTSOCK",
    138: "ETIMEDOUT",
}  # fmt: skip


def _errno_of(status: int) -> int:
    if sys.platform == "win32":  # Python gives these names Winsock's numbers, and C keeps its own.
        return getattr(errno, _WINDOWS_ERRNO_NAMES.get(-status, ""), -status)
    return -status


def strerror(number: int) -> str:
    """As os.strerror, which has no words for Winsock's numbers."""
    if sys.platform == "win32" and number >= errno.WSABASEERR:
        from ctypes import FormatError

        return FormatError(number).rstrip(".")
    return os.strerror(number)


def error_for(status: int, function: str | None = None) -> Exception:
    if status == -errno.ENOMEM:
        return MemoryError("loopglass is out of memory")
    if status == -errno.EOVERFLOW:
        return OverflowError(f"the clock can't go past {lib.LG_MAX_TIME_MS:,} ms")
    if status == lib.LG_EHOST:
        return HostError(where_to_find(function))
    message = ffi.string(lib.lg_strerror(status)).decode()
    if status == lib.LG_EPOLICY:
        return PolicyError(message)
    if status in ffi.typeof("lg_error").elements:
        return LoopError(message + _ADVICE.get(status, ""))
    return OSError(number := _errno_of(status), strerror(number))


def io_error(status: int, subject: object) -> Exception:
    """The usual OSError, with the path or address as its file name."""
    if status == lib.LG_ENONAME:
        import socket

        return socket.gaierror(socket.EAI_NONAME, "no address was found for this host", subject)
    if status in ffi.typeof("lg_error").elements:
        return error_for(status)
    message = strerror(number := _errno_of(status))
    if status == -errno.EFBIG:
        message += " (read_file() takes up to 2 GiB, read_stream() any size)"
    return OSError(number, message) if subject is None else OSError(number, message, subject)


def stat_result(fields: tuple[int, ...], times_ns: tuple[int, ...]) -> os.stat_result:
    whole = (time // 10**9 for time in times_ns)
    return os.stat_result((*fields, *whole, *(time / 1e9 for time in times_ns), *times_ns))


def not_callable(function: str, given: object) -> TypeError:
    from reprlib import repr as short

    advice = f"Pass the function itself, as in {function}(f), and not the result of calling f()"
    if function in ("set_timeout", "set_interval") and isinstance(given, int | float):
        advice = f"The function comes first, and then the delay: {function}(f, {short(given)})"
    elif function.endswith("listen") and isinstance(given, int):
        advice = f"The function comes first: listen(f, port={given})"
    elif function == "Worker" and isinstance(given, str):
        advice = "A worker runs a function of its own loop, and not a file"
    elif function in ("run", "simulate", "explore", "check_prediction") and isinstance(given, str):
        advice = "For JavaScript, pass loopglass.js.program(source) or loopglass.js.load(path)"
    return TypeError(f"{function}() needs a function, but got {short(given)}. {advice}")


def exception_of(reason: object) -> BaseException:
    """What to raise for a reason. Python would take a StopIteration for the end of the await."""
    if isinstance(reason, BaseException) and not isinstance(reason, StopIteration):
        return reason
    return Rejection(reason)


def reason_of(error: Exception) -> object:
    if isinstance(error, Rejection):
        return error.reason
    if type(error) is RuntimeError and error.args == ("no running event loop",):
        error.args = (f"no running event loop. {_NO_ASYNCIO}",)
    return error


def refuse_await(coroutine: Coroutine[Any, Any, Any], yielded: object) -> tuple[bool, object]:
    """Raises an error at the await. Gives whether the coroutine then returned, and with what."""
    foreign = isinstance(yielded, _native.Promise)
    error = error_for(lib.LG_EFOREIGN) if foreign else TypeError(_NO_ASYNCIO)
    try:
        return False, coroutine.throw(error)
    except StopIteration as stop:
        return True, stop.value


def name_of(function: object) -> str:
    while not isinstance(getattr(function, "__name__", None), str):
        if type(function).__name__ != "partial":
            return sys.intern(type(function).__name__)
        function = function.func  # type: ignore[attr-defined]
    return sys.intern(str(function.__name__))  # type: ignore[attr-defined]


class RankedLabel(str):
    """A label with `priority` or `deadline` as attributes, which only a policy reads."""


def ranked(call: str, function: object, text: object, priority: Any, deadline: Any) -> RankedLabel:
    """The label for a call that has priority= or deadline=. Any of the last three may be None."""
    text = text or name_of(function)
    if not isinstance(text, str):
        raise TypeError(f"{call}() needs a string as its label, not {text!r}")
    label = RankedLabel(text)
    for name, value in (("priority", priority), ("deadline", deadline)):
        if value is None:
            continue
        if not hasattr(value, "__float__") or value != value:  # NaN would sort anywhere.
            raise TypeError(f"{call}() needs a number as its {name}, not {value!r}")
        setattr(label, name, value)
    return label


def settlements(pairs: list[object]) -> list[Settlement]:
    from .settlement import Settlement

    return [
        Settlement("rejected", None, outcome) if rejected else Settlement("fulfilled", outcome)
        for outcome, rejected in zip(pairs[::2], pairs[1::2], strict=True)
    ]


def aggregate_error(reasons: list[object]) -> AggregateError:
    return AggregateError(reasons)


def cycle_error(_: object) -> TypeError:
    return TypeError("a promise can't be resolved with itself")
