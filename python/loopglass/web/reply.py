"""The response that a server's handler writes."""

from __future__ import annotations

from email.utils import formatdate
from functools import lru_cache
from http import HTTPStatus
from time import time
from typing import TYPE_CHECKING, Any

from ..binding import Promise, Resolver
from ..binding.checks import as_bytes
from ..errors import ClientError
from ..events.emitter import EventEmitter
from ..loop.listeners import soon
from . import WebLoop
from .headers import Headers, HeadersLike, checked_text
from .message import HIGH_WATER_BYTES, TEXT_TYPE
from .unheard import excuse

if TYPE_CHECKING:
    from .connection import Connection
    from .request import Request

PHRASES = {status.value: status.phrase for status in HTTPStatus}
_TEXT_LINE = f"content-type: {TEXT_TYPE}\r\n".encode()
_NO_BODY = (204, 304)


@lru_cache(maxsize=64, typed=True)
def status_line(status: int, phrase: str | None = None) -> bytes:
    if not isinstance(status, int) or not 200 <= status <= 999:
        raise ValueError(f"a status must be a whole number from 200 to 999, not {status!r}")
    if phrase is None:
        phrase = PHRASES.get(status, "")
    return f"HTTP/1.1 {status:d} {checked_text('status_message', phrase)}\r\n".encode("latin-1")


@lru_cache(maxsize=1)
def _date_line(second: int) -> bytes:
    return f"date: {formatdate(second, usegmt=True)}\r\n".encode()


class ServerResponse(EventEmitter):
    """The answer to one request. Set `status_code` and headers, then write() and end().

    Events: "drain"; "finish" once it has been ended; "close" after that, or when the client is
    gone. What is written after the client has gone is dropped.
    """

    status_code = 200
    status_message: str | None = None
    headers_sent = False
    ended = False
    closed = False

    _spawner: WebLoop
    _headers: Headers | None = None
    _chunked = False
    _has_body = True
    _bytes_left: int | None = None  # of a declared length
    _drained: tuple[Promise[None], Resolver, Resolver] | None = None

    def __init__(self, connection: Connection, request: Request) -> None:
        self._spawner = connection.loop
        self._listeners = {}
        self._connection = connection
        self._request = request

    def __repr__(self) -> str:
        return f"<ServerResponse {self.status_code} to {self._request.method} {self._request.url}>"

    @property
    def status(self) -> int:
        """Another name for `status_code`."""
        return self.status_code

    @status.setter
    def status(self, status: int) -> None:
        self.status_code = status

    @property
    def headers(self) -> Headers:
        """The headers to send. They can be changed until the first write() or end()."""
        if self._headers is None:
            self._headers = Headers()
            self._headers._sent = self.headers_sent
        return self._headers

    def set_header(self, name: str, value: Any) -> ServerResponse:
        """Sets a header, or several for a list. A line break raises ValueError."""
        self.headers[name] = value
        return self

    def write_head(self, status: int, headers: HeadersLike | None = None) -> ServerResponse:
        """Sets the status and headers. They go out with the first write() or end()."""
        if self.headers_sent:
            raise RuntimeError("the headers have been sent, so write_head() comes too late")
        status_line(status)
        given = Headers(headers)
        if self._headers is None:
            self._headers = given
        else:
            self._headers._fields.update(given._fields)
        self.status_code = status
        return self

    def write(self, data: str | bytes) -> bool:
        """Sends part of the body. False asks to wait for "drain", or `await response.drain()`."""
        if self.ended:
            raise RuntimeError("the response has been ended, so nothing more can be written")
        body = as_bytes("a body", data)
        if self.closed:
            return False
        head = b"" if self.headers_sent else self._head(None, isinstance(data, str), len(body))
        return self._connection.send(head + self._framed(body))

    def end(self, data: str | bytes | None = None) -> None:
        """Sends the last of the body, and finishes the response."""
        if self.ended:
            if data:
                raise RuntimeError("the response has been ended, so nothing more can be written")
            return
        body = data if type(data) is bytes else b"" if data is None else as_bytes("a body", data)
        if self.closed:
            self.ended = True
            return
        if self.headers_sent:
            self._check_last(self._bytes_left, len(body))
            message = self._framed(body)
        else:
            message = self._head(len(body), isinstance(data, str), len(body))
            if self._chunked:
                message += self._framed(body)
            elif self._has_body and len(body) < HIGH_WATER_BYTES:
                message += body
            elif self._has_body:  # not worth copying
                self._connection.send(message)
                message = body
        self.ended = True
        self._connection.send(message + b"0\r\n\r\n" if self._chunked else message)
        self._connection.finish(self)

    def drain(self) -> Promise[None]:
        """A promise that more may be written. It rejects with ClientError if the client is gone."""
        promises = self._spawner.Promise
        if self.closed and not self.ended:
            return promises.reject(self._gone())
        if self.closed or not self._connection.congested:
            return promises.resolve()
        if self._drained is None:
            self._drained = promises.with_resolvers()
        return self._drained[0]

    def destroy(self) -> None:
        """Cuts the connection, so that the client sees that the response is incomplete."""
        if not self.closed:
            self._connection.destroy()

    # ---- The wire format ----

    def _head(self, length: int | None, is_text: bool, first_bytes: int) -> bytes:
        """Decides how the body is framed. `length` is that of the whole body, if it is known."""
        request, connection = self._request, self._connection
        head = status_line(self.status_code, self.status_message)
        may_have_body = self.status_code not in _NO_BODY
        self._has_body = may_have_body and request.method != "HEAD"
        keep_alive = request._keep_alive and connection.may_go_on()
        own: Any = ()
        if self._headers is not None:
            own = self._headers._fields
            if "content-length" in own or "transfer-encoding" in own:
                length = self._take_framing(self._headers, length, first_bytes)
            if "connection" in own:
                keep_alive &= "close" not in ",".join(own.pop("connection")).lower()
            self._headers._sent = True
            head += self._headers._lines()
        if is_text and may_have_body and "content-type" not in own:
            head += _TEXT_LINE
        if connection.is_real and "date" not in own:
            head += _date_line(int(time()))
        if length is not None:
            # An answer to HEAD that was given no body doesn't know the length of GET's.
            is_known = self._has_body or (may_have_body and length)
            if is_known and "content-length" not in own:
                head += b"content-length: %d\r\n" % length
        elif self._has_body and request.http_version == "1.1":
            self._chunked = True
            head += b"transfer-encoding: chunked\r\n"
        elif self._has_body:
            keep_alive = False
        self.headers_sent = True
        request._keep_alive = keep_alive
        if not keep_alive:
            return head + b"connection: close\r\n\r\n"
        return head + (
            b"\r\n" if request.http_version == "1.1" else b"connection: keep-alive\r\n\r\n"
        )

    def _take_framing(self, headers: Headers, length: int | None, first_bytes: int) -> int | None:
        """A wrong length would make the client read one response as part of another."""
        if headers.get("transfer-encoding", "chunked").lower() != "chunked":
            raise ValueError('the only transfer-encoding that can be sent is "chunked"')
        declared = headers.get("content-length")
        if declared is not None and not declared.isdecimal():
            raise ValueError(f"content-length must be a whole number, not {declared!r}")
        total = None if declared is None else int(declared)
        if total is not None and self._has_body:
            if length is not None or first_bytes > total:
                self._check_last(total, first_bytes)
            self._bytes_left = total
        headers.pop("transfer-encoding", None)
        return total

    @staticmethod
    def _check_last(bytes_left: int | None, size: int) -> None:
        if bytes_left not in (None, size):
            raise ValueError(f"content-length leaves {bytes_left} bytes to send, not {size}")

    def _framed(self, body: bytes) -> bytes:
        if not (body and self._has_body):
            return b""
        if self._chunked:
            return b"%x\r\n%b\r\n" % (len(body), body)
        if self._bytes_left is not None:
            if len(body) > self._bytes_left:
                self._check_last(self._bytes_left, len(body))
            self._bytes_left -= len(body)
        return body

    # ---- For the connection ----

    def _on_drain(self) -> None:
        drained, self._drained = self._drained, None
        if drained:
            drained[1]()
        self.emit("drain")

    def _on_close(self) -> None:
        drained, self._drained = self._drained, None
        if not self.ended:
            if drained:
                drained[2](self._gone())
            self.emit("close")
            return
        if drained:
            drained[1]()
        soon(self._spawner, lambda: self.emit("close"), "response close")
        self.emit("finish")

    def _gone(self) -> ClientError:
        return excuse(ClientError(400, "the client has gone"), self._connection, self._request)
