"""Reads a class's answers from a folder or a CSV file."""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from ..running.sources import UnreadableSourceError, refuse_wide_encoding

MAX_ANSWER_BYTES = 1_000_000
MAX_TABLE_BYTES = 100_000_000
MAX_ANSWERS = 100_000
_HEADER_WITHIN_ROWS = 20  # A title may stand above it.
_HIDDEN = (".", "__")
_T = TypeVar("_T")
_STUDENT = re.compile(r"(student|full |user)?[ _]?(name|id)|student|e-?mail( address)?")
_PREDICTION = re.compile(r"(your )?(prediction|answer|response|output)s?")
_PROGRAM = re.compile(r"(your )?(program|code|solution)s?")


class Unreadable(Exception):
    """The answers can't be read without guessing."""


class Answer(NamedTuple):
    """One of: a prediction's text, a program's file or text, or why it can't be marked."""

    student: str
    prediction: str | None = None
    path: Path | None = None
    source: str | None = None
    fault: str | None = None


def _text_of(path: Path, encoding: str | None, most_bytes: int) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
        if len(content) > most_bytes:
            raise Unreadable(f"{path.name} is over {most_bytes:,} bytes")
        if not encoding:
            refuse_wide_encoding(content, path.name)
        return content.decode(encoding or "utf-8").removeprefix("\ufeff")
    except OSError as error:
        raise Unreadable(f"can't read {path}: {error.strerror}") from None
    except UnreadableSourceError as error:
        raise Unreadable(f"{error}, or pass --encoding") from None
    except UnicodeError:
        raise Unreadable(
            f"{path.name} is not in {encoding or 'UTF-8'}: save it as UTF-8, or name its "
            "encoding, as in --encoding cp1252"
        ) from None


def _not_too_many(answers: Iterable[_T], path: Path) -> Iterator[_T]:
    for count, answer in enumerate(answers):
        if count == MAX_ANSWERS:
            raise Unreadable(f"{path} has over {MAX_ANSWERS:,} answers: mark them in parts")
        yield answer


def _files_in(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise Unreadable(f"can't read {error.filename}: {error.strerror}")

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = (name for name in folders if not name.startswith(_HIDDEN))
        paths = (Path(parent, name) for name in files if not name.startswith(_HIDDEN))
        yield from filter(Path.is_file, paths)


def from_folder(folder: Path, encoding: str | None, skipped: set[Path]) -> Iterator[Answer]:
    """A .txt file is a prediction, and any other a program. Its path names the student."""
    paths = sorted(_not_too_many(_files_in(folder), folder))
    if sum(min(path.stat().st_size, MAX_ANSWER_BYTES) for path in paths) > MAX_TABLE_BYTES:
        raise Unreadable(f"the answers in {folder} are over {MAX_TABLE_BYTES:,} bytes in all")
    for path in paths:
        if path.resolve() in skipped:
            continue
        student = path.relative_to(folder).with_suffix("").as_posix()
        try:
            if path.suffix.lower() == ".txt":
                yield Answer(student, prediction=_text_of(path, encoding, MAX_ANSWER_BYTES))
            else:
                yield Answer(student, path=path)
        except Unreadable as error:
            yield Answer(student, fault=str(error))


def _column(row: list[str], given: str | None, *usual: re.Pattern[str]) -> list[int]:
    names = [" ".join(cell.casefold().split()) for cell in row]
    if given:
        return [at for at, name in enumerate(names) if name == " ".join(given.casefold().split())]
    return [at for at, name in enumerate(names) if any(one.fullmatch(name) for one in usual)]


def _header(
    text: str, student_column: str | None, answer_column: str | None
) -> tuple[Iterator[list[str]], list[str], int, int]:
    """The rows below the header, the header, and the columns of the student and the answer."""
    for delimiter in ",;\t|":
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        for row in islice(rows, _HEADER_WITHIN_ROWS):
            students = _column(row, student_column, _STUDENT)
            answers = _column(row, answer_column, _PREDICTION, _PROGRAM)
            if students and len(answers) > 1:
                names = " and ".join(repr(row[at]) for at in answers)
                raise Unreadable(
                    f"both {names} may hold the answers: pick one with --answer-column"
                )
            if students and answers:
                return rows, row, students[0], answers[0]
    raise Unreadable(
        f"no header row has a column {student_column or 'student'!r} and a column "
        f"{answer_column or 'prediction'!r}{'' if answer_column else ' or ' + repr('program')}: "
        "add one, or name the columns with --student-column and --answer-column"
    )


def from_table(
    path: Path,
    encoding: str | None,
    student_column: str | None,
    answer_column: str | None,
    are_programs: bool,
) -> Iterator[Answer]:
    csv.field_size_limit(MAX_TABLE_BYTES)
    text = _text_of(path, encoding, MAX_TABLE_BYTES)
    try:
        rows, header, student_at, answer_at = _header(text, student_column, answer_column)
        are_programs |= bool(_column([header[answer_at]], None, _PROGRAM))
        filled = (row for row in rows if any(map(str.strip, row)) and row != header)
        for row in _not_too_many(filled, path):
            row += [""] * (len(header) - len(row))
            student, answer = row[student_at].strip(), row[answer_at]
            if any(cell.strip() for cell in row[len(header) :]):
                fault = "the row has more cells than the header: put the answer in quotes"
                yield Answer(student, fault=fault)
            elif len(answer) > MAX_ANSWER_BYTES:
                yield Answer(student, fault=f"the answer is over {MAX_ANSWER_BYTES:,} characters")
            elif are_programs and answer.strip():
                yield Answer(student, source=answer)
            else:
                yield Answer(student, prediction=answer)
    except csv.Error as error:
        raise Unreadable(f"{path.name} is no CSV file: {error}") from None
