"""Running a program, which is a function of the loop: its start, its schedule and its end."""

from __future__ import annotations

from ..binding import CoroutineType, Promise, check, checks, lib
from ..binding.hooks import exception_of
from ..errors import Exit, Runaway
from ..loop.listeners import label_of
from ..trace import TraceLoop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


DEFAULT_MAX_STEPS = 1_000_000


class Program:
    """One run of `main`, as the first task of a loop."""

    def __new__(cls, main: object, loop: TraceLoop, *_: object) -> Any:
        if name := loop.traits.program_class:
            from importlib import import_module

            module, _, name = name.partition(":")  # type: ignore[assignment]
            return object.__new__(getattr(import_module(module), name))
        return object.__new__(cls)

    def __init__(
        self, main: Callable[..., object], loop: TraceLoop, args: tuple[object, ...] = ()
    ) -> None:
        self.loop = loop
        self._main = main
        self._args = args
        self._coroutine: CoroutineType[Any, Any, Any] | None = None
        self._result: Any = None
        if loop.watcher:
            loop.watcher.expect(main)
        self._check = loop.watcher.check if loop.watcher else None
        label = label_of(main, "script")
        check(lib.lg_loop_script(loop.core, loop.callback(self._start, (), label)))

    def _start(self) -> None:
        self._result = self._main(self.loop, *self._args)
        if isinstance(self._result, CoroutineType):
            self._coroutine = self._result
            if self._check:
                self._check.main = self._coroutine
            self._result = self.loop.spawn(self._coroutine)
        if self.loop.recording and self.loop.recording.worker_name is None:
            traits = self.loop.traits
            check(lib.lg_charge(self.loop.core, traits.setup_cost, traits.setup_ms))

    def run(self, until: float | None, max_steps: int = 0) -> None:
        deadline_ns = lib.LG_NEVER if until is None else checks.duration_ns("until", until)
        self.loop.max_steps = max_steps
        try:
            # One step more, to tell a program of exactly max_steps from a longer one.
            stop = self.loop.run_until(deadline_ns, max_steps and max_steps + 1)
        except Exit as ending:
            if recording := self.loop.recording:
                recording.stopped = f"The program called process.exit({ending.code})."
            return
        except Exception as error:
            if self._check:
                self._check.conclude(error)
            raise
        if self._check:
            self._check.conclude(None)
        if stop == lib.LG_STOP_DEADLINE and (recording := self.loop.recording):
            recording.stopped = f"It was stopped at until={until:g} ms, with more still to run."
        if stop == lib.LG_STOP_DONE:
            lib.lg_record_mark(self.loop.core, lib.LG_MARK_DONE, 0, 0)
        if stop == lib.LG_STOP_STEPS:
            from .diagnosis import endless

            raise Runaway(endless(self.loop, max_steps))
        if stop == lib.LG_STOP_DONE and self._coroutine and self._result.state == "pending":
            from .diagnosis import stuck

            raise Runaway(stuck(self._coroutine))

    @property
    def is_pending(self) -> bool:
        """Whether main gave a promise, or is a coroutine, that has not finished."""
        return isinstance(self._result, Promise) and self._result.state == "pending"

    def result(self) -> Any:
        """What main gave, awaited; None if that is still pending."""
        if not isinstance(self._result, Promise):
            return self._result
        if self._result.state == "rejected":
            raise exception_of(self._result.reason)
        return self._result.value if self._result.state == "fulfilled" else None
