"""How the command reads rules, hosts and its environment, and what it says of bad ones."""

from pathlib import Path

import pytest

import loopglass as lg
from loopglass.cli import main

PROGRAM = """
def main(loop):
    loop.queue_microtask(print, "one")
    loop.queue_microtask(print, "two")
    loop.set_timeout(print, 0, "timer")
"""


@pytest.fixture(autouse=True)
def program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.py").write_text(PROGRAM)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--rule microtask_budget", "'microtask_budget' is not like microtask_budget=100"),
        ("--rule zzz=1", "--rule: 'node' has no rule 'zzz'; it has "),
        ("--host browser --rule task-order=timer,timer", "task_order names a source twice"),
        ("--compare node,deno9", "'node,deno9' is not like node,node10"),
        ("--compare --explore", "--compare can't go with --explore"),
        ("--timeout 0", "--timeout needs a number of seconds above 0"),
        ("--click button@5", "a Python program calls loop.user.click()"),
    ],
)
def test_a_bad_setting_is_named(refusal, words, message):
    assert message in refusal(f"a.py {words}")


def test_a_bad_pool_size_in_the_environment_is_named(refusal, monkeypatch):
    monkeypatch.setenv("UV_THREADPOOL_SIZE", "many")
    assert "UV_THREADPOOL_SIZE must be a whole number, not 'many'" in refusal("a.py")


def test_a_number_in_a_rule_reaches_the_trace():
    assert main(["a.py", "--rule", "microtask-budget=1", "--json", "a.json"]) == 0
    assert lg.Trace.load("a.json").traits.rules.microtask_budget == 1


def test_changed_rules_are_compared_with_their_host(capsys):
    assert main(["a.py", "--rule", "microtask_budget=1", "--compare"]) == 0
    shown = capsys.readouterr().out
    assert str(lg.Rules("node", microtask_budget=1)) in shown and "node10" not in shown


def test_a_name_that_starts_with_a_dash_follows_two_dashes(capsys):
    Path("a.py").rename("-a.py")
    assert main(["--quiet", "--", "-a.py"]) == 0
    assert capsys.readouterr().out == "one\ntwo\ntimer\n"
