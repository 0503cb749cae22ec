"""Between HTML and the tree: parsing, copying and writing out. The parser is justhtml's."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .dom import CharacterData, Comment, Element, Fragment, Node, Text
from .kinds import Foreign, Script, Template, new_element
from .page import Page

_VOID = re.compile(r"area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr")
_RAW_TEXT = re.compile(r"iframe|noembed|noframes|noscript|plaintext|script|style|xmp")
_TEXT_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\xa0": "&nbsp;"})
_ATTRIBUTE_ESCAPES = _TEXT_ESCAPES | {ord('"'): "&quot;"}
_MAX_DEPTH = 512  # Past this, browsers no longer build the tree that the tags describe.
_MAX_SCRIPTS = 1000
_LOADING_TAGS = frozenset({"base", "embed", "iframe", "img", "object"})


class Active(NamedTuple):
    """A new element that loads something or has inline handlers, which are given by their lines.

    The line is 0 where the HTML is not the page's own.
    """

    element: Element
    handlers: dict[str, int]


def _parse(html: str, **options: Any) -> Any:
    from justhtml import JustHTML

    return JustHTML(html, sanitize=False, **options).root


def _inside(node: Node) -> Node:
    return node.content if isinstance(node, Template) else node


def _with_attributes(element: Element, attributes: dict[str, Any]) -> Element:
    element._attributes |= {name: value or "" for name, value in attributes.items()}
    element._is_indexed |= "id" in attributes
    return element


def _node_for(page: Page, parsed: Any) -> Node:
    """Without its children."""
    if parsed.name == "#text":
        return Text(page, parsed.data)
    if not hasattr(parsed, "template_content"):
        return Comment(page, parsed.data)
    # HTML allows a "<" in a tag's name, which `create_element` refuses.
    element = new_element(page, parsed.name.replace("<", "-"), parsed.namespace != "html")
    if isinstance(element, Script):
        element.is_started = True  # The parser decides whether it runs.
    return _with_attributes(element, parsed.attrs)


def _children_of(parsed: Any) -> list[Any]:
    return (getattr(parsed, "template_content", None) or parsed).children or []


def _fill(root: Node, parsed: Any) -> None:
    pending = [(root, parsed)]
    while pending:
        parent, source = pending.pop()
        for child in _children_of(source):
            node = _node_for(root._page, child)
            _inside(parent)._link(node, None)
            pending.append((node, child))


def fragment_of(html: str, context: Node) -> Fragment:
    """The nodes that the HTML stands for inside `context`."""
    from justhtml.parser.context import FragmentContext

    tag = context._tag_name if isinstance(context, Element) else "body"
    where = FragmentContext(tag, "svg" if isinstance(context, Foreign) else None)
    fragment = Fragment(context._page)
    _fill(fragment, _parse(html, fragment_context=where))
    return fragment


def _as_active(node: Node) -> Active | None:
    if not isinstance(node, Element):
        return None
    handlers = {name: 0 for name in node._attributes if name.startswith("on")}
    return Active(node, handlers) if handlers or node._tag_name in _LOADING_TAGS else None


def active_in(root: Node) -> list[Active]:
    return [active for node in (root, *root._descendants()) if (active := _as_active(node))]


def _refuse_too_large(root: Any) -> None:
    level, scripts = [root], 0
    for _ in range(_MAX_DEPTH):
        children = (child for parsed in level for child in _children_of(parsed))
        level = [child for child in children if not child.name.startswith("#")]
        scripts += sum(parsed.name == "script" for parsed in level)
    if level:
        raise ValueError(f"the page's elements are nested over {_MAX_DEPTH} deep")
    if scripts > _MAX_SCRIPTS:
        raise ValueError(f"the page has over {_MAX_SCRIPTS:,} scripts")


def parse_page(page: Page, html: str) -> Iterator[Active | tuple[Script, int]]:
    """Builds the document in the order of its tags, and pauses after each script.

    A script comes with the line on which its text begins.
    """
    document = page.document
    outline = {"html": document.document_element, "head": document.head, "body": document.body}
    document.document_element.replace_children()
    root = next(n for n in _parse(html, track_node_locations=True).children if n.name == "html")
    _refuse_too_large(root)
    pending: list[tuple[Node, Any]] = [(document, root)]
    while pending:
        parent, parsed = pending.pop()
        node: Node
        if parsed.name in outline:
            node = outline.pop(parsed.name)
            for name, value in parsed.attrs.items():
                node._set_attribute(name.replace("<", "-"), value or "")
        else:
            node = _node_for(page, parsed)
        if isinstance(node, Script | Template):
            _fill(node, parsed)
        else:
            pending += [(node, child) for child in reversed(_children_of(parsed))]
        if parent is not document:
            parent._insert(node, None)
        if active := _as_active(node):
            yield Active(active.element, {name: _line_of(name, parsed, html) for name in active[1]})
        if isinstance(node, Script):
            yield node, (parsed.children or [parsed])[0].origin_line or 1


def _line_of(attribute: str, parsed: Any, html: str) -> int:
    start = parsed.origin_offset or 0
    found = re.compile(rf"\s{re.escape(attribute)}\b", re.IGNORECASE).search(html, start)
    return (parsed.origin_line or 1) + html.count("\n", start, found.end() if found else start)


def copy_of(root: Node, deep: bool) -> Node:
    def shallow(node: Node) -> Node:
        if isinstance(node, CharacterData):
            return type(node)(node._page, node.data)
        if not isinstance(node, Element):
            return Fragment(node._page)
        element = type(node)(node._page, node._tag_name)
        if isinstance(element, Script) and isinstance(node, Script):
            element.is_started = node.is_started
        return _with_attributes(element, node._attributes)

    copy = shallow(root)
    pending = [(copy, root)] if deep else []
    while pending:
        parent, original = pending.pop()
        for child in _inside(original).child_nodes:
            node = shallow(child)
            _inside(parent)._link(node, None)
            pending.append((node, child))
    return copy


def html_of(root: Node, is_outer: bool) -> str:
    pieces = []
    pending: list[Node | str] = [root] if is_outer else [*_inside(root).child_nodes[::-1]]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif isinstance(node, Comment):
            pieces.append(f"<!--{node.data}-->")
        elif isinstance(node, Text):
            parent = node._parent
            is_raw = isinstance(parent, Element) and _RAW_TEXT.fullmatch(parent._tag_name)
            pieces.append(node.data if is_raw else node.data.translate(_TEXT_ESCAPES))
        elif isinstance(node, Element):
            attributes = (
                f' {name}="{value.translate(_ATTRIBUTE_ESCAPES)}"'
                for name, value in node._attributes.items()
            )
            pieces.append(f"<{node._tag_name}{''.join(attributes)}>")
            if not _VOID.fullmatch(node._tag_name):
                pending += [f"</{node._tag_name}>", *_inside(node).child_nodes[::-1]]
    return "".join(pieces)
