"""Turns `import` and `export` statements into a table for runtime/modules.js to link."""

from __future__ import annotations

import json

from tree_sitter import Node

from ._edits import Edits, bound_names, end_of, field, parts, text_of, token


class Declarations:
    """What one module imports and exports. Each entry is a piece of JavaScript."""

    def __init__(self, edits: Edits) -> None:
        self.awaits = False  # at its top level
        self.around = "", ""  # code for before its table, and for after its body
        self._edits = edits
        self._requests: list[str] = []
        self._imports: dict[str, str] = {}  # each variable's request and name there
        self._listed: list[tuple[str, str]] = []  # the pairs in `export {a as b}`
        self._exports: list[str] = []
        self._forwards: list[str] = []

    def add(self, statement: Node) -> None:
        source = statement.child_by_field_name("source")
        if source:
            self._requests.append(self._edits.original(source))
        if statement.type == "import_statement":
            self._add_import(statement)
        elif source:
            self._add_forward(statement)
        elif clause := token(statement, "export_clause"):
            self._listed += _renames(clause, bare=True)
        else:
            self._add_declaration(statement)
            return
        self._edits.replace(statement, ";")

    def wrap(self, code: str) -> str:
        """The module as a generator: its first step yields the table, the rest is its body."""
        imports = [f"[{origin},{name}]" for name, origin in self._imports.items()]
        exports, forwards = [*self._exports], [*self._forwards]
        for old, new in self._listed:
            # An import that is exported again is still the other module's variable.
            if origin := self._imports.get(f'"{old}"'):
                forwards.append(f"[{origin},{new}]")
            else:
                exports.append(f"[{new},()=>{old}]")
        table = (
            f"awaits:{json.dumps(self.awaits)},requests:[{','.join(self._requests)}],"
            f"imports:[{','.join(imports)}],exports:[{','.join(exports)}],"
            f"forwards:[{','.join(forwards)}]"
        )
        # Imports are live bindings: getters on an object that `with` puts in scope.
        scope = "with($lgModule.scope)" if self._imports else ""
        return (
            f"(function($lgModule){{{scope}return function*(){{'use strict';"
            f"{self.around[0]}yield{{{table}}};{code}\n{self.around[1]}}}}})"
        )

    def _add_import(self, statement: Node) -> None:
        request = len(self._requests) - 1
        clause = token(statement, "import_clause")
        for part in parts(clause) if clause else []:
            if part.type == "named_imports":
                names = _renames(part)
            elif part.type == "namespace_import":
                names = [("null", _quoted(parts(part)[0]))]
            else:
                names = [('"default"', _quoted(part))]
            self._imports |= {new: f"{request},{old}" for old, new in names}

    def _add_forward(self, statement: Node) -> None:
        if clause := token(statement, "export_clause"):
            names = _renames(clause)
        elif namespace := token(statement, "namespace_export"):
            names = [("null", _quoted(namespace.children[-1]))]
        else:
            names = [("null", "null")]
        self._forwards += [f"[{len(self._requests) - 1},{old},{new}]" for old, new in names]

    def _add_declaration(self, statement: Node) -> None:
        declaration = statement.child_by_field_name("declaration")
        exported = declaration or field(statement, "value")
        start, end = statement.start_byte, exported.start_byte
        if exported.type in ("function_expression", "generator_function") and not token(
            exported, "async"
        ):
            # As a declaration it is hoisted, so that a module in a cycle can call it early.
            keyword = "function*" if token(exported, "*") else "function"
            name_end = field(exported, "parameters").start_byte
            self._edits.replace_span(start, name_end, f"{keyword} $lgDefault")
            self._exports.append('["default",$lg.defaultExport($lgDefault)]')
            return
        if declaration is None:
            # The property gives an anonymous function or class the name "default".
            self._edits.replace_span(start, end, "const $lgDefault={default:")
            self._edits.close_at(end_of(exported), "}.default;")
            self._exports.append('["default",()=>$lgDefault]')
            return
        self._edits.replace_span(start, end, "")
        for name in bound_names(declaration):
            public = "default" if token(statement, "default") else name
            self._exports.append(f'["{public}",()=>{name}]')


def _quoted(name: Node) -> str:
    return text_of(name) if name.type == "string" else f'"{text_of(name)}"'


def _renames(clause: Node, *, bare: bool = False) -> list[tuple[str, str]]:
    """The pairs in `{a as b, c}`, quoted, except for the first of each if `bare`."""
    names = [(field(item, "name"), item.child_by_field_name("alias")) for item in parts(clause)]
    return [(text_of(old) if bare else _quoted(old), _quoted(new or old)) for old, new in names]
