"""Shows a policy the ready entries, and tells the core which one it chose."""

from __future__ import annotations

from collections.abc import Callable
from types import CoroutineType

from ..binding import check, ffi, lib
from ..errors import PolicyError
from . import TraceLoop
from .entries import Entry
from .live import entries_of
from .sites import Sites

Policy = Callable[[list[Entry]], Entry]
_MOST_READY = 10_000  # Each choice lists them all, so emptying a queue takes the square of this.
_KINDS = {"policy": lib.LG_POLICY_LOOP, "pool_policy": lib.LG_POLICY_POOL}


def _index_of(name: str, policy: Policy, ready: list[Entry]) -> int:
    try:
        chosen = policy(ready[:])  # It may sort its list, or pop from it.
    except Exception as error:
        raise PolicyError(
            f"the {name} raised {type(error).__name__}: {error}. Every job is still queued"
        ) from error
    for index, entry in enumerate(ready if isinstance(chosen, Entry) else ()):
        if entry.ticket == chosen.ticket:
            return index
    if isinstance(chosen, CoroutineType):
        chosen.close()  # Otherwise Python also warns that it was never awaited.
    raise PolicyError(
        f"the {name} must return one of the entries that it is given, such as ready[0], "
        f"not {chosen!r}. Every job is still queued"
    )


def set_policy(loop: TraceLoop, name: str, policy: Policy) -> None:
    if not callable(policy):
        raise TypeError(f"{name} needs a function that picks one of the ready entries: {policy!r}")
    queue = "pool" if name == "pool_policy" else ""
    sites = Sites(loop.sites)

    def choose() -> None:
        offered = lib.lg_policy_ready(loop.core)
        if offered.count > _MOST_READY:
            raise PolicyError(
                f"the {name} can choose among at most {_MOST_READY:,} ready entries, and there "
                f"are {offered.count:,}. Every job is still queued"
            )
        ready = entries_of(loop, offered, queue, sites)
        lib.lg_policy_choose(loop.core, _index_of(name, policy, ready))

    # The run raises what this keeps, so that no listener takes it for the program's own error.
    callback = loop.callback(loop.call_keeping_error, (choose,))
    check(lib.lg_loop_set_policy(loop.core, _KINDS[name], callback), f"{name}=")


def stepper(loop: TraceLoop, entry: Entry) -> Callable[[object, object], int]:
    """What runs this entry, in place of lg_loop_step."""
    if not isinstance(entry, Entry):
        raise TypeError(f"step() needs an entry from queues(), not {entry!r}")
    if entry.core != int(ffi.cast("uintptr_t", loop.core)):
        raise PolicyError(f"{entry.label} is not from this loop's queues()")

    def step_to(core: object, ran: object) -> int:
        status: int = lib.lg_loop_step_to(core, entry.ticket, ran)
        if status == lib.LG_EPOLICY:
            raise PolicyError(
                f"{entry.label} is not ready: it has run, been cleared, or still waits for its "
                "time, its frame or its I/O"
            )
        return check(status, "step(entry)")

    return step_to
