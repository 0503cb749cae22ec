"""Turns a value into the bytes from which another loop makes its copy."""

from __future__ import annotations

import pickle
from io import BytesIO

# The modules that are copied like `__main__`, because a worker's function is from there.
home_modules: set[str] = set()

_ATOMS = frozenset({type(None), bool, int, float, str, bytes})


class _NotPlain(Exception):
    pass


class _PlainPickler(pickle.Pickler):
    def reducer_override(self, value: object) -> str:
        """Isn't asked about numbers, strings and the built-in containers."""
        raise _NotPlain


def dumps(value: object) -> bytes:
    """Plain data, which is most messages, needs nothing of cloudpickle."""
    if type(value) in _ATOMS:
        return pickle.dumps(value, 5)
    file = BytesIO()
    try:
        _PlainPickler(file, 5).dump(value)
    except (_NotPlain, RecursionError):
        from .cloning import clone_message

        return clone_message(value)
    return file.getvalue()
