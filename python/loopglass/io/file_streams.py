"""Streams on files."""

from __future__ import annotations

import os
from contextlib import suppress

from ..binding import lib
from ..binding.checks import c_path
from ..errors import LoopError
from .stream import Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable
    from typing import ClassVar

    from . import IoLoop, Path


class _FileStream(Stream):
    _KINDS: ClassVar[dict[Hashable, int]] = {**Stream._KINDS, "open": lib.LG_IO_OPEN}

    def __init__(self, loop: IoLoop, path: Path, mode: int) -> None:
        super().__init__(loop)
        self.path = self._subject = os.fspath(path)
        self._open(lib.lg_stream_file, loop.core, c_path(path), mode)


class _Chunks:
    """As in Node, leaving `async for` early closes the file."""

    def __init__(self, stream: ReadStream) -> None:
        self._stream = stream

    def __aiter__(self) -> _Chunks:
        return self

    async def __anext__(self) -> bytes:
        return await self._stream.__anext__()

    def __del__(self) -> None:
        with suppress(LoopError):  # collected on another thread: the loop's close will do it
            self._stream.destroy()


class ReadStream(_FileStream):
    """A file being read. Events: "open", "data", "end", "error" and "close"."""

    _NAME = "read_stream"

    def __init__(self, loop: IoLoop, path: Path, mode: int) -> None:
        super().__init__(loop, path, mode)
        self._ending = True
        self._update_input()

    def __aiter__(self) -> _Chunks:
        return _Chunks(self)

    def _wants_no_data(self) -> bool:
        return super()._wants_no_data() or not (self._flowing or self._was_read)


class WriteStream(_FileStream):
    """A file being written. Events: "open", "drain", "finish", "error" and "close"."""

    _NAME = "write_stream"

    def __init__(self, loop: IoLoop, path: Path, mode: int) -> None:
        super().__init__(loop, path, mode)
        self._input_ended = self._end_emitted = True

    def __exit__(self, failure: object, *_: object) -> None:
        self.end()

    def _got_close(self) -> None:
        finished = not self.destroyed
        try:
            if finished:
                self.emit("finish")
        finally:
            super()._got_close()
