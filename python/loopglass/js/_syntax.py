"""Parses JavaScript with tree-sitter, around the gaps in its grammar."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from ._edits import parts, text_of, token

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
_COMMENT = rb"/\*(?:[^*\n]|\*(?!/)){0,200}\*/"
_GAP = rb"(?:[ \t]+(?![ \t])|%s)" % _COMMENT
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
_LONE_KEYWORD = re.compile(rb"(export|let)((?:%s{0,9}(?://.{0,300})?\n)+)" % _GAP)
# The end of a line, if the next could go on with it. Blank lines and comments may lie between.
_OPEN_END = re.compile(
    rb"[\w$\x80-\xff}+-](?=%s{0,9}(?://.{0,300})?\n(?:\s|//.*\n|%s){0,300}([(\[`*]))"
    % (_GAP, _COMMENT)
)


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


def _may_declare(word: Node) -> bool:
    """Whether it stands alone, and not as the body of a loop or an `if`."""
    if not (statement := word.parent) or statement.type == "ERROR":
        return True
    above = statement.parent.type if statement.parent else ""
    is_body = above.endswith(("_statement", "else_clause")) and above != "for_statement"
    return statement.type == "expression_statement" and not is_body


def _with_keywords_joined(code: bytes, root: Node) -> bytes:
    """The grammar takes an `export` or `let` that ends its line for a name, so it moves down."""

    def joined(match: re.Match[bytes]) -> bytes:
        word = root.descendant_for_byte_range(*match.span(1))
        if not word or word.text != match[1] or word.type not in ("identifier", "export"):
            return match[0]
        is_name = match[1] == b"let" and not _may_declare(word)
        return match[0] if is_name else match[2] + match[1] + b" "

    return _LONE_KEYWORD.sub(joined, code)


def _with_semicolons(code: bytes, cuts: list[int]) -> bytes:
    return b";".join(code[start:end] for start, end in pairwise([0, *cuts, len(code)]))


def _cannot_go_on(root: Node, end: int, following: bytes) -> bool:
    """Whether the token that ends there closes something that `following` can't continue."""
    last = root.descendant_for_byte_range(end - 1, end)
    if not last or not (owner := last.parent):
        return False
    if last.type == "}":
        is_block = owner.type == "statement_block"
        return is_block and owner.parent is not None and owner.parent.type == "arrow_function"
    if owner.type == "field_definition":
        return not token(owner, "=") and last.text not in (b"static", b"get", b"set")
    if owner.type == "update_expression":
        return last.type in ("++", "--") and last != owner.children[0] and following != b"*"
    return owner.type in ("break_statement", "continue_statement")


def _implied_semicolons(code: bytes, root: Node) -> list[int]:
    ends = {match.end(): match[1] for match in _OPEN_END.finditer(code)}
    if not root.has_error:
        closed = (end for end in ends if code[end - 1] in b"}+-")
        return [end for end in closed if _cannot_go_on(root, end, ends[end])]
    tried = _tree_of(_with_semicolons(code, list(ends)), "kept")
    return [end for added, end in enumerate(ends) if _cannot_go_on(tried, end + added, ends[end])]


@lru_cache(maxsize=8)
def parse(code: bytes) -> tuple[bytes, Node]:
    """The code with the semicolons that the grammar fails to imply, and its syntax tree."""
    root = _tree_of(code, "kept")
    if root.has_error and not (plain := _tree_of(code, "kept", "await")).has_error:
        root = plain  # Outside async code, `await` can be a name.
    if (joined := _with_keywords_joined(code, root)) != code:
        return parse(joined)
    cuts = _implied_semicolons(code, root)
    return parse(_with_semicolons(code, cuts)) if cuts else (code, root)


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


def _sharing_this(function: Node) -> Iterator[Node]:
    """The nodes in it that have its `this`. Of a member of a class or object, only the key has."""
    pending = [*function.children]
    while pending:
        node = pending.pop()
        yield node
        is_own = node.type in OWN_THIS or node.type in ("field_definition", "class_static_block")
        pending += [n for n in node.children if not is_own or n.type == "computed_property_name"]


def uses(function: Node, *words: str) -> bool:
    """Whether a function, or an arrow inside it, mentions a name. "target" is `new.target`."""
    text = text_of(function)
    return any(word in text for word in words) and any(
        _is_mention(node) and text_of(node) in words for node in _sharing_this(function)
    )
