"""What a fetch asks for: the checked URL, method, headers and body."""

from __future__ import annotations

import re
from functools import lru_cache
from json import dumps, loads
from string import punctuation
from typing import Any, NamedTuple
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
_UPPER_CASE_METHODS = ("GET", "POST", "DELETE", "HEAD", "OPTIONS", "PATCH", "PUT")
# The parser takes longer than all the rest of a fetch. So it gets only the origin, which is cached,
# of a URL whose path and query it would leave alone: nothing to escape, and no "." or "..".
_split_plain = re.compile(
    r"(https?://[\w.:\[\]-]+)"
    r"((?:/(?!\.|%2[eE])[\w.~!$&'()*+,;=:@%-]*)+(?:\?[\w.~!$&()*+,;=:@%/?-]+)?)",
    re.ASCII,
).fullmatch


def is_data_url(url: str) -> bool:
    return url[:5].lower() == "data:"


@lru_cache(maxsize=256)
def _parsed(url: str) -> URL | None:
    return URL.parse(url)


@lru_cache(maxsize=256)
def normalised(url: str) -> str:
    """As the URL standard writes it, with no fragment. A path, which routes= may answer, stays."""
    if (plain := _split_plain(url)) and _parsed(plain[1]):
        return Address.of(plain[1]).origin + plain[2]
    parsed = None if is_data_url(url) else _parsed(url)
    return (parsed.href if parsed else url.strip()).partition("#")[0]


class Address(NamedTuple):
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
        if (plain := _split_plain(url)) and _parsed(plain[1]):
            return Address.of(plain[1])._replace(resource=plain[2])
        parts = _parsed(url)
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


def _checked_method(method: object) -> str:
    if not isinstance(method, str) or not is_token(method) or method.upper() == "CONNECT":
        raise ValueError(f"{method!r} can't be the method of a fetch")
    return method.upper() if method.upper() in _UPPER_CASE_METHODS else method


def _drop_framing(headers: Headers, size: int) -> None:
    declared = headers._fields.pop("content-length", None)
    if declared not in (None, [str(size)]) or "transfer-encoding" in headers:
        raise ValueError("fetch() frames the body: leave out content-length, transfer-encoding")


class Target(NamedTuple):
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
        if method not in _UPPER_CASE_METHODS:
            method = _checked_method(method)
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
        if headers is not None:
            _drop_framing(fields, len(data or b""))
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
        following = self._replace(url=url, written_url=url, headers=Headers(self.headers))
        dropped: tuple[str, ...] = ()
        if urlsplit(url)[:2] != urlsplit(self.url)[:2]:
            Address.of(url)
            dropped += _ORIGIN_HEADERS
        if (status == 303 and self.method != "HEAD") or (status < 303 and self.method == "POST"):
            following = following._replace(method="GET", body=None)
            dropped += _BODY_HEADERS
        for name in dropped:
            following.headers.pop(name, None)
        return following

    def message(self, address: Address) -> bytes:
        start = f"{self.method} {address.resource} HTTP/1.1\r\n".encode()
        lines = _usual_lines(address.authority)
        if self.headers._fields:
            lines = _lines_of(address.authority, self.headers)
        if self.body is not None or self.method in ("POST", "PUT", "PATCH"):
            lines += b"content-length: %d\r\n" % len(self.body or b"")
        return b"".join((start, lines, b"\r\n", self.body or b""))


def _lines_of(authority: str, given: Headers) -> bytes:
    headers = Headers()
    headers._fields = {"host": [authority], "accept": ["*/*"], "user-agent": ["loopglass"]}
    headers._fields.update(given._fields)
    return headers._lines()


@lru_cache(maxsize=256)
def _usual_lines(authority: str) -> bytes:
    return _lines_of(authority, Headers())
