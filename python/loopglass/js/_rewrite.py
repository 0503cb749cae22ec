"""Rewrites JavaScript so that nothing in it can get past the loop.

QuickJS runs `await` on a private job queue, so async code becomes generators, which
runtime/coroutines.js drives with the core's promises. Its binding has no interrupt hook, so loops
and calls poll for Ctrl-C. When stacks are recorded, functions and statements also leave marks.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from ._edits import Edits, bound_names, descendants, end_of, field, parts, text_of, token
from ._esm import Declarations
from ._source import Source

_LANGUAGE = Language(tree_sitter_javascript.language())
# The grammar reads `await (x).y` as a call of something named await. `void` binds exactly as
# `await` does and is never a name, so the parser is shown that instead.
_AWAIT = re.compile(rb"(?<![\w$\x80-\xff])(?<!for )await(?![\w$\x80-\xff]| using )")
_BRACKET_AFTER_BRACE = re.compile(rb"}[ \t]*(?://.*)?\n(?:\s|//.*\n)*[(\[`]")
_POLL = "--$lgFuel<0&&$lg.poll();"
_OWN_THIS = frozenset(
    {
        "function_declaration",
        "function_expression",
        "generator_function",
        "generator_function_declaration",
        "method_definition",
    }
)
_UNMARKED = frozenset(
    {"function_declaration", "generator_function_declaration", "import_statement"}
    | {"empty_statement", "statement_block", "hash_bang_line"}
)
# The field of a parent that names the anonymous function inside it.
_NAMING_FIELD = {
    "variable_declarator": "name",
    "pair": "key",
    "field_definition": "property",
    "assignment_expression": "left",
}


class _Scope(NamedTuple):
    """What the enclosing function makes of `await`, `yield` and `arguments`."""

    awaits: bool = False
    yields: bool = False  # an async generator
    borrowed_arguments: bool = False  # an arrow that became a generator, which has its own


@lru_cache(maxsize=256)
def rewrite(source: Source, index: int, line_offset: int, marks: bool) -> str:
    """The code to evaluate for a source, which the runtime knows as number `index`.

    Code made at run time moves down by `line_offset`, so that its lines are never taken for the
    program's.
    """
    return "\n" * line_offset + _Rewriter(source, index, line_offset, marks).run()


def original_text(source: Source, start: int, end: int) -> str:
    """The text that a `/*@lg …*/` comment in rewritten code points at."""
    return _parse(source.text.encode())[0][start:end].decode()


@lru_cache(maxsize=8)
def _parse(code: bytes) -> tuple[bytes, Node]:
    """The syntax tree, and the code with the semicolons that the grammar fails to imply."""
    root = Parser(_LANGUAGE).parse(_AWAIT.sub(b"void ", code)).root_node
    cuts = [0]
    for match in _BRACKET_AFTER_BRACE.finditer(code):
        brace = root.descendant_for_byte_range(match.start(), match.start() + 1)
        block = brace and brace.type == "}" and brace.parent
        before = block and block.prev_sibling
        if block and before and before.type == "=>":
            cuts.append(match.start() + 1)
    if len(cuts) == 1:
        return code, root
    return _parse(b";".join(code[start:end] for start, end in pairwise([*cuts, len(code)])))


class _Rewriter:
    def __init__(self, source: Source, index: int, line_offset: int, marks: bool) -> None:
        self._source = source
        self._index = index
        self._line_offset = line_offset
        self._marks = marks
        self._file = json.dumps(source.filename)
        self._bytes, self._root = _parse(source.text.encode())
        self._edits = Edits(self._bytes)
        self._declarations = Declarations(self._edits)
        self._awaits_at_top = False
        self._top = _Scope(awaits=source.kind == "module")
        self._pending: list[tuple[Node, Node, _Scope]] = []

    def run(self) -> str:
        root = self._root
        if root.has_error:
            broken = next((n for n in descendants(root) if n.is_error or n.is_missing), root)
            raise self._refuse(broken, "this syntax is invalid, or not supported by loopglass")
        # An explicit stack, because a long chain of calls is deeper than Python may recurse.
        self._pending.append((root, root, self._top))
        while self._pending:
            node, parent, scope = self._pending.pop()
            visit = _VISITORS.get(node.type)
            scope = (visit and visit(self, node, parent, scope)) or scope
            if node.type != "import_statement":
                self._pending += [(child, node, scope) for child in reversed(node.named_children)]
        code = self._edits.apply()
        if self._source.kind == "module":
            return self._declarations.wrap(code, self._awaits_at_top)
        return self._source.wrap(code)

    def _refuse(self, node: Node, message: str) -> SyntaxError:
        return self._source.syntax_error(message, node.start_point[0] + 1)

    def _line(self, node: Node) -> int:
        return self._line_offset + node.start_point[0] + 1

    def _mark(self, node: Node) -> str:
        return f"$lgMarking&&$lg.at({self._line(node)});" if self._marks else ""

    def _origin(self, node: Node, flavour: str = "") -> str:
        """A comment from which `toString` recovers the text as it was written."""
        return f"/*@lg{flavour} {self._index} {node.start_byte} {end_of(node)}*/"

    # Statements

    def _statements(self, node: Node, parent: Node, scope: _Scope) -> None:
        listed = node.children_by_field_name("body") if "switch" in node.type else parts(node)
        for statement in listed[len(_directives(listed)) :]:
            if statement.type in _UNMARKED:
                continue
            # A rewritten keyword opens a bracket, which would continue the line before.
            self._edits.open_at(statement.start_byte, ";" + self._mark(statement))

    def _branches(self, node: Node, parent: Node, scope: _Scope) -> None:
        branch = node.child_by_field_name("consequence") or parts(node)[0]
        if self._marks and branch.type not in _UNMARKED:
            self._edits.wrap(branch, "{" + self._mark(branch), "}")

    def _loop(self, node: Node, parent: Node, scope: _Scope) -> None:
        keyword = token(node, "await")
        if keyword:
            self._for_await(node, parent, keyword, scope)
        body = field(node, "body")
        mark = "" if body.type in _UNMARKED else self._mark(body)
        self._edits.wrap(body, "{" + _POLL + mark, "}")

    def _for_await(self, node: Node, parent: Node, keyword: Node, scope: _Scope) -> None:
        """Each round becomes a for-of over one value, so that labels and bindings stay put."""
        self._awaits_at_top |= scope is self._top
        labelled: Node = node
        above: Node | None = parent
        while above and above.type == "labeled_statement":
            labelled, above = above, above.parent
        self._edits.wrap(
            labelled,
            f"{{const $lgLoop=$lg.forAwait({self._line(node)});try{{while($lgLoop.going)",
            "}catch($lgError){yield*$lgLoop.abandon();throw $lgError}"
            "finally{yield*$lgLoop.close()}}",
        )
        self._edits.replace(keyword, "")
        self._edits.wrap(field(node, "right"), " yield*($lgLoop.opened??$lgLoop.open(", ")).step()")

    def _return(self, node: Node, parent: Node, scope: _Scope) -> None:
        if scope.yields and (values := parts(node)):
            self._edits.wrap(values[0], " yield[(", f"),{self._line(node)}]")

    def _using(self, node: Node, parent: Node, scope: _Scope) -> None:
        if token(node, "await"):
            raise self._refuse(node, "`await using` is not supported by loopglass")

    def _class_field(self, node: Node, parent: Node, scope: _Scope) -> _Scope:
        self._edits.close_at(end_of(node), ";")  # the next member may lose its leading `async`
        return _Scope()

    def _class(self, node: Node, parent: Node, scope: _Scope) -> None:
        self._edits.open_at(end_of(node) - 1, self._origin(node))

    def _module_statement(self, node: Node, parent: Node, scope: _Scope) -> None:
        self._declarations.add(node)

    # Expressions

    def _await(self, node: Node, parent: Node, scope: _Scope) -> None:
        if scope.awaits and self._bytes.startswith(b"await", node.start_byte):
            self._awaits_at_top |= scope is self._top
            self._edits.replace_span(node.start_byte, node.start_byte + len("await"), "(yield[")
            self._edits.close_at(end_of(node), f",{self._line(node)}])")

    def _yield(self, node: Node, parent: Node, scope: _Scope) -> None:
        if not scope.yields:
            return
        if star := token(node, "*"):
            helper, end = "delegate", star.end_byte
        else:
            helper, end = "emit", node.children[0].end_byte
        self._edits.replace_span(node.start_byte, end, f"yield*$lg.{helper}({self._line(node)},")
        self._edits.close_at(end_of(node), ")")

    def _identifier(self, node: Node, parent: Node, scope: _Scope) -> None:
        name = node.text
        if name == b"arguments" and scope.borrowed_arguments:
            self._edits.replace(node, "$lgArguments")
        elif name == b"await" and scope.awaits:
            raise self._refuse(node, "loopglass cannot read this `await`: bracket its operand")
        elif name == b"eval":
            self._eval(node, parent)
        elif parent.type == "call_expression" and token(parent, "optional_chain"):
            self._edits.wrap(node, "(0,", ")")  # QuickJS cannot compile `f?.()` inside `with`

    def _eval(self, node: Node, parent: Node) -> None:
        """Only a direct call needs the engine's `eval`; the global one rewrites for itself."""
        if node.type == "shorthand_property_identifier":
            self._edits.replace(node, "eval:globalThis.eval")
        elif parent.type != "call_expression" or token(parent, "optional_chain"):
            self._edits.replace(node, "globalThis.eval")
        else:
            self._edits.wrap(field(parent, "arguments"), "($lg.rewritten", ")")

    def _dynamic_import(self, node: Node, parent: Node, scope: _Scope) -> None:
        self._edits.replace(node, f"$lg.importer({self._file})")

    def _meta_property(self, node: Node, parent: Node, scope: _Scope) -> None:
        if node.children[0].type == "import":
            self._edits.replace(node, "$lgModule.meta")

    # Functions

    def _function(self, node: Node, parent: Node, scope: _Scope) -> _Scope:
        is_arrow = node.type == "arrow_function"
        keyword, star = token(node, "async"), token(node, "*")
        name = json.dumps(_name_of(node, parent))
        body = field(node, "body")
        prologue, epilogue = _POLL, ""
        if keyword:
            self._async_function(node, keyword, star, name, scope)
        elif self._marks and not star and not _redeclares_a_function(body):
            shown = json.dumps(_name_of(node, parent) or "(anonymous)")
            prologue += f"$lgMarking&&$lg.enter({shown},{self._file},{self._line(node)});"
            prologue += "try{"
            epilogue = "}finally{$lgMarking&&$lg.leave()}"
        if not keyword:
            epilogue += self._origin(node)
        if body.type == "statement_block":
            directives = _directives(parts(body))
            start = end_of(directives[-1]) if directives else body.start_byte + 1
            self._edits.open_at(start, ";" + prologue)
            self._edits.open_at(end_of(body) - 1, epilogue)
        else:
            self._edits.wrap(body, f"{{{prologue}{self._mark(body)}return(", f"){epilogue}}}")
        borrowed = is_arrow and (bool(keyword) or scope.borrowed_arguments)
        return _Scope(bool(keyword), bool(keyword and star), borrowed)

    def _async_function(
        self, node: Node, keyword: Node, star: Node | None, name: str, scope: _Scope
    ) -> None:
        """`async f(a) {…}` becomes `f(_) { return $lg.run({*f(a) {…}}, this, arguments) }`."""
        edits = self._edits
        edits.replace(keyword, "")
        if star:
            edits.replace(star, " ")
        parameters = node.child_by_field_name("parameters") or field(node, "parameter")
        stand_ins = [f"$lg{n}" for n in range(_length_of(parameters))]
        if node.type == "arrow_function":
            listed = ",".join([*stand_ins, "...$lgRest"])
            head = f"({listed})=>{{"
            if not scope.borrowed_arguments and _uses(node, "arguments"):
                head += "const $lgArguments=arguments;"
            passed = f"{'this' if _uses(node, 'this', 'super') else 'void 0'},[{listed}]"
            edits.replace_span(end_of(parameters), field(node, "body").start_byte, "")
        else:
            head, passed = f"({','.join(stand_ins)}){{", "this,arguments"
        home = ""
        if _uses(node, "super"):
            home = "__proto__:$lg.home(k=>super[k],(k,v)=>super[k]=v),"
        runner, flavour = ("generate", "AsyncGenerator") if star else ("run", "Async")
        edits.open_at(parameters.start_byte, f"{head}return $lg.{runner}({{{home}*{name}")
        edits.close_at(end_of(node), f"}}[{name}],{passed}){self._origin(node, flavour)}}}")
        if parameters.type == "identifier":
            edits.wrap(parameters, "(", ")")


def _directives(statements: list[Node]) -> list[Node]:
    """The leading strings, such as "use strict", which nothing may come before."""
    for count, statement in enumerate(statements):
        if statement.type != "expression_statement" or statement.children[0].type != "string":
            return statements[:count]
    return statements


def _name_of(function: Node, parent: Node) -> str:
    name = function.child_by_field_name("name")
    if name is None and parent.type in _NAMING_FIELD:
        name = field(parent, _NAMING_FIELD[parent.type])
    return text_of(name) if name else ""


def _redeclares_a_function(body: Node) -> bool:
    """Whether a body relies on hoisting that a `try` block around it would forbid."""
    kinds = ("function_declaration", "generator_function_declaration")
    names = [text_of(field(part, "name")) for part in parts(body) if part.type in kinds]
    if not names:
        return False
    variables = (n for n in descendants(body, skip=_OWN_THIS) if n.type == "variable_declaration")
    unique = set(names).difference(*map(bound_names, variables))
    return len(unique) < len(names)


def _length_of(parameters: Node) -> int:
    """A function's `length`: the parameters before the first default or rest."""
    if parameters.type == "identifier":
        return 1
    kinds = [parameter.type for parameter in parts(parameters)]
    optional = (n for n, kind in enumerate(kinds) if kind in ("assignment_pattern", "rest_pattern"))
    return next(optional, len(kinds))


def _uses(function: Node, *words: str) -> bool:
    """Whether a function, or an arrow inside it, mentions one of these names."""
    text = text_of(function)
    return any(word in text for word in words) and any(
        node.type in ("this", "super", "identifier") and text_of(node) in words
        for node in descendants(function, skip=_OWN_THIS | {"class_body"})
    )


_VISITORS: dict[str, Callable[[_Rewriter, Node, Node, _Scope], _Scope | None]] = {
    **dict.fromkeys((*_OWN_THIS, "arrow_function"), _Rewriter._function),
    **dict.fromkeys(
        ("program", "statement_block", "switch_case", "switch_default"), _Rewriter._statements
    ),
    **dict.fromkeys(
        ("for_statement", "for_in_statement", "while_statement", "do_statement"), _Rewriter._loop
    ),
    **dict.fromkeys(("if_statement", "else_clause"), _Rewriter._branches),
    **dict.fromkeys(("class", "class_declaration"), _Rewriter._class),
    **dict.fromkeys(("import_statement", "export_statement"), _Rewriter._module_statement),
    **dict.fromkeys(("identifier", "shorthand_property_identifier"), _Rewriter._identifier),
    **dict.fromkeys(("await_expression", "unary_expression"), _Rewriter._await),
    "return_statement": _Rewriter._return,
    "using_declaration": _Rewriter._using,
    "field_definition": _Rewriter._class_field,
    "yield_expression": _Rewriter._yield,
    "import": _Rewriter._dynamic_import,
    "meta_property": _Rewriter._meta_property,
}
