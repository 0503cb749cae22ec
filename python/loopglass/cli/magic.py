"""The `%%loopglass` cell magic: the cell is the script, and its value is the trace."""

from __future__ import annotations

import argparse
import ast
import functools
import itertools
import linecache
import re
import shlex
from collections.abc import Callable, Iterator
from types import CodeType
from typing import TYPE_CHECKING, Any, NoReturn

from IPython.core.error import UsageError
from IPython.display import display

from ..api.simulation import simulate
from ..binding.hosts import HOSTS
from ..errors import HostError, ProgramError
from ..running.diagnosis import users_frames
from .advice import with_flags
from .program_files import host_for

if TYPE_CHECKING:
    from ..api import Loop
    from ..api.trace import Trace

_ASYNC_FUNCTION = "__async_function__"
# A script's own `close` or `step` is likelier than a wish to drive the loop from inside.
# `random` is likelier to be the notebook's module than `loop.random`.
_NOT_GLOBALS = {"run", "step", "advance", "close", "random"}
# As globals these would keep the value that they had at the start.
_READINGS = {"now", "phase", "trace", "closed", "host", "clock", "backend", "backend_reason"}
_JAVASCRIPT = re.compile(r"\bconsole\.log\(|=>|\bfunction\s*\w*\(|\bsetTimeout\(")
_cell_numbers = itertools.count(1)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}\n{self.format_usage().strip()}")


def _parser() -> _Parser:
    parser = _Parser(
        prog="%%loopglass",
        add_help=False,
        description="Simulate the cell as a script and show its trace. The loop is `loop`, its "
        "names (set_timeout, Promise, ...) are globals, and `await` works at the top level.",
    )
    parser.add_argument("--host", choices=HOSTS, help="whose order to follow")
    parser.add_argument("--js", action="store_true", help="the cell is JavaScript")
    parser.add_argument("--ts", action="store_true", help="the cell is TypeScript")
    parser.add_argument("--until", type=float, metavar="MS", help="stop at this time")
    parser.add_argument("--max-steps", type=int, metavar="N", help="stop a runaway here")
    parser.add_argument("--timeout", type=float, metavar="SECONDS", help="for one step")
    parser.add_argument("--seed", type=int, help="pick one of the possible orders at random")
    parser.add_argument(
        "--no-costs",
        dest="costs",
        action="store_const",
        const=False,
        help="code and printing take no time",
    )
    parser.add_argument("--options", metavar="NAME", help="a dict of more options for simulate")
    return parser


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
    """Stands for a name of the other host, so that using it raises the error that says so."""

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


def python_program(source: str, notebook_names: dict[str, Any]) -> Callable[[Loop], Any]:
    """A `main` that runs the source, which can read the notebook's names but not rebind them."""
    file = f"<loopglass cell {next(_cell_numbers)}>"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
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


def _refuse_javascript(error: BaseException, cell: str) -> None:
    if found := _JAVASCRIPT.search(cell):
        raise UsageError(
            f"{error}. `{found[0]}` is JavaScript: for that, start the cell with %%loopglass --js"
        ) from None


def register(shell: Any) -> None:
    """Adds `%%loopglass` to an IPython shell."""
    parser = _parser()

    def loopglass(line: str, cell: str) -> Trace:
        __tracebackhide__ = True
        given = vars(parser.parse_args(shlex.split(line, comments=True)))
        is_javascript, options_name = given.pop("js"), given.pop("options")
        is_typescript = given.pop("ts")
        more = shell.user_ns.get(options_name) if options_name else {}
        if not isinstance(more, dict):
            raise UsageError(f"--options needs the name of a dict, and {options_name} is not one")
        options = more | {name: value for name, value in given.items() if value is not None}
        source = "\n" + cell  # the magic's own line is line 1
        main: Callable[[Loop], Any]
        if is_javascript or is_typescript:
            from ..js import program

            main = program(source, filename="program.ts" if is_typescript else "program.js")
            if "host" not in options:
                options["host"] = host_for(main, has_routes="routes" in options)
        else:
            try:
                main = python_program(source, shell.user_ns)
            except SyntaxError as error:
                _refuse_javascript(error, cell)
                raise
        try:
            return simulate(main, **options)
        except ProgramError as error:
            display(error.trace)  # type: ignore[no-untyped-call]
            cause = error.__cause__ or error
        if isinstance(cause, NameError) and cause.name in ("console", "setTimeout"):
            _refuse_javascript(cause, cell)
        if isinstance(cause, HostError | ProgramError):
            cause.args = (with_flags(cause),)
        raise cause.with_traceback(users_frames(cause))

    loopglass.__doc__ = parser.format_help()
    shell.register_magic_function(loopglass, "cell")
