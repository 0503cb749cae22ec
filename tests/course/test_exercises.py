"""Each exercise's check, on what is handed out, on the solution, and on wrong answers."""

import asyncio
import json
import linecache

import pytest

import loopglass as lg
from examples.checks import mark
from tests.course.wrong_answers import HANDED, SOLVED, WRONG
from tests.installs import ROOT
from tests.test_docs import blocks


def exercises():
    """For each: the cell that it builds on, what is handed out, and the solution."""
    for path in sorted((ROOT / "examples").glob("*.ipynb")):
        cells = json.loads(path.read_text("utf-8"))["cells"]
        texts = ["".join(cell["source"]) for cell in cells]
        checks = [at for at, cell in enumerate(cells) if cell["id"].startswith("check-")]
        solutions = blocks(path.parent / "solutions" / f"{path.stem}.md", "python")
        for at, solution in zip(checks, solutions, strict=True):
            given = texts[at - 2] if cells[at - 2]["cell_type"] == "code" else ""
            number = texts[at].split('"')[1]
            if number == "9.1":
                given = next(text for text in texts if "def counters" in text)
            yield number, {"given": given, HANDED: texts[at - 1], SOLVED: solution}


EXERCISES = dict(exercises())


def edited(answer, edits):
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in answer
        answer = answer.replace(old, new)
    return answer


def marked(number, answer):
    source, names = f"{EXERCISES[number]['given']}\n{answer}", {"lg": lg, "asyncio": asyncio}
    linecache.cache["<answer>"] = (len(source), None, source.splitlines(True), "<answer>")
    exec(compile(source, "<answer>", "exec"), names)
    return mark(number, names)


@pytest.mark.parametrize("number", EXERCISES)
def test_only_the_solution_is_right(number):
    assert repr(marked(number, EXERCISES[number][SOLVED])) == "✓ Right."
    assert not marked(number, EXERCISES[number][HANDED])
    assert len(WRONG[number]) >= 3


@pytest.mark.parametrize(
    ("number", "wrong"), [(number, one) for number, some in WRONG.items() for one in some]
)
def test_a_wrong_answer_gets_a_hint(number, wrong):
    start, words, *edits = wrong
    shown = repr(marked(number, edited(EXERCISES[number][start], edits)))
    assert shown.startswith("✗ Not yet: ") and words in shown
    assert len(shown.splitlines()) <= 4


OTHER_SOLUTIONS = [
    ("1.2", SOLVED, "set_timeout(work, 0,", "set_immediate(work,"),
    ("1.3", HANDED, "set_timeout(parse, 10)",
     "sleep(9).then(parse).catch(lambda: print('caught'))"),
    ("2.1", HANDED, "lambda:", "lambda n=n:"),
    ("2.2", HANDED, "1000, number + 1", "970, number + 1"),
    ("3.2", HANDED, "queue_microtask", "set_immediate"),
    ("6.1", HANDED, "Promise.resolve()", "sleep(50)"),
    ("6.2", SOLVED, "yield_()", "sleep(0)", ">= 5", ">= 30"),
]  # fmt: skip


@pytest.mark.parametrize("other", OTHER_SOLUTIONS, ids=lambda other: other[0])
def test_another_right_answer_is_right(other):
    number, start, *edits = other
    assert repr(marked(number, edited(EXERCISES[number][start], edits))) == "✓ Right."
