"""Rewrites JavaScript so that nothing in it can get past the loop.

QuickJS runs `await` on a private job queue, so async code becomes generators (see _async.py). Its
binding has no interrupt hook, so loops and calls count their work, for the clock and for Ctrl-C
(see runtime/work.js). When stacks are recorded, functions and statements also leave marks.
"""

from __future__ import annotations

import json
import re
from functools import lru_cache

from tree_sitter import Node

from . import _async
from ._edits import bound_names, descendants, end_of, field, parts, text_of, token
from ._rewriting import Detail, Rewriting, Scope, Visitor
from ._source import Source
from ._syntax import OWN_THIS, directives, parse, says_use_strict

# Work is counted in iterations of a plain loop. To V8, a call costs about this many.
_CALL_ITERATIONS = 2
_ITERATIONS_PER_BATCH = 1000
_UNMARKED = frozenset(
    {*_async.DECLARATIONS, "import_statement", "empty_statement", "statement_block"}
    | {"hash_bang_line"}
)
_SUSPENDS = re.compile(rb"await|yield")
# Calls of these say which line they are on, which is much quicker than a look at the stack.
_QUEUEING = frozenset({b"then", b"catch", b"finally", b"queueMicrotask", b"nextTick"})
_FUNCTIONS = OWN_THIS | {"arrow_function"}


def _edited(source: Source, index: int, detail: Detail) -> Rewriting:
    rewriting = Rewriting(source, index, detail)
    root = rewriting.root
    if root.has_error:
        broken = next((n for n in descendants(root) if n.is_error or n.is_missing), root)
        raise rewriting.refuse(broken, "this syntax is invalid, or not supported by loopglass")
    # An explicit stack, because a long chain of calls is deeper than Python may recurse.
    is_module = source.kind == "module"
    top = Scope(awaits=is_module, is_top=True, is_strict=is_module or says_use_strict(root))
    pending = [(root, root, top)]
    while pending:
        node, parent, outer = pending.pop()
        rewriting.parents[node.id] = parent
        visit = _VISITORS.get(node.type)
        inner = (visit and visit(rewriting, node, parent, outer)) or outer
        if node.type != "import_statement":
            pending += [
                (child, node, outer if child.type == "computed_property_name" else inner)
                for child in reversed(node.named_children)
            ]
    return rewriting


_edited_and_kept = lru_cache(maxsize=16)(_edited)  # for the labels that a recording asks for


@lru_cache(maxsize=1024)
def rewrite(source: Source, index: int, detail: Detail) -> str:
    """The code to evaluate for a source, which the runtime knows as number `index`."""
    rewriting = (_edited_and_kept if detail == Detail.MARKS else _edited)(source, index, detail)
    code = rewriting.edits.apply()
    return rewriting.declarations.wrap(code) if source.kind == "module" else source.wrap(code)


def original_text(source: Source, start: int, end: int) -> str:
    """The text that a `/*@lg …*/` comment in rewritten code points at."""
    return parse(source.text.encode())[0][start:end].decode()


@lru_cache(maxsize=4096)
def nameless_label(source: Source, index: int, start: int, end: int) -> str | None:
    """The label of the function that such a comment points at."""
    rewriting = _edited_and_kept(source, index, Detail.MARKS)
    node = rewriting.origins.get((start, end))
    return rewriting.nameless_label(node) if node and node.type in _FUNCTIONS else None


def _count(rewriting: Rewriting, iterations: int | str) -> str:
    return f"($lgFuel-={iterations})<0&&$lg.poll();" if rewriting.detail else ""


# ---- Statements ----


def _statements(rewriting: Rewriting, node: Node, parent: Node, scope: Scope) -> None:
    edits, is_case = rewriting.edits, node.type.startswith("switch")
    listed = node.children_by_field_name("body") if is_case else parts(node)
    listed = listed[len(directives(listed)) :]
    if not listed:
        return
    before, after = _async.resources(rewriting, listed) if scope.awaits else ("", "")
    before += scope.hoisted if is_case else _async.hoisted(rewriting, listed)
    if node.type == "program" and rewriting.source.kind == "module":
        rewriting.declarations.around = before, after
    elif before:
        edits.open_at(listed[0].start_byte, ";" + before)
        edits.close_at(end_of(listed[-1]), after)
    if after:
        _async.register(rewriting, listed, scope)
    for statement in listed:
        if statement.type in _UNMARKED:
            continue
        # A rewritten keyword opens a bracket, which would continue the line before.
        mark = "" if statement.id in rewriting.marked_already else rewriting.mark(statement, scope)
        edits.open_at(statement.start_byte, ";" + mark)
    if node.type == "program" and rewriting.source.kind == "script":
        for statement in listed:
            _keep_thrown(rewriting, statement)


def _switch(rewriting: Rewriting, node: Node, parent: Node, scope: Scope) -> Scope:
    listed = [one for case in parts(node) for one in case.children_by_field_name("body")]
    return scope._replace(hoisted=_async.hoisted(rewriting, listed))


def _keep_thrown(rewriting: Rewriting, statement: Node) -> None:
    """A page's script is run from Python, which would get only the text of what it throws."""
    if statement.type == "lexical_declaration":
        values = (declarator.child_by_field_name("value") for declarator in parts(statement))
        for value in values:
            # Those that would lose their name in there run no code, or hardly any.
            if value and value.type not in {*_FUNCTIONS, "class"}:
                rewriting.edits.wrap(value, "$lg.attempt(()=>(", "))")
    elif statement.type not in (*_async.DECLARATIONS, "class_declaration"):
        rewriting.edits.wrap(statement, "try{", "}catch($lgError){$lg.abandon($lgError)}")


def _branches(rewriting: Rewriting, node: Node, parent: Node, scope: Scope) -> None:
    branch = node.child_by_field_name("consequence") or parts(node)[0]
    if branch.type not in _UNMARKED and (mark := rewriting.mark(branch, scope)):
        rewriting.edits.wrap(branch, "{" + mark, "}")


def _loop(rewriting: Rewriting, node: Node, parent: Node, scope: Scope) -> Scope:
    if keyword := token(node, "await"):
        _async.for_await(rewriting, node, keyword, scope)
    _async.loop_resources(rewriting, node, scope)
    body = field(node, "body")
    suspends = _SUSPENDS.search(rewriting.code, node.start_byte, node.end_byte)
    if scope.counts_locally or (rewriting.detail and not suspends):
        return _count_locally(rewriting, node, body, scope)
    mark = "" if body.type in _UNMARKED else rewriting.mark(body, scope)
    rewriting.edits.wrap(body, "{" + _count(rewriting, 1) + mark, "}")
    return scope


def _count_locally(rewriting: Rewriting, loop: Node, body: Node, scope: Scope) -> Scope:
    """Counts a batch of iterations down in a local variable, which the engine does almost for free.

    While marks are recorded a batch has just one, so the body's first mark can wait for its end.
    """
    refill = f"$lgBatch=$lgLeft=($lgMarks=$lgMarking)?1:{_ITERATIONS_PER_BATCH}"
    if not scope.counts_locally:
        # `var` is the quicker, but outside a function it would make global variables.
        is_global = scope.is_top and rewriting.source.kind in ("script", "eval")
        rewriting.edits.wrap(
            rewriting.with_labels(loop),
            f"{{{'let' if is_global else 'var'} $lgLeft,$lgBatch,$lgMarks;{refill};try{{",
            f"}}finally{{{_count(rewriting, '$lgBatch-$lgLeft')}}}}}",
        )
    scope = scope._replace(counts_locally=True)
    first = next(iter(parts(body)), body) if body.type == "statement_block" else body
    rewriting.marked_already.add(first.id)
    mark = "" if first.type in _UNMARKED else rewriting.mark(first, scope)
    # If the poll throws and the program catches that, the next iteration polls again.
    spend = f"$lgFuel-=$lgBatch;$lgBatch=$lgLeft=1;$lgFuel<0&&$lg.poll();{refill};"
    rewriting.edits.wrap(body, f"{{$lgLeft--;if($lgLeft);else{{{spend}{mark}}}", "}")
    return scope


def _class_field(rewriting: Rewriting, node: Node, parent: Node, scope: Scope) -> Scope:
    # The next member may lose its leading `async`. But the parser takes a modifier at the end of
    # a line for a field.
    if node.text not in (b"static", b"get", b"set", b"static get", b"static set"):
        rewriting.edits.close_at(end_of(node), ";")
    return Scope(is_strict=True)


def _class(rewriting: Rewriting, node: Node, parent: Node, scope: Scope) -> Scope:
    rewriting.edits.open_at(end_of(node) - 1, rewriting.origin(node))
    return scope._replace(is_strict=True)


def _module_statement(rewriting: Rewriting, node: Node, parent: Node, scope: Scope) -> None:
    rewriting.declarations.add(node)


# ---- Expressions ----


def _identifier(rewriting: Rewriting, node: Node, parent: Node, scope: Scope) -> None:
    name = node.text
    if name == b"arguments" and scope.borrows:
        is_key = node.type == "shorthand_property_identifier"
        rewriting.edits.replace(node, "arguments:" * is_key + "$lgArguments")
    elif name == b"await" and scope.awaits and node != parent.child_by_field_name("name"):
        raise rewriting.refuse(node, "loopglass cannot read this `await`: bracket its operand")
    elif name == b"eval":
        _eval(rewriting, node, parent)
    elif parent.type == "call_expression" and token(parent, "optional_chain"):
        rewriting.edits.wrap(node, "(0,", ")")  # QuickJS cannot compile `f?.()` inside `with`.


def _eval(rewriting: Rewriting, node: Node, parent: Node) -> None:
    """Only a direct call needs the engine's `eval`; the global one rewrites for itself."""
    if node.type == "shorthand_property_identifier":
        rewriting.edits.replace(node, "eval:globalThis.eval")
    elif parent.type != "call_expression" or token(parent, "optional_chain"):
        rewriting.edits.replace(node, "globalThis.eval")
    else:
        rewriting.edits.wrap(field(parent, "arguments"), "($lg.rewritten", ")")


def _call(rewriting: Rewriting, node: Node, parent: Node, scope: Scope) -> None:
    callee = field(node, "function")
    name = callee.child_by_field_name("property") or callee
    if rewriting.detail < Detail.PLACES or name.child_count or name.text not in _QUEUEING:
        return
    arguments = field(node, "arguments")
    given = (part for part in parts(arguments) if part.type not in ("null", "undefined"))
    callback = next(given, None) if arguments.type == "arguments" else None
    if callback and callback.type != "spread_element":
        rewriting.edits.wrap(callback, f"$lg.from({rewriting.where(name)},", ")")


def _dynamic_import(rewriting: Rewriting, node: Node, parent: Node, scope: Scope) -> None:
    rewriting.edits.replace(node, f"$lg.importer({json.dumps(rewriting.source.filename)})")


def _meta_property(rewriting: Rewriting, node: Node, parent: Node, scope: Scope) -> None:
    if node.children[0].type == "import":
        rewriting.edits.replace(node, "$lgModule.meta")
    elif scope.borrows:
        rewriting.edits.replace(node, "$lgTarget")


# ---- Functions ----


def _function(rewriting: Rewriting, node: Node, parent: Node, scope: Scope) -> Scope:
    edits, body = rewriting.edits, field(node, "body")
    flavour, is_generator = _async.flavour_of(node), bool(token(node, "*"))
    prologue, epilogue = _count(rewriting, _CALL_ITERATIONS), rewriting.origin(node, flavour)
    if flavour:
        _async.function(rewriting, node, scope)
    elif rewriting.detail == Detail.MARKS and not is_generator and not _redeclares(body):
        name = json.dumps(rewriting.name_of(node) or rewriting.nameless_label(node))
        prologue += f"$lgMarking&&$lg.enter({rewriting.where(node)},{name});try{{"
        epilogue = "}finally{$lgMarking&&$lg.leave()}" + epilogue
    if body.type == "statement_block":
        leading = directives(parts(body))
        edits.open_at(end_of(leading[-1]) if leading else body.start_byte + 1, ";" + prologue)
        edits.open_at(end_of(body) - 1, epilogue)
    else:
        edits.wrap(body, f"{{{prologue}{rewriting.mark(body, Scope())}return(", f"){epilogue}}}")
    borrows = node.type == "arrow_function" and (bool(flavour) or scope.borrows)
    return Scope(
        awaits=bool(flavour),
        yields=bool(flavour) and is_generator,
        borrows=borrows,
        is_strict=scope.is_strict or says_use_strict(body),
    )


def _redeclares(body: Node) -> bool:
    """Whether a body relies on hoisting that a `try` block around it would forbid."""
    functions = (part for part in parts(body) if part.type in _async.DECLARATIONS)
    names = [text_of(field(function, "name")) for function in functions]
    if not names:
        return False
    variables = (n for n in descendants(body, skip=OWN_THIS) if n.type == "variable_declaration")
    unique = set(names).difference(*map(bound_names, variables))
    return len(unique) < len(names)


_VISITORS: dict[str, Visitor] = {
    **dict.fromkeys(_FUNCTIONS, _function),
    **dict.fromkeys(("program", "statement_block", "switch_case", "switch_default"), _statements),
    **dict.fromkeys(
        ("for_statement", "for_in_statement", "while_statement", "do_statement"), _loop
    ),
    **dict.fromkeys(("if_statement", "else_clause"), _branches),
    **dict.fromkeys(("class", "class_declaration"), _class),
    **dict.fromkeys(("class_body", "object"), _async.methods),
    **dict.fromkeys(("import_statement", "export_statement"), _module_statement),
    **dict.fromkeys(("identifier", "shorthand_property_identifier"), _identifier),
    **dict.fromkeys(("await_expression", "unary_expression"), _async.await_),
    "call_expression": _call,
    "class_static_block": lambda *_: Scope(is_strict=True),
    "field_definition": _class_field,
    "import": _dynamic_import,
    "meta_property": _meta_property,
    "return_statement": _async.return_,
    "switch_body": _switch,
    "yield_expression": _async.yield_,
}
