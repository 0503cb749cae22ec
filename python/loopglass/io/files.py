"""`loop.fs`: whole files, and streams on them."""

from __future__ import annotations

import codecs
import os
import sys

from .._native import file_call
from ..binding import lib
from ..binding.checks import as_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, overload

    from .._native import Label, Promise
    from . import IoLoop, Path
    from .file_streams import ReadStream, WriteStream

    _Callback = Callable[..., object]


def _decoder(encoding: str) -> str:
    """The codec to read with. It drops the byte order mark that some editors put first."""
    name = codecs.lookup(encoding).name
    return "utf-8-sig" if name == "utf-8" else name


class FileSystem:
    """Files. Each whole-file call returns a promise, or with `callback=` calls
    callback(error, result) in the poll phase. Errors are the usual OSErrors."""

    def __init__(self, loop: IoLoop) -> None:
        self._loop = loop
        self._records = loop.recording is not None

    def _label(self, call: str, path: Path) -> str:
        if not self._records:
            return call
        return sys.intern(f"{call} {path if type(path) is str else os.fsdecode(path)}")

    if TYPE_CHECKING:

        @overload
        def read_file(self, path: Path, *, label: Label = None) -> Promise[bytes]: ...
        @overload
        def read_file(self, path: Path, encoding: str, *, label: Label = None) -> Promise[str]: ...
        @overload
        def read_file(
            self,
            path: Path,
            encoding: str | None = None,
            *,
            callback: _Callback,
            label: Label = None,
        ) -> None: ...

    def read_file(
        self,
        path: Path,
        encoding: str | None = None,
        *,
        callback: _Callback | None = None,
        label: Label = None,
    ) -> Any:
        """The whole of a file or pipe, up to 2 GiB: bytes, or text if an encoding is given."""
        if label is None and callback is None:
            label = self._label("read_file", path) if self._records else "read_file"
        if encoding is not None:
            if callable(encoding):
                raise TypeError("name the callback, as in read_file(path, callback=fn)")
            encoding = _decoder(encoding)
        return file_call(self._loop, callback, label, path, lib.LG_FILE_READ, encoding, None)

    def write_file(
        self,
        path: Path,
        data: bytes | str,
        encoding: str = "utf-8",
        *,
        append: bool = False,
        callback: _Callback | None = None,
        label: Label = None,
    ) -> Any:
        """Makes or replaces a file. In a simulation it stays in memory, in `trace.files`."""
        if label is None and callback is None:
            label = self._label("append_file" if append else "write_file", path)
        if callable(encoding):
            raise TypeError("name the callback, as in write_file(path, data, callback=fn)")
        data = as_bytes("the data", data, encoding)
        mode = lib.LG_FILE_APPEND if append else lib.LG_FILE_WRITE
        return file_call(self._loop, callback, label, path, mode, None, data)

    def append_file(
        self,
        path: Path,
        data: bytes | str,
        encoding: str = "utf-8",
        *,
        callback: _Callback | None = None,
        label: Label = None,
    ) -> Any:
        """As write_file, but adds to the end."""
        return self.write_file(path, data, encoding, append=True, callback=callback, label=label)

    def stat(self, path: Path, *, callback: _Callback | None = None, label: Label = None) -> Any:
        """An os.stat_result, with st_size, st_mtime, st_mode and the like."""
        if label is None and callback is None:
            label = self._label("stat", path)
        return file_call(self._loop, callback, label, path, None, None, None)

    def read_stream(self, path: Path) -> ReadStream:
        """A file in chunks of 64 KiB: `async for`, `await read()`, on("data", fn) or pipe()."""
        from .file_streams import ReadStream

        return ReadStream(self._loop, path, lib.LG_FILE_READ)

    def write_stream(self, path: Path, *, append: bool = False) -> WriteStream:
        """A file to write() to and end(). `await wait_closed()` tells that all is written."""
        from .file_streams import WriteStream

        return WriteStream(self._loop, path, lib.LG_FILE_APPEND if append else lib.LG_FILE_WRITE)
