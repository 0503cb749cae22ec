"""Serializes a value to the bytes from which another loop makes its copy."""

from __future__ import annotations

import pickle

from ..binding import lib

# The modules that are copied like `__main__`, because a worker's function is from there.
home_modules: set[str] = set()

_is_plain = lib.lgpy_is_plain_data


def dumps(value: object) -> bytes:
    """Most messages need nothing of cloudpickle, which takes longer to set up than they to copy."""
    if _is_plain(id(value)):
        return pickle.dumps(value, 5)
    from .cloning import clone_message

    return clone_message(value)
