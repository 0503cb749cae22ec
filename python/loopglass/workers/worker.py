"""The Worker object: a parent's handle on another loop."""

from __future__ import annotations

import sys

from ..binding import Promise, Resolver, check, checks, lib
from ..binding.hooks import name_of
from ..errors import LoopError
from ..loop.listeners import label_of
from . import WorkerLoop
from .endpoint import Endpoint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable

    from .process import Process
    from .simulated import Simulation

_WITHOUT_PROCESSES = {"win32": "Windows", "emscripten": "Pyodide"}


def require_processes(feature: str) -> None:
    if system := _WITHOUT_PROCESSES.get(sys.platform):
        raise LoopError(
            f"{feature} needs worker processes, which loopglass has on Linux and macOS but not on "
            f"{system}. Workers in a simulation run everywhere"
        )


class Worker(Endpoint):
    """A function that runs on a loop of its own. Make one with `loop.Worker(fn, *args)`.

    on("message", fn): fn(value), for each loop.parent.post_message(value). Messages wait for it.
    on("error", fn): fn(exception). With no listener, the exception is uncaught here.
    on("exit", fn): fn(code), last. The code is 0, or 1 after an error or terminate(), or what
        was passed to sys.exit(), or minus the signal that killed the process.

    name: the function's, unless one was given.
    pid: the id of its process; None on the virtual clock.
    exit_code: None until "exit".
    """

    _events = ("message", "error", "exit")

    def __init__(
        self,
        loop: WorkerLoop,
        fn: Callable[..., object],
        args: tuple[object, ...],
        name: str | None,
    ) -> None:
        checks.function("Worker", fn)
        if not isinstance(name, str | None):
            raise TypeError(f"a worker's name must be a string, not {name!r}")
        check(lib.lg_loop_check(loop.core))
        self.name = name or name_of(fn)
        self.exit_code: int | None = None
        self._ending: tuple[Promise[int], Resolver, Resolver] | None = None
        self._held: list[bytes] | None = None
        self._runner: Process | Simulation
        if loop.clock == "real":
            require_processes("Worker() on the real clock")
            from . import process

            self._runner = process.Process(loop, fn, args)
        else:
            from . import simulated

            self._runner = simulated.Simulation(loop, fn, args, name)
        self.pid = self._runner.pid
        super().__init__(loop, self._runner.peer)
        self.handle(lib.LG_NOTE_ASIDE, self._show, None)
        self._listeners_changed("error")
        self._listeners_changed("exit")
        self.ref()

    def __repr__(self) -> str:
        ended = "" if self.exit_code is None else f", exit code {self.exit_code}"
        return f"<Worker {self.name}{ended}>"

    def terminate(self) -> Promise[int]:
        """Stops the worker now, whatever it is doing. Gives a promise of its exit code.

        What it has already posted still arrives.
        """
        if self.exit_code is not None:
            return self._loop.Promise.resolve(self.exit_code)
        check(lib.lg_loop_check(self._loop.core))
        if self._ending is None:
            self._ending = self._loop.Promise.with_resolvers()
            self.ref()
            self._runner.stop()
        return self._ending[0]

    def _listeners_changed(self, event: Hashable) -> None:
        super()._listeners_changed(event)
        if event in ("error", "exit") and self._peer is not None:
            listeners = self.listeners(event)
            label = label_of(listeners[0]) if listeners else f"worker {event}"
            if event == "error":
                self.handle(lib.LG_NOTE_ERROR, self._failed, label)
            else:
                self.handle(lib.LG_NOTE_EXIT, self._exited, label)

    def when_online(self, fn: Callable[..., object]) -> None:
        """For the package: fn() is a step once a JavaScript worker has started, on Node."""
        if self._peer is not None:
            self.handle(lib.LG_NOTE_START, lambda _: fn(), label_of(fn))
        # Node connects the worker's output to its own at once, so no later print is a first one.
        if self._loop.recording:
            self._loop.recording.output.load_console()

    def exit_overtakes(self, usually: bool) -> bool:
        """For the package: whether this loop notices its end before the event that has just come.

        If so, its output waits for `show_held`.
        """
        has_ended = self._peer is not None and self._runner.ended_earlier()
        if has_ended and usually != lib.lg_peer_swaps_exit(self._peer):
            self._held = []
        return self._held is not None

    def show_held(self) -> None:
        """For the package: see `exit_overtakes`."""
        held, self._held = self._held or [], None
        for note in filter(None, held):
            self._show(note)

    def _show(self, note: bytes) -> None:
        """The first byte is the descriptor that the worker wrote to. An empty note is answered."""
        if self._held is not None:
            self._held.append(note)
        elif note:
            self._runner.show(note[0], note[1:].decode(errors="replace"))
        else:
            self.send_note(lib.LG_NOTE_ASIDE)

    def _failed(self, data: bytes) -> None:
        from .failures import unpack

        self.emit("error", unpack(data))

    def _exited(self) -> None:
        self.exit_code = self._runner.finish()
        if not lib.lg_peer_backlog(peer := self._peer):
            self._forget_peer()
            lib.lg_peer_release(peer)
        if self._ending:
            self._ending[1](self.exit_code)
        self.emit("exit", self.exit_code)

    def _loop_closing(self, is_forked: bool) -> None:
        if self.exit_code is None and not is_forked:
            self._runner.stop()
            self._runner.finish()
        self._forget_peer()
