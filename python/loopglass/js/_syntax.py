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
# The parser implies no semicolon across a space that isn't ASCII.
_WIDE_SPACE = re.compile(
    rb"\xc2\xa0|\xe1\x9a\x80|\xe2\x80[\x80-\x8a\xaf]|\xe2\x81\x9f|\xe3\x80\x80|\xef\xbb\xbf"
)
# Spaces and comments on one line. The bounds keep a search from going over the same text again.
_GAP = rb"(?:[ \t]+(?![ \t])|/\*(?:[^*\n]|\*(?!/)){0,200}\*/)"
# It is shown other text of the same length in place of what it would misread:
_MISREAD = re.compile(
    rb"""(?<![\w$\x80-\xff])(?:
      (?P<kept>for(?:%(gap)s|\n|//.{0,200}\n){1,20}await)
    | (?P<using>await%(gap)s{1,9}using(?=%(gap)s{1,9}(?!in\b|instanceof\b)[\w$\x80-\xff\\])
        | (?<=\()using(?=[ \t]+[\w$]+\s*=))
    | (?P<await>await)(?![\w$\x80-\xff])
    ) | (?P<escape>\\(?:u(?![0-9a-fA-F]{4}|\{[0-9a-fA-F]+\})|x(?![0-9a-fA-F]{2})))"""
    % {b"gap": _GAP},
    re.VERBOSE,
)
_STAND_INS = {
    "using": b"const",  # It doesn't know `using` in the head of a `for`.
    "await": b"void",  # It reads `await (x).y` as a call. `void` binds alike, and is never a name.
    "escape": rb"\n",  # A tagged template may have broken escapes, as in String.raw`C:\users`.
}
_LONE_KEYWORD = re.compile(rb"(export|let)((?:%s{0,9}(?://.*)?\n)+)" % _GAP)
_BRACKET_AFTER_BRACE = re.compile(rb"}[ \t]*(?://.*)?\n(?:\s|//.*\n)*([(\[`])?")


def _tree_of(code: bytes, *kept: str) -> Node:
    code = _WIDE_SPACE.sub(lambda match: b" " * len(match[0]), code)
    matches = [match for match in _MISREAD.finditer(code) if match.lastgroup not in kept]

    def parsed(replaced: list[re.Match[bytes]]) -> Node:
        shown = bytearray(code)
        for match in replaced:
            shown[slice(*match.span())] = _STAND_INS[match.lastgroup or ""].ljust(len(match[0]))
        return Parser(_LANGUAGE).parse(bytes(shown)).root_node

    def is_a_name(match: re.Match[bytes]) -> bool:
        word = root.descendant_for_byte_range(match.start(), match.start() + 1)
        return bool(word and word.type.endswith("identifier"))

    root = parsed(matches)
    keywords = [match for match in matches if not is_a_name(match)]  # as opposed to `a.await`
    return root if len(keywords) == len(matches) else parsed(keywords)


def _with_keywords_joined(code: bytes, root: Node) -> bytes:
    """The grammar takes an `export` or `let` that ends its line for a name, so it moves down."""

    def joined(match: re.Match[bytes]) -> bytes:
        word = root.descendant_for_byte_range(*match.span(1))
        if not word or word.text != match[1] or word.type not in ("identifier", "export"):
            return match[0]
        is_used = word.parent and word.parent.type not in ("expression_statement", "ERROR")
        return match[0] if match[1] == b"let" and is_used else match[2] + match[1] + b" "

    return _LONE_KEYWORD.sub(joined, code)


@lru_cache(maxsize=8)
def parse(code: bytes) -> tuple[bytes, Node]:
    """The code with the semicolons that the grammar fails to imply, and its syntax tree."""
    root = _tree_of(code, "kept")
    if root.has_error and not (plain := _tree_of(code, "kept", "await")).has_error:
        root = plain  # Outside async code, `await` can be a name.
    if (joined := _with_keywords_joined(code, root)) != code:
        return parse(joined)
    cuts = [0]
    for match in _BRACKET_AFTER_BRACE.finditer(code):
        if not match[1]:
            continue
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


def says_use_strict(body: Node) -> bool:
    leading = directives(parts(body)) if body.type in ("program", "statement_block") else []
    return any(text_of(line.children[0])[1:-1] == "use strict" for line in leading)


def _is_mention(node: Node) -> bool:
    if node.type == "target":
        return node.parent is not None and node.parent.type == "meta_property"
    return node.type in ("this", "super", "identifier", "shorthand_property_identifier")


def uses(function: Node, *words: str) -> bool:
    """Whether a function, or an arrow inside it, mentions a name. "target" is `new.target`."""
    text = text_of(function)
    return any(word in text for word in words) and any(
        _is_mention(node) and text_of(node) in words
        for node in descendants(function, skip=OWN_THIS | {"class_body"})
    )
