"""Finds a directly awaited coroutine whose missing tick matters.

In JavaScript, the code after `await helper()` goes to the back of the microtask queue. Python runs
it at once, so it overtakes the rest of the step and whatever is queued. That is harmless only if
those do nothing that clashes with it.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from ..binding import Promise, lib
from .activity import MICROTASKS, NOTHING, TICKS, Activity, History, Point
from .sites import Location


class Skip(NamedTuple):
    """An `await` that took no tick."""

    name: str
    location: Location
    point: Point


class _Chain:
    """A chain is a task, a running coroutine, that has skipped ticks in this step."""

    def __init__(self, skip: Skip, task: object, outer: _Chain | None, earlier: Activity) -> None:
        self.skip, self.task = skip, task
        self.outer = outer  # one that spawned it, and is still on the stack
        self.earlier = earlier  # what other chains of the step had run early
        self.skips = 0
        self.left_at: Point | None = None


class SkippedTicks:
    """Each method gives the skip that changed the order, once that is known."""

    def __init__(self, core: Any, history: History) -> None:
        self._core, self._history = core, history
        self._overtakers: list[Skip] = []  # the first and the latest to pass queued jobs
        self._begin_step()

    def _begin_step(self) -> None:
        self._step_began = self._history.now()
        self._chain: _Chain | None = None  # the latest
        self._ran_early = NOTHING
        self._chains = self._most_skips = 0
        self._ended: list[Promise[Any]] = []
        self._in_microtask = False

    @property
    def is_open(self) -> bool:
        return bool(self._chain or self._overtakers)

    def skipped(self, name: str, location: Location, task: object) -> Skip | None:
        skip = Skip(name, location, self._history.now())
        if culprit := self._come_back_to(task):
            return culprit
        chain = self._chain
        if chain and chain.left_at:
            if self._rest_clashes(chain.left_at, reactions=0):
                return chain.skip
            chain = self._chain = _Chain(skip, task, chain.outer, self._ran_early)
            self._chains += 1
        elif not chain or chain.task is not task:
            chain = self._chain = _Chain(skip, task, chain, self._ran_early)
            self._chains = self._chains or 1
        chain.skips += 1
        self._most_skips = max(self._most_skips, chain.skips)
        begin, core = lib.lg_running_event(self._core), self._core
        if begin != lib.LG_NO_ID:
            queue = lib.lg_loop_recording(core).events[begin].queue
            self._in_microtask = queue == lib.LG_QUEUE_MICROTASK
        if lib.lg_microtasks_queued(core) or (lib.lg_ticks_queued(core) and not self._in_microtask):
            self._overtakers = [*(self._overtakers[:1] or [skip]), skip]
        return None

    def left(self, task: object, promise: Promise[Any], is_main: bool) -> Skip | None:
        """The task has been suspended, or has ended."""
        if culprit := self._come_back_to(task):
            return culprit
        chain = self._chain
        if not chain or task is not chain.task or chain.left_at:
            return None
        chain.left_at = self._history.now()
        ran_early = self._history.since(chain.skip.point)
        # Chains that each skip once keep their order.
        if self._most_skips > 1 and ran_early.clashes_with(self._ran_early):
            return chain.skip
        self._ran_early = self._ran_early.plus(ran_early)
        if promise.state != "pending":
            self._ended.append(promise)
        is_over = is_main and promise.state == "fulfilled" and self._overtakers
        if is_over and self._history.since(self._overtakers[0].point) == NOTHING:
            self._overtakers = []  # the await was the program's last act
        return None

    def stepped(self) -> Skip | None:
        culprit = self._judge_latest_chain()
        culprit = next(filter(self._overtaken_job_acted, self._overtakers), culprit)
        if not lib.lg_microtasks_queued(self._core) and not lib.lg_ticks_queued(self._core):
            self._overtakers = []
        self._begin_step()
        return culprit

    def _come_back_to(self, task: object) -> Skip | None:
        """The task that spawned the latest chain goes on. That ends the chain's step: judge it."""
        if not self._chain or not self._chain.outer or self._chain.outer.task is not task:
            return None
        culprit = self._judge_latest_chain()
        self._chain = self._chain.outer
        self._ran_early, self._ended = self._chain.earlier, []
        self._most_skips += 1  # what the inner chain ran early is now two ticks early
        return culprit

    def _judge_latest_chain(self) -> Skip | None:
        chain = self._chain
        if not chain or not chain.left_at:
            return None
        heard = sum(lib.lgpy_is_handled(id(promise)) for promise in self._ended)
        return chain.skip if self._rest_clashes(chain.left_at, heard) else None

    def _rest_clashes(self, since: Point, reactions: int) -> bool:
        """Whether the step has gone on to do what should have preceded the code that ran early.

        Reactions to a chain's own end follow it in both languages. With several chains, only
        Promise.all is sure not to mind in which order they end.
        """
        rest, ran_early = self._history.since(since), self._ran_early
        if self._chains > 1:
            is_joined = all(promise.state == "fulfilled" for promise in self._ended)
            reactions = min(
                reactions, rest.join_count if is_joined and self._most_skips == 1 else 0
            )
        if rest.microtask_count > reactions or TICKS in rest.channels:
            return True
        # From a microtask, its microtasks would have come before its ticks.
        has_both = lib.lg_microtasks_queued(self._core) and TICKS in ran_early.channels
        if has_both and not self._in_microtask:
            return True
        return rest._replace(channels=rest.channels - {MICROTASKS}).clashes_with(ran_early)

    def _overtaken_job_acted(self, overtaker: Skip) -> bool:
        """Whether the last step was queued before the skip, and did anything."""
        recording = lib.lg_loop_recording(self._core)
        events = recording.events
        since = range(self._step_began.event, recording.count)
        begin = next((at for at in since if events[at].kind == lib.LG_EVENT_BEGIN), None)
        if begin is None:
            was_overtaken = recording.dropped_steps > 0
        else:
            was_overtaken = events[begin].id < overtaker.point.event
        return was_overtaken and self._history.since(self._step_began) != NOTHING
