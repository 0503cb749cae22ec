"""Python as a script: a notebook's cell, or the playground's text, with the loop's names global."""

from __future__ import annotations

import ast
import functools
import itertools
import linecache
from collections.abc import Callable, Iterator
from types import CodeType
from typing import Any

from ..api import Loop
from ..binding.hosts import traits_of
from ..errors import HostError

_ASYNC_FUNCTION = "__async_function__"
# A script's own `close` or `step` is likelier than a wish to drive the loop from inside.
# `random` is likelier to be the notebook's module than `loop.random`.
_NOT_GLOBALS = {"run", "step", "advance", "close", "random"}
# As globals these would keep the value that they had at the start.
_READINGS = {"now", "phase", "trace", "closed", "host", "clock", "backend", "backend_reason"}
_cell_numbers = itertools.count(1)


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes of a function, without those of the functions inside it."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)):
            yield child
            yield from _own_nodes(child)


def _make_async_functions_eager(tree: ast.Module) -> None:
    for node in ast.walk(tree):
        if not isinstance(node, ast.AsyncFunctionDef):
            continue
        is_generator = any(isinstance(inner, ast.Yield) for inner in _own_nodes(node))
        names = [ast.unparse(decorator) for decorator in node.decorator_list]
        if is_generator or any(name.split(".")[-1] == "async_function" for name in names):
            continue
        # On the line of the `def`, so that the player shows no line that the cell lacks.
        node.decorator_list.append(ast.copy_location(ast.Name(_ASYNC_FUNCTION, ast.Load()), node))


class _OtherHosts:
    """Stands for a name of another host, so that using it raises the error that says so."""

    def __init__(self, loop: Loop, name: str) -> None:
        self._look_up = functools.partial(getattr, loop, name)

    def __call__(self, *_: object, **__: object) -> Any:
        return self._look_up()

    def __getattr__(self, _: str) -> Any:
        return self._look_up()


def _names_of(loop: Loop, wanted: set[str]) -> dict[str, Any]:
    names: dict[str, Any] = {"loop": loop, _ASYNC_FUNCTION: loop.async_function}
    for name in wanted.intersection(dir(loop)) - _NOT_GLOBALS - _READINGS:
        try:
            names[name] = getattr(loop, name)
        except HostError:
            names[name] = _OtherHosts(loop, name)
    return names


def _run_script(code: CodeType, notebook: dict[str, Any], wanted: set[str], loop: Loop) -> Any:
    return eval(code, notebook | _names_of(loop, wanted))  # a coroutine if the cell awaits


def python_program(
    source: str, notebook_names: dict[str, Any], file: str = "", host: object = None
) -> Callable[[Loop], Any]:
    """A `main` that runs the source, which can read the notebook's names but not rebind them."""
    file = file or f"<loopglass cell {next(_cell_numbers)}>"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    if host is not None and traits_of(host).program_class:
        from ..asyncio.script import from_cell

        return from_cell(source, file, notebook_names)
    tree = ast.parse(source, file)
    _make_async_functions_eager(tree)
    code = compile(tree, file, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    code = code.replace(co_name="script")
    # Some of the loop's names import a lot at first use, so only those in the cell are fetched.
    wanted = {
        node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id[0] != "_"
    }
    main = functools.partial(_run_script, code, notebook_names, wanted)
    main.__code__ = code  # type: ignore[attr-defined] # gives the first step its location
    return main
