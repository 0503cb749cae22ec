"""The elements that must be found without a search: those with an id, and new scripts."""

from __future__ import annotations

from collections.abc import Callable

from .dom import Element, Node
from .kinds import Script


class Index:
    def __init__(self) -> None:
        self._ids: dict[str, dict[Element, None]] = {}
        self.new_scripts: list[Script] = []
        self.on_id: Callable[[str, int], object] | None = None  # with 0, 1 or 2 users now
        self.on_script: Callable[[Script], object] | None = None

    def find(self, id: str) -> Element | None:
        """The first element of the document that has this id."""
        elements = self._ids.get(id, {})
        if len(elements) < 2:
            return next(iter(elements), None)
        nodes = next(iter(elements))._page.document._descendants()
        return next(node for node in nodes if isinstance(node, Element) and node in elements)

    def add(self, node: Node) -> None:
        assert isinstance(node, Element)
        self._add_id(node)
        if isinstance(node, Script) and not node.is_started:
            self.new_scripts.append(node)

    def discard(self, node: Node) -> None:
        assert isinstance(node, Element)
        self._drop_id(node, node.id)

    def rename(self, element: Element, old_id: str | None) -> None:
        element._is_indexed = True
        if element._connected:
            self._drop_id(element, old_id or "")
            self._add_id(element)

    def start_scripts(self) -> None:
        """A script runs only once all that was inserted with it is in place."""
        scripts, self.new_scripts = self.new_scripts, []
        for script in scripts:
            if self.on_script:
                self.on_script(script)

    def _add_id(self, element: Element) -> None:
        if id := element.id:
            self._ids.setdefault(id, {})[element] = None
            self._recount(id)

    def _drop_id(self, element: Element, id: str) -> None:
        if id:
            del self._ids[id][element]
            self._recount(id)

    def _recount(self, id: str) -> None:
        count = len(self._ids[id])
        if not count:
            del self._ids[id]
        if self.on_id and count <= 2:
            self.on_id(id, count)
