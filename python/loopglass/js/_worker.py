"""What Node does around a worker's script: its start and end, its output and its error."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..binding import check, lib
from ..workers import WorkerLoop
from ._engine import Engine, JavaScriptError

# What Node 26 takes to bring a worker online, to load its script or its console, and to end it.
_START_MS, _LOAD_MS, _CONSOLE_MS, _END_MS = 30, 2, 0.4, 2


class WorkerError(JavaScriptError):
    """It ended a worker. `clone` is a copy of the thrown value, for the parent's listener."""

    clone: str

    def __reduce__(self):  # type: ignore[no-untyped-def]
        return WorkerError, self.args, {"clone": self.clone}


def _take(loop: WorkerLoop, kind: int, ms: float) -> None:
    status = lib.lg_charge(loop.core, kind, ms)
    loop.raise_interrupt()
    check(status)


class _Output:
    """After a write, Node holds a worker's output back until the parent has answered."""

    def __init__(self, loop: WorkerLoop) -> None:
        assert loop.parent
        self._loop, self._parent = loop, loop.parent
        self._held_back: list[bytes] = []
        self._has_written = self._is_waiting = False
        self._parent.handle(lib.LG_NOTE_ASIDE, self._answered, None)

    def write(self, note: bytes) -> None:
        if not self._has_written:
            self._has_written = True
            _take(self._loop, lib.LG_COST_FIRST_PRINT, _CONSOLE_MS)
        self._held_back.append(note)
        if not self._is_waiting:
            self._send_and_wait()

    def flush(self) -> None:
        for note in self._held_back:
            self._parent.send_note(lib.LG_NOTE_ASIDE, note)
        self._held_back.clear()

    def _send_and_wait(self) -> None:
        self._held_back.append(b"")  # An empty note asks for an answer.
        self.flush()
        self._is_waiting = True
        self._release = self._loop.keep_alive()

    def _answered(self, _note: bytes) -> None:
        self._is_waiting = False
        self._release()
        if self._held_back:
            self._send_and_wait()


@contextmanager
def node_worker(loop: WorkerLoop, get_engine: Callable[[], Engine]) -> Iterator[None]:
    parent, report, output = loop.parent, loop.on_unheard, _Output(loop)
    errors: list[object] = []
    assert parent

    def with_clone(error: object) -> object:
        if not isinstance(error, JavaScriptError) or error.args:
            return error
        engine, made = get_engine(), WorkerError(str(error))
        made.clone = engine.call(engine.entry("workers", "packError"), error.held.wired)
        return made

    def end() -> None:
        parent.relay, loop.on_unheard = None, report
        output.flush()
        if errors and report:  # It follows whatever the exit listeners have sent.
            report(with_clone(errors[0]))
        _take(loop, lib.LG_COST_SETUP, _END_MS)

    if lib.lg_loop_costs(loop.core) == lib.LG_COSTS_POSSIBLE:
        lib.lg_loop_set_costs(loop.core, lib.LG_COSTS_USUAL)
    _take(loop, lib.LG_COST_SETUP, _START_MS)
    parent.send_note(lib.LG_NOTE_START)
    parent.send_errors_aside()
    _take(loop, lib.LG_COST_SETUP, _LOAD_MS)
    parent.relay, loop.on_unheard = output.write, errors.append
    try:
        yield
    except (Exception, SystemExit):
        end()
        raise
    end()
