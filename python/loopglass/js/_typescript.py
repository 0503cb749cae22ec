"""Strips TypeScript's types as Node does: they become spaces, so all code stays where it was."""

from __future__ import annotations

import re

from tree_sitter import Language, Node, Parser

from ._edits import descendants, end_of, parts, text_of, token

try:
    import tree_sitter_typescript
except ModuleNotFoundError:
    raise ImportError(
        "running TypeScript needs one more package: pip install tree-sitter-typescript"
    ) from None

_LANGUAGE = Language(tree_sitter_typescript.language_typescript())
_TYPE_PARTS = frozenset(
    {
        "asserts_annotation",
        "implements_clause",
        "type_annotation",
        "type_arguments",
        "type_parameters",
        "type_predicate_annotation",
    }
)
_TYPE_STATEMENTS = frozenset(
    {
        "abstract_method_signature",
        "ambient_declaration",
        "function_signature",
        "index_signature",
        "interface_declaration",
        "method_signature",
        "type_alias_declaration",
    }
)
_MEMBERS = ("method_definition", "public_field_definition")
_MODIFIERS = ("accessibility_modifier", "override_modifier", "readonly")
# The tokens that are TypeScript's own, by the kind of node that they stand in.
_TYPE_TOKENS = {
    "abstract_class_declaration": ("abstract",),
    "method_definition": (*_MODIFIERS, "?"),
    "non_null_expression": ("!",),
    "optional_parameter": ("?",),
    "public_field_definition": (*_MODIFIERS, "?", "!"),
    "variable_declarator": ("!",),
}
# These make code of their own, so removing types is not enough.
_REFUSED = {
    "enum_declaration": "enum",
    "import_alias": "import equals declaration",
    "import_require_clause": "import equals declaration",
    "internal_module": "namespace declaration",
    "module": "`module` declaration",
    "type_assertion": "angle-bracket type assertion",
}
# The grammar lacks `in` and `out` before a type parameter.
_VARIANCE = re.compile(rb"(?<=[<,])\s*(?:(?:in|out) +)+(?=[A-Z])")
_ENDED_BY_A_LINE = re.compile(
    r"(expression|return|throw|export)_statement|(lexical|variable)_declaration"
)


class UnstrippableError(Exception):
    def __init__(self, message: str, node: Node) -> None:
        super().__init__(message)
        self.line = node.start_point.row + 1


def _is_only_types(node: Node) -> bool:
    kind = node.type
    if kind in ("import_statement", "export_statement"):
        declaration = node.child_by_field_name("declaration")
        return _is_only_types(declaration) if declaration else bool(token(node, "type"))
    if kind == "expression_statement":  # The grammar takes a namespace for an expression.
        return node.children[0].type == "internal_module" and _is_only_types(node.children[0])
    if kind == "internal_module":
        body = node.child_by_field_name("body")
        return not body or all(map(_is_only_types, parts(body)))
    if kind == "public_field_definition":
        return bool(token(node, "declare") or token(node, "abstract"))
    return kind in _TYPE_STATEMENTS


def _is_type_item(node: Node) -> bool:
    """Whether it is an item of a list that goes together with its comma."""
    if node.type in ("import_specifier", "export_specifier"):
        return bool(token(node, "type"))
    return node.type == "required_parameter" and node.children[0].type == "this"


def _refusal(node: Node) -> str | None:
    if node.type.endswith("_parameter") and any(token(node, kind) for kind in _MODIFIERS):
        return "parameter property"
    if node.type == "export_statement" and token(node, "="):
        return "export assignment"
    return _REFUSED.get(node.type) if node.is_named else None


def _ends_its_statement(node: Node) -> bool:
    end = end_of(node)
    while (above := node.parent) and end_of(above) == end:
        if _ENDED_BY_A_LINE.fullmatch(above.type):
            return True
        node = above
    return False


class _Stripping:
    def __init__(self, code: bytes) -> None:
        self.code = bytearray(code)

    def _blank(self, start: int, end: int, first: bytes = b" ") -> None:
        self.code[start:end] = re.sub(rb"[^\n]", b" ", self.code[start:end])
        if first != b" ":
            self.code[start : start + 1] = first

    def _blank_node(self, node: Node, first: bytes = b" ") -> None:
        self._blank(node.start_byte, node.end_byte, first)

    def _blank_type_part(self, node: Node) -> None:
        """No line may break before `=>`, or after `async` or `return`, so a bracket moves."""
        self._blank_node(node)
        arrow = node.parent if node.parent and node.parent.type == "arrow_function" else None
        if not (parameters := arrow and arrow.child_by_field_name("parameters")):
            return
        if node.start_byte < parameters.start_byte:
            old, new = parameters.start_byte, node.start_byte
        else:
            old, new = parameters.end_byte - 1, node.end_byte - 1
        if b"\n" in self.code[min(old, new) : max(old, new)]:
            self.code[old], self.code[new] = self.code[new], self.code[old]

    def strip(self, node: Node) -> list[Node]:
        """Gives the children that are still to be stripped."""
        if node.type in _TYPE_PARTS:
            self._blank_type_part(node)
        elif _is_only_types(node):
            self._blank_node(node, b";")  # Otherwise its neighbours might join up.
        elif _is_type_item(node):
            comma = node.next_sibling
            self._blank(node.start_byte, (comma if comma and comma.type == "," else node).end_byte)
        elif refused := _refusal(node):
            message = f"TypeScript {refused} is not supported in strip-only mode, as in Node"
            raise UnstrippableError(message, node)
        elif node.type in ("as_expression", "satisfies_expression"):
            keyword = token(node, "as") or token(node, "satisfies")
            assert keyword
            first = b";" if _ends_its_statement(node) else b" "
            self._blank(keyword.start_byte, node.end_byte, first)
            return node.children[:1]
        else:
            for index, child in enumerate(node.children):
                if child.type in _TYPE_TOKENS.get(node.type, ()):
                    self._blank_node(child, b";" if node.type in _MEMBERS and not index else b" ")
            return node.named_children
        return []


def strip_types(text: str) -> str:
    """JavaScript with the same lines. Raises UnstrippableError."""
    code = text.encode()
    # The grammar knows `using` only as a name, and `const` is declared in the same way.
    shown = re.sub(
        rb"\b(await[ \t]+)?using(?=[ \t]+[\w$]+\s*[:=])",
        lambda match: b"const".ljust(len(match[0])),
        code,
    )
    shown = _VARIANCE.sub(lambda match: b" " * len(match[0]), shown)
    root = Parser(_LANGUAGE).parse(shown).root_node
    if root.has_error:
        faults = (node for node in descendants(root) if node.is_error or node.is_missing)
        fault = next(faults, root)
        near = text_of(fault).partition("\n")[0][:30]
        wrong = f"expected '{fault.type}'" if fault.is_missing else f"unexpected '{near}'"
        raise UnstrippableError(f"{wrong} in TypeScript", fault)
    stripping, pending = _Stripping(code), [root]
    while pending:
        pending += reversed(stripping.strip(pending.pop()))
    return stripping.code.decode()
