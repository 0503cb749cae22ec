"""The user's work on the thread pool."""

from __future__ import annotations

from .._native import submit_work
from ..binding import Label, call_trimmed
from ..binding.hooks import name_of
from .options import latency_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from . import IoLoop, Latency


def checked_duration(loop: IoLoop, duration: object) -> tuple[float, float]:
    drawn = call_trimmed(duration, loop.random) if callable(duration) else duration
    return latency_of("duration", drawn)


def start_work(
    loop: IoLoop,
    fn: Callable[..., object],
    args: tuple[object, ...],
    duration: Latency | None,
    label: Label,
    resolve: Callable[[object], object],
    reject: Callable[[object], object],
) -> None:
    """Calls `resolve` or `reject` in the step in which the work's outcome arrives."""
    stated = None if duration is None else checked_duration(loop, duration)
    submit_work(loop, fn, args, stated, label or name_of(fn), (resolve, reject))
