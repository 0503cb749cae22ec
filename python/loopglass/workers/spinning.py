"""Makes time pass in a simulated worker's `while True:`, so that its parent gets to run.

Lines are counted, not seconds, so every run is the same. Code that can end stays free.
"""

from __future__ import annotations

import dis
from bisect import bisect
from functools import lru_cache
from types import CodeType, FrameType

from ..binding.hooks import PACKAGE_PATH
from ..running import timeouts
from ..trace.watch import Watcher
from . import WorkerLoop

_LINES_BETWEEN_LOOKS = 20_000
_LONGEST_BLOCK_MS = 60_000
_LEAVING = ("RETURN", "YIELD", "RAISE")
_EXITS = ("exit", "quit", "SystemExit")
_NEVER_FALL_THROUGH = ("JUMP_ABSOLUTE", "JUMP_FORWARD", "JUMP_BACKWARD", "RERAISE")


@lru_cache(maxsize=1024)
def _can_leave(code: CodeType, offset: int) -> bool:
    """Whether any path from this instruction leads out of the function."""
    bytecode = dis.Bytecode(code)
    instructions = list(bytecode)
    offsets = [instruction.offset for instruction in instructions]
    handlers = getattr(bytecode, "exception_entries", ())  # Python 3.11 and later
    ahead, seen = [offset], set()
    while ahead:
        if (at := max(bisect(offsets, ahead.pop()) - 1, 0)) in seen:
            continue
        seen.add(at)
        one = instructions[at]
        if one.opname.startswith(_LEAVING) or (one.opcode in dis.hasname and one.argval in _EXITS):
            return True
        ahead += (entry.target for entry in handlers if entry.start <= one.offset < entry.end)
        if one.opcode in dis.hasjrel or one.opcode in dis.hasjabs:
            ahead.append(one.argval)
        if not one.opname.startswith(_NEVER_FALL_THROUGH):
            ahead += offsets[at + 1 : at + 2]
    return False


def _is_endless(frame: FrameType | None) -> bool:
    while frame:
        code = frame.f_code
        if not code.co_filename.startswith(PACKAGE_PATH) and not _can_leave(code, frame.f_lasti):
            return True
        frame = frame.f_back
    return False


class Spinning:
    """Looks at the stack now and then. `stop` is set once the worker is terminated."""

    stop: BaseException | None = None

    def __init__(self, loop: WorkerLoop, watcher: Watcher) -> None:
        self._loop, self._state = loop, watcher.state
        self._last_look: tuple[int, float] | None = None
        self._block_ms = 1
        self._state.lines_to_look = _LINES_BETWEEN_LOOKS
        watcher.look = self._look

    def _look(self, frame: FrameType) -> None:
        if self.stop:
            # A bare `except:` has swallowed it. Raised at every line, it gets past that one too.
            self._state.lines_to_look = 1
            raise self.stop
        self._state.lines_to_look = _LINES_BETWEEN_LOOKS
        if not timeouts.HAS_THREADS:
            timeouts.poll(frame)
        if self._last_look == (self._state.step, self._loop.now) and _is_endless(frame):
            # Doubling, so that a distant terminate() is reached in little real time.
            self._loop.block(self._block_ms)
            self._block_ms = min(2 * self._block_ms, _LONGEST_BLOCK_MS)
        self._last_look = self._state.step, self._loop.now
