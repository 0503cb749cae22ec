"""What a fetch asks for: the checked URL, method, headers and body."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from json import dumps, loads
from string import punctuation
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from pywhatwgurl import URL

from ..binding.checks import as_bytes
from .headers import Headers, HeadersLike, is_token
from .message import TEXT_TYPE

LABEL_LENGTH = 100  # of the URL in the name of a step
_PORTS = {"http:": 80, "https:": 443}
_NO_ORIGIN = "http://no-origin.invalid"  # stands in for the origin that a bare path lacks
_BODY_HEADERS = ("content-type", "content-encoding", "content-language", "content-location")
_ORIGIN_HEADERS = ("authorization", "cookie", "host", "proxy-authorization")
_UPPER_CASE_METHODS = ("DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT")


def is_data_url(url: str) -> bool:
    return url[:5].lower() == "data:"


@lru_cache(maxsize=256)
def normalised(url: str) -> str:
    """As the URL standard writes it, with no fragment. A path, which routes= may answer, stays."""
    parsed = None if is_data_url(url) else URL.parse(url)
    return (parsed.href if parsed else url.strip()).partition("#")[0]


@dataclass(frozen=True)
class Address:
    """An http or https URL, taken apart and safe to send."""

    origin: str
    is_secure: bool
    host: str
    port: int
    authority: str  # the host and port, as the Host header gives them
    resource: str  # the path and the query

    @staticmethod
    @lru_cache(maxsize=256)
    def of(url: str) -> Address:
        parts = URL.parse(url)
        if not parts or parts.protocol not in _PORTS:
            raise ValueError(
                f"fetch() needs a valid URL that starts with http:// or https://: {url!r}"
            )
        if parts.username or parts.password:
            raise ValueError("a URL can't hold a password: send an Authorization header")
        return Address(
            parts.origin,
            parts.protocol == "https:",
            parts.hostname.strip("[]"),
            int(parts.port or _PORTS[parts.protocol]),
            parts.host,
            parts.href.removeprefix(parts.origin),
        )


@dataclass(frozen=True)
class Target:
    """A request on its way out. A function in `routes=` gets it."""

    method: str
    url: str
    headers: Headers
    body: bytes | None
    written_url: str  # as the program wrote it, and so perhaps as routes= does

    @classmethod
    def of(
        cls, url: str, method: str, headers: HeadersLike | None, body: object, json: object
    ) -> Target:
        if not isinstance(url, str):
            raise TypeError(f"fetch() needs a URL as text, not {url!r}")
        if not isinstance(method, str) or not is_token(method) or method.upper() == "CONNECT":
            raise ValueError(f"{method!r} can't be the method of a fetch")
        if method.upper() in _UPPER_CASE_METHODS:
            method = method.upper()
        fields = Headers(headers)
        if json is not None:
            if body is not None:
                raise TypeError("fetch() takes body= or json=, not both")
            body = dumps(json, allow_nan=False)
            fields.setdefault("content-type", "application/json")
        if body is not None and method in ("GET", "HEAD"):
            raise TypeError(f"a {method} request can't have a body: pass method='POST'")
        if isinstance(body, str):
            fields.setdefault("content-type", TEXT_TYPE)
        data = None if body is None else as_bytes("a body", body)
        declared = fields._fields.pop("content-length", None)
        if declared not in (None, [str(len(data or b""))]) or "transfer-encoding" in fields:
            raise ValueError("fetch() frames the body: leave out content-length, transfer-encoding")
        return cls(method, normalised(url), fields, data, url.strip().partition("#")[0])

    @property
    def path(self) -> str:
        """The URL's path, with %-escapes decoded."""
        return unquote(urlsplit(self.url).path) or "/"

    @property
    def query(self) -> dict[str, str]:
        """The parameters after the URL's "?"."""
        return dict(parse_qsl(urlsplit(self.url).query, keep_blank_values=True))

    def text(self) -> str:
        """The body as text."""
        return (self.body or b"").decode()

    def json(self) -> Any:
        """The body, parsed as JSON."""
        return loads(self.text())

    def redirected(self, status: int, location: str) -> Target:
        # A header is Latin-1, so this gives back the bytes that the server sent.
        escaped = quote(location.encode("latin-1"), punctuation + " ")
        url = URL(escaped, URL(self.url, _NO_ORIGIN).href).href.partition("#")[0]
        url = url.removeprefix(_NO_ORIGIN)
        following = replace(self, url=url, written_url=url, headers=Headers(self.headers))
        dropped: tuple[str, ...] = ()
        if urlsplit(url)[:2] != urlsplit(self.url)[:2]:
            Address.of(url)
            dropped += _ORIGIN_HEADERS
        if (status == 303 and self.method != "HEAD") or (status < 303 and self.method == "POST"):
            following = replace(following, method="GET", body=None)
            dropped += _BODY_HEADERS
        for name in dropped:
            following.headers.pop(name, None)
        return following

    def message(self, address: Address) -> bytes:
        headers = Headers()
        usual = {"host": [address.authority], "accept": ["*/*"], "user-agent": ["loopglass"]}
        headers._fields = usual | self.headers._fields
        if self.body is not None or self.method in ("POST", "PUT", "PATCH"):
            headers["content-length"] = len(self.body or b"")
        start = f"{self.method} {address.resource} HTTP/1.1\r\n".encode()
        return b"".join((start, headers._lines(), b"\r\n", self.body or b""))
