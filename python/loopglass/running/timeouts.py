"""Ends a step of a simulation that never returns, such as `while True: pass`.

A step pays nothing for this. A few times a second something looks at what is running: a timer's
signal on the main thread, which also reaches into a regular expression; a second thread where
there is no such signal; and where there are no threads either, the code itself, through poll().
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found] # `signal` is slow to import
import os
import sys
import time
from _thread import _local, allocate_lock, get_ident, start_new_thread

from .._native import raise_in_thread
from ..binding import lib
from ..errors import Runaway
from ..loop import running

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from ..loop import BaseLoop
    from ..trace import TraceLoop

HAS_THREADS = sys.platform not in ("emscripten", "wasi")
_NOTICE_SECONDS = 2
_LINES_BETWEEN_POLLS = 20_000
_LOOK_SECONDS, _LEAST_LOOK_SECONDS = 0.25, 0.005
# Time counts while the process uses at least this share of a core. So a wait for input(), at a
# debugger's prompt or in a closed laptop doesn't.
_BUSY_SHARE = 0.1
# It counts processor time, so it wakes no sleeper, and leaves alarm() to the user.
_SIGNAL = getattr(_signal, "SIGVTALRM", None) if HAS_THREADS else None


class TimedOut(BaseException):
    """Unwinds a step that is past its timeout. The loop raises Runaway in its place."""


class _TimedOutAgain(TimedOut):
    """The watchdog can only raise a class. The busy thread makes it, and so sets its own tracer."""

    def __init__(self) -> None:
        _own.lookout.raise_at_next_line(sys._getframe(1))


class StepLimit:
    """One loop's timeout, and for how long that loop has been seen in its present step."""

    # Another language's front sets this to give its running file and line, and calls poll().
    where: Callable[[], tuple[str, int] | None] | None = None
    step = -1
    busy_seconds = 0.0
    is_announced = _is_outermost = False
    complaint: str | None = None  # once a step is past the timeout

    def __init__(self, timeout: Any) -> None:
        if type(timeout) is bool or not hasattr(timeout, "__float__"):
            raise TypeError(f"timeout needs a number of seconds, or None, not {timeout!r}")
        if not timeout > 0:
            raise ValueError(f"timeout must be above 0 seconds, or None, not {timeout!r}")
        self.seconds = float(timeout)

    def begin(self) -> None:
        """The outermost run on a thread starts the looks, for its workers too."""
        lookout = _own.lookout
        self._is_outermost = not lookout.is_armed
        if self._is_outermost:
            pause = self.seconds / 8
            lookout.arm(_LOOK_SECONDS if pause > _LOOK_SECONDS else max(pause, _LEAST_LOOK_SECONDS))

    def end(self, loop: BaseLoop) -> None:
        """Raises Runaway if a step was stopped."""
        lookout = _own.lookout
        # A watchdog that went on looking could raise into the next run, but a signal can't.
        if self._is_outermost and not (lookout.is_kept and lookout.has_signal):
            lookout.disarm()
        if complaint := self.complaint:
            self.complaint, unwinding = None, loop.taken_interrupt
            frames = unwinding.__traceback__ if unwinding else None
            error = Runaway(complaint)
            error.timed_out = True
            raise error.with_traceback(frames) from None


class _Lookout:
    """Looks after the simulations of one thread."""

    is_armed = has_signal = is_kept = False
    ending: type[TimedOut] = TimedOut  # what the watchdog raises
    _tracer_to_restore: tuple[Any] | None = None

    def __init__(self) -> None:
        self.thread = get_ident()
        self.running = vars(running)  # this thread's, which the watchdog can read too
        self.pause = _LOOK_SECONDS
        self.looked_at = self._cpu_seconds = 0.0

    def look(self, frame: FrameType | None, by_watchdog: bool = False) -> bool:
        """Charges the time since the last look to the running step. True if it has to end."""
        loop: BaseLoop | None = self.running.get("loop")
        limit = loop and loop.step_limit
        if not (loop and isinstance(limit, StepLimit)) or (by_watchdog and limit.where):
            return False
        now, cpu_seconds = time.monotonic(), time.process_time()
        seconds = min(now - self.looked_at, (cpu_seconds - self._cpu_seconds) / _BUSY_SHARE)
        self.looked_at, self._cpu_seconds = now, cpu_seconds
        if limit.step != (step := lib.lg_loop_steps(loop.core)):
            limit.step, limit.busy_seconds, limit.is_announced = step, 0, False
            return False
        limit.busy_seconds += seconds
        if limit.busy_seconds < min(limit.seconds, _NOTICE_SECONDS):
            return False
        from . import busy

        if not hasattr(busy, "complaint"):  # The signal has cut into that very import.
            return False
        if limit.busy_seconds < limit.seconds:
            if not limit.is_announced:
                limit.is_announced = True
                busy.announce(loop, limit, frame, _NOTICE_SECONDS)
            return False
        if limit.complaint is None:
            limit.complaint, self.ending = busy.complaint(loop, limit, frame), TimedOut
        elif by_watchdog:
            self.ending = _TimedOutAgain
        else:
            self.raise_at_next_line(frame)
        # The run ends even if the program catches the exception and returns.
        reason = TimedOut()
        lib.lgpy_abort(id(loop), id(reason))
        return True

    def raise_at_next_line(self, frame: FrameType | None) -> None:
        """A bare `except:` has swallowed it. Raised again inside that clause, it gets out."""
        from .busy import programs_frames

        def raise_again(frame: FrameType, event: str, _: object) -> Any:
            if event == "line":
                raise TimedOut
            return raise_again

        self._tracer_to_restore = self._tracer_to_restore or (sys.gettrace(),)
        for one in programs_frames(frame):
            one.f_trace, one.f_trace_lines = raise_again, True
        sys.settrace(lambda *_: None)

    def _take_signal(self) -> bool:
        """False off the main thread, and if the program has a use of its own for the signal."""
        handler = _signal.getsignal(_SIGNAL)
        if handler is _on_signal and self.has_signal:
            return True
        if handler is not _on_signal and handler != _signal.SIG_DFL:
            return False
        try:
            # It stays installed: by default, a signal that is already on its way would kill.
            _signal.signal(_SIGNAL, _on_signal)
        except ValueError:
            return False
        return True

    def arm(self, pause: float) -> None:
        self.pause = pause
        self.has_signal = _SIGNAL is not None and self._take_signal()
        if self.has_signal:
            _signal.setitimer(_signal.ITIMER_VIRTUAL, pause, pause)
        elif HAS_THREADS:
            _watchdog.add(self)
        self.is_armed = True

    def disarm(self) -> None:
        self.is_armed = False
        if self.has_signal:
            _signal.setitimer(_signal.ITIMER_VIRTUAL, 0)
        else:
            with _watchdog.lock:
                _watchdog.lookouts.discard(self)
        if self._tracer_to_restore:
            sys.settrace(*self._tracer_to_restore)
            self._tracer_to_restore = None


class _Own(_local):
    def __init__(self) -> None:
        self.lookout = _Lookout()


_own = _Own()


class _Watchdog:
    """A thread that looks at the others. It ends once none of them is simulating."""

    def __init__(self) -> None:
        self.lock = allocate_lock()
        self.lookouts: set[_Lookout] = set()
        self._is_running = False

    def add(self, lookout: _Lookout) -> None:
        with self.lock:
            self.lookouts.add(lookout)
            if not self._is_running:
                start_new_thread(self._run, (lookout.pause,))
                self._is_running = True

    def _run(self, pause: float) -> None:
        while True:
            time.sleep(pause)
            with self.lock:
                if not self.lookouts:
                    self._is_running = False
                    return
                pause = min(lookout.pause for lookout in self.lookouts)
                for lookout in self.lookouts:
                    if lookout.look(sys._current_frames().get(lookout.thread), by_watchdog=True):
                        raise_in_thread(lookout.thread, lookout.ending)


_watchdog = _Watchdog()


def _forget_after_fork() -> None:
    """A child has neither its parent's timer nor its threads."""
    _Watchdog.__init__(_watchdog)
    _own.lookout.is_armed = False


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_after_fork)


def _on_signal(_: int, frame: FrameType | None) -> None:
    if running.loop is None:  # It came between two runs, or Ctrl-C cut the end of one short.
        _own.lookout.disarm()
    elif _own.lookout.look(frame):
        raise TimedOut


class armed_once:
    """Spares each of the many short runs inside it the two system calls that set the timer."""

    def __enter__(self) -> None:
        lookout = _own.lookout
        self._is_outermost = not (lookout.is_kept or lookout.is_armed)
        lookout.is_kept |= self._is_outermost

    def __exit__(self, *_: object) -> None:
        if self._is_outermost:
            lookout = _own.lookout
            lookout.is_kept = False
            if lookout.is_armed:
                lookout.disarm()


def poll(frame: FrameType | None = None) -> None:
    """For code that no signal or thread can stop, to call every few milliseconds."""
    lookout = _own.lookout
    if time.monotonic() - lookout.looked_at >= lookout.pause and lookout.look(frame):
        raise TimedOut


def limit_steps(loop: TraceLoop, timeout: float) -> None:
    loop.step_limit = StepLimit(timeout)
    if HAS_THREADS:
        return
    from ..trace.watch import Watcher

    watcher = loop.watcher = loop.watcher or Watcher(loop, 0, checks_coroutines=False)
    state = watcher.state

    def look(frame: FrameType) -> None:
        state.lines_to_look = _LINES_BETWEEN_POLLS
        poll(frame)

    watcher.look, state.lines_to_look = look, _LINES_BETWEEN_POLLS
