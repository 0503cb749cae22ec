"""The URL standard for runtime/url.js. Each call parses afresh, so a URL holds no Python object."""

from __future__ import annotations

from pywhatwgurl import URL, URLSearchParams

# In the order in which Node prints them.
_PARTS = (
    *("href", "origin", "protocol", "username", "password", "host", "hostname", "port"),
    *("pathname", "search", "hash"),
)


class Urls:
    def parse(self, text: str, base: str | None = None) -> dict[str, str] | None:
        url = URL.parse(text, base)
        return _parts_of(url) if url else None

    def change(self, href: str, part: str, value: str) -> dict[str, str]:
        url = URL(href)
        setattr(url, part, value)
        return _parts_of(url)

    def pairs(self, query: str) -> list[tuple[str, str]]:
        return list(URLSearchParams(query).entries())

    def query(self, pairs: list[list[str]]) -> str:
        return URLSearchParams([(name, value) for name, value in pairs]).to_string()


def _parts_of(url: URL) -> dict[str, str]:
    return {part: getattr(url, part) for part in _PARTS}
