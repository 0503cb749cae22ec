"""The `%%loopglass` cell magic: the cell is the script, and its value is the trace."""

from __future__ import annotations

import argparse
import re
import shlex
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

from IPython.core.error import UsageError
from IPython.display import display

from ..api.simulation import simulate
from ..binding.hosts import HOSTS
from ..errors import HostError, ProgramError
from ..running.diagnosis import users_frames
from .advice import with_flags
from .cells import python_program
from .program_files import host_for
from .settings import add_host_options, hosts_to_compare, with_rules

if TYPE_CHECKING:
    from ..api import Loop
    from ..api.trace import Trace
    from ..experiments.comparison import Comparison

_JAVASCRIPT = re.compile(r"\bconsole\.log\(|=>|\bfunction\s*\w*\(|\bsetTimeout\(")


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
    add_host_options(parser.add_argument)
    parser.add_argument("--js", action="store_true", help="the cell is JavaScript")
    parser.add_argument("--ts", action="store_true", help="the cell is TypeScript")
    parser.add_argument("--html", action="store_true", help="the cell is a page")
    parser.add_argument("--click", action="append", metavar="SELECTOR@MS", help="a user's click")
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


def _refuse_javascript(error: BaseException, cell: str) -> None:
    if found := _JAVASCRIPT.search(cell):
        raise UsageError(
            f"{error}. `{found[0]}` is JavaScript: for that, start the cell with %%loopglass --js"
        ) from None


def _words_of(line: str) -> list[str]:
    """A `#` starts a comment, unless it starts the selector of a click."""
    return shlex.split(re.sub(r"(--click[= ]\s*)#", r"\1\\#", line), comments=True)


def register(shell: Any) -> None:
    """Adds `%%loopglass` to an IPython shell."""
    parser = _parser()

    def loopglass(line: str, cell: str) -> Trace | Comparison:
        __tracebackhide__ = True
        given = vars(parser.parse_args(_words_of(line)))
        suffixes = [suffix for suffix in ("js", "ts", "html") if given.pop(suffix)]
        options_name, clicks = given.pop("options"), given.pop("click") or ()
        if clicks and not suffixes:
            raise UsageError("--click goes with --html or --js: Python calls loop.user.click()")
        rules, rivals = given.pop("rules"), given.pop("compare")
        more = shell.user_ns.get(options_name) if options_name else {}
        if not isinstance(more, dict):
            raise UsageError(f"--options needs the name of a dict, and {options_name} is not one")
        options = more | {name: value for name, value in given.items() if value is not None}
        source = "\n" + cell  # the magic's own line is line 1
        main: Callable[[Loop], Any]
        if suffixes:
            from ..js import program

            main = program(source, filename=f"program.{suffixes[-1]}", click=clicks)
            if "host" not in options:
                options["host"] = host_for(main, has_routes="routes" in options)
        else:
            try:
                main = python_program(source, shell.user_ns, host=options.get("host"))
            except SyntaxError as error:
                _refuse_javascript(error, cell)
                raise
        try:
            options["host"] = with_rules(options.get("host", "node"), rules)
        except (TypeError, ValueError) as error:
            raise UsageError(f"--rule: {error}") from None
        if rivals is not None:
            from ..experiments.comparison import compare

            return compare(main, hosts_to_compare(rivals, options.pop("host")), **options)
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
