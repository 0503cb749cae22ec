"""What a student sees when a `%%loopglass` cell goes wrong, and what a named cell can do."""

import signal

import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.lib.pretty import pretty
from traitlets.config import Config

import loopglass as lg
from loopglass.cli import magic


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    config = Config(HistoryManager={"enabled": False})
    shell = InteractiveShell(config=config, ipython_dir=str(tmp_path_factory.mktemp("ipython")))
    magic.register(shell)
    return shell


@pytest.fixture
def players(monkeypatch):
    shown = []
    monkeypatch.setattr(magic, "display", shown.append)
    return shown


@pytest.fixture
def report(shell, players, monkeypatch):
    """The lines that IPython gives a front end for a cell's error."""
    lines = []
    monkeypatch.setattr(shell, "_showtraceback", lambda kind, error, text: lines.extend(text))

    def report(line, source):
        assert not shell.run_cell(f"%%loopglass {line}\n{source}").success
        return "\n".join(lines).splitlines()

    return report


WEB = "--host browser --route /a hello"
MISTAKES = [
    ("", "x = 1\nprint(x", "line 3: print(x", "SyntaxError: '(' was never closed"),
    ("", "def f():\n  await sleep(1)", "line 3: await sleep(1)", "`async def`"),
    ("", "setTimeout(print, 1)", "line 2: setTimeout(print, 1)", "spelt set_timeout"),
    ("", "print(now)", "line 2: print(now)", "loop.now"),
    ("", "def f():\n  f()\nf()", "line 3: f()", "RecursionError"),
    ("", "set_timeout(print(), 1)", "line 2: set_timeout(print(), 1)", "function itself"),
    ("", "sleep(1, 2) + 1", "line 2: sleep(1, 2) + 1", "`await` missing"),
    (WEB, "r = fetch('/a')\nr.text()", "line 3: r.text()", "`await` missing"),
    (WEB, "r = await fetch('/a')\nr.text()[0]", "line 3: r.text()[0]", "`await` missing"),
    ("--host asyncio", "loop.create_future()[0]", "line 2: loop.create_future()[0]", "`await`"),
    ("--js", "1;\nlet x = ;", "line 3: let x = ;", "SyntaxError: unexpected token"),
    ("--js", "def f():\n  pass", "line 2: def f():", "That is Python"),
    ("--js", "set_timeout(f)", "line 2: set_timeout(f)", "spelt setTimeout"),
    ("--js", "setTimeout(console.log())", "line 2: setTimeout(console.log())", "function itself"),
    (f"--js {WEB}", "let r = fetch('/a');\nr.text()", "line 3: r.text()", "`r` is a promise"),
    ("--html", "<script>\nlet x = ;</script>", "line 3: let x = ;</script>", "SyntaxError"),
]


@pytest.mark.parametrize(("line", "source", "place", "advice"), MISTAKES)
def test_a_mistake_gets_its_line_and_advice(report, line, source, place, advice):
    lines = report(line, source)
    assert place in lines and advice in lines[-1]
    assert len(lines) <= 4 and ".py" not in "".join(lines)


@pytest.mark.parametrize(("line", "source"), [("", "None.text"), ("--js", "let r = {}; r.text()")])
def test_await_is_not_blamed_without_a_promise(report, line, source):
    assert "await" not in "".join(report(line, source))


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer of processor time")
@pytest.mark.parametrize(
    ("line", "source"),
    [("", "print('so far')\nwhile True: pass"), ("--js", "console.log('so far');\nwhile (true);")],
)
def test_an_interrupt_shows_the_player_so_far(shell, report, players, line, source):
    shell.run_cell_magic("loopglass", line, "1")  # The imports are not what is interrupted.
    earlier = signal.signal(signal.SIGPROF, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_PROF, 0.3)
    try:
        place, text = report(line, source)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, earlier)
    assert place.startswith("line 3: while") and "you stopped the cell" in text
    assert [trace.output for trace in players] == [["so far"]]


def test_advice_names_options_that_a_cell_has(shell, report, players):
    source = "async def g():\n  yield 1\nqueue_microtask(print)\nasync for x in g(): print(x)"
    assert "pass --inline" in report("", source)[-1]
    assert "inline=" not in players[0].stopped
    assert shell.run_cell_magic("loopglass", "--inline", source).output == ["1", ""]
    assert "pass --until" in report("--max-steps 9", "set_interval(print, 1)")[-1]
    assert "until=" not in repr(players[1])
    with pytest.raises(UsageError, match="until must be"):
        shell.run_cell_magic("loopglass", "--until -1", "pass")


@pytest.mark.parametrize(
    ("line", "source"),
    [("", "set_interval(print, 1000, 1)"), ("--js", "setInterval(console.log, 1000, 1)")],
)
def test_an_endless_interval_shows_its_first_rounds(shell, capsys, line, source):
    trace = shell.run_cell_magic("loopglass", line, source)
    assert set(trace.output) == {"1"} and len(trace.steps) <= 10_001
    assert capsys.readouterr().out.startswith("It goes on")


def test_starvation_beside_an_interval_is_still_an_error(report):
    source = "set_interval(print, 1)\ndef again(): queue_microtask(again)\nagain()"
    assert "It starves" in report("", source)[-1]


@pytest.mark.parametrize(
    ("line", "source"),
    [
        ("", "set_timeout(print, 0, 'a')\nset_immediate(print, 'b')"),
        ("--js", "setTimeout(console.log, 0, 'a');\nsetImmediate(console.log, 'b');"),
    ],
)
def test_a_named_cell_is_a_program(shell, line, source):
    assert shell.run_cell_magic("loopglass", f"{line} --name quiz --no-run", source) is None
    quiz = shell.user_ns.pop("quiz")
    assert sorted(one.output for one in lg.explore(quiz).outcomes) == [["a", "b"], ["b", "a"]]
    assert lg.check_prediction(quiz, ["b", "a"])
    assert "node10" in repr(lg.compare(quiz, ["node", "node10"]))


@pytest.mark.parametrize("line", ["--name 1st", "--no-run", "--no-run --name quiz --until 5"])
def test_naming_refuses_what_it_cannot_honour(shell, line):
    with pytest.raises(UsageError, match=line.split()[0]):
        shell.run_cell_magic("loopglass", line, "pass")


def test_why_is_displayed_as_text(shell):
    why = shell.run_cell_magic("loopglass", "", "set_timeout(print, 1)").why(0, 1)
    assert pretty(why) == why
