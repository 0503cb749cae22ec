"""A simulation's disk: the real one, only ever read, under the changes that the core remembers."""

from __future__ import annotations

import errno
import os
import stat
import weakref
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from ...binding import check, ffi, lib
from ...binding.checks import c_path
from .disk import Disk, OpenFile, Stat, failure

if TYPE_CHECKING:
    from ...api import Loop

_ACCESS = os.O_RDONLY | os.O_WRONLY | os.O_RDWR
_MAX_FILE_BYTES = 2**31


def _made_up_stat(mode: int, size: int, seconds: float) -> Stat:
    """It has no inode, and its times are on the loop's clock."""
    times = dict.fromkeys(("st_atime", "st_mtime", "st_ctime"), seconds)
    return Stat((mode, 0, 0, 1, 0, 0, size, 0, 0, 0), times)


class _MemoryFile(OpenFile):
    """Reads the real file until the simulation has contents of its own for the path."""

    def __init__(self, disk: MemoryDisk, path: str, flags: int) -> None:
        self._disk, self.path, self._flags = disk, path, flags
        self._position = 0
        self.orphaned: bytearray | None = None  # its contents, once the path is no longer its own
        if disk.contents(path) is None:
            super().__init__(path, os.O_RDONLY)

    def _contents(self) -> Any:
        return self._disk.contents(self.path) if self.orphaned is None else self.orphaned

    def read(self, size: int, position: int | None = None) -> bytes:
        if self._flags & _ACCESS == os.O_WRONLY:
            raise failure(errno.EBADF)
        start, contents = self._position if position is None else position, self._contents()
        data = super().read(size, position) if contents is None else contents[start : start + size]
        self._position += len(data) if position is None else 0
        return bytes(data)

    def write(self, data: bytes, position: int | None = None) -> None:
        if self._flags & _ACCESS == os.O_RDONLY:
            raise failure(errno.EBADF)
        start = self._position if position is None else position
        start = len(self._contents()) if self._flags & os.O_APPEND else start
        if start + len(data) > _MAX_FILE_BYTES:
            raise failure(errno.EFBIG)
        if self.orphaned is None:
            self._disk.write(self.path, data, start, ends_there=False)
        else:
            self.orphaned = self.orphaned.ljust(start, b"\0")
            self.orphaned[start : start + len(data)] = data
        if position is None:
            self._position = start + len(data)

    def stat(self) -> Stat:
        if self.orphaned is None:
            return self._disk.stat(self.path)
        return _made_up_stat(stat.S_IFREG | 0o644, len(self.orphaned), 0)


class _OpenFolder(OpenFile):
    """As on POSIX, a folder can be opened for reading, and it is the read that fails."""

    def __init__(self, found: Stat) -> None:
        self._found = found

    def read(self, size: int, position: int | None = None) -> bytes:
        raise failure(errno.EISDIR)

    def write(self, data: bytes, position: int | None = None) -> None:
        raise failure(errno.EBADF)

    def stat(self) -> Stat:
        return self._found


class MemoryDisk(Disk):
    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._open_files: weakref.WeakSet[_MemoryFile] = weakref.WeakSet()

    def contents(self, path: str) -> Any:
        """The bytes in memory, good until the next write. None if there are none."""
        file = lib.lg_simulated_contents(self._loop.core, c_path(path))
        return ffi.buffer(file.bytes, file.size) if file else None

    def write(self, path: str, data: bytes, start: int = 0, ends_there: bool = True) -> None:
        core = self._loop.core
        check(lib.lg_simulate_write(core, c_path(path), start, data, len(data), ends_there))

    def _known(self, path: str) -> Any:
        return lib.lg_simulated_name_of(self._loop.core, c_path(path))

    def _mark(self, path: str, kind: int) -> None:
        check(lib.lg_simulate_name(self._loop.core, c_path(path), kind))

    def _mode_of(self, path: str) -> int:
        """0 if there is nothing at that path."""
        with suppress(FileNotFoundError):
            return self.stat(path, follows_links=False).st_mode
        return 0

    def _whole(self, path: str) -> bytes:
        if (contents := self.contents(path)) is not None:
            return bytes(contents)
        with open(path, "rb") as file:
            return file.read()

    def _check_folder_of(self, path: str) -> None:
        try:
            mode = self.stat(os.path.dirname(os.path.abspath(path)) if path else "").st_mode
        except OSError as error:
            raise failure(error.errno or errno.ENOENT, path) from None
        if not stat.S_ISDIR(mode):
            raise failure(errno.ENOTDIR, path)

    def _files_open_at(self, path: str) -> list[_MemoryFile]:
        named = (file for file in self._open_files if file.orphaned is None)
        return [file for file in named if os.path.abspath(file.path) == os.path.abspath(path)]

    def stat(self, path: str, follows_links: bool = True) -> Stat:
        known = self._known(path)
        kind, seconds = (known.kind, known.modified_ns / 1e9) if known else (None, 0)
        if kind == lib.LG_NAME_FILE:
            return _made_up_stat(stat.S_IFREG | 0o644, len(self.contents(path)), seconds)
        try:
            if kind == lib.LG_NAME_REMOVED:
                raise failure(errno.ENOENT, path)
            found = super().stat(path, follows_links)
            if kind != lib.LG_NAME_FOLDER or os.path.isdir(path):
                return found
        except (FileNotFoundError, NotADirectoryError):
            if kind != lib.LG_NAME_FOLDER:
                is_under_file = self.contents(os.path.dirname(path) or ".") is not None
                raise failure(errno.ENOTDIR if is_under_file else errno.ENOENT, path) from None
        return _made_up_stat(stat.S_IFDIR | 0o755, 0, seconds)

    def open(self, path: str, flags: int, mode: int = 0o666) -> OpenFile:
        writes = flags & _ACCESS != os.O_RDONLY
        if flags & os.O_CREAT and not self._mode_of(path):
            self._check_folder_of(path)
            self.write(path, b"")
        elif flags & os.O_EXCL:
            raise failure(errno.EEXIST, path)
        elif stat.S_ISDIR(found := self.stat(path).st_mode):
            if writes:
                raise failure(errno.EISDIR, path)
            return _OpenFolder(self.stat(path))
        elif writes and (flags & os.O_TRUNC or not stat.S_ISREG(found)):
            self.write(path, b"")
        elif writes and self.contents(path) is None:
            self.write(path, self._whole(path))
        self._open_files.add(file := _MemoryFile(self, path, flags))
        return file

    def names_in(self, path: str) -> list[str]:
        if not stat.S_ISDIR(self.stat(path).st_mode):
            raise failure(errno.ENOTDIR, path)
        names = set(os.listdir(path) if os.path.isdir(path) else ())
        child = (known := self._known(path)) and known.first_child
        while child:
            name = os.fsdecode(ffi.string(child.path)).rpartition("/")[2]
            (names.discard if child.kind == lib.LG_NAME_REMOVED else names.add)(name)
            child = child.next_sibling
        return list(names)

    def make_folder(self, path: str, mode: int = 0o777) -> None:
        if self._mode_of(path):
            raise failure(errno.EEXIST, path)
        self._check_folder_of(path)
        self._mark(path, lib.LG_NAME_FOLDER)

    def remove_folder(self, path: str) -> None:
        if self.names_in(path):
            raise failure(errno.ENOTEMPTY, path)
        self._mark(path, lib.LG_NAME_REMOVED)

    def unlink(self, path: str) -> None:
        if stat.S_ISDIR(self.stat(path, follows_links=False).st_mode):
            raise failure(errno.EISDIR, path)
        for file in self._files_open_at(path):
            file.orphaned = bytearray(self._whole(path))
        self._mark(path, lib.LG_NAME_REMOVED)

    def rename(self, old: str, new: str) -> None:
        mode = self.stat(old, follows_links=False).st_mode
        self._check_folder_of(new)
        if os.path.abspath(old) == os.path.abspath(new):
            return
        if os.path.abspath(new).startswith(os.path.abspath(old) + os.sep):
            raise failure(errno.EINVAL)
        if not (stat.S_ISDIR(mode) or stat.S_ISREG(mode)):
            raise failure(errno.ENOTSUP)  # The core remembers only files and folders.
        if self._mode_of(new):
            (self.remove_folder if stat.S_ISDIR(mode) else self.unlink)(new)
        if stat.S_ISDIR(mode):
            self.make_folder(new)
            for name in sorted(self.names_in(old)):
                self.rename(os.path.join(old, name), os.path.join(new, name))
        else:
            self.write(new, self._whole(old))
            for file in self._files_open_at(old):
                file.path = new
        self._mark(old, lib.LG_NAME_REMOVED)
