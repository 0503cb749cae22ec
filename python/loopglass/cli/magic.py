"""The `%%loopglass` cell magic: the cell is the script, and its value is the trace."""

from __future__ import annotations

import argparse
import keyword
import re
import shlex
from typing import TYPE_CHECKING, Any, NoReturn

from IPython.core.error import UsageError
from IPython.display import display

from ..api.simulation import simulate
from ..api.trace import Trace
from ..binding.hosts import HOSTS
from ..errors import HostError, ProgramError, Runaway
from ..running.diagnosis import users_frames
from .advice import with_flags
from .cells import python_program
from .mistakes import explained
from .program_files import Main, NotAProgram, host_for
from .settings import add_run_options, hosts_to_compare, with_rules

if TYPE_CHECKING:
    from ..experiments.comparison import Comparison

_JAVASCRIPT = re.compile(r"\bconsole\.log\(|=>|\bfunction\s*\w*\(|^\s*(const|let) \w", re.M)
_INTERVAL = re.compile(r"\bset(Interval|_interval)\b")
# An interval that is never cleared is no mistake, so such a cell stops early and says so.
_STEPS_WITH_AN_INTERVAL = 10_000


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
    add_run_options(parser.add_argument)
    parser.add_argument("--js", action="store_true", help="the cell is JavaScript")
    parser.add_argument("--ts", action="store_true", help="the cell is TypeScript")
    parser.add_argument("--html", action="store_true", help="the cell is a page")
    parser.add_argument("--name", help="keep the program in this variable, for explore and others")
    parser.add_argument("--no-run", action="store_true", help="only name it, as for a question")
    parser.add_argument("--options", metavar="NAME", help="a dict of more options for simulate")
    return parser


def _refuse_javascript(error: BaseException, cell: str) -> None:
    if found := _JAVASCRIPT.search(cell):
        raise UsageError(
            f"{error}. `{found[0]}` is JavaScript: for that, start the cell with %%loopglass --js"
        ) from None


def _words_of(line: str) -> list[str]:
    """A `#` starts a comment, unless it starts the selector of a click."""
    try:
        return shlex.split(re.sub(r"(--click[= ]\s*)#", r"\1\\#", line), comments=True)
    except ValueError as error:
        raise UsageError(str(error)) from None


def _check_naming(name: str | None, no_run: bool, others: dict[str, Any]) -> None:
    if name is not None and (not name.isidentifier() or keyword.iskeyword(name)):
        raise UsageError(f"--name needs a name for a variable, and {name!r} is not one")
    if no_run and name is None:
        raise UsageError("--no-run goes with --name, or the cell would do nothing")
    if no_run and any(value is not None for value in others.values()):
        raise UsageError("--no-run takes no options of a run: give them to the call that runs it")


def _fit_to_cell(trace: Trace) -> Trace:
    """Makes the advice in the player and the table name the cell's flags, and not keywords."""
    if trace.stopped:
        trace.stopped = re.sub("^(It was stopped at )until=", r"\1--until ", trace.stopped)
        trace.stopped = with_flags(trace.stopped)
    trace.notes[:] = map(with_flags, trace.notes)
    return trace


def _goes_on(error: Runaway) -> bool:
    """Whether an interval is what kept it going."""
    recent = error.trace.steps[-_STEPS_WITH_AN_INTERVAL // 2 :]
    return not error.timed_out and any(step.role == "interval" for step in recent)


def _simulate(main: Main, source: str, options: dict[str, Any]) -> Trace:
    if options.keys() & {"until", "max_steps"} or not _INTERVAL.search(source):
        return simulate(main, **options)
    try:
        return simulate(main, max_steps=_STEPS_WITH_AN_INTERVAL, **options)
    except Runaway as error:
        if error.trace.errors or not _goes_on(error):
            raise
        error.trace.stopped = (
            f"It goes on: an interval was still repeating after {_STEPS_WITH_AN_INTERVAL:,} steps. "
            "Clear it, or choose an end with --until MS or --max-steps N."
        )
        print(error.trace.stopped)
        return error.trace


def _run(
    main: Main, source: str, rivals: list[str] | None, options: dict[str, Any]
) -> Trace | Comparison:
    if rivals is None:
        return _fit_to_cell(_simulate(main, source, options))
    from ..experiments.comparison import compare

    if "until" not in options and _INTERVAL.search(source):
        options.setdefault("max_steps", _STEPS_WITH_AN_INTERVAL)
    return compare(main, hosts_to_compare(rivals, options.pop("host")), **options)


def _shown(error: BaseException, source: str, is_python: bool) -> BaseException:
    """Displays the steps up to an error, and gives what the cell should raise."""
    trace = getattr(error, "trace", None)
    if trace is not None:
        display(_fit_to_cell(trace))  # type: ignore[no-untyped-call]
    cause = (error.__cause__ or error) if isinstance(error, ProgramError) else error
    is_console = isinstance(cause, NameError) and cause.name == "console"
    if is_python and (is_console or isinstance(cause, SyntaxError)):
        _refuse_javascript(cause, source)
    if isinstance(cause, HostError | ProgramError):
        cause.args = (with_flags(cause),)
    return explained(cause, source, is_python, trace).with_traceback(users_frames(cause))


def register(shell: Any) -> None:
    """Adds `%%loopglass` to an IPython shell."""
    parser = _parser()

    def run_cell(given: dict[str, Any], source: str, suffix: str) -> Trace | Comparison | None:
        name, no_run, clicks = given.pop("name"), given.pop("no_run"), given.pop("click") or ()
        if clicks and suffix == "py":
            raise UsageError("--click goes with --html or --js: Python calls loop.user.click()")
        # A cell for asyncio is compiled in another way, so that host matters without a run.
        compiles = given["host"] and HOSTS[given["host"]].program_class
        _check_naming(name, no_run, given | ({"host": None} if compiles else {}))
        options_name, rules, rivals = given.pop("options"), given.pop("rules"), given.pop("compare")
        more = shell.user_ns.get(options_name) if options_name else {}
        if not isinstance(more, dict):
            raise UsageError(f"--options needs the name of a dict, and {options_name} is not one")
        options = more | {key: value for key, value in given.items() if value is not None}
        main: Main
        if suffix == "py":
            main = python_program(source, shell.user_ns, host=options.get("host"))
        else:
            from ..js import program

            main = program(source, filename=f"program.{suffix}", click=clicks)
        if name:
            shell.user_ns[name] = main
        if no_run:
            return None
        if "host" not in options:
            options["host"] = host_for(main, has_routes="routes" in options)
        options["host"] = with_rules(options["host"], rules)
        return _run(main, source, rivals, options)

    def loopglass(line: str, cell: str) -> Trace | Comparison | None:
        __tracebackhide__ = True
        given = vars(parser.parse_args(_words_of(line)))
        suffix = ["py", *(suffix for suffix in ("js", "ts", "html") if given.pop(suffix))][-1]
        source = "\n" + cell  # the magic's own line is line 1
        try:
            return run_cell(given, source, suffix)
        except (ProgramError, SyntaxError, KeyboardInterrupt) as error:
            failure = error
        # These are about the cell's options: the program's own errors come as ProgramError.
        except (NotAProgram, ImportError, TypeError, ValueError) as error:
            raise UsageError(with_flags(error)) from None
        raise _shown(failure, source, suffix == "py")

    loopglass.__doc__ = parser.format_help()
    shell.register_magic_function(loopglass, "cell")
