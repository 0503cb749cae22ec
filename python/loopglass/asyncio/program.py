"""Runs a program under host="asyncio", from start to end.

`main` takes asyncio's loop, or nothing. If it gives a coroutine, that is run as by asyncio.run. If
it doesn't, the loop runs until nothing is left. It may also run loops itself, as a script does.
"""

from __future__ import annotations

import asyncio
import inspect
from contextlib import ExitStack, suppress
from functools import partial
from types import FunctionType
from typing import TYPE_CHECKING, Any, NoReturn

from .._native import asyncio_guard
from ..binding import check, checks, ffi, lib, take
from ..binding.hooks import exception_of
from ..errors import LoopError, Runaway
from ..loop.listeners import label_of
from ..loop.output import Output
from ..running import Program
from .base import CoreLoop, cancel_the_rest
from .network import refusal
from .policy import loops_from
from .simulated import SimulatedLoop

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable

    from ..api import Loop


class _Halt(BaseException):
    """Unwinds the program when its run is over, or can't go on."""


def _refuse(event: str) -> NoReturn:
    raise refusal("starting a real thread" if event.startswith("_thread") else f"{event}()")


def _takes_loop(main: Callable[..., object]) -> bool:
    if isinstance(main, FunctionType) and not hasattr(main, "__wrapped__"):
        code = main.__code__
        is_open = code.co_flags & inspect.CO_VARARGS
        return code.co_argcount > len(main.__defaults__ or ()) or bool(is_open)
    try:
        inspect.signature(main).bind()
    except TypeError:
        return True
    except ValueError:  # It is built in, and has no signature.
        return False
    return False


class AsyncioProgram(Program):
    """One run of `main`, with its asyncio loops on the engine `loop`."""

    loop: Loop

    def __init__(
        self, main: Callable[..., object], loop: Loop, args: tuple[object, ...] = ()
    ) -> None:
        self.loop = loop
        self._main, self._args = main, args
        self._result: Any = None
        self._event_loop: Any = None
        self._limits = ffi.new("lg_limits *")
        self._until: float | None = None
        self._is_script = self._is_halted = self._ends_when_idle = self._is_strict = False
        self._is_driving = self._keeps_loop = False
        self._failure: BaseException | None = None
        self._cleanup = ExitStack()
        if loop.watcher:
            loop.watcher.expect(main)
            loop.watcher.stop_checking()  # Here a coroutine is meant as Python means it.

    def event_loop(self) -> Any:
        """The asyncio loop that is open, or else a new one."""
        is_open = self._event_loop and not self._event_loop.is_closed()
        return self._event_loop if is_open else self._new_event_loop()

    def _new_event_loop(self) -> Any:
        earlier = self._event_loop
        if earlier and not earlier.is_closed():
            if earlier.is_running() or any(self.loop.queues().values()):
                raise LoopError("a program can have one asyncio loop at a time: close the other")
            earlier.close()
        if self.loop.clock == "virtual":
            made: CoreLoop = SimulatedLoop(self.loop)
        else:
            from .real import EventLoop

            made = EventLoop(self.loop)
        made.run_core = self._run_core
        made._task_count = earlier._task_count if earlier else 0
        self._event_loop = made
        return made

    def adopt(self, test: Callable[..., object], fixtures: dict[str, object]) -> None:
        """For pytest, which needs event_loop() before it has the test's arguments."""
        self._main, self._is_strict = partial(test, **fixtures), True

    def run_part(self, part: Callable[[], Awaitable[object]], max_steps: int) -> Any:
        """For pytest's async fixtures. The loop now stays open, with its tasks, until end()."""
        if self._is_halted:
            return None
        self._main, self._keeps_loop, self._is_strict = part, True, False
        self.run(None, max_steps)
        return self._result

    def end(self, max_steps: int) -> None:
        """Cancels what the parts have left, and raises an error that only this brings out."""
        if self._keeps_loop and not self._is_halted:
            errors = self.loop.recording.errors if self.loop.recording else []
            known = len(errors)
            self._main, self._keeps_loop, self._is_strict = partial(asyncio.sleep, 0), False, False
            self.run(None, max_steps)
            if errors[known:]:
                raise errors[known]

    def run(self, until: float | None, max_steps: int = 0) -> None:
        deadline_ns = lib.LG_NEVER if until is None else checks.duration_ns("until", until)
        self._until, self._limits.deadline_ns = until, deadline_ns
        self.loop.max_steps = max_steps
        self._is_driving = True
        try:
            self.loop.run_around(self._run_main)
        finally:
            self._is_driving = False
        if self._failure:
            raise self._failure
        if self._is_strict and self.loop.recording and self.loop.recording.errors:
            raise self.loop.recording.errors[0]

    def _run_main(self, *_: object) -> int:
        with self._cleanup, loops_from(self._new_event_loop):
            try:
                self._call_main()
                if isinstance(self._event_loop, SimulatedLoop) and not self._keeps_loop:
                    self._event_loop.threads.join()
            except _Halt:
                pass
            except SystemExit as leaving:
                if leaving.code:
                    raise
            finally:
                lib.lg_asyncio_end_script(self.loop.core)
                if self._is_halted or not self._keeps_loop:
                    self._close()
        return 0

    def _call_main(self) -> None:
        self._is_script = not inspect.iscoroutinefunction(self._main)
        self._begin_script()
        if self._event_loop or _takes_loop(self._main):
            asyncio.set_event_loop(self.event_loop())
        given = (self._event_loop,) if _takes_loop(self._main) else ()
        result = self._main(*given, *self._args)
        self._is_script = False
        if inspect.isawaitable(result):
            loop = self.event_loop()
            try:
                self._result = loop.run_until_complete(result)
            finally:
                if not (self._is_halted or self._keeps_loop):
                    cancel_the_rest(loop, self._unfinished())
            return
        self._result = result
        if given and not self._event_loop.is_closed():
            self._ends_when_idle = True
            self._event_loop.stop_holding()
            self._event_loop.run_forever()

    def _begin_script(self) -> None:
        if self._is_script:
            code = getattr(self._main, "entry_code", None)
            label = ("script", code.co_filename, 1) if code else label_of(self._main, "script")
            name = self.loop.callback(self._main, label=label)
            check(lib.lg_asyncio_begin_script(self.loop.core, name))

    def _unfinished(self) -> list[asyncio.Task[Any]]:
        tasks = asyncio.all_tasks(self._event_loop)
        return sorted(tasks, key=lambda task: (getattr(task, "number", 0), task.get_name()))

    def _run_core(self, event_loop: Any) -> None:
        """Runs turns until stop(). If the run ends in any other way, so does the program."""
        if self._is_halted:
            raise _Halt
        if not self._is_driving:
            raise LoopError("the simulated loop runs only inside the program or test itself")
        core, max_steps = self.loop.core, self.loop.max_steps
        lib.lg_asyncio_end_script(core)
        # One step more, to tell a program of exactly max_steps from a longer one.
        self._limits.max_steps = max_steps and max(1, max_steps + 1 - lib.lg_loop_steps(core))
        outer_guard = asyncio_guard(_refuse if self.loop.clock == "virtual" else None)
        try:
            stop = lib.lg_loop_run(core, self._limits)
        finally:
            asyncio_guard(outer_guard)
        if (interrupt := self.loop.taken_interrupt) is not None:
            if not isinstance(interrupt, KeyboardInterrupt | SystemExit):
                self._halt(interrupt)
            self._begin_script()
            raise interrupt
        if check(stop) != lib.LG_STOP_DONE or not event_loop._stopping:
            self._halt(self._failure_for(stop))
        self._begin_script()

    def _failure_for(self, stop: int) -> BaseException | None:
        if stop == lib.LG_STOP_FAILED:
            return exception_of(take(lib.lg_loop_take_error(self.loop.core)))
        if stop == lib.LG_STOP_STEPS:
            from ..running.diagnosis import endless

            return Runaway(endless(self.loop, self.loop.max_steps))
        if stop == lib.LG_STOP_DEADLINE and (recording := self.loop.recording):
            recording.stopped = (
                f"It was stopped at until={self._until:g} ms, with more still to run."
            )
        if stop == lib.LG_STOP_DONE and (tasks := self._unfinished()):
            from .deadlock import report

            return Runaway(report(tasks, self._event_loop))
        if stop == lib.LG_STOP_DONE and not self._ends_when_idle:
            return Runaway("the loop can never stop: no task, timer or I/O is left to stop it")
        return None

    def _halt(self, failure: BaseException | None) -> NoReturn:
        """A real program would never get to what follows, so none of that is shown."""
        self._event_loop.report_unretrieved()
        self._is_halted, self._failure = True, failure
        lib.lg_stop_recording(self.loop.core)
        self._cleanup.enter_context(Output(None, echo=False))
        self._event_loop.set_exception_handler(lambda *_: None)
        raise _Halt

    def _close(self) -> None:
        loop = self._event_loop
        if not loop:
            return
        # Left to the collector, their `finally` blocks would print at some later time.
        with Output(None, echo=False):
            for task in self._unfinished():
                task._log_destroy_pending = False  # type: ignore[attr-defined]
                with suppress(Exception, asyncio.CancelledError):
                    task.get_coro().close()
            if isinstance(loop, SimulatedLoop):
                loop.threads.drop()
        loop.close()
        loop.run_core = None

    @property
    def is_pending(self) -> bool:
        """Whether `until` stopped it."""
        return self._is_halted and not self._ends_when_idle

    def result(self) -> Any:
        """What main gave, awaited; None if it was stopped first."""
        return self._result
