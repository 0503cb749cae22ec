"""Lets a signal wake a sleeping loop, whichever thread the kernel hands it to."""

from __future__ import annotations

from _signal import set_wakeup_fd  # type: ignore[import-not-found] # `signal` is slow to import

from ..binding import check, lib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def watch(core: Any) -> int | None:
    """Returns what unwatch needs. The earlier listener, such as asyncio, still hears of signals."""
    wake_fd = check(lib.lg_loop_wake_fd(core))
    try:
        earlier_fd: int = set_wakeup_fd(wake_fd, warn_on_full_buffer=False)
    except ValueError:  # only the main thread handles signals
        return None
    lib.lg_loop_forward_wakes(core, earlier_fd)
    return earlier_fd


def unwatch(core: Any, earlier_fd: int) -> None:
    set_wakeup_fd(earlier_fd)
    lib.lg_loop_forward_wakes(core, -1)
