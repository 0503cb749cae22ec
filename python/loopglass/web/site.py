"""A page's site: the folder that its program is in."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote, urlsplit

if TYPE_CHECKING:
    from mimetypes import MimeTypes

ORIGIN = "http://site.localhost"


@cache
def _types() -> MimeTypes:
    """Python's own table and not the system's, so that every machine gives the same answer."""
    from mimetypes import MimeTypes

    types = MimeTypes()
    for suffix in (".js", ".mjs", ".cjs"):
        types.add_type("text/javascript", suffix)
    return types


class Site:
    """Nothing outside the folder is served, whether a path or a symbolic link leads there."""

    def __init__(self, folder: str, base_url: str, on_missing: Callable[[str], object]) -> None:
        self.folder = Path(os.path.realpath(folder))
        self.base_url = base_url
        self._on_missing = on_missing

    @staticmethod
    def place_of(filename: str) -> tuple[str, str]:
        """The folder and the base URL for a program in this file."""
        folder, name = os.path.split(filename)
        return folder, f"{ORIGIN}/{quote(os.fsencode(name))}"

    def resolve(self, url: str) -> str:
        from pywhatwgurl import URL

        parsed = URL.parse(url, self.base_url)
        return parsed.href.partition("#")[0] if parsed else url

    def has(self, url: str) -> bool:
        """Whether the site is the one to answer this absolute URL."""
        return url.startswith(f"{ORIGIN}/")

    def contains(self, path: str | Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self.folder)

    def url_of(self, path: str) -> str:
        """For a file that the site contains."""
        inside = Path(os.path.realpath(path)).relative_to(self.folder).as_posix()
        return f"{ORIGIN}/{quote(os.fsencode(inside))}"

    def file_for(self, url: str) -> str | None:
        """The file that this absolute URL stands for, if there is one."""
        name = unquote(urlsplit(url).path, errors="surrogateescape") if self.has(url) else "\0"
        if "\0" in name:
            return None
        path = os.path.join(self.folder, name.lstrip("/"))
        if os.path.isdir(path):
            path = os.path.join(path, "index.html")
        return os.path.realpath(path) if os.path.isfile(path) and self.contains(path) else None

    def answer(self, method: str, url: str) -> tuple[int, bytes, dict[str, object]]:
        """The status, body and headers, as a function in `routes=` gives them."""
        file = self.file_for(url)
        status, content_type = 404, "text/html;charset=utf-8"
        if file is None:
            body = b"<h1>Not Found</h1>\n"
            self._on_missing(url.removeprefix(ORIGIN))
        elif method not in ("GET", "HEAD"):
            status, body = 405, b"<h1>Method Not Allowed</h1>\n"
        else:
            status, body = 200, Path(file).read_bytes()
            content_type = _types().guess_type(file)[0] or "application/octet-stream"
        return status, body, {"content-type": content_type, "content-length": len(body)}
