"""The request that a server's handler gets."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, unquote

from ..errors import ClientError
from .message import Message
from .unheard import excuse

if TYPE_CHECKING:
    from .connection import Connection


class Request(Message):
    """A request to a server: `method`, `url`, `path`, `query`, `headers` and the body.

    Read the body with `await request.text()`, `.json()` or `.bytes()`, with `async for`, or with
    "data" and "end" listeners. If the client fails to send it, that raises `ClientError`.
    """

    _source: Connection
    _expects_continue = False

    def __init__(
        self,
        connection: Connection,
        method: str,
        url: str,
        http_version: str,
        fields: list[tuple[bytes, bytes]],
        keep_alive: bool,
    ) -> None:
        self._spawner = connection.loop
        self._listeners = {}
        self._source = connection
        self._fields = fields
        self._keep_alive = keep_alive
        self.method = method
        self.url = url
        self.http_version = http_version

    def __repr__(self) -> str:
        return f"<Request {self.method} {self.url}>"

    @property
    def path(self) -> str:
        """The URL up to its "?", with %-escapes decoded."""
        path = self.url.partition("?")[0]
        if not path.startswith("/") and "://" in path:
            path = "/" + path.partition("://")[2].partition("/")[2]
        return unquote(path)

    @cached_property
    def query(self) -> dict[str, str]:
        """The parameters after the URL's "?". Of a repeated one, the last counts."""
        return dict(parse_qsl(self.url.partition("?")[2], keep_blank_values=True))

    @property
    def remote_address(self) -> Any:
        """The client's address, as its socket gives it."""
        return self._source.socket.remote_address

    @property
    def _max_body_bytes(self) -> int:  # type: ignore[override]
        return self._source.server.limits.max_body_bytes

    def _settle(self, value: object) -> None:
        if isinstance(self._error, ClientError):
            excuse(self._error, self._source, self)
        super()._settle(value)

    def _too_large(self) -> Exception:
        return ClientError(413, f"the body is over max_body_bytes={self._max_body_bytes:,}")

    def _malformed(self, error: Exception) -> Exception:
        refusal = ClientError(400, f"the body is not JSON: {error}")
        refusal.__cause__ = error
        return refusal
