"""Node's `fs` calls, alike on the real disk and on a simulation's."""

from __future__ import annotations

import errno
import itertools
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from .disk import Disk, OpenFile, Stat, failure
from .memory_disk import MemoryDisk
from .pool import Done, Job, Pool

if TYPE_CHECKING:
    from ...api import Loop

_FIRST_FD = 17  # about where Node's own descriptors end
_CHUNK_BYTES = 2**20
_FLAGS = {"r": 0, "w": os.O_CREAT | os.O_TRUNC, "a": os.O_CREAT | os.O_APPEND}


def _flags_of(flag: str) -> int:
    letter = next(letter for letter in flag if letter in _FLAGS)
    access = os.O_RDWR if "+" in flag else os.O_RDONLY if letter == "r" else os.O_WRONLY
    return _FLAGS[letter] | access | (os.O_EXCL if "x" in flag else 0)


@cache
def _standard_input() -> bytes:
    """Each run of a search gets the same."""
    return sys.stdin.buffer.read()


def _fields_of(found: Stat) -> dict[str, float]:
    names = ("dev", "mode", "nlink", "uid", "gid", "ino", "size", "atime", "mtime", "ctime")
    return {name: getattr(found, f"st_{name}") for name in names}


class Files:
    """`now` and `later` take the name of another method. A `target` is a path or a descriptor."""

    def __init__(self, loop: Loop, pool: Pool) -> None:
        self._loop, self._pool = loop, pool
        self._is_simulated = loop.clock == "virtual"
        self._disk = MemoryDisk(loop) if self._is_simulated else Disk()
        self._open: dict[int, tuple[OpenFile, str]] = {}
        self._numbers = itertools.count(_FIRST_FD)
        self._temporary_folders = itertools.count(1)

    def now(self, method: str, target: Any, arguments: list[object]) -> object:
        """In a simulation it blocks for the file's latency."""
        if self._is_simulated:
            self._loop.block(self._blocking_ms(self._path_of(target)))
        return getattr(self, method)(target, *arguments)

    def _blocking_ms(self, path: str) -> float:
        latency = self._loop.latency_for(path) or 0
        return latency[0] if isinstance(latency, tuple) else latency

    def later(self, method: str, target: Any, arguments: list[object], done: Done) -> None:
        work, name = partial(getattr(self, method), target, *arguments), done.__name__
        is_plain_read = method == "read_file" and arguments == ["r"] and isinstance(target, str)

        def arrive(*_: object) -> None:
            try:
                value = work()
            except OSError as error:
                done(error)
            else:
                done(None, value)

        fs = self._loop.fs
        if is_plain_read and not self._is_simulated:  # The core reads without Python's threads.
            self._pool.when_free(partial(fs.read_file, target, callback=done, label=name))
        elif self._is_simulated:  # The core's stat takes the file's latency, and changes nothing.
            trip = partial(fs.stat, self._path_of(target), callback=arrive, label=name)
            self._pool.when_free(trip)
        else:
            self._pool.later(Job(work), done)

    def _path_of(self, target: Any) -> str:
        return target if isinstance(target, str) else self._open.get(target, (None, ""))[1]

    def _file(self, fd: int) -> OpenFile:
        if fd not in self._open:
            raise failure(errno.EBADF)
        return self._open[fd][0]

    @contextmanager
    def _opened(self, target: Any, flag: str, mode: int = 0o666) -> Iterator[OpenFile]:
        if isinstance(target, str):
            with closing(self._disk.open(target, _flags_of(flag), mode)) as file:
                yield file
        else:
            yield self._file(target)

    # ---- Descriptors ----

    def open(self, path: str, flag: str, mode: int) -> int:
        file, fd = self._disk.open(path, _flags_of(flag), mode), next(self._numbers)
        self._open[fd] = file, path
        return fd

    def read(self, fd: int, size: float, position: float | None) -> bytes:
        return self._file(fd).read(int(size), None if position is None else int(position))

    def write(self, fd: int, data: bytes, position: float | None) -> int:
        self._file(fd).write(data, None if position is None else int(position))
        return len(data)

    def fstat(self, fd: int) -> dict[str, float]:
        return _fields_of(self._file(fd).stat())

    def close(self, fd: int) -> None:
        file = self._file(fd)
        del self._open[fd]
        file.close()

    # ---- Whole files ----

    def read_file(self, target: Any, flag: str) -> bytes:
        if target in (0, "/dev/stdin"):
            return _standard_input() if self._is_simulated else sys.stdin.buffer.read()
        with self._opened(target, flag) as file:
            return b"".join(iter(partial(file.read, _CHUNK_BYTES), b""))

    def write_file(self, target: Any, data: bytes, flag: str, mode: int) -> None:
        with self._opened(target, flag, mode) as file:
            file.write(data)

    def copy_file(self, path: str, copy: str, flag: str) -> None:
        mode = stat.S_IMODE(self._disk.stat(path).st_mode)
        self.write_file(copy, self.read_file(path, "r"), flag, mode)

    def stat(self, path: str, follows_links: bool) -> dict[str, float]:
        return _fields_of(self._disk.stat(path, follows_links))

    def access(self, path: str, wanted: int) -> None:
        found = self._disk.stat(path)
        if not (os.access(path, wanted) if found.st_ino else found.st_mode >> 6 & wanted == wanted):
            raise failure(errno.EACCES, path)

    def realpath(self, path: str) -> str:
        self._disk.stat(path)
        return os.path.realpath(path)

    def unlink(self, path: str) -> None:
        self._disk.unlink(path)

    def rename(self, old: str, new: str) -> None:
        self._disk.rename(old, new)

    # ---- Folders ----

    def _mode_of(self, path: str) -> int:
        return self._disk.stat(path, follows_links=False).st_mode

    def readdir(self, path: str, needs_modes: bool, recursive: bool) -> list[tuple[str, str, int]]:
        """For each entry: its folder, from `path` on, then its name and mode."""
        entries, folders = [], [""]
        for folder in folders:
            here = os.path.join(path, folder) if folder else path
            for name in sorted(self._disk.names_in(here), key=os.fsencode):
                mode = self._mode_of(os.path.join(here, name)) if needs_modes or recursive else 0
                entries.append((folder, name, mode))
                if recursive and stat.S_ISDIR(mode):
                    folders.append(os.path.join(folder, name))
        return entries

    def mkdir(self, path: str, recursive: bool, mode: int) -> str | None:
        """With `recursive`, gives the first folder that it made."""
        try:
            self._disk.make_folder(path, mode)
        except FileExistsError:
            if recursive and stat.S_ISDIR(self._disk.stat(path).st_mode):
                return None
            raise
        except FileNotFoundError:
            if not (recursive and (above := os.path.dirname(os.path.normpath(path)))):
                raise
            first = self.mkdir(above, recursive, mode)
            self._disk.make_folder(path, mode)
            return first
        return path if recursive else None

    def mkdtemp(self, prefix: str) -> str:
        while True:
            number = next(self._temporary_folders)
            path = prefix + (f"{number:06}" if self._is_simulated else os.urandom(3).hex())
            with suppress(FileExistsError):
                self._disk.make_folder(path, 0o700)
                return path

    def rmdir(self, path: str) -> None:
        self._disk.remove_folder(path)

    def rm(self, path: str, recursive: bool, force: bool) -> None:
        with suppress(*[FileNotFoundError] * force):
            if not stat.S_ISDIR(self._mode_of(path)):
                return self._disk.unlink(path)
            if not recursive:
                raise failure(errno.EISDIR, path)
            for folder, name, mode in reversed(self.readdir(path, True, True)):
                remove = self._disk.remove_folder if stat.S_ISDIR(mode) else self._disk.unlink
                remove(os.path.join(path, folder, name))
            self._disk.remove_folder(path)
        return None
