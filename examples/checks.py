"""Marks the course's exercises. A wrong answer gets a hint, and never stops the notebook."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import loopglass as lg


@dataclass(repr=False)
class Mark:
    """True if the answer is right. As a cell's value it says so, or what is missing."""

    missing: list[str]

    def __bool__(self) -> bool:
        return not self.missing

    def __repr__(self) -> str:
        return "\n".join(f"✗ Not yet: {hint}" for hint in self.missing) or "✓ Right."


def check(*conditions: tuple[object, str]) -> Mark:
    """Takes pairs: something that must be true, and the hint to give if it is not."""
    return Mark([hint for is_met, hint in conditions if not is_met])


def check_output(main: Callable[..., Any], wanted: list[str], **options: Any) -> Mark:
    """Simulates `main`, which must print exactly the wanted lines."""
    try:
        output = lg.simulate(main, **options).output
    except (lg.ProgramError, lg.Runaway) as error:
        return Mark([str(error)])
    return check((output == wanted, f"it printed {output}, and should print {wanted}."))
