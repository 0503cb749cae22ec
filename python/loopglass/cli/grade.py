"""`loopglass grade QUESTION ANSWERS`: marks a class's predictions or programs."""

from __future__ import annotations

import argparse
import codecs
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from ..errors import Nondeterministic, ProgramError
from ..grading.answers import Answer, Unreadable, from_folder, from_table
from ..grading.marks import Mark, Question, shortened, table_of
from ..grading.processes import CAN_FORK, Limits, mark_all
from ..trace.writing import write_text
from .advice import with_flags
from .options import given
from .program_files import NotAProgram, host_for, load_program
from .settings import add_world_options

_LEAST_MEGABYTES = 128
_MOST_SECONDS = 86_400


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="loopglass grade",
        description="Marks each answer 1 or 0, with a reason. A prediction is right if QUESTION "
        "may print it, and a program if it prints only what QUESTION may print.",
    )
    add = parser.add_argument
    add("question", metavar="QUESTION", help="the program to predict, or a model solution")
    add(
        "answers",
        metavar="ANSWERS",
        type=Path,
        help="a folder of predictions (.txt) or programs; or a CSV file with the columns student "
        "and prediction or program",
    )
    add("--out", "-o", type=Path, metavar="MARKS.csv", help="by default the marks are printed")
    add("--student-column", metavar="NAME", help="the CSV's column of students")
    add("--answer-column", metavar="NAME", help="the CSV's column of answers")
    add("--programs", action="store_true", help="that column holds programs, not predictions")
    add("--encoding", help="of the CSV or the predictions, if it is not UTF-8")
    add("--seconds", type=float, default=10, help="the time for each answer: 10")
    add("--memory", type=int, default=1024, metavar="MB", help="the memory for each answer: 1024")
    add("--jobs", type=int, default=os.cpu_count() or 1, metavar="N", help="answers at a time")
    add_world_options(add)
    return parser


def _conflict(options: argparse.Namespace) -> str | None:
    if not (0 < options.seconds <= _MOST_SECONDS and options.jobs > 0):
        return f"--jobs needs a number above 0, and --seconds one up to {_MOST_SECONDS:,}"
    if options.memory < _LEAST_MEGABYTES:
        return f"--memory must be at least {_LEAST_MEGABYTES} MB, which includes loopglass's own"
    if options.answers.is_dir() and (
        options.student_column or options.answer_column or options.programs
    ):
        return "--student-column, --answer-column and --programs are for a CSV file, not a folder"
    inputs = Path(options.question).resolve(), options.answers.resolve()
    if options.out and options.out.resolve() in inputs:
        return "--out would overwrite QUESTION or ANSWERS"
    try:
        codecs.lookup(options.encoding or "utf-8")
    except LookupError:
        return f"--encoding {options.encoding} is no encoding that Python knows"
    return None


def _read_answers(options: argparse.Namespace) -> list[Answer]:
    if options.answers.is_dir():
        own = {Path(path).resolve() for path in (options.question, options.out) if path}
        answers = list(from_folder(options.answers, options.encoding, own))
    else:
        columns = options.student_column, options.answer_column
        answers = list(from_table(options.answers, options.encoding, *columns, options.programs))
    if not answers:
        raise Unreadable(f"there are no answers in {options.answers}")
    if not CAN_FORK and any(answer.path or answer.source for answer in answers):
        raise Unreadable("on this system only predictions can be marked: programs need fork()")
    return answers


def _mark(question: Question, draft: Path, answer: Answer) -> Mark:
    if answer.fault:
        return Mark(None, f"Not marked: {answer.fault}.")
    if answer.prediction is not None:
        return question.mark_prediction(answer.prediction)
    if answer.source is not None:
        draft.parent.mkdir()
        draft.write_text(answer.source, encoding="utf-8")
    try:
        main = load_program(str(answer.path or draft), None, [])
    except NotAProgram as error:
        return Mark(None, f"Not marked: {error}.")
    return question.mark_program(main)


def _grade(options: argparse.Namespace) -> list[tuple[str, Mark]]:
    answers = _read_answers(options)
    main = load_program(options.question, None, [])
    options.host = options.host or host_for(main, has_routes=bool(options.routes))
    question = Question(main, given(options, "host", "until", "latency", "routes", "costs"))
    distinct = list(dict.fromkeys(answer._replace(student="") for answer in answers))
    with tempfile.TemporaryDirectory() as folder:
        name = f"answer{Path(options.question).suffix}"
        markers = [
            partial(_mark, question, Path(folder, str(at), name), answer)
            for at, answer in enumerate(distinct)
        ]
        if CAN_FORK:
            marks = mark_all(markers, Limits(options.seconds, options.memory), options.jobs)
        else:
            marks = [shortened(marker()) for marker in markers]
    known = dict(zip(distinct, marks, strict=True))
    return [(answer.student, known[answer._replace(student="")]) for answer in answers]


def main(arguments: list[str]) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    if conflict := _conflict(options):
        parser.error(conflict)
    try:
        marks = _grade(options)
        if options.out:  # Without the byte-order mark, Excel misreads accents.
            write_text(options.out, ["\ufeff", table_of(marks)])
        else:
            sys.stdout.buffer.write(table_of(marks).encode())
    except (NotAProgram, Unreadable, OSError) as error:
        parser.exit(2, f"loopglass: {error}\n")
    except (ProgramError, Nondeterministic, SyntaxError, ValueError) as error:
        parser.exit(2, f"loopglass: the question can't be run: {with_flags(error)}\n")
    except KeyboardInterrupt:
        parser.exit(130)
    points = [mark.points for _, mark in marks]
    unmarked = f"; {points.count(None):,} need a look" * (None in points)
    print(f"{points.count(1):,} of {len(points):,} are right{unmarked}.", file=sys.stderr)
    return 0
