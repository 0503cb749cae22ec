"""How likely random runs are to have missed a race between I/O operations.

A random run gives each operation a random lateness. A race of depth d is one that needs d pairs of
operations in a certain order. It comes out if the second of each pair is among the d latest, and
those d are in the right order.
"""

from __future__ import annotations

from math import perm
from typing import NamedTuple

# The other runs never deliver I/O while work is ready, so they can't reach every race.
_SHARE_OF_RUNS = 0.25
MOST_DEPTH = 20
# As in csrc/io/simulated/arrivals.c.
_MOST_WAITS_IN_A_ROW, _MOST_STARTED_MEANWHILE = 100, 1000


class Coverage(NamedTuple):
    """contenders: the most operations and rivals that one of the runs gave a lateness."""

    runs: int = 0
    contenders: int = 0

    def chance_to_miss(self, depth: int) -> float:
        return (1 - _SHARE_OF_RUNS / perm(max(self.contenders, depth), depth)) ** self.runs

    def in_words(self) -> str:
        """A sentence with a space before it, or nothing if no I/O was shuffled."""
        if not self.contenders:
            return ""
        one, two, three = (_rounded_up(self.chance_to_miss(depth)) for depth in (1, 2, 3))
        words = (
            " The chance of missing a race of I/O with no stated latency is at most "
            f"{one} if that needs one pair of operations in a certain order, {two} if two "
            f"pairs, and {three} if three."
        )
        if self.contenders <= _MOST_WAITS_IN_A_ROW:
            return words
        return (
            f"{words} That leaves out a race that needs I/O to lag behind over "
            f"{_MOST_WAITS_IN_A_ROW} timers or turns in a row, or {_MOST_STARTED_MEANWHILE:,} "
            "newer operations: give that I/O a latency."
        )


def _rounded_up(chance: float) -> str:
    return "0.1%" if chance <= 0.001 else f"{-(-chance * 100 // 1):.0f}%"
