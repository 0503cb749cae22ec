"""CSS selectors, which cssselect2 compiles into tests of an element."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

import cssselect2
import tinycss2
from tinycss2.ast import IdentToken, LiteralToken

from .dom import Element, Node, Text
from .queries import classes_of, elements_in

# The library knows only a static page. So these pseudo-classes become classes that no attribute
# can hold, as their names begin with a space, and the caller says which elements have them.
_STATES = frozenset({"checked", "focus", "focus-within", "scope"})
States = Mapping[str, list[Element]]


def _with_states_as_classes(tokens: list[Any]) -> list[Any]:
    for index, token in enumerate(tokens):
        if token.type == "function":
            _with_states_as_classes(token.arguments)
        elif token.type == "ident" and token.lower_value in _STATES and tokens[index - 1] == ":":
            tokens[index - 1] = LiteralToken(1, 1, ".")
            tokens[index] = IdentToken(1, 1, f" {token.lower_value}")
    return tokens


@lru_cache(maxsize=512)
def _tests_for(selector: str) -> list[Callable[[_View], object]]:
    tokens = _with_states_as_classes(tinycss2.parse_component_value_list(selector))
    try:
        compiled = cssselect2.compile_selector_list(tokens)
    except (cssselect2.SelectorError, NotImplementedError):
        message = f"'{selector}' is not a valid selector, or is not supported by loopglass"
        raise SyntaxError(message) from None
    return [one.test for one in compiled if one.pseudo_element is None]


class Search:
    """One use of a selector, during which the tree stays as it is."""

    def __init__(self, selector: str, states: States) -> None:
        self._tests = _tests_for(selector)
        self._views: dict[Element, _View] = {}
        self._children: dict[Node, list[_View]] = {}
        self.states = {f" {name}": set(elements) for name, elements in states.items()}

    def matches(self, element: Element) -> bool:
        view = self.view(element)
        return any(test(view) for test in self._tests)

    def view(self, element: Element) -> _View:
        if element not in self._views:
            self._views[element] = _View(self, element)
        return self._views[element]

    def children(self, parent: Node) -> list[_View]:
        if parent not in self._children:
            self._children[parent] = views = [self.view(child) for child in parent.children]
            for index, view in enumerate(views):
                view.position = index
        return self._children[parent]


class _View:
    """An element with the members of `cssselect2.ElementWrapper`, and of the element in one.

    The library's own class has to start at the root, and wrap every earlier sibling on its way.
    """

    in_html_document = True
    namespace_url = "http://www.w3.org/1999/xhtml"
    position = 0

    def __init__(self, search: Search, element: Element) -> None:
        self._search, self._element = search, element
        self.local_name = self.tag = element._tag_name.lower()
        self.attrib = element._attributes
        self.get = self.attrib.get

    @property
    def etree_element(self) -> _View:
        return self

    @property
    def id(self) -> str:
        return self._element.id

    @cached_property
    def classes(self) -> set[str]:
        states = (name for name, having in self._search.states.items() if self._element in having)
        return {*classes_of(self._element), *states}

    @property
    def text(self) -> bool:
        return any(isinstance(node, Text) and node.data for node in self._element.child_nodes)

    @property
    def lang(self) -> str:
        stated = (view.get("lang") for view in chain([self], self.ancestors))
        return next((lang.lower() for lang in stated if lang is not None), "")

    @property
    def in_disabled_fieldset(self) -> bool:
        return any(view.tag == "fieldset" and "disabled" in view.attrib for view in self.ancestors)

    @property
    def parent(self) -> _View | None:
        return next(self.ancestors, None)

    @property
    def ancestors(self) -> Iterator[_View]:
        return self._along("_parent")

    @property
    def previous(self) -> _View | None:
        return next(self.previous_siblings, None)

    @property
    def previous_siblings(self) -> Iterator[_View]:
        return self._along("_previous")

    def iter_next_siblings(self) -> Iterator[_View]:
        return self._along("_next")

    def _along(self, link: str) -> Iterator[_View]:
        node = self._element
        while node := getattr(node, link):
            if isinstance(node, Element):
                yield self._search.view(node)

    @property
    def etree_children(self) -> list[_View]:
        return self._search.children(self._element)

    @property
    def etree_siblings(self) -> list[_View]:
        parent = self._element._parent
        return self._search.children(parent) if parent else [self]

    @property
    def index(self) -> int:
        return self.position if self.etree_siblings else 0

    def iter_children(self) -> Iterator[_View]:
        return iter(self.etree_children)

    def iter_siblings(self) -> Iterator[_View]:
        return iter(self.etree_siblings)

    def iter_subtree(self) -> Iterator[_View]:
        return chain([self], map(self._search.view, elements_in(self._element)))
