"""The program of a worker's process."""

from __future__ import annotations

import io
import os
import pickle
import sys
from _thread import RLock
from collections.abc import Callable
from contextlib import ExitStack, redirect_stderr, redirect_stdout

# It loads while the parent is still copying the function.
import cloudpickle  # type: ignore[import-untyped] # noqa: F401

from ..binding import check, ffi, lib
from . import WorkerLoop
from .copying import home_modules
from .endpoint import BYTES, Parent
from .inside import FAILED, run_worker


class _ParentStream(io.TextIOBase):
    """Sends whole lines to the parent's stream, which may be a notebook's cell."""

    encoding = "utf-8"

    def __init__(self, parent: Parent, descriptor: int) -> None:
        self._parent: Parent | None = parent
        self._descriptor, self._pid = descriptor, os.getpid()
        self._parts: list[str] = []
        self._lock = RLock()
        self.buffer = (sys.stdout if descriptor == 1 else sys.stderr).buffer

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def write(self, text: str) -> int:
        with self._lock:
            self._parts.append(str.__str__(text))  # This refuses bytes, as a text stream does.
            if "\n" in text or "\r" in text:
                self.flush()
        return len(text)

    def flush(self) -> None:
        with self._lock:
            text, self._parts = "".join(self._parts), []
            # A logging handler may outlive the loop, and a forked process has no use of it.
            if text and self._parent and os.getpid() == self._pid:
                self._parent.send_output(self._descriptor, text)
            else:
                self.buffer.write(text.encode(errors="backslashreplace"))
            self.buffer.flush()

    def disconnect(self) -> None:
        with self._lock:
            self.flush()
            self._parent = None


def main(make_loop: Callable[..., WorkerLoop]) -> None:
    parent_pid, descriptor, *files = map(int, sys.argv[1:5])
    check(lib.lg_exit_with_parent(parent_pid))
    try:
        sys.argv, homes, host, keywords, program = pickle.load(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):  # the parent has gone already
        sys.exit(FAILED)
    home_modules.update(homes)
    with make_loop(host, **keywords) as loop, ExitStack() as ending:
        peer = ffi.new("lg_peer **")
        os.set_inheritable(descriptor, False)
        check(lib.lg_peer_open(loop.core, descriptor, files, BYTES, peer))
        for file in files:
            os.close(file)
        loop.parent = Parent(loop, peer[0])
        for number, redirect in (1, redirect_stdout), (2, redirect_stderr):
            stream = _ParentStream(loop.parent, number)
            ending.callback(stream.disconnect)
            ending.enter_context(redirect(stream))
        code = run_worker(loop, program)
    sys.exit(code)
