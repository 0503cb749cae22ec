"""What the command makes of its FILE, and the options that describe a simulation."""

import io
import sys

import pytest

import loopglass as lg
from loopglass.cli import main


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Gives the status, the output and the errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["loopglass"])

    def run(source, *words, name="a.js", encoding="utf-8"):
        if name == "-":
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(source.encode(encoding))))
        else:
            (tmp_path / name).write_text(source, encoding=encoding)
        try:
            status = main([name, "-q", *words])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("requestAnimationFrame(() => {})", "uses requestAnimationFrame"),
        ("window.name = 1", "uses window"),
        ("if (typeof process === 'object') process.exit(); document.body", "uses document"),
        ("fetch(`/data/${1}.json`)", "fetches a relative URL"),
        ("fetch('https://example.com'); fetch(`${base}/x`)", None),
        ("const self = {}; function f({ document }, window) { document, window, self }", None),
        ("import { Worker } from 'worker_threads'; new Worker('x')", None),
        ("if (typeof window !== 'undefined') document.title = 1", None),
        ("// document\nconsole.log('window', a.document, { alert: 1 })", None),
        ("process.nextTick(alert)", None),
    ],
)
def test_which_programs_need_a_page(source, reason):
    assert lg.js.program(source).reason_for_a_page() == reason


def test_the_host_is_picked_and_said(command):
    page = "requestAnimationFrame(() => console.log('frame'))"
    said = "loopglass: the host is browser, because the program uses requestAnimationFrame\n"
    assert command(page) == (0, "frame\n", said)
    assert command(page, "--host", "browser") == (0, "frame\n", "")


def test_advice_names_flags_here_and_keywords_in_python(command):
    assert command("alert(1)", "--host", "node")[2].endswith("choose it with --host browser\n")
    with pytest.raises(lg.ProgramError, match=r'choose it with host="browser"$'):
        lg.simulate(lg.js.program("alert(1)"))
    errors = command("def main(loop): loop.request_animation_frame(print)", name="a.py")[2]
    assert errors.endswith("--host browser\n")
    assert "host=" not in errors


def test_the_programs_own_arguments(command):
    assert command("console.log(process.argv.slice(2))", "--", "-q", "é")[1] == "[ '-q', 'é' ]\n"
    python = "import sys\ndef main(loop): print(sys.argv)"
    assert command(python, "--", "--real", name="a.py")[1] == "['a.py', '--real']\n"
    assert "follow --" in command("", "extra")[2]


def test_standard_input(command):
    assert command("console.log(1)", name="-") == (0, "1\n", "")
    assert command("def main(loop): print(2)", name="-", encoding="utf-8-sig") == (0, "2\n", "")
    assert command("console.log(3 as number)", "--as", "ts", name="-") == (0, "3\n", "")


def test_an_ascii_locale_loses_no_output(command, monkeypatch):
    printed = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(printed, "ascii", "surrogateescape"))
    assert command("console.log('é')")[0] == 0
    assert printed.getvalue().strip() == rb"\xe9"


def test_an_unknown_suffix_is_not_guessed(command):
    status, _, errors = command("console.log(1)", name="quiz.mjs.txt")
    assert status == 2
    assert errors.endswith("--as mjs\n")
    assert command("console.log(this)", "--as", "mjs", name="quiz.mjs.txt")[1] == "undefined\n"


@pytest.mark.parametrize("name", ["a.js", "a.py", "-"])
@pytest.mark.parametrize("encoding", ["UTF-16", "UTF-32"])
def test_a_wide_encoding_is_named(command, name, encoding):
    status, _, errors = command("1", name=name, encoding=encoding)
    assert status == 2
    assert f"saved as {encoding}: save it as UTF-8" in errors


def test_routes_and_latencies(command, tmp_path):
    (tmp_path / "user.json").write_text('{"id": 1}')
    source = """for (const url of ["/file", "/gone?a=1", "/json", "/text"]) fetch(url).then(
      async (r) => console.log(r.status, r.headers.get("content-type"), await r.text()))"""
    routes = {"/file": "@user.json", "/gone?a=1": "404", "/json": "[1]", "/text": "hi"}
    words = [word for pair in routes.items() for word in ("--route", *pair)]
    for url, ms in zip(routes, ("90", "60-70", "40ms", "20"), strict=True):
        words += ["--latency", f"{url}={ms}"]
    assert command(source, *words)[1].splitlines() == [
        "200 text/plain; charset=utf-8 hi",
        "200 application/json [1]",
        "404 null ",
        '200 application/json {"id": 1}',
    ]


@pytest.mark.parametrize(("ending", "words"), [(".catch(() => {})", []), ("", ["--explore"])])
def test_a_fetch_that_nothing_answers_advises_a_route(command, ending, words):
    errors = command(f"fetch('https://example.com/a'){ending}", *words)[2]
    assert "neither a --route nor a simulated server answers https://example.com/a" in errors


def test_pool_size(command, monkeypatch):
    source = """def main(loop):
        for _ in range(3):
            loop.queue_work(int, duration=100).then(lambda: print(int(loop.now // 100)))"""
    assert command(source, "--pool-size", "2", name="a.py")[1].split() == ["1", "1", "2"]
    monkeypatch.setenv("UV_THREADPOOL_SIZE", "1")
    assert command(source, name="a.py")[1].split() == ["1", "2", "3"]


def test_explore_can_compare_less(command):
    race = """let last; const say = (word) => () => console.log(last = word);
      setTimeout(say("timer")); setImmediate(say("immediate"));
      setTimeout(() => { console.log("end"); %s }, 50)"""
    assert command(race % "", "--explore")[1].startswith("2 outcomes")
    assert command(race % "", "--explore", "--only", "last-line")[1].startswith("1 outcome")
    assert command(race % "console.log(last)", "--explore", "--only", "failures")[0] == 0
    status, output, _ = command(race % "if (last < 'j') throw 7", "--explore", "--only", "failures")
    assert (status, output[:10]) == (1, "2 outcomes")
    assert "(no error)" in output
    assert "Uncaught 7" in output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--latency soon", "is not like 20"),
        ("--latency 9-1", "the wrong way"),
        ("--latency 1 --latency a=2", "one for all"),
        ("--route /a @missing", "can't read missing"),
        ("--real --latency 1", "--latency is for a simulation"),
        ("--pool-size 0", "from 1 to"),
        ("--only failures", "go with --explore"),
    ],
)
def test_refused(command, words, message):
    status, _, errors = command("", *words.split())
    assert status == 2
    assert message in errors
