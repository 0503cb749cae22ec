"""Records each promise's making, handlers and outcome, for the player's panel."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..binding import lib
from .gists import clipped, value_gist

if TYPE_CHECKING:
    from .._native import RawSite


class PromiseLog:
    """A key is any number that no other living promise has.

    After `max_marks` events it says so in the recording, and stops for good.
    """

    def __init__(self, core: Any, sites: list[RawSite], max_marks: int) -> None:
        self.is_on = max_marks > 0
        self._core, self._sites, self._marks_left = core, sites, max_marks
        self._numbers: dict[int, int] = {}
        self._count = 0
        self._known_sites: dict[str, int] = {}

    def settled(self, key: int, is_rejected: bool, text: str) -> None:
        if self.is_on and (number := self._numbers.get(key)):
            code = lib.LG_MARK_REJECTED if is_rejected else lib.LG_MARK_FULFILLED
            self._mark(code, number, self._site_of(clipped(text)))

    # Each of these takes one tuple, as python/native/promise_marks.c builds it.

    def hear_made(self, fields: tuple[int, int]) -> None:
        key, site = fields
        self._numbers[key] = self._count = self._count + 1
        self._mark(lib.LG_MARK_PROMISE, self._count, site)

    def hear_settled(self, fields: tuple[int, bool, object]) -> None:
        key, is_rejected, value = fields
        self.settled(key, is_rejected, value_gist(value))

    def hear_handler(self, fields: tuple[int, int, int, int]) -> None:
        key, site, role, follower = fields
        if number := self._numbers.get(key):
            self._mark(lib.LG_MARK_HANDLER, number, site, role, self._numbers.get(follower, 0))

    def _site_of(self, text: str) -> int:
        if text not in self._known_sites:
            self._sites.append((text, None, None, 0))
            self._known_sites[text] = len(self._sites)
        return self._known_sites[text]

    def _mark(self, code: int, number: int, site: int, role: int = 0, follower: int = 0) -> None:
        if not self.is_on:
            return
        lib.lg_record_promise(self._core, code, number, site, role, follower)
        self._marks_left -= 1
        if not self._marks_left:
            self.is_on = False
            lib.lgpy_mark_promises(self._core, False)
            lib.lg_record_promise(self._core, lib.LG_MARK_PROMISE, 0, 0, 0, 0)
