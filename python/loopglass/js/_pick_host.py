"""Tells from a program's code whether it was written for a page."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tree_sitter import Node

from ._edits import bound_names, descendants, parts, text_of
from ._syntax import parse

# Globals that only one of the real engines has.
_OF_A_PAGE = frozenset(
    """DOMParser Element FileReader HTMLElement Image IntersectionObserver MouseEvent
    MutationObserver ResizeObserver TaskController Worker XMLHttpRequest addEventListener alert
    cancelAnimationFrame confirm customElements document getComputedStyle history indexedDB
    localStorage location postMessage prompt reportError requestAnimationFrame requestIdleCallback
    scheduler self sessionStorage window""".split()  # noqa: SIM905
)
_OF_NODE = frozenset(
    {"Buffer", "__dirname", "__filename", "global", "module", "process", "require", "setImmediate"}
)
_SCHEME = re.compile(r"[a-zA-Z][\w+.-]*:")
_BINDING_FIELDS = {
    "arrow_function": "parameter",
    "catch_clause": "parameter",
    "for_in_statement": "left",
    "assignment_expression": "left",
    "import_specifier": "alias",
}
_DECLARING = re.compile(r"variable_declarator|\w*function\w*|class\w*")


def _declared_by(node: Node) -> list[str]:
    if node.type in ("formal_parameters", "import_clause"):
        return bound_names(node)
    bound = node.child_by_field_name(_BINDING_FIELDS.get(node.type, "name"))
    if bound and (node.type in _BINDING_FIELDS or _DECLARING.fullmatch(node.type)):
        return [] if bound.type.endswith("_expression") else bound_names(bound)
    return []


def _fetches_from_its_site(call: Node) -> bool:
    callee, arguments = map(call.child_by_field_name, ("function", "arguments"))
    if not (callee and arguments and text_of(callee) == "fetch"):
        return False
    return any(
        url.type in ("string", "template_string")
        and not (_SCHEME.match(text_of(url), 1) or text_of(url).startswith("`$"))
        for url in parts(arguments)[:1]
    )


def _uses(root: Node) -> Iterator[tuple[str, str]]:
    """Pairs of a name and how the code mentions it."""
    for node in descendants(root):
        yield from ((name, "declared") for name in _declared_by(node))
        if node.type == "identifier":
            is_tested = node.prev_sibling and node.prev_sibling.type == "typeof"
            yield text_of(node), "tested" if is_tested else "read"
        elif node.type == "call_expression" and _fetches_from_its_site(node):
            yield "fetch", "relative"
        elif node.type == "import_statement" and re.search("""["']node:""", text_of(node)):
            yield "require", "read"


def reason_for_a_page(code: str, has_routes: bool) -> str | None:
    """What the code does that only a page can, to follow "it". None if Node can run it as it is."""
    if (_OF_A_PAGE | {"fetch"}).isdisjoint(re.findall(r"\w+", code)):
        return None
    uses = dict.fromkeys(_uses(parse(code.encode())[1]))
    free = [(name, how) for name, how in uses if (name, "declared") not in uses]
    for name, how in free:
        is_for_node = name in _OF_NODE and (name, "tested") not in uses
        if is_for_node or (name in _OF_A_PAGE and how == "tested"):
            return None
    if name_used := next((name for name, _ in free if name in _OF_A_PAGE), None):
        return f"uses {name_used}"
    return "fetches a relative URL" if ("fetch", "relative") in free and not has_routes else None
