"""What the parts of the rewrite share while they edit one source."""

from __future__ import annotations

import json
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from tree_sitter import Node

from ..trace.gists import clipped
from ._edits import Edits, end_of, field, parts, unescaped
from ._esm import Declarations
from ._source import Source
from ._syntax import parse

# The field of a parent that names the anonymous function inside it.
_NAMING_FIELD = {
    "variable_declarator": "name",
    "pair": "key",
    "field_definition": "property",
    "assignment_expression": "left",
    "assignment_pattern": "left",
    "object_assignment_pattern": "left",
}


class Detail(IntEnum):
    """How much the rewritten code tells the runtime. Each level includes those before it."""

    NONE = 0  # for the runtime's own files
    WORK = 1  # a count of loop iterations and calls
    PLACES = 2  # the line of each `await` and `then`
    MARKS = 3  # each call and statement


class Scope(NamedTuple):
    """What the code around a node makes of it."""

    awaits: bool = False
    yields: bool = False  # in an async generator
    is_top: bool = False  # in no function
    # In an arrow that became a generator, which has an `arguments` and `new.target` of its own.
    borrows: bool = False
    counts_locally: bool = False  # in a loop that keeps its count in local variables
    is_strict: bool = False
    hoisted: str = ""  # in a `switch`: what each case starts with


class Rewriting:
    """One source on its way to being rewritten. The runtime knows it as number `index`."""

    def __init__(self, source: Source, index: int, detail: Detail) -> None:
        self.source = source
        self.detail = detail
        self.code, self.root = parse(source.text.encode())
        self.edits = Edits(self.code)
        self.declarations = Declarations(self.edits)
        self.marked_already: set[int] = set()  # the ids of statements that their loop marks
        # By id, for the nodes met so far. The parser would search for each from the root.
        self.parents: dict[int, Node] = {}
        self.origins: dict[tuple[int, int], Node] = {}  # by the range that origin() gave
        self._index = index

    def refuse(self, node: Node, message: str) -> SyntaxError:
        return self.source.syntax_error(message, node.start_point[0] + 1)

    def starts_with(self, node: Node, word: str) -> bool:
        """As it was written, and not as the parser was shown it."""
        return self.code.startswith(word.encode(), node.start_byte)

    def where(self, node: Node) -> str:
        """A string literal from which runtime/places.js knows the node's line and file."""
        if self.detail < Detail.PLACES:
            return '""'
        return json.dumps(f"{node.start_point[0] + 1} {self.source.filename}")

    def mark(self, node: Node, scope: Scope) -> str:
        if self.detail < Detail.MARKS:
            return ""
        flag = "$lgMarks" if scope.counts_locally else "$lgMarking"
        return f"{flag}&&$lg.at({node.start_point[0] + 1});"

    def origin(self, node: Node, flavour: str = "") -> str:
        """A comment from which `toString` recovers the text as it was written."""
        self.origins[node.start_byte, end_of(node)] = node
        return f"/*@lg{flavour} {self._index} {node.start_byte} {end_of(node)}*/"

    def with_labels(self, statement: Node) -> Node:
        """The statement together with its labels, which `continue` needs right before a loop."""
        while (above := self.parents[statement.id]).type == "labeled_statement":
            statement = above
        return statement

    def naming(self, function: Node) -> Node | None:
        """The node that gives a function its name: its own, or what it is assigned to."""
        name, above = function.child_by_field_name("name"), self.parents[function.id]
        while above.type == "parenthesized_expression":
            above = self.parents[above.id]
        if name is None and above.type in _NAMING_FIELD:
            return field(above, _NAMING_FIELD[above.type])
        return name

    def name_of(self, function: Node) -> str:
        name = self.naming(function)
        if name is None:
            return "default" if self.parents[function.id].type == "export_statement" else ""
        text = self.edits.original(name)
        return unescaped(text[1:-1] if name.type == "string" else text)

    def nameless_label(self, function: Node) -> str:
        """For a site. The gist is what the function is assigned to, or else its first statement."""
        body = field(function, "body")
        first = next(iter(parts(body)), body) if body.type == "statement_block" else body
        gist = clipped(self.name_of(function) or self.edits.original(first).rstrip(";"))
        return f"(anonymous)\n{gist}"


# From (rewriting, node, its parent, scope). It may give the scope of the node's children.
Visitor = Callable[[Rewriting, Node, Node, Scope], Scope | None]
