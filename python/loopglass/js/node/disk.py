"""The few calls from which Node's `fs` is built, on the real disk."""

from __future__ import annotations

import os

Stat = os.stat_result


def failure(number: int, path: str | None = None) -> OSError:
    return OSError(number, os.strerror(number), path)


class OpenFile:
    """A position of None means the file's own, which then moves on."""

    _fd = -1

    def __init__(self, path: str, flags: int, mode: int = 0o666) -> None:
        self._fd = os.open(path, flags | getattr(os, "O_BINARY", 0), mode)

    def __del__(self) -> None:
        self.close()

    def _seek(self, position: int | None) -> int | None:
        """Gives the position to come back to. Windows has no pread."""
        if position is None:
            return None
        own = os.lseek(self._fd, 0, os.SEEK_CUR)
        os.lseek(self._fd, position, os.SEEK_SET)
        return own

    def read(self, size: int, position: int | None = None) -> bytes:
        own = self._seek(position)
        data = os.read(self._fd, size)
        self._seek(own)
        return data

    def write(self, data: bytes, position: int | None = None) -> None:
        own, left = self._seek(position), memoryview(data)
        while left:
            left = left[os.write(self._fd, left) :]
        self._seek(own)

    def stat(self) -> Stat:
        return os.fstat(self._fd)

    def close(self) -> None:
        fd, self._fd = self._fd, -1
        if fd >= 0:
            os.close(fd)


class Disk:
    def open(self, path: str, flags: int, mode: int = 0o666) -> OpenFile:
        return OpenFile(path, flags, mode)

    def stat(self, path: str, follows_links: bool = True) -> Stat:
        return os.stat(path, follow_symlinks=follows_links)

    def names_in(self, path: str) -> list[str]:
        return os.listdir(path)

    def make_folder(self, path: str, mode: int = 0o777) -> None:
        os.mkdir(path, mode)

    def remove_folder(self, path: str) -> None:
        os.rmdir(path)

    def unlink(self, path: str) -> None:
        os.unlink(path)

    def rename(self, old: str, new: str) -> None:
        os.replace(old, new)
