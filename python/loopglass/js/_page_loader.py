"""Loads a page's code: scripts inside its HTML, and modules from its site."""

from __future__ import annotations

from itertools import zip_longest
from urllib.parse import urljoin

from ..web.site import Site
from . import _source
from ._loader import Loader
from ._source import Kind, Source


class PageLoader(Loader):
    @property
    def _served(self) -> Site:
        assert self._loop.served_folder
        return self._loop.served_folder

    def show_page(self) -> None:
        """Makes the HTML the source that a trace shows for its file."""
        if recording := self._loop.recording:
            recording.sources[self._main.filename] = self._main.text

    def load_text(self, text: str, filename: str, kind: Kind, line: int) -> dict[str, object]:
        """With a line, the text begins there in the page. Otherwise it is a whole file."""
        earlier = self._code.get(filename, "").split("\n")
        with self._overhead.discounted():
            source = _source.checked("\n" * max(line - 1, 0) + text, filename, (kind,))
        try:
            return self._load(source)
        finally:
            if line:  # The file's other scripts keep their lines.
                lines = zip_longest(self._code.get(filename, "").split("\n"), earlier, fillvalue="")
                self._code[filename] = "\n".join(new or old for new, old in lines)
                self.show_page()

    def _load(self, source: Source) -> dict[str, object]:
        return super()._load(source) | {"url": self._url_of(source.filename)}

    def _url_of(self, filename: str) -> str:
        site = self._served
        is_a_file = filename != self._main.filename and not filename.startswith("<")
        return site.url_of(filename) if is_a_file and site.contains(filename) else site.base_url

    def resolve(self, specifier: str, importer: str, is_import: bool) -> str | dict[str, str]:
        """A path is a URL of the site. Packages are found as a bundler would find them."""
        is_url = specifier.startswith(("./", "../", "/", "http:", "https:", "file:"))
        if not (is_url and self._is_followed(importer)):
            return super().resolve(specifier, importer, is_import)
        url = self._served.resolve(urljoin(self._url_of(importer), specifier))
        if file := self._served.file_for(url):
            return file
        message = f"Cannot find module '{specifier}': a page loads only from its program's folder"
        return {"code": "ERR_MODULE_NOT_FOUND", "message": message}

    def url_for(self, specifier: str, importer: str) -> str:
        if specifier.startswith((".", "/")):
            return urljoin(self._url_of(importer), specifier)
        return super().url_for(specifier, importer)
