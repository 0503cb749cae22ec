"""The response that fetch gives."""

from __future__ import annotations

import zlib
from typing import TYPE_CHECKING, Any

from ..errors import AbortError, FetchError
from .message import HIGH_WATER_BYTES, Message
from .target import LABEL_LENGTH, is_data_url

if TYPE_CHECKING:
    from .fetch import Fetch

_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


class Response(Message):
    """`status`, `status_text`, `ok`, `headers`, `url`, `redirected`, and the body.

    The body may still be on its way. Read it once: `await response.text()`, `.json()` or
    `.bytes()`, or piece by piece with `async for`.
    """

    _inflater: Any = None

    def __init__(
        self, fetch: Fetch, status: int, status_text: str, fields: list[tuple[bytes, bytes]]
    ) -> None:
        super().__init__(fetch.loop)
        self.status, self.status_text = status, status_text
        self.url = fetch.target.url
        self.redirected = fetch.redirects > 0
        self._fetch, self._fields, self._source = fetch, fields, None
        self._max_body_bytes = fetch.max_body_bytes
        self._is_packed = self.headers.get("content-encoding", "").lower() in ("gzip", "deflate")

    def __repr__(self) -> str:
        return f"<Response {self.status} from {self.url}>"

    @property
    def ok(self) -> bool:
        """Whether the status is from 200 to 299."""
        return 200 <= self.status <= 299

    def cancel(self) -> None:
        """Gives up the rest of the body, and so frees its connection."""
        self._fetch.fail(AbortError("the body was cancelled"))

    def _reader_waits(self) -> None:
        signal = self._fetch.signal
        if signal and signal.aborted:
            self._fail(signal.reason)
        if self._error is not None:
            self._deliver()
        elif self._spawner.traits.fetches_in_tasks:
            label = f"body of {self.url[:LABEL_LENGTH]}"
            self._fetch.client.later(self._deliver, label, self._fetch.body_latency)
        elif is_data_url(self.url):
            self._deliver()
        else:
            self._deliver_soon()

    def _take(self) -> bytes:
        signal = self._fetch.signal
        if signal and signal.aborted:
            self._fail(signal.reason)
        if self._error is not None:
            return b""
        return self._unpack() if self._is_packed else super()._take()

    def _unpack(self) -> bytes:
        """A piece at a time, because a few bytes can unpack to very many."""
        packed, piece = super()._take(), b""
        try:
            while not piece and (packed or (self._inflater and not self._inflater.eof)):
                if self._inflater is None or self._inflater.eof:
                    self._inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
                piece = self._inflater.decompress(packed, HIGH_WATER_BYTES)
                packed = self._inflater.unused_data or self._inflater.unconsumed_tail
                if not (piece or packed or self._inflater.eof):
                    if self._complete:
                        raise zlib.error("it is cut short")
                    break
        except zlib.error as error:
            self._fail(FetchError(f"the compressed body of {self.url} is damaged: {error}"))
        if packed:
            self._receive(packed)
        return piece

    def _stated_bytes(self) -> int:
        return 0 if self._is_packed else super()._stated_bytes()

    def _too_large(self) -> Exception:
        return FetchError(
            f"the body of {self.url} is over max_body_bytes={self._max_body_bytes:,}: "
            "raise that, or read it with `async for`"
        )

    def _must_be_heard(self) -> bool:
        return self._way == "events"
