"""What `loopglass grade` refuses, and the reason that it gives for each kind of answer."""

import csv
import io
from pathlib import Path

import pytest

import loopglass as lg
from loopglass.cli import grade, main
from loopglass.grading import answers
from loopglass.grading.marks import Mark, Question

QUESTION = "def main(loop):\n    loop.next_tick(print, 'tick')\n    print('script')\n"


@pytest.fixture(autouse=True)
def classroom(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("question.py").write_text(QUESTION)
    Path("class").mkdir()


def marks(capsys, *words):
    assert main(["grade", *words]) == 0
    rows = csv.DictReader(io.StringIO(capsys.readouterr().out))
    return {row["student"]: (row["mark"], row["reason"]) for row in rows}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("class --jobs 0", "--jobs needs a number above 0"),
        ("class --seconds nan", "--seconds one up to 86,400"),
        ("class --memory 127", "at least 128 MB"),
        ("class --programs", "are for a CSV file, not a folder"),
        ("class --encoding runes", "--encoding runes is no encoding"),
        ("class", "there are no answers in class"),
    ],
)
def test_bad_options_are_named(refusal, words, message):
    assert message in refusal(f"grade question.py {words}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"name,answer,code\nada,1,2\n", "both 'answer' and 'code' may hold the answers"),
        ("name,answer\n".encode("utf-16"), "or pass --encoding"),
    ],
)
def test_a_table_is_not_guessed_at(refusal, content, message):
    Path("class.csv").write_bytes(content)
    assert message in refusal("grade question.py class.csv")


def test_a_question_that_cannot_run_marks_nobody(refusal):
    Path("question.py").write_text("def main(loop:\n")
    Path("class/ada.txt").write_text("script")
    assert "the question can't be run" in refusal("grade question.py class")


@pytest.mark.parametrize(
    ("limit", "message"),
    [("MAX_ANSWERS", "over 1 answers: mark them in parts"), ("MAX_TABLE_BYTES", "bytes in all")],
)
def test_too_large_a_class_is_refused(refusal, monkeypatch, limit, message):
    monkeypatch.setattr(answers, limit, 1)
    for name in "ab":
        Path(f"class/{name}.txt").write_text("script")
    assert message in refusal("grade question.py class")


def test_without_fork_predictions_are_still_marked(capsys, monkeypatch):
    monkeypatch.setattr(grade, "CAN_FORK", False)
    Path("class/question.py").write_text(QUESTION)
    Path("class/right.txt").write_text("script\ntick")
    Path("class/wrong.txt").write_text("tick\nscript")
    Path("class/blank.txt").write_text(" \n")
    Path("class/huge.txt").write_text("x" * 1_000_001)
    found = marks(capsys, "class/question.py", "class")
    points = {name: point for name, (point, _) in found.items()}
    assert points == {"right": "1", "wrong": "0", "blank": "0", "huge": ""}
    assert found["huge"][1] == "Not marked: huge.txt is over 1,000,000 bytes."


def test_without_fork_programs_are_refused(refusal, monkeypatch):
    monkeypatch.setattr(grade, "CAN_FORK", False)
    Path("class/ada.py").write_text(QUESTION)
    assert "programs need fork()" in refusal("grade question.py class")


def test_programs_in_cells_and_in_files_are_marked_alike(capsys, monkeypatch):
    monkeypatch.setattr(grade, "CAN_FORK", True)
    monkeypatch.setattr(grade, "mark_all", lambda markers, *_: [mark() for mark in markers])
    with open("class.csv", "w", newline="") as file:
        csv.writer(file).writerows([("name", "code"), ("ada", QUESTION)])
    Path("class/ada.py").write_text(QUESTION)
    expected = {"ada": ("1", "Correct under every schedule.")}
    assert marks(capsys, "question.py", "class.csv") == expected
    assert marks(capsys, "question.py", "class") == expected


def race(loop):
    loop.set_timeout(print, 0, "timeout")
    loop.set_immediate(print, "immediate")


def printing(*lines):
    return lambda loop: print(*lines, sep="\n")


@pytest.mark.parametrize(
    ("program", "mark"),
    [
        (race, Mark(1, "Correct under every schedule.")),
        (printing("immediate", "timeout"), Mark(1, "Correct under every schedule.")),
        (printing("timeout"), Mark(0, "It ends without printing line 2.")),
        (printing("timeout", "tick"), Mark(0, "It prints 'tick' as line 2, wrongly.")),
    ],
)
def test_a_program_may_print_any_order_of_the_question(program, mark):
    assert Question(race, {}).mark_program(program) == mark


def test_a_program_that_fails_is_told_its_error():
    mark = Question(race, {}).mark_program(lambda loop: {}["key"])
    assert mark == Mark(0, "It stops with KeyError: 'key'")


def test_a_program_that_is_right_by_luck_is_told_the_schedule():
    usual = lg.simulate(race).output
    points, reason = Question(printing(*usual), {}).mark_program(race)
    assert points == 0 and reason.startswith("Under the schedule ")
    assert reason.endswith(f"prints {usual[1]!r} as line 1, wrongly.")
