"""A client's connection to a server. It carries one fetch at a time, and is then used again."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from weakref import ref

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

from ..binding import Timer
from ..errors import AbortError, FetchError, LoopError
from .head import HeadCollector, HeadTooLarge, labelled
from .message import HIGH_WATER_BYTES
from .response import Response

if TYPE_CHECKING:
    from .fetch import Client, Fetch

MAX_HEADER_BYTES = 64 * 1024
_MAX_IDLE_MS = 4000  # below the 5 s after which many servers close
_IDLE_MARGIN_MS = 1000  # for a request to arrive before the time that the server states
_UNREAD_MS = 1000  # how long a body that nobody reads may trickle in
_KEEP_ALIVE_SECONDS = re.compile(rb"timeout=(\d{1,9})", re.IGNORECASE)
_REPEATABLE_METHODS = ("GET", "HEAD", "OPTIONS", "PUT", "DELETE")


def _is_chunked(response: Response) -> bool:
    return bool(response.headers.get("transfer-encoding", "").lower().endswith("chunked"))


class Link(HeadCollector):
    def __init__(self, client: Client, key: object, socket: Any) -> None:
        super().__init__(HttpResponseParser)
        self.client, self.key, self.socket = client, key, socket
        self.idle_since: float | None = None  # None until it has carried a fetch
        self._fetch: Fetch | None = None
        self.max_idle_ms = _MAX_IDLE_MS
        self._held: Response | None = None
        self._unread: ref[Response] | None = None  # replaces _held while nobody reads the body
        self._patience: Timer | None = None  # makes that change after _UNREAD_MS
        self._heard = self._paused = self._reusable = self._ends_with_socket = False
        socket.on("data", self.http_response).on("end", self.http_end)
        socket.on("error", self.http_error).on("close", self.http_close)

    @property
    def _response(self) -> Response | None:
        return self._held or (self._unread() if self._unread else None)

    def carry(self, fetch: Fetch, message: bytes) -> None:
        self._fetch, self._heard = fetch, False
        if self.client.loop.recording:
            self.socket.remove_all_listeners("data")
            self.socket.on("data", labelled(self.http_response, fetch.label))
        self.socket.ref()
        self.socket.write(message)

    def drop(self) -> None:
        self._let_go()
        self.client.forget(self)
        self.socket.destroy()

    def regulate(self) -> None:
        response, fetch = self._response, self._fetch
        if not (response and fetch):
            return
        if response._error is not None:
            fetch.fail(response._error)
            return
        if self._paused != (response._buffered >= HIGH_WATER_BYTES):
            self._paused = not self._paused
            (self.socket.pause if self._paused else self.socket.resume)()
            fetch.watch(not self._paused)
        self._held = response
        if self.client.is_real and not response._is_awaited():
            if self._paused or self._unread:
                self._loosen()
            elif not self._patience:
                self._patience = fetch.loop.set_timeout(
                    self._loosen, _UNREAD_MS, label="unread body"
                ).unref()

    def _loosen(self) -> None:
        """Holds the response only weakly, so that its socket closes if the program drops it."""
        response = self._response
        if response and not response._is_awaited():
            self._held, self._unread = None, ref(response, self._dropped)
        self.client.loop.clear_timeout(self._patience)
        self._patience = None

    def _dropped(self, _: object) -> None:
        """The collector may call this at any moment, on any thread."""
        if fetch := self._fetch:
            with suppress(LoopError):  # a closed loop has closed the socket too
                fetch.loop.call_threadsafe(fetch.fail, AbortError(), label="unread body")

    def _let_go(self) -> None:
        if response := self._response:
            response._source = None
        if self._patience:
            self.client.loop.clear_timeout(self._patience)
        self._fetch = self._held = self._unread = self._patience = None

    # ---- The parser's callbacks ----

    def on_headers_complete(self) -> None:
        assert self._fetch
        if self._head_bytes > MAX_HEADER_BYTES:
            raise HeadTooLarge
        self._silent_bytes = 0
        status = self._parser.get_status_code()
        if status < 200 or self._held or self._unread:
            return
        response = self._held = Response(
            self._fetch, status, self._line.decode("latin-1"), self._fields
        )
        response._source = self
        self._reusable = self._parser.should_keep_alive()
        named = response._named
        self._ends_with_socket = b"content-length" not in named and not _is_chunked(response)
        if stated := _KEEP_ALIVE_SECONDS.search(named.get(b"keep-alive", b"")):
            self.max_idle_ms = min(int(stated[1]) * 1000 - _IDLE_MARGIN_MS, _MAX_IDLE_MS)
        response._complete = self._fetch.target.method == "HEAD"
        self._fields = []

    def on_message_begin(self) -> None:
        if self._held or self._unread:  # more than was asked for
            self._reusable = False

    def on_body(self, chunk: bytes) -> None:
        self._silent_bytes = 0
        response = self._held or self._response
        if response and not response._complete:
            response._receive(chunk)
        else:
            self._reusable = False

    def on_message_complete(self) -> None:
        self._forget_head()
        if response := self._held or self._response:
            response._complete = True

    # ---- The socket's events. Their names are the labels of steps. ----

    def http_response(self, data: bytes) -> None:
        if self._fetch is None:
            return self.drop()
        self._heard = True
        try:
            self._feed(data, MAX_HEADER_BYTES)
        except (HttpParserError, HttpParserUpgrade, HeadTooLarge) as error:
            cause = error.__context__ or error
            if not isinstance(cause, Exception):  # such as Ctrl-C inside a callback
                raise cause from None
            self._reusable = False
            if not (self._response and self._response._complete):
                too_large = isinstance(cause, HeadTooLarge)
                why = f"its head is over {MAX_HEADER_BYTES:,} bytes" if too_large else cause
                if isinstance(cause, HttpParserUpgrade):
                    why = "it switches to another protocol"
                url = self._fetch.target.url
                return self.http_error(FetchError(f"the response from {url} is malformed: {why}"))
        return self._pass_on()

    def http_end(self) -> None:
        if self._response and self._ends_with_socket:
            self._response._complete, self._reusable = True, False
            self._pass_on()
        else:
            self.http_close()

    def http_close(self) -> None:
        url = self._fetch.target.url if self._fetch else ""
        self.http_error(
            FetchError(f"the connection closed before the response from {url} was whole")
        )

    def _pass_on(self) -> None:
        fetch, response = self._fetch, self._response
        assert fetch
        if response and response._complete:
            fetch.let_go()
            self._retire(fetch)
        fetch.progress(response)

    def _retire(self, fetch: Fetch) -> None:
        """A server may answer before it has taken the whole request, or be told to close."""
        if not self._reusable or self.socket.unsent or "connection" in fetch.target.headers._fields:
            return self.drop()
        self._let_go()
        if fetch.target.method == "HEAD":  # the parser still expects a body
            self._parser = HttpResponseParser(self)
            self._forget_head()
        if self._paused:
            self._paused = False
            self.socket.resume()
        self.socket.unref()
        return self.client.keep(self)

    def http_error(self, error: Exception) -> None:
        fetch = self._fetch
        if fetch is None:
            self.drop()
            return
        # The server may have closed an idle connection just as the request set out.
        was_stale = self.idle_since is not None and not self._heard
        if was_stale and fetch.target.method in _REPEATABLE_METHODS:
            self.drop()
            fetch.send_again()
        elif isinstance(error, ConnectionRefusedError) and not self.client.is_real:
            why = f"neither routes= nor a simulated server answers {fetch.target.url}"
            fetch.loop.route_note = f"A fetch was refused: {why}"
            fetch.fail(ConnectionRefusedError(error.errno, why))
        else:
            fetch.fail(error)
