"""The tree of a page: its nodes, and the changes that observers hear of."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeVar

from .._native import call_unwatched
from ..events.target import Event, EventTarget, Handler

if TYPE_CHECKING:
    from .observers import Registration
    from .page import Page

AnyNode = TypeVar("AnyNode", bound="Node")


class HierarchyError(ValueError):
    """A change would leave the document something other than a tree."""


def checked_name(name: object) -> str:
    """The name of a tag or attribute in lower case, as HTML compares it."""
    if not isinstance(name, str):
        raise TypeError(f"a tag or attribute name is a str, not {type(name).__name__}")
    if not name or " " in name or "<" in name:
        raise ValueError(f"{name!r} is not a name for a tag or attribute; HTML is not parsed")
    return name.lower()


class Node(EventTarget):
    """A place in the tree: the document, an element or a piece of text."""

    __slots__ = (
        "_connected",
        "_first",
        "_is_indexed",
        "_last",
        "_next",
        "_page",
        "_parent",
        "_previous",
        "_registrations",
    )

    _registrations: dict[int, Registration] | None
    _parent: Node | None
    _first: Node | None
    _last: Node | None
    _previous: Node | None
    _next: Node | None

    def __init__(self, page: Page) -> None:
        self._loop, self._page, self._connected = page.loop, page, False
        self._listeners = self._registrations = None
        self._is_indexed = False  # whether the page's index must hear when it comes and goes
        self._parent = self._first = self._last = self._previous = self._next = None

    @property
    def parent_node(self) -> Node | None:
        """The node that holds this one."""
        return self._parent

    @property
    def first_child(self) -> Node | None:
        """The first node inside this one."""
        return self._first

    @property
    def last_child(self) -> Node | None:
        """The last node inside this one."""
        return self._last

    @property
    def previous_sibling(self) -> Node | None:
        """The node before this one in its parent."""
        return self._previous

    @property
    def next_sibling(self) -> Node | None:
        """The node after this one in its parent."""
        return self._next

    @property
    def child_nodes(self) -> list[Node]:
        """A new list of the nodes directly inside this one."""
        nodes = []
        node = self._first
        while node is not None:
            nodes.append(node)
            node = node._next
        return nodes

    @property
    def children(self) -> list[Element]:
        """A new list of the elements directly inside this one."""
        return [node for node in self.child_nodes if isinstance(node, Element)]

    @property
    def is_connected(self) -> bool:
        """Whether the node is in the document. Only then does a change to it need a frame."""
        return self._connected

    def contains(self, node: Node | None) -> bool:
        """Whether `node` is this node or lies inside it."""
        if node is not None and not isinstance(node, Node):
            raise TypeError(f"contains() needs an element, not {type(node).__name__}")
        while node is not None and node is not self:
            node = node._parent
        return node is self

    def append_child(self, child: AnyNode) -> AnyNode:
        """Move `child` to the end of this node, and return it."""
        call_unwatched(self._insert, child, None)
        return child

    def insert_before(self, child: AnyNode, reference: Node | None) -> AnyNode:
        """Move `child` in front of `reference`, or to the end for `None`, and return it."""
        call_unwatched(self._insert, child, reference)
        return child

    def _insert(self, child: Node, reference: Node | None) -> None:
        self._check_insertion(child)
        if reference is not None:
            self._check_child(reference)
            if reference is child:
                reference = child._next
        page = self._page
        if page.observers.registered or child._parent or type(child) is Fragment:
            added = child._leave()
            for node in added:
                self._link(node, reference)
            if added:
                page.observers.children_changed(self, added, [])
        else:
            self._link(child, reference)
        if page.index.new_scripts:
            page.index.start_scripts()

    def _leave(self) -> list[Node]:
        """Gets ready to be inserted, and gives the nodes that will be."""
        if self._parent is not None:
            self.remove()
        return [self]

    def remove_child(self, child: AnyNode) -> AnyNode:
        """Take `child` out of this node, and return it."""
        self._check_child(child)
        self._unlink(child)
        if self._page.observers.registered:
            self._page.observers.children_changed(self, [], [child])
        return child

    def remove(self) -> None:
        """Take this node out of its parent, if it has one."""
        if self._parent is not None:
            self._parent.remove_child(self)

    def replace_children(self, *children: Node) -> None:
        """Make `children` the whole content. Observers of this node get a single record."""
        for child in children:
            self._check_insertion(child)
        distinct = list(dict.fromkeys(reversed(children)))[::-1]
        added = [node for child in distinct for node in child._leave()]
        removed = self.child_nodes
        for child in removed:
            self._unlink(child)
        for child in added:
            self._link(child, None)
        if added or removed:
            self._page.observers.children_changed(self, added, removed)
        self._page.index.start_scripts()

    def _check_insertion(self, child: object) -> None:
        if not isinstance(child, _CHILDREN):
            raise TypeError(
                f"a child must come from document.create_element() or create_text_node(), "
                f"but this is {child!r}"
            )
        if child._page is not self._page:
            raise HierarchyError(f"{child!r} belongs to another loop's document")
        # A childless node is nobody's ancestor, which keeps building a deep tree linear.
        if child is self or (child._first is not None and child.contains(self)):
            place = "itself" if child is self else f"its own descendant {self!r}"
            raise HierarchyError(f"cannot put {child!r} inside {place}")

    def _check_child(self, child: object) -> None:
        if not isinstance(child, Node) or child._parent is not self:
            raise HierarchyError(f"{child!r} is not a child of {self!r}")

    def _link(self, child: Node, following: Node | None) -> None:
        if self._connected and (child._first or child._is_indexed):
            nodes = child, *child._descendants()
            self._page.change(True, len(nodes))
            for node in nodes:
                node._connected = True
                if node._is_indexed:
                    self._page.index.add(node)
        else:
            self._page.change(self._connected, 1)
            child._connected = self._connected
        previous = self._last if following is None else following._previous
        child._parent, child._previous, child._next = self, previous, following
        if previous is None:
            self._first = child
        else:
            previous._next = child
        if following is None:
            self._last = child
        else:
            following._previous = child

    def _unlink(self, child: Node) -> None:
        self._page.change(self._connected)
        previous, following = child._previous, child._next
        child._parent = child._previous = child._next = None
        if previous is None:
            self._first = following
        else:
            previous._next = following
        if following is None:
            self._last = previous
        else:
            following._previous = previous
        if self._connected:
            for node in (child, *child._descendants()):
                node._connected = False
                if node._is_indexed:
                    self._page.index.discard(node)

    def _descendants(self) -> list[Node]:
        """In document order."""
        found, following = [], []
        node = self._first
        while node is not None:
            found.append(node)
            if node._first is not None and node._next is not None:
                following.append(node._next)
            node = node._first or node._next or (following.pop() if following else None)
        return found

    def _event_parent(self) -> EventTarget | None:
        return self._parent


class Fragment(Node):
    """Nodes with no parent. Inserting it moves them all, and leaves it empty."""

    __slots__ = ()

    def _leave(self) -> list[Node]:
        nodes = self.child_nodes
        self.replace_children()
        return nodes

    def __repr__(self) -> str:
        return "<fragment>"


class CharacterData(Node):
    """Text or a comment."""

    __slots__ = ("_data",)

    def __init__(self, page: Page, data: object) -> None:
        Node.__init__(self, page)
        self._data = str(data)

    @property
    def data(self) -> str:
        """The text. Setting it tells observers that asked for `character_data`."""
        return self._data

    @data.setter
    def data(self, value: object) -> None:
        self._page.change(self._connected)
        old_value, self._data = self._data, str(value)
        self._page.observers.changed(self, "characterData", None, old_value)

    def _check_insertion(self, child: object) -> None:
        raise HierarchyError("a text node cannot have children")

    def __repr__(self) -> str:
        return f"<{type(self).__name__.lower()} {self._data!r}>"


class Text(CharacterData):
    """A piece of text, from `document.create_text_node`."""

    __slots__ = ()


class Comment(CharacterData):
    __slots__ = ()


class Element(Node):
    """An element, from `document.create_element`. It has attributes, but no style or layout."""

    __slots__ = ("_attributes", "_clicking", "_tag_name")
    _name = staticmethod(checked_name)

    def __init__(self, page: Page, tag_name: str) -> None:
        Node.__init__(self, page)
        self._tag_name, self._clicking = checked_name(tag_name), False
        self._attributes: dict[str, str] = {}

    @property
    def tag_name(self) -> str:
        """The element's kind, in capitals as in a browser."""
        return self._tag_name.upper()

    @property
    def id(self) -> str:
        """The `id` attribute."""
        return self._attributes.get("id", "")

    @id.setter
    def id(self, value: object) -> None:
        self.set_attribute("id", value)

    @property
    def text_content(self) -> str:
        """All the text inside the element. Setting it replaces the children."""
        return "".join(node.data for node in self._descendants() if isinstance(node, Text))

    @text_content.setter
    def text_content(self, value: object) -> None:
        call_unwatched(self._set_text, "" if value is None else str(value))

    def _set_text(self, text: str) -> None:
        if text and self._first is None:
            self._insert(Text(self._page, text), None)
        else:
            self.replace_children(*([Text(self._page, text)] if text else []))

    def get_attribute(self, name: str) -> str | None:
        """The attribute's value, or `None`."""
        return self._attributes.get(self._name(name))

    def has_attribute(self, name: str) -> bool:
        """Whether the attribute is set."""
        return self._name(name) in self._attributes

    def set_attribute(self, name: str, value: object) -> None:
        """Set an attribute to `str(value)`. Observers hear of it even if it stays the same."""
        call_unwatched(self._set_attribute, name, str(value))

    def _set_attribute(self, name: str, text: str) -> None:
        name = self._name(name)
        self._page.change(self._connected)
        old_value = self._attributes.get(name)
        self._attributes[name] = text
        if name == "id":
            self._page.index.rename(self, old_value)
        self._page.observers.changed(self, "attributes", name, old_value)

    def remove_attribute(self, name: str) -> None:
        """Remove an attribute, if it is set."""
        name = self._name(name)
        if name in self._attributes:
            self._page.change(self._connected)
            old_value = self._attributes.pop(name)
            if name == "id":
                self._page.index.rename(self, old_value)
            self._page.observers.changed(self, "attributes", name, old_value)

    @property
    def onclick(self) -> Handler | None:
        """A function that gets each click's event, or None."""
        return self._handler("click")

    @onclick.setter
    def onclick(self, fn: Handler | None) -> None:
        self._set_handler("click", fn)

    def click(self) -> None:
        """Click from a script: all listeners run now, and microtasks wait for the caller's end.

        Compare `loop.user.click`. A listener that clicks the same element again is ignored.
        """
        if self._clicking:
            return
        self._clicking = True
        try:
            self.dispatch_event(Event("click", bubbles=True, cancelable=True))
        finally:
            self._clicking = False

    def __repr__(self) -> str:
        return f"<{self._tag_name}#{self.id}>" if self.id else f"<{self._tag_name}>"


_CHILDREN = Element, CharacterData, Fragment


class Document(Node):
    """The root of the page, `loop.document`. It starts as `<html><head><body>`."""

    __slots__ = ("body", "document_element", "head")

    def __init__(self, page: Page) -> None:
        super().__init__(page)
        self._connected = True
        self.document_element = Element(page, "html")
        self.head = Element(page, "head")
        self.body = Element(page, "body")
        html = self._first = self._last = self.document_element
        html._parent, html._first, html._last = self, self.head, self.body
        self.head._parent = self.body._parent = html
        self.head._next, self.body._previous = self.body, self.head
        html._connected = self.head._connected = self.body._connected = True

    def create_element(self, tag_name: str) -> Element:
        """A new element, not yet in the document."""
        return call_unwatched(Element, self._page, tag_name)

    def create_text_node(self, text: object) -> Text:
        """A new piece of text, not yet in the document."""
        return Text(self._page, text)

    def get_element_by_id(self, id: str) -> Element | None:
        """The first element in the document with this `id`, or `None`."""
        return self._page.index.find(id)

    def _check_insertion(self, child: object) -> None:
        raise HierarchyError("the document holds only <html>; append to document.body instead")

    def _event_parent(self) -> EventTarget | None:
        return self._page.window

    def __repr__(self) -> str:
        return "<document>"
