"""The core's side of JavaScript's promises: their jobs and rejections. See runtime/jobs.js."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn
from weakref import WeakKeyDictionary, ref

from .. import _native
from ..binding import Promise, lib
from ._engine import RESERVE_BYTES, Held

if TYPE_CHECKING:
    from ._realm import Realm


def _forget_if_reported(stand_ins: dict[int, Any], number: int, address: int, _: object) -> None:
    if lib.lgpy_is_reported(address):
        stand_ins.pop(number, None)


class Jobs:
    def __init__(self, realm: Realm) -> None:
        self._realm = realm
        self._engine: list[object] = []  # in the order that python/native/jobs.c expects
        # The core tracks a rejection through a promise of its own, for as long as it needs to.
        # A dead reference stays only for one that it dropped without a report.
        self._stand_ins: dict[int, ref[Promise[Any]]] = {}
        self._stands_for: WeakKeyDictionary[Promise[Any], Held] = WeakKeyDictionary()

    def natives(self) -> dict[str, Callable[..., object]]:
        return {
            "trackRejection": self._track_rejection,
            "trackHandled": self._track_handled,
        }

    def quick_natives(self) -> dict[str, Callable[..., object]]:
        return {
            "queueJob": partial(_native.queue_job, self._engine),
            "queueTick": partial(_native.queue_tick, self._engine),
            "inheritance": partial(_native.job_inheritance, self._engine),
            "resumedInheritance": partial(_native.resumed_inheritance, self._engine),
        }

    def connect(self) -> None:
        """To be called once the realm has its engine."""
        engine = self._realm.engine
        self._engine += self._realm.loop, engine.entry("jobs", "runJob"), engine.limit_stack
        name_of = partial(engine.call, engine.entry("jobs", "nameOfJob"))
        self._engine += RESERVE_BYTES, self._raise_thrown, name_of

    def _raise_thrown(self) -> NoReturn:
        raise self._realm.thrown(is_rejection=False)

    def _track_rejection(self, number: int, promise: object, reason: object) -> None:
        stand_in = self._realm.loop.Promise.reject(self._realm.error(reason, is_rejection=True))
        forget = partial(_forget_if_reported, self._stand_ins, number, id(stand_in))
        self._stand_ins[number] = ref(stand_in, forget)
        self._stands_for[stand_in] = Held(self._realm.engine, promise)

    def _track_handled(self, number: int, promise: object) -> None:
        if reference := self._stand_ins.pop(number, None):
            stand_in = reference()
        else:
            stand_in = self._realm.loop.Promise.with_resolvers()[0]
            self._stands_for[stand_in] = Held(self._realm.engine, promise)
        if stand_in is not None:
            _native.mark_handled(stand_in)

    def promise_for(self, promise: Promise[Any]) -> object:
        """A JavaScript promise that is settled at the same moment as one of the core's."""
        if original := self._stands_for.get(promise):
            return original.wired
        engine = self._realm.engine
        follower = Held(engine, engine.call(engine.entry("promise", "pending")))
        _native.observe(promise, partial(self._settle, follower))
        return follower.wired

    def _settle(self, follower: Held, is_rejected: bool, outcome: object) -> None:
        engine = self._realm.engine
        settle = engine.entry("thenables", "settleFollower")
        engine.call(settle, follower.wired, is_rejected, self._realm.wire(outcome))
