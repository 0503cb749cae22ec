"""The mark for one answer, and the CSV file of them all."""

from __future__ import annotations

import csv
import io
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ..api import Loop
from ..experiments.exploration import explore
from ..experiments.prediction import check_prediction
from ..experiments.runs import error_text

Main = Callable[[Loop], Any]
_LONGEST_REASON = 1000
# A spreadsheet takes a cell that starts with one of these for a formula.
_FORMULA_STARTS = tuple("=+-@＝＋－＠")


class Mark(NamedTuple):
    """points: 1 or 0, or None where a person has to decide."""

    points: int | None
    reason: str


class Question:
    """A program, with the options under which it and the answers are simulated."""

    def __init__(self, main: Main, options: dict[str, Any]) -> None:
        self._main, self._options = main, options
        outcomes = explore(main, progress=False, **options).outcomes
        self._outputs = {tuple(outcome.output) for outcome in outcomes}
        self._errors = {None, *(error_text(outcome.error) for outcome in outcomes)}

    def mark_prediction(self, text: str) -> Mark:
        if not text.strip() and () not in self._outputs:
            return Mark(0, "There is no answer.")
        verdict = check_prediction(self._main, text, **self._options)
        return Mark(int(verdict.correct) if verdict.certain else None, verdict.message)

    def mark_program(self, main: Main) -> Mark:
        """It is right if whatever it may print is something that the question may print."""
        found = explore(main, progress=False, **self._options)
        for at, outcome in enumerate(found.outcomes):
            when = f"Under the schedule {outcome.schedule!r}, it" if at else "It"
            if (error := error_text(outcome.error)) not in self._errors:
                return Mark(0, f"{when} stops with {error}")
            output = list(outcome.output)
            if tuple(output) in self._outputs:
                continue
            verdict = check_prediction(self._main, output, **self._options)
            if verdict.line is None:
                continue
            fault = f"ends without printing line {verdict.line:,}"
            if verdict.line <= len(output):
                fault = f"prints {output[verdict.line - 1]!r} as line {verdict.line:,}, wrongly"
            return Mark(0 if verdict.certain else None, f"{when} {fault}.")
        tried = "every schedule" if found.complete else f"the {found.runs:,} schedules tried"
        return Mark(1, f"Correct under {tried}.")


def shortened(mark: Mark) -> Mark:
    reason = " ".join(mark.reason[: _LONGEST_REASON + 1].split("\n"))
    ending = "…" * (len(reason) > _LONGEST_REASON)
    return mark._replace(reason=reason[:_LONGEST_REASON] + ending)


def _as_text(cell: str) -> str:
    cell = "".join(sign if sign.isprintable() else " " for sign in cell).strip()
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


def table_of(marks: Iterable[tuple[str, Mark]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(("student", "mark", "reason"))
    writer.writerows((_as_text(name), points, _as_text(why)) for name, (points, why) in marks)
    return text.getvalue()
