"""Random numbers that a schedule replays: `loop.random`, and Python's own under a search."""

from __future__ import annotations

import random
from typing import Any

from ..binding import check, lib
from . import BaseLoop

# The core draws a program's first numbers, which a search steers one by one. They then seed a
# generator in the program's own language, which is faster to call.
STEERED_DRAWS = 16
_FLOAT_BITS = 53


class ScheduledRandom(random.Random):
    """Follows a virtual loop's schedule, until it is given a seed or a state of its own."""

    def __init__(self, loop: BaseLoop) -> None:
        super().__init__(0)
        self._loop: BaseLoop | None = loop
        self._draws_left = STEERED_DRAWS

    def _draw(self) -> float:
        assert self._loop
        check(lib.lg_loop_check(self._loop.core))
        drawn: float = lib.lg_random(self._loop.core)
        return drawn

    def _go_on_alone(self) -> None:
        if self._loop:
            drawn = [self._draw() for _ in range(self._draws_left + 1)]
            self.seed(drawn[-1].hex())

    def random(self) -> float:
        if self._loop and self._draws_left:
            self._draws_left -= 1
            return self._draw()
        self._go_on_alone()
        return super().random()

    def _randbelow(self, limit: int) -> int:
        """Under randint(), choice() and shuffle(). The lowest and highest draws give the ends."""
        if self._loop and limit.bit_length() < _FLOAT_BITS // 2:
            return int(self.random() * limit)
        return self._randbelow_with_getrandbits(limit)  # type: ignore[attr-defined,no-any-return]

    def getrandbits(self, k: int, /) -> int:
        self._go_on_alone()
        return super().getrandbits(k)

    def seed(self, a: Any = None, version: int = 2) -> None:
        super().seed(a, version)
        self._loop = None

    def getstate(self) -> tuple[Any, ...]:
        self._go_on_alone()
        return super().getstate()

    def setstate(self, state: tuple[Any, ...]) -> None:
        super().setstate(state)
        self._loop = None

    def __reduce__(self) -> tuple[Any, ...]:
        return random.Random, (), self.getstate()
