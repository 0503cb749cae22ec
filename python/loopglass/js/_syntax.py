"""Parses JavaScript with tree-sitter, around the gaps in its grammar."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import pairwise

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from ._edits import descendants, parts, text_of

_LANGUAGE = Language(tree_sitter_javascript.language())
OWN_THIS = frozenset(
    {
        "function_declaration",
        "function_expression",
        "generator_function",
        "generator_function_declaration",
        "method_definition",
    }
)
# The parser is shown other text of the same length in place of what it would misread:
_MISREAD = re.compile(
    rb"""(?<![\w$\x80-\xff])(?:
      (?P<kept>for\s+await)
    | (?P<using>await[ \t]+using(?=[ \t]+(?!in\b|instanceof\b)[\w$\x80-\xff\\])
        | (?<=\()using(?=[ \t]+[\w$]+\s*=))
    | (?P<await>await)(?![\w$\x80-\xff])
    ) | (?P<escape>\\(?:u(?![0-9a-fA-F]{4}|\{[0-9a-fA-F]+\})|x(?![0-9a-fA-F]{2})))""",
    re.VERBOSE,
)
_STAND_INS = {
    "using": b"const",  # It doesn't know `using` in the head of a `for`.
    "await": b"void",  # It reads `await (x).y` as a call. `void` binds alike, and is never a name.
    "escape": rb"\n",  # A tagged template may have broken escapes, as in String.raw`C:\users`.
}
_LONE_EXPORT = re.compile(rb"export((?:[ \t\r]*(?://.*)?\n)+)")
_BRACKET_AFTER_BRACE = re.compile(rb"}[ \t]*(?://.*)?\n(?:\s|//.*\n)*[(\[`]")


def _tree_of(code: bytes, *kept: str) -> Node:
    def stand_in(match: re.Match[bytes]) -> bytes:
        kind = match.lastgroup or ""
        return match[0] if kind in kept else _STAND_INS[kind].ljust(len(match[0]))

    return Parser(_LANGUAGE).parse(_MISREAD.sub(stand_in, code)).root_node


def _with_exports_joined(code: bytes, root: Node) -> bytes:
    """The grammar takes an `export` that ends its line for a variable, so that word moves down."""

    def joined(match: re.Match[bytes]) -> bytes:
        word = root.descendant_for_byte_range(match.start(), match.start(1))
        is_keyword = word and word.type in ("identifier", "export") and word.text == b"export"
        return match[1] + b"export " if is_keyword else match[0]

    return _LONE_EXPORT.sub(joined, code)


@lru_cache(maxsize=8)
def parse(code: bytes) -> tuple[bytes, Node]:
    """The code with the semicolons that the grammar fails to imply, and its syntax tree."""
    root = _tree_of(code, "kept")
    if root.has_error and not (plain := _tree_of(code, "kept", "await")).has_error:
        root = plain  # Outside async code, `await` can be a name.
    if (joined := _with_exports_joined(code, root)) != code:
        return parse(joined)
    cuts = [0]
    for match in _BRACKET_AFTER_BRACE.finditer(code):
        brace = root.descendant_for_byte_range(match.start(), match.start() + 1)
        block = brace and brace.type == "}" and brace.parent
        before = block and block.prev_sibling
        if block and before and before.type == "=>":
            cuts.append(match.start() + 1)
    if len(cuts) == 1:
        return code, root
    return parse(b";".join(code[start:end] for start, end in pairwise([*cuts, len(code)])))


def directives(statements: list[Node]) -> list[Node]:
    """The leading strings, such as "use strict", which nothing may come before."""
    for count, statement in enumerate(statements):
        if statement.type != "expression_statement" or statement.children[0].type != "string":
            return statements[:count]
    return statements


def is_strict(node: Node) -> bool:
    """Whether a class or a directive around the node makes it strict."""
    above = node.parent
    while above:
        if above.type == "class_body":
            return True
        if above.type in ("program", "statement_block"):
            leading = directives(parts(above))
            if any(text_of(line.children[0])[1:-1] == "use strict" for line in leading):
                return True
        above = above.parent
    return False


def with_labels(statement: Node) -> Node:
    """The statement together with its labels, which `continue` needs right before a loop."""
    while (above := statement.parent) and above.type == "labeled_statement":
        statement = above
    return statement


def uses(function: Node, *words: str) -> bool:
    """Whether a function, or an arrow inside it, mentions one of these names."""
    text = text_of(function)
    return any(word in text for word in words) and any(
        node.type in ("this", "super", "identifier", "meta_property") and text_of(node) in words
        for node in descendants(function, skip=OWN_THIS | {"class_body"})
    )
