"""Errors that streams keep for the program's next call, which may never come."""

from __future__ import annotations

import weakref
from contextlib import suppress

from ..errors import LoopError
from ..loop import BaseLoop


class UntakenErrors:
    """One loop's untaken errors, oldest first."""

    def __init__(self, loop: BaseLoop) -> None:
        self._loop = loop
        self._errors: dict[weakref.ref[object], BaseException] = {}

    def keep(self, stream: object, error: BaseException) -> None:
        # A server's run never ends, so it must hear sooner. A simulation's order can't be left to
        # the garbage collector.
        when_collected = self._raise_soon if self._loop.clock == "real" else None
        self._errors[weakref.ref(stream, when_collected)] = error

    def forget(self, stream: object) -> None:
        self._errors.pop(weakref.ref(stream), None)

    def report(self, failure: BaseException | None) -> None:
        """Raises the oldest, unless there is a failure already. A note tells of the rest."""
        if isinstance(failure, SystemExit):  # Nobody would see a note on it.
            failure = None
        errors = [error for error in self._errors.values() if error is not failure]
        self._errors.clear()
        if not errors:
            return
        main = failure or errors.pop(0)
        if errors:
            note = f"Nobody took the errors of {len(errors)} more stream(s). The first: {errors[0]}"
            main.__dict__.setdefault("__notes__", []).append(note)
        if failure is None:
            raise main

    def _raise_soon(self, stream: weakref.ref[object]) -> None:
        with suppress(LoopError):  # The loop is closed, so it has reported them all.
            self._loop.call_threadsafe(self._raise, stream, label="stream error")

    def _raise(self, stream: weakref.ref[object]) -> None:
        if error := self._errors.pop(stream, None):
            raise error
