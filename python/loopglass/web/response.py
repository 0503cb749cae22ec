"""The response that fetch gives."""

from __future__ import annotations

from typing import TYPE_CHECKING
from weakref import proxy

from ..errors import AbortError, FetchError
from .codings import Damaged, Pieces, codings_of, unpacked
from .message import Message
from .target import LABEL_LENGTH, is_data_url

if TYPE_CHECKING:
    from .fetch import Fetch


def _packed_pieces(response: Response) -> Pieces:
    while not response._complete or response._buffered:
        yield Message._take(response)


class Response(Message):
    """`status`, `status_text`, `ok`, `headers`, `url`, `redirected`, and the body.

    The body may still be on its way. Read it once: `await response.text()`, `.json()` or
    `.bytes()`, or piece by piece with `async for`.
    """

    _unpacked: Pieces | None = None

    def __init__(
        self, fetch: Fetch, status: int, status_text: str, fields: list[tuple[bytes, bytes]]
    ) -> None:
        self._spawner, self._listeners = fetch.loop, {}
        self.status, self.status_text = status, status_text
        self.url = fetch.target.url
        self.redirected = fetch.redirects > 0
        self._fetch, self._fields, self._source = fetch, fields, None
        self._max_body_bytes = fetch.max_body_bytes
        named = self._named = dict(fields)  # enough for most, which never need `headers`
        may_be_packed = b"content-encoding" in named or b"transfer-encoding" in named
        if may_be_packed and (codings := codings_of(self.headers)):
            self._unpacked = unpacked(_packed_pieces(proxy(self)), codings)

    def __repr__(self) -> str:
        return f"<Response {self.status} from {self.url}>"

    @property
    def ok(self) -> bool:
        """Whether the status is from 200 to 299."""
        return 200 <= self.status <= 299

    def cancel(self) -> None:
        """Gives up the rest of the body, and so frees its connection."""
        self._fetch.fail(AbortError("the body was cancelled"))

    def _is_awaited(self) -> bool:
        """Whether more of the body would call the program, even if it has dropped this object."""
        return bool(self._waiter or self._listeners or self._way == "events")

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
        if self._unpacked is None:
            return Message._take(self)
        try:
            for piece in self._unpacked:
                self._has_more = bool(piece)
                if piece or not (self._complete or self._buffered):
                    return piece
        except Damaged as error:
            self._fail(FetchError(f"the compressed body of {self.url} is damaged: {error}"))
        self._has_more = False
        return b""

    def _stated_bytes(self) -> int:
        return 0 if self._unpacked else super()._stated_bytes()

    def _too_large(self) -> Exception:
        return FetchError(
            f"the body of {self.url} is over max_body_bytes={self._max_body_bytes:,}: "
            "raise that, or read it with `async for`"
        )

    def _must_be_heard(self) -> bool:
        return self._way == "events"
