"""What a cell shows for an error: the student's own lines, the error, and what to do about it."""

from __future__ import annotations

import re
import traceback

from ..api import Loop
from ..api.trace import Trace
from ..errors import ProgramError
from ..running.diagnosis import advice_for, python_spelling
from ..trace.failures import error_text
from ..trace.watch import is_library
from .advice import with_flags

_LINES_SHOWN = 4
_LONGEST_LINE = 200
_PLACE_IN_CELL = re.compile(r"\bprogram\.(?:js|ts|html)(?::|, line )(\d+)")
_PYTHON = re.compile(r"^\s*(async )?def \w+\(|\blambda\b.*:", re.MULTILINE)
_ASYNC_NAME = re.compile(r"\basync\s+function\s+(\w+)|(\w+)\s*=\s*async\b")
_INTERRUPTED = "KeyboardInterrupt: you stopped the cell. The player has the steps up to there."


class CellSyntaxError(Exception):
    """Stands for a SyntaxError, above which IPython would insist on listing every frame."""


def _quoted(number: int, text: str, function: str = "") -> str:
    place = f"{function}, line {number}" if function else f"line {number}"
    return f"{place}: {text.strip()[:_LONGEST_LINE]}"


def _line_of(source: str, number: int) -> str:
    return "".join(source.split("\n")[number - 1 : number])


def _function(frame: traceback.FrameSummary) -> str:
    """A line number alone would seem to be one of this cell's."""
    return "" if frame.filename.startswith("<loopglass cell") else f"in {frame.name}"


def _python_lines(error: BaseException) -> list[str]:
    return [
        _quoted(frame.lineno or 0, frame.line or "", _function(frame))
        for frame in traceback.extract_tb(error.__traceback__)
        if not is_library(frame.filename)
    ]


def _last_line(trace: Trace | None, source: str) -> list[str]:
    """The last line that was recorded, for an error that has no frame of the program's."""
    calls = trace.calls_of(-1) if trace and trace.steps else []
    numbers = [
        call.lines[-1]
        for call in calls
        if call.lines and call.location and str(call.location).startswith(("cell:", "program."))
    ]
    return [_quoted(number, _line_of(source, number)) for number in numbers[-1:]]


def _python_advice(error: BaseException) -> str:
    if isinstance(error, NameError) and (name := error.name):
        if name in dir(Loop):
            return f"In a cell it is loop.{name}"
        if ours := python_spelling(name, Loop):
            return f"In Python it is spelt {ours}. For JavaScript, use %%loopglass --js"
    if isinstance(error, SyntaxError) and "'await' outside" in error.msg:
        return "Write `async def` for a function that awaits"
    return advice_for(error)


def _unawaited(source: str, line: str) -> str | None:
    """What the line uses as a value, though the source shows it to be a promise."""
    own = [first or second for first, second in _ASYNC_NAME.findall(source)]
    call = rf"(?:{'|'.join(['fetch', 'new Promise', r'[a-z]+[.](?:json|text)', *own])})\("
    names = re.findall(rf"(\w+)\s*=\s*{call}", source)
    promise = "|".join([rf"{call}[^()]*\)", *names])
    found = re.search(rf"(?<![\w.])({promise})\.(?!then\b|catch\b|finally\b)", line)
    return found[1] if found else None


def _javascript_advice(text: str, source: str, line: str) -> str:
    if text.startswith("SyntaxError") and _PYTHON.search(line):
        return "That is Python: for that, start the cell with %%loopglass alone"
    if (name := re.match(r"ReferenceError: (\w+_\w+) is not", text)) and name[1] in dir(Loop):
        theirs = re.sub("_([a-z])", lambda letter: letter[1].upper(), name[1])
        return f"In JavaScript it is spelt {theirs.replace('nextTick', 'process.nextTick')}"
    if text.startswith("TypeError") and (promise := _unawaited(source, line)):
        return f"`{promise}` is a promise, and not yet its value: is an `await` missing?"
    if text.startswith('TypeError: The "callback" argument'):
        return "Pass the function itself, as in f or () => f(1), and not the result of calling it"
    return ""


def _report(error: BaseException, source: str, is_python: bool, trace: Trace | None) -> list[str]:
    if isinstance(error, ProgramError):  # These name their line, and say what to do.
        return [f"{type(error).__name__}: {with_flags(error)}"]
    if isinstance(error, KeyboardInterrupt):
        lines = _python_lines(error) or _last_line(trace, source)
        return [*lines[-1:], _INTERRUPTED if trace else "KeyboardInterrupt: you stopped the cell."]
    if isinstance(error, SyntaxError) and not trace:
        line = _line_of(source, error.lineno or 1)
        lines, text = [_quoted(error.lineno or 1, line)], f"{type(error).__name__}: {error.msg}"
    elif type(error).__name__ == "JavaScriptError":
        numbers = [int(number) for number in _PLACE_IN_CELL.findall(str(error))]
        lines = [_quoted(number, _line_of(source, number)) for number in reversed(numbers)]
        line = _line_of(source, numbers[0]) if numbers else ""
        text = str(error).partition("\n    at ")[0]
    else:
        lines, text, line = _python_lines(error), error_text(error), ""
    advice = _python_advice(error) if is_python else _javascript_advice(text, source, line)
    lines = list(dict.fromkeys(reversed(lines)))[:_LINES_SHOWN][::-1]
    return [*lines, with_flags(text), *filter(None, [advice])]


def explained(
    error: BaseException, source: str, is_python: bool, trace: Trace | None
) -> BaseException:
    """The error to raise from the cell. IPython shows it as a few lines, with no traceback."""
    lines = _report(error, source, is_python, trace)
    if isinstance(error, SyntaxError):
        error = CellSyntaxError(str(error))
    vars(error)["_render_traceback_"] = lines.copy
    return error
