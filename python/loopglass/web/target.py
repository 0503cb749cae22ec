"""What a fetch asks for: the checked URL, method, headers and body."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache
from json import dumps, loads
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urljoin, urlsplit

from ..binding.checks import as_bytes
from .headers import Headers, HeadersLike, is_token
from .message import TEXT_TYPE

LABEL_LENGTH = 100  # of the URL in the name of a step
_PORTS = {"http": 80, "https": 443}
_UNQUOTED = "%/:=&?~+!$,;'@()*[]|^"
_BODY_HEADERS = ("content-type", "content-encoding", "content-language", "content-location")
_ORIGIN_HEADERS = ("authorization", "cookie", "host", "proxy-authorization")
_UPPER_CASE_METHODS = ("DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT")


def is_data_url(url: str) -> bool:
    return url[:5].lower() == "data:"


@dataclass(frozen=True)
class Address:
    """An http or https URL, taken apart and safe to send."""

    scheme: str
    host: str
    port: int
    resource: str  # the path and the query

    @staticmethod
    @lru_cache(maxsize=256)
    def of(url: str) -> Address:
        parts = urlsplit(url)
        if parts.scheme not in _PORTS or not parts.hostname:
            raise ValueError(f"fetch() needs a URL that starts with http:// or https://: {url!r}")
        if parts.username is not None:
            raise ValueError("a URL can't hold a password: send an Authorization header")
        host = parts.hostname.encode("idna").decode()
        if not is_token(host.replace(":", "")) and host != "::":
            raise ValueError(f"{host!r} can't be the name of a host")
        resource = (parts.path or "/") + ("?" + parts.query if parts.query else "")
        port = _PORTS[parts.scheme] if parts.port is None else parts.port
        return Address(parts.scheme, host, port, quote(resource, _UNQUOTED))

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _PORTS[self.scheme] else f"{host}:{self.port}"

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.authority}"


@dataclass(frozen=True)
class Target:
    """A request on its way out. A function in `routes=` gets it."""

    method: str
    url: str
    headers: Headers
    body: bytes | None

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
        return cls(method, url.strip().partition("#")[0], fields, data)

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
        escaped = quote(location.encode("latin-1"), _UNQUOTED + "#")
        url = urljoin(self.url, escaped).partition("#")[0]
        following = replace(self, url=url, headers=Headers(self.headers))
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
