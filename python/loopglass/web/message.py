"""A message that is being received: what a server's request and fetch's response share."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from io import BytesIO
from typing import Any, Protocol

from ..binding import Promise, Resolver, lib
from ..events.emitter import EventEmitter
from ..loop.listeners import soon
from . import WebLoop
from .headers import Headers

HIGH_WATER_BYTES: int = lib.LG_HIGH_WATER_BYTES
TEXT_TYPE = "text/plain; charset=utf-8"
_Bytes = bytes  # in a Message, `bytes` is a method


class Source(Protocol):
    """The connection that a body comes from."""

    def regulate(self) -> None:
        """Pauses or resumes reading, after the message's appetite may have changed."""


def _text_of(body: bytes) -> str:
    return body.removeprefix(b"\xef\xbb\xbf").decode(errors="replace")


class Message(EventEmitter):
    """The body can be read once: whole, with `async for`, or through "data" and "end" events."""

    # Most requests have no body, so all of its state starts as defaults.
    _chunks: list[_Bytes] | None = None  # received and not yet read
    _complete = False
    _error: Any = None
    _way: str | None = None  # how the body is being read
    _waiter: tuple[Resolver, Resolver] | None = None
    _paused = False
    _over = False  # "end" or "error" has been emitted
    _buffered = 0
    _has_more = False  # a compressed piece is only partly unpacked
    _had_data = False
    _headers: Headers | None = None
    # One buffer that grows, and becomes the result. Joining pieces would need twice the memory.
    _gathered: BytesIO | None = None

    _spawner: WebLoop
    _source: Source | None
    _fields: list[tuple[_Bytes, _Bytes]]
    _max_body_bytes: int

    @property
    def headers(self) -> Headers:
        """The header fields, by names in any case."""
        if self._headers is None:
            self._headers = Headers._received(self._fields)
        return self._headers

    @property
    def body_used(self) -> bool:
        """Whether reading the body has begun."""
        return self._way is not None

    def bytes(self) -> Promise[_Bytes]:
        """A promise of the whole body."""
        return self._read_whole("bytes()", _Bytes)

    def text(self) -> Promise[str]:
        """A promise of the whole body, decoded as UTF-8 like JavaScript's."""
        return self._read_whole("text()", _text_of)

    def json(self) -> Promise[Any]:
        """A promise of the whole body, parsed as JSON."""
        from json import loads

        return self._read_whole("json()", lambda body: loads(_text_of(body)))

    def read(self) -> Promise[_Bytes]:
        """A promise of the body's next piece, which is b"" at the end."""
        if self._way not in (None, "read()") or self._waiter:
            return self._refuse_reader()
        return self._wait("read()")

    def __aiter__(self) -> Message:
        return self

    async def __anext__(self) -> _Bytes:
        if chunk := await self.read():
            return chunk
        raise StopAsyncIteration

    def pause(self) -> None:
        """Holds back "data" and "end" events, and soon the sender too."""
        self._paused = True

    def resume(self) -> None:
        """Lets the events flow. With no "data" listener, the body is thrown away."""
        self._paused = False
        if self._way not in (None, "events"):
            raise TypeError(f"the body is already being read with {self._way}")
        self._way = "events"
        self._deliver_soon()

    # ---- For the connection: it notes what has come, and then calls _deliver ----

    def _receive(self, chunk: _Bytes) -> None:
        if self._error is not None:
            return
        if self._chunks is None:
            self._chunks = []
        self._chunks.append(chunk)
        self._buffered += len(chunk)

    def _fail(self, error: object) -> None:
        if self._error is None:
            self._error, self._chunks, self._buffered = error, None, 0

    def _deliver(self) -> None:
        try:
            if self._way == "events":
                while not self._paused and (chunk := self._take()):
                    self._had_data = True
                    self.emit("data", chunk)
            elif self._waiter and self._way == "read()":
                if (chunk := self._take()) or self._complete or self._error is not None:
                    self._settle(chunk)
            elif self._waiter:
                self._gather()
            if not self._over:
                self._emit_ending()
        finally:
            if self._source:
                self._source.regulate()

    # ---- For subclasses ----

    def _take(self) -> _Bytes:
        """Everything that can be read now."""
        chunks, self._chunks, self._buffered = self._chunks, None, 0
        return b"".join(chunks or ())

    def _reader_waits(self) -> None:
        self._deliver()

    def _stated_bytes(self) -> int:
        length = self.headers.get("content-length", "")
        return int(length) if length.isdecimal() else 0

    def _too_large(self) -> Exception:
        raise NotImplementedError

    def _malformed(self, error: Exception) -> Exception:
        return error

    # ---- Reading ----

    def _listeners_changed(self, event: Hashable) -> None:
        if event == "data" and self._way != "events" and "data" in self._listeners:
            paused = self._paused
            self.resume()
            self._paused = paused

    def _deliver_soon(self) -> None:
        soon(self._spawner, self._deliver, "body")

    def _refuse_reader(self) -> Promise[Any]:
        error = TypeError(f"a body can be read only once, and {self._way} came first")
        return self._spawner.Promise.reject(error)

    def _wait(self, way: str) -> Promise[Any]:
        promise, resolve, reject = self._spawner.Promise.with_resolvers()
        self._way, self._waiter = way, (resolve, reject)
        self._reader_waits()
        return promise

    def _read_whole(self, way: str, convert: Callable[[_Bytes], object]) -> Promise[Any]:
        if self._way:
            return self._refuse_reader()
        # An answer to HEAD states a length too, but is complete at once.
        if not self._complete and self._stated_bytes() > self._max_body_bytes:
            self._fail(self._too_large())
        self._convert = convert
        return self._wait(way)

    def _gather(self) -> None:
        gathered = self._gathered = self._gathered or BytesIO()
        while chunk := self._take():
            gathered.write(chunk)
            if gathered.tell() > self._max_body_bytes:
                self._fail(self._too_large())
        if self._error is None and not self._complete:
            return
        body, self._gathered, value = gathered.getvalue(), None, None
        try:
            if self._error is None:
                value = self._convert(body)
        except (ValueError, RecursionError) as error:
            self._fail(self._malformed(error))
        except Exception as error:  # A JavaScript function threw it.
            self._fail(error)
        self._settle(value)

    def _settle(self, value: object) -> None:
        assert self._waiter
        (resolve, reject), self._waiter = self._waiter, None
        if self._error is None:
            resolve(value)
        else:
            reject(self._error)

    def _emit_ending(self) -> None:
        if self._error is not None:
            self._over = True
            if "error" in self._listeners or self._must_be_heard():
                self.emit("error", self._error)
        elif (
            self._complete and self._way and not (self._buffered or self._has_more or self._paused)
        ):
            self._over = True
            if self._had_data:  # Node empties both queues between the last "data" and "end"
                self._spawner.queue_microtask(self._end_soon, label="body")
            elif self._way == "events" or "end" in self._listeners:
                self._end_soon()

    def _end_soon(self) -> None:
        soon(self._spawner, lambda: self.emit("end"), "body end")

    def _must_be_heard(self) -> bool:
        """Whether an error is raised when it has no listener."""
        return False
