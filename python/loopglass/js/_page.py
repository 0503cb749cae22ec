"""What a page's runtime files ask of Python: markup, searches, the site and the run's notes."""

from __future__ import annotations

import errno
import json
import warnings
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from io import BytesIO
from typing import TYPE_CHECKING, Any

from ..browser import markup, queries
from ..browser.dom import Comment, Element, Fragment, Node
from ..browser.kinds import new_element
from ..events.target import EventTarget
from ..web.site import ORIGIN, Site
from . import _source
from ._helpers import Helpers
from ._page_loader import PageLoader

if TYPE_CHECKING:
    from ..api import Loop
    from ..browser.page import Page
    from ..browser.selectors import Search, States
    from ._program import Program

_MAX_NOTES = 100


class PageHelpers(Helpers):
    """`helpers` in the runtime's files, on a host that has a page."""

    loader_class = PageLoader

    def __init__(self, program: Program, loop: Loop) -> None:
        folder, url = program.place_in_site or Site.place_of(program.filename)
        self.site = loop.served_folder = Site(folder, url, self._note_missing)
        super().__init__(program, loop)

    def _settings(self) -> str:
        program = self._program
        more = {"origin": ORIGIN, "url": self.site.base_url, "clicks": program.clicks}
        return json.dumps(json.loads(super()._settings()) | more | {"isHtml": program.is_html})

    @property
    def page(self) -> Page:
        return self._loop.page("window")

    def window(self) -> EventTarget:
        window = self.page.window = self.event_target()
        return window

    # ---- Notes ----

    def note(self, text: str) -> None:
        """Tells the user of something that a browser would do and this run does not."""
        if not self._loop.recording:
            warnings.warn(text, RuntimeWarning, stacklevel=1)
        elif len(self.page.notes) < _MAX_NOTES:
            self.page.notes[text] = None

    def _note_missing(self, path: str) -> None:
        self.note_for_now(f"{path[:200]} was a 404: the program's folder has no such file.", True)

    def note_for_now(self, text: str, holds: bool) -> None:
        """A note that later events may take back. Only a trace has an end at which to tell."""
        if self._loop.recording:
            self.page.notes.pop(text, None)
            if holds:
                self.note(text)

    # ---- Nodes ----

    def element(self, tag_name: str, is_foreign: bool) -> Element:
        return new_element(self.page, tag_name, is_foreign)

    def comment(self, text: str) -> Comment:
        return Comment(self.page, text)

    def fragment(self) -> Fragment:
        return Fragment(self.page)

    attribute_names = staticmethod(queries.attribute_names)
    text_in = staticmethod(queries.text_in)
    html_of = staticmethod(markup.html_of)

    def copy_of(self, node: Node, deep: bool) -> tuple[Node, object]:
        """With its active elements, as plain tuples: a named one would cross as a handle."""
        copy = markup.copy_of(node, deep)
        return copy, [*map(tuple, markup.active_in(copy))]

    def fragment_of(self, html: str, context: Node) -> tuple[Node, object]:
        fragment = markup.fragment_of(html, context)
        return fragment, [*map(tuple, markup.active_in(fragment))]

    def declarations(self, style: str) -> list[tuple[str, str]]:
        import tinycss2

        return [
            (
                item.name if item.name.startswith("--") else item.lower_name,
                tinycss2.serialize(item.value).strip() + " !important" * item.important,
            )
            for item in tinycss2.parse_blocks_contents(style)
            if item.type == "declaration"
        ]

    # ---- Searches ----

    def _search(self, selector: str, states: States) -> Search:
        from ..browser.selectors import Search

        return Search(selector, states)

    def first(self, root: Node, selector: str, states: States) -> Element | None:
        return next(filter(self._search(selector, states).matches, queries.elements_in(root)), None)

    def every(self, root: Node, selector: str, states: States) -> list[Element]:
        return [*filter(self._search(selector, states).matches, queries.elements_in(root))]

    def matches(self, element: Element, selector: str, states: States) -> bool:
        return self._search(selector, states).matches(element)

    def closest(self, element: Element, selector: str, states: States) -> Element | None:
        matches = self._search(selector, states).matches
        return next(filter(matches, queries.elements_around(element)), None)

    def nearest(self, node: Node, tags: str) -> Element | None:
        return next(filter(queries.has_tag(tags), queries.elements_around(node)), None)

    def with_tags(self, root: Node, tags: str) -> queries.LiveList:
        return self._live(root, queries.has_tag(tags))

    def with_classes(self, root: Node, names: str) -> queries.LiveList:
        return self._live(root, queries.has_classes(names))

    def with_name(self, root: Node, name: str) -> queries.LiveList:
        return self._live(root, lambda element: element.get_attribute("name") == name)

    def _live(self, root: Node, test: Callable[[Element], bool]) -> queries.LiveList:
        return queries.LiveList(root, lambda: [*filter(test, queries.elements_in(root))])

    def children(self, parent: Node, attribute: str) -> queries.LiveList:
        return queries.LiveList(parent, partial(getattr, parent, attribute))

    # ---- Loading ----

    @cached_property
    def _parser(self) -> Iterator[Any]:
        return markup.parse_page(self.page, self._main.text)

    def parse_on(self) -> tuple[Element, dict[str, int] | int] | None:
        """The next element with its handlers' lines, or the next script with its own line."""
        found = next(self._parser, None)
        return found and (found[0], found[1])

    def download(self, url: str, finish: Callable[[bytes | None, str], object]) -> None:
        from ..web.downloads import download

        download(self._loop, url, finish)

    def after_io(self, fn: Callable[[], object]) -> None:
        self._loop.fetch_client.later(fn, None)

    def file_for(self, url: str) -> str | None:
        return self.site.file_for(self.site.resolve(url))

    def read_from_site(self, url: str) -> str | None:
        file = self.file_for(url)
        return file and _source.read(file)

    def _worker_for(self, script: str, is_code: bool, module: bool | None, data: str) -> Program:
        """A worker has the page's site, in which its own script's URL is the base of others."""
        site = self.site
        url = site.base_url if is_code else site.resolve(script)
        if not is_code:
            is_itself = url == site.base_url and not self._program.is_html
            file = self._main.filename if is_itself else site.file_for(url)
            if not file:
                raise FileNotFoundError(errno.ENOENT, "No such file", script)
            script = file
        worker = super()._worker_for(script, is_code, module, data)
        worker.place_in_site = str(site.folder), url
        return worker

    def image_size(self, data: bytes) -> tuple[int, int] | None:
        """None if this is no image."""
        import imagesize

        try:
            width, height = imagesize.get(BytesIO(data))
        except ValueError:
            width = height = -1
        if width < 0 and b"<svg" in data[:1024]:
            return 300, 150  # what a browser gives to one that states no size
        return (width, height) if width >= 0 else None
