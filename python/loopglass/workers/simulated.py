"""A worker on the virtual clock: a loop on a stack of its own, run whenever the core says so."""

from __future__ import annotations

import weakref
from collections.abc import Callable

from ..binding import check, ffi, lib
from ..binding.hooks import name_of
from ..loop import BaseLoop, running
from ..loop.output import Output
from ..trace.watch import Watcher
from . import WorkerLoop
from .cloning import clone_program
from .endpoint import BYTES, Parent
from .inside import FAILED, run_worker
from .spinning import Spinning
from .stacks import Stack

# A policy belongs to the loop that was given it.
_NOT_INHERITED = {"files": None, "policy": None, "pool_policy": None}


class Terminated(BaseException):
    """Unwinds the stack of a worker that is stopped in the middle of a callback."""


class _WorkerOutput(Output):
    """A worker's lines are also its parent's, and so in the end the whole program's."""

    is_muted = False

    def __init__(self, loop: WorkerLoop, above: Output | None) -> None:
        super().__init__(loop.core, echo=above.echo if above else True)
        assert loop.parent
        self._parent, self._above, self._passed = loop.parent, above, 0
        self._may_be_late = not loop.traits.has_page

    def __enter__(self) -> None:
        """Simulation enters it whenever the worker is resumed, so a run of its loop must not."""

    def __exit__(self, *_: object) -> None:
        pass

    def write(self, text: str) -> None:
        if self.is_muted:
            return
        super().write(text)
        if lines := self._lines[self._passed :]:
            self._passed = len(self._lines)
            is_late = self._may_be_late and self._parent.delay_output()
            if is_late or self._parent.relay:
                self._parent.send_output(1, "\n".join(lines))
            else:
                self.show_above(lines)

    def show_above(self, lines: list[str]) -> None:
        if self._above:
            self._above.add_unmarked(lines)
        if isinstance(self._above, _WorkerOutput):
            self._above.write("")

    def end(self) -> None:
        """A process that is killed runs no `finally`, so what unwinding prints is not shown."""
        if self._unfinished and not self.is_muted:
            Output.write(self, "\n")
            self.show_above(self._lines[-1:])
        self.is_muted, self.echo = True, False


class Simulation:
    pid = None

    def __init__(
        self,
        parent: WorkerLoop,
        fn: Callable[..., object],
        args: tuple[object, ...],
        name: str | None,
    ) -> None:
        self._program = clone_program("Worker()", fn, args)
        self._parent = weakref.ref(parent)  # or the paused stack would keep it for ever
        self._stack = Stack(self._run)
        self._code = FAILED
        self._failure: Exception | None = None
        # The core gives it the parent's files, as they are by now.
        given = {"host": parent.traits.given, "clock": "virtual", "trace": bool(parent.recording)}
        make_loop: Callable[..., WorkerLoop] = type(parent)
        loop = self._loop = make_loop(**parent.keywords | given | _NOT_INHERITED)
        peers, switch = ffi.new("lg_peer *[2]"), ffi.addressof(lib, "lgpy_switch")
        number = check(lib.lg_peer_branch(parent.core, loop.core, BYTES, switch, peers, peers + 1))
        self.peer = peers[0]
        loop.resume_stack, loop.pause_stack = self._stack.resume, self._pause
        loop.parent = Parent(loop, peers[1])
        watcher = loop.watcher = loop.watcher or Watcher(loop, 0, checks_coroutines=False)
        self._watcher, self._spinning = watcher, Spinning(loop, watcher)
        self._output = _WorkerOutput(loop, parent.recording.output if parent.recording else None)
        self._when_abandoned = weakref.finalize(parent, self._abandon)
        self._when_abandoned.atexit = False
        if loop.recording:
            loop.recording.output = self._output
            loop.recording.worker_name = f"{name_of(fn)} {number}" if name is None else name
            loop.recorded_workers = parent.recorded_workers = parent.recorded_workers or []
            parent.recorded_workers.append(loop)

    # ---- On the worker's stack ----

    def _take_thread(self, inner: BaseLoop | None = None) -> None:
        """The loops share a thread, which has only one running loop and one place for prints."""
        self._outer, running.loop = running.loop, inner
        Output.__enter__(self._output)

    def _leave_thread(self) -> None:
        running.loop, self._outer = self._outer, None
        Output.__exit__(self._output)

    def _run(self) -> None:
        self._take_thread()
        try:
            check(lib.lg_peer_join(self._loop.core))
            max_steps = getattr(self._parent(), "max_steps", 0)
            self._code = run_worker(self._loop, self._program, max_steps)
        except BaseException as failure:
            if not self._output.is_muted:
                if not isinstance(failure, Exception):
                    raise  # Ctrl-C ends the whole simulation at once.
                self._failure = failure
        finally:
            self._output.end()
            self._when_abandoned.detach()
            self._loop.close()  # This tells the parent, and lets another loop go on.
            self._leave_thread()

    def _pause(self) -> None:
        inner = running.loop  # It is None before the loop has begun to run, and afterwards.
        if coroutine_check := inner and self._watcher.check:
            coroutine_check.end(raises=False)
        self._leave_thread()
        try:
            self._stack.pause()
        finally:
            self._take_thread(inner)
            if coroutine_check:
                coroutine_check.begin()

    # ---- On the parent's ----

    def show(self, _descriptor: int, text: str) -> None:
        self._output.show_above(text.split("\n"))

    def ended_earlier(self) -> bool:
        parent = self._parent()
        return bool(parent and self._loop.closed and self._loop.now < parent.now)

    def _abort(self) -> None:
        self._output.end()
        self._spinning.stop = stop = Terminated()
        lib.lgpy_abort(id(self._loop), id(stop))

    def _abandon(self) -> None:
        self._abort()
        drop = self._stack.drop
        lib.lgpy_call_apart(id(self._loop), id(drop))

    def stop(self) -> None:
        if (parent := self._parent()) and not self._loop.closed:
            self._abort()
            status = lib.lg_peer_cancel(self.peer)
            parent.raise_interrupt()
            check(status)

    def finish(self) -> int:
        if self._failure:
            lib.lgpy_abort(id(self._parent()), id(self._failure))
        return self._code
