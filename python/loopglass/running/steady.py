"""What a program reads from Python and not from its loop, held the same in every run of it."""

from __future__ import annotations

import _random
import os
import random
from _thread import RLock
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from ..binding import ffi
from ..loop import virtual_time
from .timeouts import armed_once

_T = TypeVar("_T")
_run_lock = RLock()
_lock = RLock()  # for the next two
_holders: set[object] = set()  # Threads share the `random` module, so they share its restoring.
_users_state: list[tuple[object, ...]] = []


def _memory_of(generator: object) -> Any:
    """A view of the plain numbers that are its state."""
    whole = ffi.buffer(ffi.cast("char *", id(generator)), _random.Random.__basicsize__)
    return memoryview(whole)[object.__basicsize__ :].toreadonly()


_SHARED_STATE = _memory_of(vars(random)["_inst"])
_fresh = random.Random(0)
_FRESH_STATE = _memory_of(_fresh).tobytes()
del _fresh


def _reseed() -> None:
    """Seeding takes a tenth of a small run and getstate() more, so this reads the memory first."""
    if _SHARED_STATE.tobytes() != _FRESH_STATE:
        random.seed(0)


def _release(holder: object) -> None:
    with _lock:
        _holders.discard(holder)
        if _users_state and not _holders:
            random.setstate(_users_state[0])
            _users_state.clear()


def _renew_run_lock() -> None:
    """A child of a fork lacks the thread that may have held it."""
    global _run_lock
    _run_lock = RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_run_lock)


def one_at_a_time(function: Callable[..., _T], *args: object) -> _T:
    """Threads share the `random` module, so only one at a time runs a Python program."""
    with _run_lock:
        return function(*args)


def is_inside_one_at_a_time() -> bool:
    return _run_lock._is_owned()  # type: ignore[attr-defined,no-any-return]


class Steady:
    """Gives each run the same numbers from `random`, and the same time of day at its start."""

    def __init__(self) -> None:
        self._origins = virtual_time.current_origins()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Leaves `random` as it was found."""
        holder, outer_origins = object(), virtual_time.held.origins
        try:
            with _lock:
                _holders.add(holder)
                if not _users_state:
                    _users_state.append(random.getstate())
            virtual_time.held.origins = outer_origins or self._origins
            random.seed(0)
            with armed_once():
                yield
        finally:
            virtual_time.held.origins = outer_origins
            _release(holder)

    def call(self, function: Callable[..., _T], *args: object) -> _T:
        if virtual_time.held.origins:  # This is one run of a search, which holds them already.
            _reseed()
            return function(*args)
        with self.held():
            return function(*args)
