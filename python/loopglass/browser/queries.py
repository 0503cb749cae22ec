"""Ways to find nodes that need no selector, and lists of them that follow the tree."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from .dom import Element, Node, Text

_words = re.compile(r"[^ \t\r\n\f]+").findall


def classes_of(element: Element) -> list[str]:
    return _words(element._attributes.get("class", ""))


def attribute_names(element: Element) -> list[str]:
    return list(element._attributes)


def text_in(root: Node) -> str:
    return "".join(node.data for node in root._descendants() if isinstance(node, Text))


def elements_in(root: Node) -> Iterator[Element]:
    """In the document's order, and no further than the caller reads."""
    node = root._first
    while node is not None:
        if isinstance(node, Element):
            yield node
        if node._first is not None:
            node = node._first
            continue
        while node._next is None and node._parent is not root:
            assert node._parent
            node = node._parent
        node = node._next


def elements_around(node: Node | None) -> Iterator[Element]:
    """The node, if it is an element, and then its ancestors."""
    while node is not None:
        if isinstance(node, Element):
            yield node
        node = node._parent


def has_tag(tags: str) -> Callable[[Element], bool]:
    """`tags` has spaces between them, or is "*"."""
    wanted = set(tags.lower().split())
    return lambda element: tags == "*" or element._tag_name.lower() in wanted


def has_classes(names: str) -> Callable[[Element], bool]:
    wanted = set(_words(names))
    return lambda element: bool(wanted) and wanted.issubset(classes_of(element))


class LiveList:
    """What `find` gives now. It looks again only after the page has changed."""

    def __init__(self, root: Node, find: Callable[[], Sequence[Node]]) -> None:
        self._page, self._find = root._page, find
        self._found: Sequence[Node] = ()
        self._changes = -1

    def _nodes(self) -> Sequence[Node]:
        if self._changes != self._page.changes:
            self._found, self._changes = self._find(), self._page.changes
        return self._found

    def length(self) -> int:
        return len(self._nodes())

    def item(self, index: float) -> Node | None:
        nodes = self._nodes()
        return nodes[int(index)] if 0 <= index < len(nodes) else None
