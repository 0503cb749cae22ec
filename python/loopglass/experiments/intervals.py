"""Confidence intervals for the mean of a sweep's repeats."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean, stdev

_CONFIDENCE = 0.95
_ALMOST_NORMAL = 2000  # With more degrees of freedom, t changes by less than 0.1%.


def _coverage(angle: float, freedom: int) -> float:
    """The chance that Student's t is within sqrt(freedom) * tan(angle) of 0."""
    is_odd = freedom % 2
    total, term = 0.0, math.cos(angle) if is_odd else 1.0
    for power in range(is_odd, freedom - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    total *= math.sin(angle)
    return (angle + total) * 2 / math.pi if is_odd else total


@lru_cache
def _critical_t(freedom: int) -> float:
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (middle, high) if _coverage(middle, freedom) < _CONFIDENCE else (low, middle)
    return math.sqrt(freedom) * math.tan(low)


def mean_and_margin(values: Sequence[float]) -> tuple[float, float | None]:
    """The 95% interval is the mean plus and minus the margin. One value has none."""
    if len(values) < 2 or not all(map(math.isfinite, values)):
        return sum(values) / len(values), None
    t = _critical_t(min(len(values) - 1, _ALMOST_NORMAL))
    return fmean(values), t * stdev(values) / math.sqrt(len(values))
