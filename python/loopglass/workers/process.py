"""The parent's side of a worker on the real clock: a fresh interpreter.

A fork would start sooner, but could inherit a lock that another thread holds, and would keep the
parent's connections open.
"""

from __future__ import annotations

import os
import pickle
import signal
import socket
import subprocess
import sys
import weakref
from collections.abc import Callable
from contextlib import ExitStack, suppress
from io import IOBase
from threading import Thread

from ..binding import check, ffi, lib
from . import WorkerLoop
from .copying import home_modules
from .endpoint import BYTES
from .inside import FAILED

# Imports make no garbage, so the collector is off until they are done.
_BOOT = (
    "import gc, sys; gc.disable(); sys.path[:] = sys.argv[5:]; "
    "from loopglass import Loop; from loopglass.workers import child; "
    "gc.freeze(); gc.enable(); child.main(Loop)"
)
_INHERITED_KEYWORDS = ("backend", "pool_size", "refresh_rate", "frame_cost")


def _overflow_file() -> IOBase:
    """Holds what the socket has no room for: see lg_peer_open."""
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("loopglass"), "rb+", 0)
    from tempfile import TemporaryFile

    return TemporaryFile()


class Process:
    def __init__(
        self, loop: WorkerLoop, fn: Callable[..., object], args: tuple[object, ...]
    ) -> None:
        self._was_stopped = False
        near, self._far = socket.socketpair()
        with _overflow_file() as own, _overflow_file() as other, ExitStack() as undo:
            files = [own.fileno(), other.fileno()]
            undo.enter_context(near)
            undo.enter_context(self._far)
            self._child = undo.enter_context(self._launch(self._far.fileno(), *reversed(files)))
            undo.callback(self._child.kill)
            self.pid: int | None = self._child.pid
            # Only now, so that this import and the interpreter's start go on side by side.
            from .cloning import clone_program

            program = clone_program("Worker()", fn, args)
            keywords = {
                key: loop.keywords[key] for key in loop.keywords.keys() & _INHERITED_KEYWORDS
            }
            orders = pickle.dumps((sys.argv, home_modules, loop.traits.given, keywords, program), 5)
            self._watcher = Thread(target=self._watch, args=(orders,), daemon=True)
            self._watcher.start()
            peer = ffi.new("lg_peer **")
            check(lib.lg_peer_open(loop.core, near.fileno(), files, BYTES, peer))
            self.peer = peer[0]
            near.detach()
            undo.pop_all()
        self._when_abandoned = weakref.finalize(loop, self._abandon, os.getpid())

    def _launch(self, *descriptors: int) -> subprocess.Popen[bytes]:
        flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
        numbers = map(str, (os.getpid(), *descriptors))
        return subprocess.Popen(
            [sys.executable, *flags, "-c", _BOOT, *numbers, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            pass_fds=descriptors,
            start_new_session=True,  # Ctrl-C is for the parent, which decides what ends
        )

    def _watch(self, orders: bytes) -> None:
        """This side keeps the far end open too. So the loop reads to its end exactly when the exit
        code is known, even if a process that the worker forked is still holding it."""
        self._child.communicate(orders)
        with self._far, suppress(OSError):
            self._far.shutdown(socket.SHUT_RDWR)

    def _abandon(self, parent_pid: int) -> None:
        if os.getpid() == parent_pid:  # and not a fork of it
            self.stop()

    def ended_earlier(self) -> bool:
        return self._child.returncode is not None

    def stop(self) -> None:
        if self._child.returncode is None:
            self._was_stopped = True
            with suppress(ProcessLookupError, PermissionError):  # it has just ended by itself
                os.killpg(self._child.pid, signal.SIGKILL)

    def show(self, descriptor: int, text: str) -> None:
        stream = sys.stdout if descriptor == 1 else sys.stderr
        if stream is not None:
            stream.write(text)
            # A notebook sends its output by itself, and makes each flush wait for the front end.
            if hasattr(stream, "buffer"):
                stream.flush()

    def finish(self) -> int:
        """The exit code, once the connection has ended."""
        self.stop()  # if it was the connection that failed
        self._watcher.join()
        self._when_abandoned.detach()
        code = self._child.returncode
        return FAILED if self._was_stopped and code == -signal.SIGKILL else code
