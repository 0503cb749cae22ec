"""One client's connection to a server. It serves one request at a time, in order."""

from __future__ import annotations

from collections.abc import Coroutine
from math import inf
from types import CoroutineType
from typing import TYPE_CHECKING, Any

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser

from ..binding import Promise, call_trimmed
from ..binding.hooks import exception_of
from ..errors import ClientError
from ..loop.listeners import soon
from .head import HeadCollector, HeadTooLarge, labelled
from .message import HIGH_WATER_BYTES
from .reply import PHRASES, ServerResponse, status_line
from .request import Request

if TYPE_CHECKING:
    from .server import Server


class Connection(HeadCollector):
    __slots__ = (
        "_closing",
        "_head_deadline",
        "_incoming",
        "_paused",
        "_peer_ended",
        "_plain_head",
        "_refusal",
        "_sent_mark",
        "_serving",
        "_waiting",
        "_written",
        "congested",
        "deadline",
        "is_real",
        "loop",
        "response",
        "server",
        "socket",
    )

    def __init__(self, server: Server, socket: Any) -> None:
        super().__init__(HttpRequestParser)
        self.server, self.socket, self.loop = server, socket, server._loop
        self.is_real = self.loop.clock == "real"
        self.response: ServerResponse | None = None  # being written
        self.congested = False  # the client has yet to take what was written
        self.deadline = inf
        self._incoming: Request | None = None  # its body is still coming
        self._waiting: list[Request] = []  # for the ones before them to be answered
        self._refusal: int | None = None  # the status that follows them; 0 to close without one
        self._plain_head = b""
        self._head_deadline: float | None = self.loop.now + server.limits.headers_timeout
        self._written = self._sent_mark = 0
        self._closing = self._paused = self._peer_ended = self._serving = False
        on_data = (
            labelled(self.http_request, server._label) if self.loop.recording else self.http_request
        )
        socket.on("data", on_data).on("drain", self.http_drain)
        socket.on("end", self.http_end).on("error", self.http_error).on("close", self.http_close)
        self.regulate()

    # ---- The parser's callbacks ----

    def on_headers_complete(self) -> None:
        parser, fields = self._parser, self._fields
        self._silent_bytes, self._head_deadline = 0, None
        if self._refusal is not None:
            return
        method, version = parser.get_method().decode(), parser.get_http_version()
        named = dict(fields)
        expected = named.get(b"expect") if version == "1.1" else None
        if self._head_bytes > self.server.limits.max_header_bytes:
            self._refusal = 431
        elif version == "1.1" and b"host" not in named:
            self._refusal = 400
        elif expected is not None and expected.lower() != b"100-continue":
            self._refusal = 417
        elif method == "CONNECT":
            self._refusal = 501
        elif parser.should_upgrade():
            # The offer is declined. The parser would skip the body, so it gets the head again.
            lines = [b"%b: %b\r\n" % field for field in fields if field[0] != b"upgrade"]
            start = b"%b %b HTTP/%b\r\n" % (method.encode(), self._line, version.encode())
            self._plain_head = b"".join([start, *lines, b"\r\n"])
        else:
            url = self._line.decode("latin-1")
            request = Request(self, method, url, version, fields, parser.should_keep_alive())
            request._expects_continue = expected is not None
            self._incoming = request
            self._waiting.append(request)
        self._fields = []  # trailers must not pass for headers

    def on_body(self, chunk: bytes) -> None:
        self._silent_bytes = 0
        if self._incoming:
            self._incoming._receive(chunk)

    def on_message_complete(self) -> None:
        self._forget_head()
        if request := self._incoming:
            request._complete = True
            self._incoming = None
            if not request._keep_alive:
                self._refusal = 0

    # ---- The socket's events. Their names are the labels of steps. ----

    def http_request(self, data: bytes) -> None:
        if self._closing or self._refusal is not None:
            return
        receiving = self._incoming
        status = self._parse(data)
        try:
            if status:
                self._refuse(status, "the request is malformed")
            if receiving and receiving._way:
                receiving._deliver()
        finally:
            self.serve()

    def http_drain(self) -> None:
        self.congested = False
        try:
            if self.response:
                self.response._on_drain()
        finally:
            self.serve()

    def http_end(self) -> None:
        self._peer_ended = True
        # A client that has gone looks like one that has only finished sending. It gets its
        # answer, unless the handler has asked to hear of clients that go.
        if self.response and "close" in self.response._listeners:
            self._close()
        elif not self._closing:
            is_cut = self._incoming or self._line
            self._refuse(400 if is_cut else 0, "the client stopped in the middle of its request")
            self.serve()

    def http_error(self) -> None:
        """A client's broken connection is no fault of the program. "close" follows."""

    def http_close(self) -> None:
        self._closing = True
        self._parser = None
        self.server._forget(self)
        self._abandon()

    # ---- Receiving ----

    def _parse(self, data: bytes) -> int:
        """Gives the status with which to refuse the data, or 0."""
        while True:
            try:
                self._feed(data, self.server.limits.max_header_bytes)
            except HttpParserUpgrade as upgrade:
                if self._refusal is None:
                    self._parser = HttpRequestParser(self)
                    data = self._plain_head + data[upgrade.args[0] :]
                    continue
            except HeadTooLarge:
                return 431
            except HttpParserError as error:
                if error.__context__:  # such as Ctrl-C inside a callback
                    raise error.__context__ from None
                return 400
            return 0

    def _refuse(self, status: int, why: str) -> None:
        """Reads no more. The requests before the faulty one are still answered."""
        broken, self._incoming = self._incoming, None
        if self._refusal is None:
            self._refusal = status
        if broken is None:
            return
        if broken in self._waiting:
            self._waiting.remove(broken)
            return
        broken._fail(ClientError(status, why))
        self._close(status if self.response and not self.response.headers_sent else 0)
        broken._deliver()

    # ---- Answering ----

    def serve(self) -> None:
        """Starts on each waiting request once the one before it has been answered."""
        self._serving = True
        try:
            while self._waiting and not (self.response or self.congested):
                # What one request's handler sets must not be seen by the next one's.
                self.server._context.copy().run(self._handle, self._waiting.pop(0))
        except BaseException:
            if self._waiting:
                self.loop.queue_microtask(self.serve, label=self.server._label)
            raise
        finally:
            self._serving = False
            self.regulate()

    def _handle(self, request: Request) -> None:
        response = self.response = ServerResponse(self, request)
        if request._expects_continue and not request._complete:
            self.send(b"HTTP/1.1 100 Continue\r\n\r\n")
        try:
            result = call_trimmed(self.server._handler, request, response)
        except Exception as error:
            self.answer_error(request, error)
            return
        if type(result) is CoroutineType:
            self.loop.spawn(self._supervise(result, request), label=result.__name__)
        elif type(result) is Promise:
            result.catch(lambda error: self.answer_error(request, error), label="http_error")

    async def _supervise(self, handling: Coroutine[Any, Any, Any], request: Request) -> None:
        try:
            await handling
        except Exception as error:
            self.answer_error(request, error)

    def answer_error(self, request: Request, error: object) -> None:
        """The client isn't left waiting. A fault of the program is still an uncaught error."""
        if self.response and self.response._request is request:
            if self.response.headers_sent:
                self.destroy()
            else:
                self._close(error.status if isinstance(error, ClientError) else 500)
        if not isinstance(error, ClientError):
            raise exception_of(error)

    def may_go_on(self) -> bool:
        """Whether another request may follow the one that is being answered."""
        return not self.server._closed or bool(self._waiting)

    def send(self, data: bytes) -> bool:
        self._written += len(data)
        if not self.socket.write(data) and not self.congested:
            self.congested = True
            self._sent_mark = self._written - self.socket.unsent
            self.regulate()
        return not self.congested

    def finish(self, response: ServerResponse) -> None:
        request = response._request
        # As in Node, an answer doesn't wait for the work that follows it, such as other handlers.
        if not (self.is_real and self.server._is_flooded()):
            self.socket.flush()
        self._release(response)
        if not request._keep_alive and request._complete:
            self._close()
        elif self._waiting and not self._serving:
            self.loop.queue_microtask(self.serve, label=self.server._label)
        self.regulate()

    def _release(self, response: ServerResponse) -> None:
        self.response = None
        response.closed = True
        if response._listeners or response._drained:
            soon(
                self.loop,
                response._on_close,
                "response finish" if response.ended else "client gone",
            )

    # ---- Closing ----

    def _close(self, status: int = 0) -> None:
        """Goes on reading for a while, because closing on unread data would cut the answer."""
        if self._closing:
            return
        if status:
            text = PHRASES.get(status, "").encode()
            head = b"connection: close\r\ncontent-length: %d\r\n\r\n" % len(text)
            is_head = self.response and self.response._request.method == "HEAD"
            self.send(status_line(status) + head + (b"" if is_head else text))
        self._closing = True
        self._sent_mark = -1  # what is unsent gets a whole stall_timeout
        self.socket.end()
        self._pause(False)
        self.server._wake_by(self, self.loop.now + self.server.limits.linger)
        self._abandon()

    def destroy(self) -> None:
        self._closing = True
        self.deadline = inf
        self.socket.destroy()
        self._abandon()

    def _abandon(self) -> None:
        broken, self._incoming = self._incoming, None
        self._waiting.clear()
        if self.response:
            self._release(self.response)
        if broken:
            broken._fail(ClientError(400, "the connection closed before the whole body had come"))
            if broken._way:
                broken._deliver_soon()

    # ---- Back-pressure and deadlines ----

    def _pause(self, paused: bool) -> None:
        if paused != self._paused:
            self._paused = paused
            (self.socket.pause if paused else self.socket.resume)()

    def regulate(self) -> None:
        """Works out what the connection waits for now: whether to read, and for how long."""
        if self._closing or self._serving:
            return None
        limits, incoming, now = self.server.limits, self._incoming, self.loop.now
        if incoming and not (self.response or self._waiting):  # answered while it is still coming
            if incoming._buffered >= HIGH_WATER_BYTES and not incoming._way:
                incoming._fail(RuntimeError("the body was dropped when the response was ended"))
            if incoming._error is not None and not incoming._keep_alive:
                return self._close()
        self._pause(bool(self._waiting or (incoming and incoming._buffered >= HIGH_WATER_BYTES)))
        deadline = inf
        if self.congested or (incoming and not self._paused):
            deadline = now + limits.stall_timeout
        elif self.response or self._waiting or incoming:
            if self._peer_ended:
                deadline = now + limits.stall_timeout
        elif self._refusal is not None:
            return self._close(self._refusal)
        elif self._line or self._head_deadline is not None:
            self._head_deadline = deadline = self._head_deadline or now + limits.headers_timeout
            if self.server._closed and not self._line:
                deadline = min(deadline, now + limits.linger)
        elif self.server._closed:
            return self._close() if self.socket.unsent else self.destroy()
        else:
            deadline = now + limits.keep_alive_timeout
            if self._silent_bytes:  # blank lines, or the start of a method
                self._head_deadline = deadline = now + limits.headers_timeout
        return self.server._wake_by(self, deadline)

    def expire(self) -> None:
        """The deadline has passed."""
        unsent, limits = self.socket.unsent, self.server.limits
        sent = self._written - unsent
        is_sending = unsent or (self._peer_ended and self.response)
        if is_sending and sent != self._sent_mark:
            self._sent_mark = sent
            self.server._wake_by(self, self.loop.now + limits.stall_timeout)
        elif is_sending or self._closing:
            self.destroy()
        else:
            is_cut = self._incoming or self._head_deadline is not None
            self._refuse(408 if is_cut else 0, "the client stalled in the middle of its request")
            self.regulate()
