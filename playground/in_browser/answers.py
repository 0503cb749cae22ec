"""What the playground's buttons do. It runs under Pyodide, and goes the way of the command."""

from __future__ import annotations

import argparse
import ast
import contextlib
import io
import json
import linecache
import re
import shlex
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any, NoReturn

import loopglass as lg
from loopglass.cli.advice import with_flags
from loopglass.cli.cells import python_program
from loopglass.cli.options import given, make_parser, parse
from loopglass.cli.program_files import Main, NotAProgram, load_program
from loopglass.cli.running import SIMULATION_KEYWORDS, complete_options
from loopglass.cli.settings import hosts_to_compare
from loopglass.cli.showing import show_error
from loopglass.trace.table import counted

from . import hints, pbkdf2

Answer = dict[str, Any]

# The page shows this much of the output, and the player has the rest.
MAX_OUTPUT_LINES = 1000
# The command's other options concern files, a terminal or the real clock, or are controls here.
_OFFERED = {*SIMULATION_KEYWORDS, "schedule", "rules", "click", "max_runs", "only"} - {"host"}
# A visitor waits for less than the command would, and can ask for more.
_LIMITS = ("--max-steps", "10000", "--timeout", "10")
_LIBRARY_FRAME = re.compile(r'^[ |]+File "/.*\n(?:(?: +\|)? {4,}.*\n)*', re.MULTILINE)
_FOLDER = Path(tempfile.gettempdir(), "playground")


class Refusal(Exception):
    """The options ask for something that can't be done."""


def _refuse(message: str) -> NoReturn:
    raise Refusal(f"Options: {message}")


def _options(path: Path, request: dict[str, str]) -> argparse.Namespace:
    try:
        words = shlex.split(request["options"])
    except ValueError as error:
        _refuse(str(error).lower())
    parser = make_parser()
    parser.error, parser.allow_abbrev = _refuse, False  # type: ignore[method-assign]
    offered = [action.option_strings[0] for action in parser._actions if action.dest in _OFFERED]
    for word in words[: words.index("--")] if "--" in words else words:
        if re.match(r"--?[a-z]", word) and word.partition("=")[0] not in offered:
            _refuse(f"there is no {word} here. There is: {', '.join(offered)}")
    host = ["--host", request["host"]] if request["host"] else []
    searching = ["--explore"] if request["action"] == "explore" else []
    return parse(parser, [str(path), *host, *searching, *_LIMITS, *words])


def _is_file_style(source: str) -> bool:
    """Whether Python defines main(loop), as for the command, or is a script, as in a notebook."""
    flags = ast.PyCF_ONLY_AST | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    try:
        tree = compile(source, "", "exec", flags)
    except SyntaxError:
        return False  # Loading it will say where.
    return any(
        isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        and node.name == "main"
        and [parameter.arg for parameter in node.args.args][:1] == ["loop"]
        for node in tree.body
    )


def _load(path: Path, source: str, options: argparse.Namespace) -> Main:
    is_script = path.suffix == ".py" and not _is_file_style(source)
    if is_script and (options.click or options.arguments):
        _refuse("a Python script takes neither --click nor arguments")
    # A script too: Python takes the line of a SyntaxError from the file.
    path.parent.mkdir(exist_ok=True)
    path.write_text(source, "utf-8", "replace")
    if is_script:
        return python_program(source, {"__name__": "__main__"}, str(path), options.host)
    linecache.cache.pop(str(path), None)
    return load_program(str(path), None, options.arguments, options.click or ())


def _failure(errors: list[BaseException], path: Path) -> Answer:
    """The errors as the command prints them, and the program's line that the first one names."""
    with contextlib.redirect_stderr(io.StringIO()) as printed:
        for error in errors:
            show_error(error)
    text = printed.getvalue().replace(f"{_FOLDER}/", "").replace("file://", "")
    text = _LIBRARY_FRAME.sub("", text)
    name = re.escape(path.name)
    # Python lists the innermost call last, and JavaScript first.
    lines = re.findall(rf'"{name}", line (\d+)', text)[-1:] or re.findall(rf"{name}:(\d+)", text)
    return {"error": text.removeprefix("loopglass: ").rstrip(), "line": lines and int(lines[0])}


def _shown(trace: lg.Trace) -> Answer:
    output = trace.output[:MAX_OUTPUT_LINES]
    if more := len(trace.output) - len(output):
        output.append(f"… {counted(more, 'more line')}")
    return {"player": trace.to_html(), "output": "\n".join(output)}


def _run(main: Main, options: argparse.Namespace, path: Path) -> Answer:
    try:
        trace = lg.simulate(main, **given(options, *SIMULATION_KEYWORDS, "schedule"))
    except lg.ProgramError as error:
        errors = error.trace.errors or [error.__cause__ or error]
        return _shown(error.trace) | _failure(errors, path)
    return _shown(trace) | (_failure(trace.errors, path) if trace.errors else {})


def _report(request: dict[str, str], main: Main, options: argparse.Namespace) -> Answer:
    if options.schedule:
        _refuse("--schedule is for Run")
    keywords = given(options, *SIMULATION_KEYWORDS)
    result: Any
    if request["action"] == "explore":
        result = lg.explore(main, progress=False, **keywords, **given(options, "max_runs", "only"))
    elif request["action"] == "compare":
        result = lg.compare(main, hosts_to_compare([], keywords.pop("host")), **keywords)
    else:
        result = lg.check_prediction(main, request["prediction"], **keywords)
    return {"report": with_flags(result._repr_html_())}


def _act(request: dict[str, str], path: Path) -> Answer:
    options = _options(path, request)
    main = _load(path, request["source"], options)
    with contextlib.redirect_stderr(io.StringIO()) as announced:
        complete_options(main, options)
    choice = announced.getvalue().removeprefix("loopglass: ").strip()
    note = {"note": choice and f"{choice[0].upper()}{choice[1:]}."}
    if request["action"] == "run":
        return note | _run(main, options, path)
    return note | _report(request, main, options)


def _outcome(request: dict[str, str], path: Path) -> Answer:
    search_path = sys.path[:]
    try:
        return _act(request, path)
    except (Refusal, NotAProgram) as error:
        return {"error": str(error).replace(f"{_FOLDER}/", "")}
    except BaseException as error:
        # The traceback starts in loopglass, as at the command line, and not in this file.
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename == __file__:
            frames = frames.tb_next
        return _failure([error.with_traceback(frames)], path)
    finally:
        sys.path[:] = search_path


def answer(request: dict[str, str]) -> Answer:
    """Takes action, language, source, host, options and prediction."""
    language, source = request["language"], request["source"]
    path = _FOLDER / f"program.{'py' if language == 'asyncio' else language}"
    with warnings.catch_warnings(record=True) as caught:
        found = _outcome(request, path)
    notes = [found.get("note", "")]
    notes += (f"Line {one.lineno}: {one.message}." for one in caught if one.filename == str(path))
    if error := found.get("error"):
        hint = hints.for_error(language, source, error)
        found["error"] = f"{hint}\n\n{error}" if hint else error
    elif found.get("output") == "":
        notes.append(hints.for_silence(language, source))
    return found | {"note": " ".join(filter(None, dict.fromkeys(notes)))}


def answer_json(request: str) -> str:
    sys.stdin = io.StringIO()
    pbkdf2.add_to_hashlib()
    return json.dumps(answer(json.loads(request)))
