"""Edits to a parsed source that leave every line where it was."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tree_sitter import Node

# At one position, what ends there closes before what starts there opens.
_CLOSE, _OPEN, _REPLACE = range(3)
_ESCAPE = re.compile(r"\\u(?:([0-9a-fA-F]{4})|\{0*([0-9a-fA-F]{1,5})\})")
_BOUND_FIELD = {
    "variable_declarator": "name",
    "pair_pattern": "value",
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
}


class Edits:
    """Collects edits. Of two wrappers around one node, the earlier is the outer."""

    def __init__(self, source: bytes) -> None:
        self._source = source
        self._edits: list[tuple[int, int, int, int, str]] = []

    def original(self, node: Node) -> str:
        return self._source[node.start_byte : node.end_byte].decode()

    def open_at(self, position: int, text: str) -> None:
        self._edits.append((position, _OPEN, len(self._edits), position, text))

    def close_at(self, position: int, text: str) -> None:
        self._edits.append((position, _CLOSE, -len(self._edits), position, text))

    def wrap(self, node: Node, before: str, after: str) -> None:
        self.open_at(node.start_byte, before)
        self.close_at(end_of(node), after)

    def replace(self, node: Node, text: str) -> None:
        self.replace_span(node.start_byte, node.end_byte, text)

    def replace_span(self, start: int, end: int, text: str) -> None:
        lost_lines = "\n" * self._source.count(b"\n", start, end)
        self._edits.append((start, _REPLACE, len(self._edits), end, text + lost_lines))

    def apply(self) -> str:
        pieces = []
        copied = 0
        for start, _, _, end, text in sorted(self._edits):
            pieces += [self._source[copied:start].decode(), text]
            copied = max(copied, end)
        pieces.append(self._source[copied:].decode())
        return "".join(pieces)


def end_of(node: Node) -> int:
    """Where a node's last token ends. The node itself may take in a comment after that."""
    while last := next((child for child in reversed(node.children) if not child.is_extra), None):
        if node.type in ("string", "template_string") or last.type in ("}", ")", "]", ";"):
            return last.end_byte
        node = last
    return node.end_byte


def text_of(node: Node) -> str:
    return (node.text or b"").decode()


def unescaped(name: str) -> str:
    """A name may spell a letter as in a string."""
    return _ESCAPE.sub(lambda match: chr(int(match[1] or match[2], 16)), name)


def field(node: Node, name: str) -> Node:
    """A child that the grammar guarantees."""
    child = node.child_by_field_name(name)
    assert child is not None, (node.type, name)
    return child


def token(node: Node, kind: str) -> Node | None:
    return next((child for child in node.children if child.type == kind), None)


def parts(node: Node) -> list[Node]:
    """The named children, without comments."""
    return [child for child in node.named_children if not child.is_extra]


def descendants(node: Node, skip: frozenset[str] = frozenset()) -> Iterator[Node]:
    """The node and all below it, in source order, except for subtrees of the kinds to skip."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending += [child for child in reversed(node.children) if child.type not in skip]


def bound_names(node: Node) -> list[str]:
    """The variables that a declaration or pattern introduces."""
    if node.type in ("identifier", "shorthand_property_identifier_pattern"):
        return [text_of(node)]
    if bound := node.child_by_field_name(_BOUND_FIELD.get(node.type, "name")):
        return bound_names(bound)
    return [name for part in parts(node) for name in bound_names(part)]
