"""The outcome of one input of Promise.all_settled."""

from typing import Any, Literal, NamedTuple


class Settlement(NamedTuple):
    """A fulfilled input has a `value`, a rejected one a `reason`."""

    status: Literal["fulfilled", "rejected"]
    value: Any = None
    reason: Any = None
