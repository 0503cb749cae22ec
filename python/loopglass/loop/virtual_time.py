"""Python's own ways to wait and to tell the time, on a virtual clock.

While a virtual loop runs, `time.sleep` on its thread blocks that clock, and `time.time`,
`monotonic`, `perf_counter` and `datetime.now` read it. Nothing here depends on the host.
"""

from __future__ import annotations

import sys
import time
import weakref
from _thread import _local

from ..binding import lib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

    from . import BaseLoop

    Origins = tuple[int, int, int]

_NS_PER_MS, _NS_PER_SECOND = 10**6, 10**9
# python/native/time_functions.c numbers the functions: three clocks in seconds, the same three
# in nanoseconds, and then sleep, datetime.now and datetime.utcnow.
_CLOCKS, _SLEEP, _NOW, _UTCNOW = 3, 6, 7, 8
# A float holds multiples of this exactly, so differences of readings round alike in every run.
_ORIGIN_GRAIN_NS = _NS_PER_SECOND // 512
_OWN = "loopglass"
# These wait for real threads, processes and sockets, or time the program from outside.
_WAITERS = """_pytest asyncio concurrent debugpy hypothesis ipykernel jupyter_client
    multiprocessing queue selectors socket socketserver ssl subprocess threading tornado zmq"""
_IN_REAL_TIME = frozenset(_WAITERS.split())
# Among simulated threads, these of them wait in whichever time their caller does.
_FOR_THREADS = ("asyncio", "concurrent", "queue", "threading")
# Outside a `while` loop, it takes this many readings of an unmoving clock to count as waiting.
_READINGS_ANYWHERE = 1_000_000
_LEAST_WAIT_NS, _MOST_WAIT_NS = 10_000, _NS_PER_MS


class _Held(_local):
    origins: Origins | None = None


held = _Held()


def current_origins() -> Origins:
    """What the three clocks read at a loop's time 0: the present, unless a search holds them."""
    if held.origins:
        return held.origins
    wall, monotonic, counter = (
        reading + -reading % _ORIGIN_GRAIN_NS
        for reading in (time.time_ns(), time.monotonic_ns(), time.perf_counter_ns())
    )
    return wall, monotonic, counter


def _package_of(frame: FrameType | None) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0] if frame else _OWN


def waits_in_real_time(frame: FrameType | None) -> bool:
    while frame and _package_of(frame) in _FOR_THREADS:
        frame = frame.f_back
    return _package_of(frame) in _IN_REAL_TIME


def _is_in_while_loop(frame: FrameType) -> bool:
    """Whether a jump leads back over the frame's instruction, and not to a `for`'s next item."""
    import dis

    code = list(dis.get_instructions(frame.f_code))
    next_items, is_next_item = set(), False
    for one in reversed(code):
        if one.opname != "EXTENDED_ARG":
            is_next_item = one.opname in ("FOR_ITER", "GET_ANEXT", "SEND")
        if is_next_item:
            next_items.add(one.offset)
    jumps = (one for one in code if one.opcode in dis.hasjrel or one.opcode in dis.hasjabs)
    return any(
        jump.argval <= frame.f_lasti <= jump.offset and jump.argval not in next_items
        for jump in jumps
    )


def _is_waiting(frame: FrameType | None) -> bool:
    while frame and _package_of(frame) != _OWN:
        if _is_in_while_loop(frame):
            return True
        frame = frame.f_back
    return False


def _datetime_at(time_ns: int, like: Any, is_utc: bool) -> object:
    from datetime import timezone

    seconds, rest_ns = divmod(time_ns, _NS_PER_SECOND)
    whole = like.fromtimestamp(seconds, timezone.utc if is_utc else like.tzinfo)
    return whole.replace(microsecond=rest_ns // 1000, tzinfo=like.tzinfo)


class VirtualTime:
    """One loop's answers to the `time` module."""

    # Set while there are simulated threads. It takes milliseconds.
    sleep_among_threads: Callable[[float], None] | None = None

    def __init__(self, loop: BaseLoop, origins: list[int]) -> None:
        """`origins` is shared with the loop's workers. The first to need it fills it in."""
        self._origins = origins
        self._loop = weakref.proxy(loop)
        self._is_virtual = loop.clock == "virtual"
        self._waiting_at: tuple[CodeType, int] | None = None
        self._waited_ns = 0

    def __call__(self, function: int, given: Any) -> object:
        """`given` is sleep's seconds, or the real datetime. NotImplemented leaves the call be."""
        frame = sys._getframe().f_back
        caller = _package_of(frame)
        is_real = waits_in_real_time(frame) if self.sleep_among_threads else caller in _IN_REAL_TIME
        # The loop calls sleep() only as a callback of the program's, but reads clocks for itself.
        if not self._is_virtual or is_real or (caller == _OWN and function != _SLEEP):
            return NotImplemented
        if function == _SLEEP:
            self._sleep(given)
            return None
        if not self._origins:
            self._origins += current_origins()
        self._loop.now  # noqa: B018 (it counts as a reading)
        origin_ns = self._origins[0 if function >= _NOW else function % _CLOCKS]
        reading_ns: int = origin_ns + lib.lg_tell_time_ns(self._loop.core)
        if function >= _NOW:
            return _datetime_at(reading_ns, given, is_utc=function == _UTCNOW)
        return reading_ns / _NS_PER_SECOND if function < _CLOCKS else reading_ns

    def _sleep(self, seconds: Any) -> None:
        if not (hasattr(seconds, "__float__") or hasattr(seconds, "__index__")):
            raise TypeError(f"time.sleep() needs a number of seconds, not {seconds!r}")
        if not seconds >= 0:
            raise ValueError("sleep length must be non-negative")
        (self.sleep_among_threads or self._loop.block)(float(seconds) * 1000)

    def polled(self, readings: int, many: int) -> None:
        """Lets time pass for code that has read the clock at least `many` times while it stood."""
        frame: FrameType | None = sys._getframe().f_back
        while frame and frame.f_globals is globals():
            frame = frame.f_back
        if not frame or _package_of(frame) == _OWN:
            return
        place = frame.f_code, frame.f_lasti
        if readings == many:
            self._waiting_at, self._waited_ns = None, 0
        if place != self._waiting_at:
            if readings % many:
                return
            if readings < _READINGS_ANYWHERE and not _is_waiting(frame):
                return
            self._waiting_at = place
        # Powers of ten that grow with the wait: a long one is quick, and a round one ends on time.
        wait_ns = _LEAST_WAIT_NS
        while wait_ns < _MOST_WAIT_NS and 1000 * wait_ns <= self._waited_ns:
            wait_ns *= 10
        self._waited_ns += wait_ns
        self._loop.block(wait_ns / _NS_PER_MS)
