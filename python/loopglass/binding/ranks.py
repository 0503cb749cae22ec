"""`priority=` and `deadline=`, which only a policy reads. They travel with the callback's label."""

from __future__ import annotations

from math import inf

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class RankedLabel(str):
    priority: float = 0
    deadline = inf


def ranked_label(call: str, text: object, priority: Any, deadline: Any) -> RankedLabel:
    """Either of the last two may be None."""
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
