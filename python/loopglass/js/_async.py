"""Rewrites async code into generators, which runtime/coroutines.js drives."""

from __future__ import annotations

import json
from itertools import takewhile

from tree_sitter import Node

from ._edits import bound_names, descendants, end_of, field, parts, text_of, token, unescaped
from ._rewriting import Rewriting, Scope
from ._syntax import uses

DECLARATIONS = ("function_declaration", "generator_function_declaration")
_YIELD = 1  # See runtime/generators.js.
_HOME = "__proto__:$lg.home(k=>super[k],(k,v)=>super[k]=v),"
_ASSIGNED_FIELD = {
    "assignment_expression": "left",
    "augmented_assignment_expression": "left",
    "for_in_statement": "left",
    "update_expression": "argument",
}
_OPEN_RESOURCES = "const $lgResources=$lg.resources();try{"
_CLOSE_RESOURCES = (
    "}catch($lgError){$lgResources.fail($lgError)}finally{yield*$lgResources.dispose()}"
)


def _wrapper_of(function: Node) -> str:
    return "$lg.asyncGenerator" if token(function, "*") else "$lg.async"


def flavour_of(function: Node) -> str:
    if not token(function, "async"):
        return ""
    return "AsyncGenerator" if token(function, "*") else "Async"


# ---- Functions ----


def function(rewriting: Rewriting, node: Node, scope: Scope) -> None:
    """Makes an async function a generator, and has a shell put around that."""
    edits, star = rewriting.edits, token(node, "*")
    keyword = token(node, "async")
    assert keyword
    if node.type in DECLARATIONS:  # See `hoisted`.
        edits.replace_span(keyword.start_byte, field(node, "name").start_byte, "function* ")
    elif node.type != "method_definition":
        _expression(rewriting, node, scope)
    elif field(node, "name").type != "private_property_identifier":  # See `methods`.
        edits.replace(keyword, "" if star else "*")
    else:  # A private method can't be replaced, so it makes its shell for each call.
        edits.replace_span(keyword.start_byte, field(node, "name").start_byte, "")
        before, after = _body_as_method(rewriting, node)
        counted = takewhile(_counts_in_length, parts(field(node, "parameters")))
        names = ",".join(f"$lg{number}" for number, _ in enumerate(counted))
        head = f"({names}){{return $lg.apply({_wrapper_of(node)}({before}"
        edits.open_at(field(node, "parameters").start_byte, head)
        edits.close_at(end_of(node), f"{after}),this,arguments){rewriting.origin(node)}}}")


def _counts_in_length(parameter: Node) -> bool:
    return parameter.type not in ("assignment_pattern", "rest_pattern")


def _body_as_method(rewriting: Rewriting, node: Node) -> tuple[str, str]:
    """What goes around `(a) {…}` to give a generator that has a name and binds none."""
    name = json.dumps(rewriting.name_of(node))
    return f"{{{_HOME if uses(node, 'super') else ''}*{name}", f"}}[{name}]"


def _expression(rewriting: Rewriting, node: Node, scope: Scope) -> None:
    edits = rewriting.edits
    parameters = node.child_by_field_name("parameters") or field(node, "parameter")
    before, after = _body_as_method(rewriting, node)
    is_arrow = node.type == "arrow_function"
    after += ",()=>this" if is_arrow and uses(node, "this", "super", "eval") else ",null"
    naming = rewriting.naming(node)
    if naming and naming.type in ("member_expression", "subscript_expression"):
        after += ',""'  # Its steps are called `a.b`, but the language gives it no name.
    before, after = f"{_wrapper_of(node)}({before}", f"{after})"
    if is_arrow:
        edits.replace_span(end_of(parameters), field(node, "body").start_byte, "")
        if not scope.borrows and uses(node, "arguments", "target"):
            lent = "typeof arguments=='undefined'?void 0:arguments"
            lent += ",new.target" if uses(node, "target") else ""
            before, after = f"(($lgArguments,$lgTarget)=>{before}", f"{after})({lent})"
    elif name := node.child_by_field_name("name"):
        before, after = _bound_to_itself(rewriting, node, name, before, after, scope)
    edits.replace_span(node.start_byte, parameters.start_byte, f"({before}")
    edits.close_at(end_of(node), f"{after})")
    if parameters.type == "identifier":
        edits.wrap(parameters, "(", ")")


def _bound_to_itself(
    rewriting: Rewriting, node: Node, name_node: Node, before: str, after: str, scope: Scope
) -> tuple[str, str]:
    """A function expression knows itself by its name, which can't be assigned."""
    name = rewriting.edits.original(name_node)
    if not scope.is_strict and ("eval" in text_of(node) or _may_assign(node, name_node)):
        # Only `with` has a binding that sloppy code may assign to in vain.
        binding = f"with({{__proto__:null,get {name}(){{return $lgSelf}}}})"
        return f"($lgSelf=>{{{binding}return $lgSelf={before}", f"{after}}})()"
    return f"(()=>{{const {name}={before}", f"{after};return {name}}})()"


def _may_assign(function: Node, name: Node) -> bool:
    targets = (
        field(node, _ASSIGNED_FIELD[node.type])
        for node in descendants(function)
        if node.type in _ASSIGNED_FIELD
    )
    assigned = (one for target in targets for one in bound_names(target))
    return unescaped(text_of(name)) in map(unescaped, assigned)


def hoisted(rewriting: Rewriting, statements: list[Node]) -> str:
    """Code for the start of a scope, which puts shells around the functions declared in it."""
    declared = (node.child_by_field_name("declaration") or node for node in statements)
    latest = {
        rewriting.edits.original(field(node, "name")): node
        for node in declared
        if node.type in DECLARATIONS
    }
    return "".join(
        f";void({name}={_wrapper_of(node)}({name}));"
        for name, node in latest.items()
        if token(node, "async")
    )


def methods(rewriting: Rewriting, node: Node, parent: Node, scope: Scope) -> None:
    """Has shells put around the async methods of an object or a class, once it is made."""
    if not any(part.type == "method_definition" and token(part, "async") for part in parts(node)):
        return
    if node.type == "object":
        rewriting.edits.wrap(node, " $lg.methods(", ")")
    else:
        block = "static{$lg.methods(this);$lg.methods(this.prototype)}"
        rewriting.edits.open_at(node.start_byte + 1, block)


# ---- Awaiting and yielding ----


def await_(rewriting: Rewriting, node: Node, parent: Node, scope: Scope) -> None:
    if scope.awaits and rewriting.starts_with(node, "await"):
        rewriting.declarations.awaits |= scope.is_top
        rewriting.edits.replace_span(node.start_byte, node.start_byte + len("await"), "(yield[")
        rewriting.edits.close_at(end_of(node), f",{rewriting.where(node)}])")


def yield_(rewriting: Rewriting, node: Node, parent: Node, scope: Scope) -> None:
    if scope.awaits and not scope.yields:
        raise rewriting.refuse(node, "loopglass does not support a variable named `yield` here")
    if not scope.yields:
        return
    edits, where = rewriting.edits, rewriting.where(node)
    if star := token(node, "*"):
        edits.replace_span(node.start_byte, star.end_byte, f"yield*$lg.delegate({where},")
        edits.close_at(end_of(node), ")")
    elif parts(node):
        edits.replace(node.children[0], "(yield[")
        edits.close_at(end_of(node), f",{where},{_YIELD}])")
    else:
        edits.replace(node.children[0], f"yield[void 0,{where},{_YIELD}]")


def return_(rewriting: Rewriting, node: Node, parent: Node, scope: Scope) -> None:
    if scope.yields and (values := parts(node)):
        rewriting.edits.wrap(values[0], " yield[(", f"),{rewriting.where(node)}]")


def for_await(rewriting: Rewriting, node: Node, keyword: Node, scope: Scope) -> None:
    """Each round becomes a for-of over one value: see ForAwait in runtime/iteration.js."""
    rewriting.declarations.awaits |= scope.is_top
    edits, where = rewriting.edits, rewriting.where(node)
    edits.wrap(
        rewriting.with_labels(node),
        f"{{const $lgLoop=$lg.forAwait({where});try{{while($lgLoop.going)",
        "}catch($lgError){yield*$lgLoop.abandon();throw $lgError}finally{yield*$lgLoop.close()}}",
    )
    edits.replace(keyword, "")
    if text_of(left := field(node, "left")) == "async" and not node.child_by_field_name("kind"):
        edits.wrap(left, "(", ")")  # A plain for-of can't start with that word.
    opening = " $lgLoop.round(yield[($lgLoop.opened??$lgLoop.open("
    edits.wrap(field(node, "right"), opening, f")).ask(),{where}])")


# ---- `await using`. The engine does plain `using` itself, except beside one of these. ----


def _is_await_using(rewriting: Rewriting, node: Node) -> bool:
    return node.type == "lexical_declaration" and rewriting.starts_with(node, "await")


def _register(rewriting: Rewriting, declaration: Node) -> None:
    edits, declarators = rewriting.edits, parts(declaration)
    is_async = json.dumps(_is_await_using(rewriting, declaration))
    edits.replace_span(declaration.start_byte, declarators[0].start_byte, "const ")
    for declarator in declarators:
        # The property gives an anonymous function or class the variable's name.
        name = edits.original(field(declarator, "name"))
        opening = f"$lgResources.use({is_async},{rewriting.where(declarator)},{{{name}:"
        edits.wrap(field(declarator, "value"), opening, f"}}.{name})")


def resources(rewriting: Rewriting, statements: list[Node]) -> tuple[str, str]:
    """What to put around these statements, before `register`, to dispose of their resources."""
    is_needed = any(_is_await_using(rewriting, statement) for statement in statements)
    return (_OPEN_RESOURCES, _CLOSE_RESOURCES) if is_needed else ("", "")


def register(rewriting: Rewriting, statements: list[Node], scope: Scope) -> None:
    rewriting.declarations.awaits |= scope.is_top
    for statement in statements:
        if statement.type == "using_declaration" or _is_await_using(rewriting, statement):
            _register(rewriting, statement)


def loop_resources(rewriting: Rewriting, loop: Node, scope: Scope) -> None:
    edits = rewriting.edits
    if initializer := loop.child_by_field_name("initializer"):
        before, after = resources(rewriting, [initializer])
        if before:
            edits.wrap(rewriting.with_labels(loop), "{" + before, after + "}")
            register(rewriting, [initializer], scope)
    elif (kind := loop.child_by_field_name("kind")) and rewriting.starts_with(kind, "await"):
        rewriting.declarations.awaits |= scope.is_top
        name = field(loop, "left")
        edits.replace_span(kind.start_byte, name.start_byte, "const ")
        use = f"$lgResources.use(true,{rewriting.where(loop)},{edits.original(name)});"
        edits.wrap(field(loop, "body"), "{" + _OPEN_RESOURCES + use, _CLOSE_RESOURCES + "}")
