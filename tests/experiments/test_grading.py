"""`loopglass grade`."""

import csv
import subprocess
import sys

import pytest

QUESTION = """
def main(loop):
    loop.set_timeout(print, 0, "timeout")
    loop.set_immediate(print, "immediate")
    loop.next_tick(print, "tick")
"""


def grade(folder, *arguments, status=0):
    (folder / "question.py").write_text(QUESTION)
    command = [sys.executable, "-m", "loopglass", "grade", "question.py", *arguments]
    done = subprocess.run([*command, "-o", "marks.csv"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    if status:
        return done.stderr
    with open(folder / "marks.csv", encoding="utf-8-sig", newline="") as file:
        return {row["student"]: (row["mark"], row["reason"]) for row in csv.DictReader(file)}


def test_a_bad_answer_costs_only_its_own_mark(tmp_path):
    start = "def main(loop):\n    "
    answers = {
        "either.txt": "\ufefftick\r\ntimeout\r\nimmediate\r\n",
        "=line.txt": "'tick', 'immediate', 'timeout'",
        "wrong.txt": "immediate tick timeout",
        "empty.txt": "",
        "same.py": QUESTION,
        "group/plain.py": start + "print('tick\\nimmediate\\ntimeout')",
        "racy.py": QUESTION.replace("next_tick", "set_immediate"),
        "short.py": start + "print('tick')",
        "endless.py": "import threading\nthreading.Event().wait()",
        "crash.py": "import os\nos.abort()",
        "greedy.py": start + "bytearray(2**31)",
        "typo.py": start + "prin(",
        "essay.docx": "",
        ".DS_Store": "",
    }
    for name, text in answers.items():
        (tmp_path / "class" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "class" / name).write_bytes(text.encode())
    marks = grade(tmp_path, "class", "--seconds", "5", "--jobs", "3")
    assert {name for name in marks if marks[name][0] == "1"} == {
        *("either", "'=line", "same", "group/plain")
    }
    for name, words in {
        "wrong": "Line 1 is wrong",
        "empty": "no answer",
        "racy": "as line 1",
        "short": "without printing line 2",
        "endless": "still running after 5 s",
        "crash": "Abort",
        "greedy": "the limit is 1,024 MB",
        "typo": "SyntaxError",
    }.items():
        assert marks[name][0] == "0" and words in marks[name][1]
    assert marks["essay"][0] == "" and len(marks) == 13


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    text = (
        "Week 3;;\r\n;;\r\nTime;Name ;Your answer\r\n"
        '1;Zoë;"tick\r\ntimeout\r\nimmediate"\r\n;;\r\n'
        "2;=1+1;tick, timeout\r\n3;split;tick;timeout;immediate\r\n"
    )
    (tmp_path / "class.csv").write_bytes(text.encode("cp1252"))
    assert "--encoding" in grade(tmp_path, "class.csv", status=2)
    marks = grade(tmp_path, "class.csv", "--encoding", "cp1252")
    assert {name: marks[name][0] for name in marks} == {"Zoë": "1", "'=1+1": "0", "split": ""}


def test_a_table_of_programs(tmp_path):
    with open(tmp_path / "class.csv", "w", newline="") as file:
        csv.writer(file).writerows([("who", "program"), ("a", QUESTION), ("b", "1 / 0")])
    assert "--student-column" in grade(tmp_path, "class.csv", status=2)
    marks = grade(tmp_path, "class.csv", "--student-column", "who")
    assert marks["a"][0] == "1" and "ZeroDivisionError" in marks["b"][1]


@pytest.mark.parametrize("answers", ["marks.csv", "missing"])
def test_bad_inputs_are_named(tmp_path, answers):
    message = grade(tmp_path, answers, status=2)
    assert "overwrite" in message or "can't read missing" in message
