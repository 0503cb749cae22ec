"""A worker on the virtual clock: a loop on a thread, which runs only when the core says so."""

from __future__ import annotations

import weakref
from queue import SimpleQueue
from threading import Thread
from typing import TYPE_CHECKING, Any

from ..binding import check, ffi, lib
from ..binding.hooks import name_of
from ..loop.output import Output
from ..trace.watch import Watcher
from . import WorkerLoop
from .cloning import clone_program
from .inside import FAILED, run_worker
from .spinning import Spinning

if TYPE_CHECKING:
    from collections.abc import Callable


class Terminated(BaseException):
    """Unwinds the stack of a worker that is stopped in the middle of a callback."""


class _WorkerOutput(Output):
    """A worker's lines are also its parent's, and so in the end the whole program's."""

    is_muted = False
    _depth = 0

    def __init__(self, core: Any, parent: Output | None) -> None:
        super().__init__(core, echo=parent.echo if parent else True)
        self._parent = parent

    def __enter__(self) -> None:
        """The thread enters it for all its life, and the loop again for each run."""
        self._depth += 1
        if self._depth == 1:
            super().__enter__()

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if not self._depth:
            super().__exit__()

    def write(self, text: str) -> None:
        if self.is_muted:
            return
        known = len(self._lines)
        super().write(text)
        above = self._parent
        while above:
            above._lines += self._lines[known:]
            above = above._parent if isinstance(above, _WorkerOutput) else None

    def end(self) -> None:
        """A process that is killed runs no `finally`, so what unwinding prints is not shown."""
        if self._unfinished:
            self.write("\n")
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
        program = clone_program("Worker()", fn, args)
        self._parent = weakref.ref(parent)  # or the thread would keep it for ever
        self._code = FAILED
        self._failure: BaseException | None = None
        ends = ffi.new("lg_peer *[2]")
        made: SimpleQueue[WorkerLoop | BaseException] = SimpleQueue()
        self._far_end: SimpleQueue[Any] = SimpleQueue()
        self._thread = Thread(target=self._run, args=(made, program), name=name, daemon=True)
        self._thread.start()
        try:
            if isinstance(loop := made.get(), BaseException):
                raise loop
            wrap = ffi.addressof(lib, "lgpy_bytes")
            number = check(lib.lg_peer_branch(parent.core, wrap, ends, ends + 1))
        finally:
            self._far_end.put(ends[1])
        self._loop = loop
        self.peer = ends[0]
        # Freeing the parent then cancels this loop, and its thread ends.
        self._when_abandoned = weakref.finalize(parent, self._abort)
        self._when_abandoned.atexit = False
        if loop.recording:
            loop.recording.worker_name = f"{name_of(fn)} {number}" if name is None else name
            loop.recorded_workers = parent.recorded_workers = parent.recorded_workers or []
            parent.recorded_workers.append(loop)

    def _make_loop(self) -> WorkerLoop:
        parent = self._parent()
        assert parent
        shared: dict[str, Any] = {
            "host": parent.host,
            "clock": "virtual",
            "trace": bool(parent.recording),
        }
        shared["files"] = None  # the core gives it the parent's, as they are by then
        make_loop: Callable[..., WorkerLoop] = type(parent)
        loop = make_loop(**parent.keywords | shared)
        self._output = _WorkerOutput(
            loop.core, parent.recording.output if parent.recording else None
        )
        if loop.recording:
            loop.recording.output = self._output
        loop.watcher = loop.watcher or Watcher(loop, 0, checks_coroutines=False)
        self._spinning = Spinning(loop, loop.watcher)
        return loop

    def _max_steps(self) -> int:
        parent = self._parent()
        return parent.max_steps if parent else 0

    def _run(self, made: SimpleQueue[WorkerLoop | BaseException], program: bytes) -> None:
        try:
            loop = self._make_loop()
        except Exception as error:
            made.put(error)
            return
        made.put(loop)
        # Closing the loop hands on the turn, and tells the parent.
        with self._output, loop:
            try:
                if peer := self._far_end.get():
                    check(lib.lg_peer_join(loop.core, peer))
                    self._code = run_worker(loop, peer, program, self._max_steps())
            except BaseException as failure:
                self._failure = None if self._output.is_muted else failure
            self._output.end()

    def _abort(self) -> None:
        self._output.end()
        self._spinning.stop = stop = Terminated()
        lib.lgpy_abort(id(self._loop), id(stop))

    def stop(self) -> None:
        if not self._thread.is_alive() or self._loop.closed:
            return
        self._abort()
        if check(lib.lg_peer_cancel(self.peer)):  # it has the turn, which only Ctrl-C can cause
            lib.lgpy_abort_thread(self._thread.ident, id(Terminated))
        self.wait()
        self._code = FAILED

    def wait(self) -> None:
        self._thread.join()
        self._when_abandoned.detach()

    def finish(self) -> int:
        self.wait()
        if self._failure:
            lib.lgpy_abort(id(self._parent()), id(self._failure))
        return self._code
