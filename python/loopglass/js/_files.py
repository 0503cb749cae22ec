"""One open file, for Node's file streams. Each call is one trip through the poll phase."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from ..api import Loop
from ..binding import ffi, lib
from ..binding.checks import c_path

# Called with an error or None, and the result.
Done = Callable[..., object]

_FLAGS = {
    "r": os.O_RDONLY,
    "w": os.O_WRONLY | os.O_CREAT | os.O_TRUNC,
    "a": os.O_WRONLY | os.O_CREAT | os.O_APPEND,
}
_SIMULATED_FD = 17  # about where Node's own descriptors end


def in_memory(loop: Loop, path: str) -> Any:
    """The bytes of a simulation's file, good until the next write. None if it is only on disk."""
    file = lib.lg_simulated_contents(loop.core, c_path(path))
    return ffi.buffer(file.bytes, file.size) if file else None


class File:
    """The calls run on the thread pool, as Node's do."""

    _fd = -1

    def __init__(self, loop: Loop, path: str) -> None:
        self._loop = loop
        self._path = path

    def __del__(self) -> None:
        self._close()

    def open(self, flag: str, done: Done) -> None:
        self._trip(lambda: self._open(flag), done)

    def read(self, size: int, position: int, done: Done) -> None:
        self._trip(lambda: self._read(int(size), int(position)), done)

    def write(self, data: bytes, done: Done) -> None:
        def write_all() -> None:
            left = memoryview(data)
            while left:
                left = left[os.write(self._fd, left) :]

        self._trip(write_all, done)

    def close(self, done: Done) -> None:
        self._trip(self._close, done)

    def _trip(self, work: Callable[[], object], done: Done) -> None:
        from ..io.pool import start_work

        start_work(self._loop, work, (), None, done.__name__, lambda value: done(None, value), done)

    def _open(self, flag: str) -> int:
        self._fd = os.open(self._path, _FLAGS[flag] | getattr(os, "O_BINARY", 0), 0o666)
        self._position = 0
        return self._fd

    def _read(self, size: int, position: int) -> bytes:
        if position != self._position:  # a pipe can be read, but not sought in
            os.lseek(self._fd, position, os.SEEK_SET)
        data = os.read(self._fd, size)
        self._position = position + len(data)
        return data

    def _close(self) -> None:
        fd, self._fd = self._fd, -1
        if fd >= 0:
            os.close(fd)


class SimulatedFile(File):
    """Each call takes the file's latency. What is written stays in memory."""

    def open(self, flag: str, done: Done) -> None:
        def opened(error: object, *_: object) -> None:
            done(error, _SIMULATED_FD)

        if flag == "r":
            super().open(flag, done)
        else:
            write = self._loop.fs.append_file if flag == "a" else self._loop.fs.write_file
            write(self._path, b"", callback=opened, label=done.__name__)

    def write(self, data: bytes, done: Done) -> None:
        self._loop.fs.append_file(self._path, data, callback=done)

    def _trip(self, work: Callable[[], object], done: Done) -> None:
        def arrive(*_: object) -> None:
            try:
                value = work()
            except OSError as error:
                done(error)
            else:
                done(None, value)

        self._loop.fs.stat(self._path, callback=arrive, label=done.__name__)

    def _open(self, flag: str) -> int:
        if in_memory(self._loop, self._path) is None:
            super()._open(flag)
        return _SIMULATED_FD

    def _read(self, size: int, position: int) -> bytes:
        contents = in_memory(self._loop, self._path)
        if contents is None:
            return super()._read(size, position)
        return bytes(contents[position : position + size])
