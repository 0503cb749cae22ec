"""Which speeds of the machine a search has to try, and how to say what it assumed."""

from __future__ import annotations

import struct

from ..binding import check, ffi, lib
from ..binding.hosts import Traits
from ..trace import TraceLoop
from ..trace.table import milliseconds

PERCENT_RANGE = struct.Struct("=II")  # an lg_percent_range
_RANGES = ffi.typeof(f"lg_percent_range[{lib.LG_COST_KINDS}]")
_NO_POINTS = bytes(ffi.sizeof(_RANGES))


def turning_points(loop: TraceLoop) -> bytes:
    """The nearest speeds at which the loop's steps may come in another order; empty if none.

    For each lg_cost_kind, a PERCENT_RANGE has those below and above the run's own, or 0.
    """
    recorded, points = lib.lg_loop_recording(loop.core), ffi.new(_RANGES)
    if status := lib.lg_recording_turning_points(recorded.events, recorded.count, points):
        check(status)
    if loop.recorded_workers and lib.lg_loop_costs(loop.core) == lib.LG_COSTS_USUAL:
        # One loop's recording doesn't show a race with another, so the extremes stand in.
        for kind in (lib.LG_COST_COMPUTATION, lib.LG_COST_SETUP, lib.LG_COST_FIRST_PRINT):
            own, extremes = points[kind], lib.lg_cost_range(kind)
            own.least, own.most = own.least or extremes.least, own.most or extremes.most
    packed: bytes = ffi.buffer(points)[:]
    return b"" if packed == _NO_POINTS else packed


def assumptions(traits: Traits, jitter: int, costs: bool, timed: bool) -> str:
    """What "every schedule" ranges over, to follow "assuming"."""
    slips = f"up to {jitter} ms of jitter"
    if not (costs and traits.setup_ms):
        return f"{slips} and that code and printing take no time"

    def span(kind: int, usual_ms: float) -> str:
        percents = lib.lg_cost_range(kind)
        least_ms = usual_ms * percents.least / 100 if timed and kind != lib.LG_COST_PAGE_LOAD else 0
        return f"{least_ms:g} to {milliseconds(usual_ms * percents.most / 100)}"

    parts = [slips, f"{span(traits.setup_cost, traits.setup_ms)} to start the loop"]
    if traits.first_print_ms:
        parts.append(f"{span(lib.LG_COST_FIRST_PRINT, traits.first_print_ms)} for the first print")
    speeds = lib.lg_cost_range(lib.LG_COST_COMPUTATION)
    computing = f"{speeds.least / 100:g} to {speeds.most / 100:g} times V8's usual time"
    return f"{', '.join(parts)}, and {computing if timed else 'no time'} for computation"
