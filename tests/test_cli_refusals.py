"""Options that can't go together, and the command's quieter endings."""

import pytest

import loopglass as lg
from loopglass.cli import main


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "which FILE"),
        ("a.py --explore --real", "--explore can't go with"),
        ("a.py --real --seed 1", "can't go with --real"),
    ],
)
def test_refused(refusal, words, message):
    assert message in refusal(words)


def test_a_saved_trace_can_be_shown_quietly(tmp_path, capsys):
    lg.simulate(lambda loop: print("only this")).save(tmp_path / "trace.json")
    assert main([str(tmp_path / "trace.json"), "--quiet"]) == 0
    assert capsys.readouterr().out == "only this\n"


def test_a_suffix_counts_in_either_case(tmp_path, capsys):
    (tmp_path / "QUIZ.MJS").write_text("console.log(this)")
    assert main([str(tmp_path / "QUIZ.MJS"), "--quiet"]) == 0
    assert capsys.readouterr().out == "undefined\n"


def test_a_runaway_names_the_flags(tmp_path, capsys):
    (tmp_path / "endless.js").write_text("setInterval(Object, 5)")
    assert main([str(tmp_path / "endless.js"), "--max-steps", "9"]) == 1
    assert "pass --until, and to let it go on raise --max-steps" in capsys.readouterr().err
