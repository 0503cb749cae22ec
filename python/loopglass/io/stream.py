"""The two directions of a stream, over the core's lg_stream."""

from __future__ import annotations

import errno
from collections import deque

from .._native import StreamHandle, resolve_promise
from ..binding import Promise, check, lib
from ..binding.checks import as_bytes
from ..binding.hooks import io_error
from . import IoLoop
from .handle import Handle

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable
    from typing import Any, ClassVar, TypeVar

    _Self = TypeVar("_Self", bound="Stream")
    _Other = TypeVar("_Other", bound="Stream")

_HIGH_WATER_BYTES: int = lib.LG_HIGH_WATER_BYTES


class Stream(Handle):
    """Bytes in, bytes out, or both. Events: "data", "end", "drain", "error" and "close".

    An error goes to whoever awaits the stream, and to the "error" listeners. With neither, it
    is uncaught, unless it may wait for the program's next read() or drain(): see untaken.py.
    """

    _KINDS: ClassVar[dict[Hashable, int]] = {
        "data": lib.LG_IO_DATA,
        "end": lib.LG_IO_END,
        "drain": lib.LG_IO_DRAIN,
        "error": lib.LG_IO_ERROR,
        "close": lib.LG_IO_CLOSE,
    }
    _OPEN_EVENT = "open"

    # Class attributes stand for state that seldom changes, which keeps an idle connection small.
    _owes_error = False  # it has failed, and nobody has heard of that yet
    _later_readers: deque[Promise[bytes]] | None = None
    _ending = _was_drained = False
    _targets: dict[object, bool] | None = None  # whether each of pipe()'s is full

    destroyed: bool
    """Whether it is closed or closing."""

    def __init__(self, loop: IoLoop) -> None:
        Handle.__init__(self, loop)
        # Each connection reads these, which is several times quicker from the instance.
        self._error: BaseException | None = None
        self._unread: deque[bytes] | None = None
        self._unread_bytes = 0
        self._flowing = self._paused = self._held_back = self._was_read = False
        self._input_ended = self._end_emitted = self.destroyed = False
        self._when_drained: Promise[None] | None = None
        self._when_open: Promise[Any] | None = None

    if TYPE_CHECKING:  # They run once for each message, so they are in C: see the end of the file.

        def read(self) -> Promise[bytes]:
            """A promise of the next chunk, or of b"" at the end."""

        def write(self, data: bytes | str, /) -> bool:
            """Sends bytes, or text as UTF-8. False asks you to wait for drain() before more."""

    def __repr__(self) -> str:
        subject = f" {self._subject}" if self._subject else ""
        return f"<{type(self).__name__}{subject}, {'closed' if self.destroyed else 'open'}>"

    # ---- Reading ----

    def __aiter__(self) -> Any:
        return self

    async def __anext__(self) -> bytes:
        if chunk := await self.read():
            return chunk
        raise StopAsyncIteration

    def pause(self: _Self) -> _Self:
        """Holds back "data", and soon the sender too, until resume() or read()."""
        self._paused = True
        self._update_input()
        return self

    def resume(self: _Self) -> _Self:
        """Lets "data" flow. What no listener hears is dropped."""
        self._paused, self._flowing = False, True
        self._update_input()
        if self._unread:
            self._soon(self._flow, "data")
        return self

    def pipe(self, target: _Other, *, end: bool = True) -> _Other:
        """Writes all data to the target, no faster than that takes it. Returns the target.

        Once its last target has closed, this stream is destroyed.
        """
        if self._targets is None:
            self._targets = {}
        is_full = self._targets

        def pipe(chunk: bytes) -> None:
            if not target.write(chunk) and pipe in is_full:
                is_full[pipe] = True
                self.pause()

        def resume() -> None:
            if is_full.get(pipe):
                is_full[pipe] = False
                if not any(is_full.values()):
                    self.resume()

        def unpipe() -> None:
            if len(is_full) > 1:
                self.off("data", pipe)
                resume()
            elif not self._input_ended:
                self.destroy()
            del is_full[pipe]

        is_full[pipe] = False
        if getattr(target, "closed", False):
            self._soon(unpipe, "close")
        target.on("drain", resume).on("close", unpipe)
        self.on("data", pipe)
        if end and self._end_emitted and not self._unread:
            target.end()
        elif end:
            self.on("end", target.end)
            self.on("close", lambda failed: failed and target.destroy())
        return target

    def _read(self, promise: Promise[bytes]) -> Promise[bytes]:
        check(lib.lg_loop_check(self._loop.core))
        self._was_read, self._paused = True, False
        if self._unread:
            resolve_promise(promise, self._take_unread())
            if self._input_ended and not self._unread:
                self._soon(self._emit_end, "end")
        elif self._error and not self._input_ended:
            resolve_promise(promise, self._claim_error(), True)
        elif self._input_ended or self.destroyed:
            resolve_promise(promise, b"")
        elif self._handle.reader is None:
            self._handle.reader = promise
        else:
            self._later_readers = self._later_readers or deque()
            self._later_readers.append(promise)
        self._update_input()
        return promise

    def _take_unread(self) -> bytes:
        assert self._unread
        chunk = self._unread.popleft()
        self._unread_bytes -= len(chunk)
        if not self._unread:
            self._unread = None
        return chunk

    def _take_reader(self) -> Promise[bytes] | None:
        reader = self._handle.reader
        self._handle.reader = self._later_readers.popleft() if self._later_readers else None
        return reader

    def _wants_no_data(self) -> bool:
        return self._paused or self._unread_bytes >= _HIGH_WATER_BYTES

    def _update_input(self) -> None:
        """Tells the core whether to hold data back, and the handle which fast paths to take."""
        handle, held_back = self._handle, self._wants_no_data()
        if held_back != self._held_back:
            handle.pause(held_back)
            self._held_back = held_back
        handle.may_wait, handle.listener = False, None
        if self._input_ended or self.destroyed or self._unread or self._paused:
            return
        listeners = self._listeners.get("data")
        if not listeners:
            handle.may_wait = self._was_read and not self._later_readers
        elif len(listeners) == 1 and handle.reader is None:
            (handle.listener,) = listeners

    def _listeners_changed(self, event: Hashable) -> None:
        Handle._listeners_changed(self, event)
        if event == "data":
            self._flowing = "data" in self._listeners
            self._update_input()
            if self._unread and self._flowing and not self._paused:
                self._soon(self._flow, "data")

    def _flow(self) -> None:
        try:
            while self._unread and self._flowing and not self._paused:
                self.emit("data", self._take_unread())
        finally:
            self._update_input()
            if self._unread and self._flowing and not self._paused:  # a listener raised
                self._soon(self._flow, "data")
        if self._input_ended and not self._unread:
            self._emit_end()

    def _got_data(self, chunk: bytes) -> None:
        reader = self._take_reader()
        flows = self._flowing and not self._paused and not self._unread
        if reader:
            resolve_promise(reader, chunk)
        elif not flows:
            self._unread = self._unread or deque()
            self._unread.append(chunk)
            self._unread_bytes += len(chunk)
        self._update_input()
        if flows:
            self.emit("data", chunk)

    def _stop_reading(self) -> None:
        handle = self._handle
        handle.may_wait, handle.listener = False, None
        while handle.reader and (reader := self._take_reader()):
            resolve_promise(reader, b"")

    def _got_end(self) -> None:
        self._input_ended = True
        self._stop_reading()
        only_watches = "end" in self._listeners and not (self._flowing or self._was_read)
        if only_watches or not self._unread:
            self._emit_end()

    def _emit_end(self) -> None:
        was_emitted, self._end_emitted = self._end_emitted, True
        if not was_emitted and "end" in self._listeners:
            self.emit("end")

    # ---- Writing ----

    def drain(self) -> Promise[None]:
        """A promise that is fulfilled once there is room to write more."""
        self._was_drained = True
        if self.destroyed and (self._error or not self._ending):
            return self._loop.Promise.reject(self._claim_error())
        if self._when_drained:
            return self._when_drained
        if not self._handle.needs_drain():
            return self._loop.Promise.resolve()
        self._when_drained = self._loop.Promise.with_resolvers()[0]
        return self._when_drained

    @property
    def unsent(self) -> int:
        """How many written bytes the system has not taken yet."""
        return self._handle.unsent()

    def flush(self) -> None:
        """Small writes wait until the loop next polls. This sends them now, before long work."""
        self._handle.flush()

    def end(self: _Self, data: bytes | str | None = None) -> _Self:
        """Ends this side, once `data` and all before it is sent. The other side may go on."""
        if data is not None:
            self.write(data)
        if self._owes_error:
            raise self._claim_error()
        self._handle.end()
        self._ending = True
        return self

    def _write(self, data: object) -> bool:
        data = as_bytes("what is written", data)
        check(lib.lg_loop_check(self._loop.core))
        core = self._core()
        status = lib.lg_stream_write(core, data, len(data)) if core else -errno.EPIPE
        if status != -errno.EPIPE:
            return bool(check(status))
        if self._owes_error:
            raise self._claim_error()
        if self.destroyed and (self._error or not self._ending):
            return False
        error = BrokenPipeError(errno.EPIPE, "write after end: this side of the stream has ended")
        if "error" not in self._listeners:
            raise error
        self._soon(lambda: self.emit("error", error), "error")
        return False

    def _got_drain(self) -> None:
        if drained := self._when_drained:
            self._when_drained = None
            resolve_promise(drained, None)
        self.emit("drain")

    # ---- Opening and closing ----

    def destroy(self: _Self, error: BaseException | None = None) -> _Self:
        """Closes now, and drops what is unread or can't be sent at once."""
        self._handle.destroy()
        self._unread, self._unread_bytes = None, 0
        was_open, self.destroyed = not self.destroyed, True
        self._update_input()
        if was_open and error is not None:
            self._error = error
            self._soon(lambda: self._fail(error), "error")
        return self

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        # A write that has failed leaves nothing unsent, but its error is still to come.
        is_unfinished = self.unsent or self._handle.needs_drain()
        if failure is None and (is_unfinished or self._owes_error):
            self.resume().end()
        else:
            self.destroy()

    def _claim_error(self) -> BaseException:
        if self._owes_error:
            self._owes_error = False
            self._loop.untaken_errors.forget(self)
        return self._error or BrokenPipeError(errno.EPIPE, "the stream is closed")

    def _take_waiters(self) -> list[Promise[Any]]:
        waiters = [promise for promise in (self._when_open, self._when_drained) if promise]
        self._when_open = self._when_drained = None
        return waiters

    def _fail(self, error: BaseException) -> None:
        self._error, self.destroyed = error, True
        self._update_input()
        waiters = self._take_waiters()
        while reader := self._take_reader():
            waiters.append(reader)
        for waiter in waiters:
            resolve_promise(waiter, error, True)
        is_heard = bool(waiters or self._when_closed or "error" in self._listeners)
        may_read = self._was_read and not (self._input_ended or self._flowing)
        may_ask = may_read or (self._was_drained and not self._ending)
        self._owes_error = may_ask and not is_heard
        if self._owes_error:
            self._loop.untaken_errors.keep(self, error)
        elif "error" in self._listeners or not is_heard:
            self.emit("error", error)

    def _got_error(self, status: int) -> None:
        self._fail(io_error(status, self._subject))

    def _got_open(self) -> None:
        if opened := self._when_open:
            self._when_open = None
            resolve_promise(opened, self)
        self.emit(self._OPEN_EVENT)

    def _got_close(self) -> None:
        if self._when_drained and not self.destroyed:  # it ended well, so all was sent
            resolve_promise(self._take_waiters()[0], None)
        self.closed = self.destroyed = True
        self._stop_reading()
        if self._when_open or self._when_drained:
            for waiter in self._take_waiters():
                resolve_promise(waiter, self._claim_error(), True)
        if self._when_closed:
            self._settle_closed()
        if "close" in self._listeners:
            self.emit("close", self._error is not None)

    def _settle_closed(self) -> None:
        if self._when_closed and self._error:
            self._when_closed[2](self._claim_error())
        else:
            super()._settle_closed()


StreamHandle.lend_methods(Stream)
