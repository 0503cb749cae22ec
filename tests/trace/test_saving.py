import base64
import copy
import gzip
import json
import pickle
import re
from pathlib import Path

import pytest

import loopglass as lg
from loopglass.binding import enum_names, lib
from loopglass.cli import main as command
from loopglass.trace.sharing import without_folders
from tests.chromium.programs import BrowserGenerator
from tests.oracle.node_io_programs import PortGenerator
from tests.trace.programs import AWKWARD, node_trace, page_trace, traced

ROOT = Path(__file__).parents[2]
SAMPLE = Path(__file__).parent / "saved" / "version-1.json"


def unpacked(page):
    return gzip.decompress(base64.b64decode(re.search(r"atob\('(.*?)'", page)[1])).decode()


def views(trace):
    """Everything that can be seen of it."""
    steps = range(len(trace.steps))
    return [
        *(
            str(trace),
            unpacked(trace.to_html()),
            trace.to_svg(),
            trace.to_perfetto(),
            repr(trace.stats),
        ),
        *(list(trace.steps), trace.output, trace.files, [*trace.sources.values()], trace.notes),
        *(trace.stopped, trace.schedule, trace.ended_at, trace.name, trace.dropped_steps),
        [(trace.queues_at(at), trace.calls_of(at), trace.output_of(at)) for at in steps],
        [trace.why(at - 1, at) for at in steps],
        [views(worker) for worker in trace.workers],
    ]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trace.json"


@pytest.fixture(scope="module")
def saved_text(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "trace.json"
    node_trace().save(path)
    return path.read_text()


def full_trace():
    return lg.simulate(lambda loop: [loop.next_tick(print, n) for n in range(9)], max_events=20)


def empty_trace():
    with lg.Loop(trace=True) as loop:
        return loop.trace


@pytest.mark.parametrize("make", [node_trace, page_trace, full_trace, empty_trace])
def test_a_loaded_trace_shows_all_that_the_saved_one_did(path, make):
    trace = make()
    trace.save(path)
    loaded = lg.Trace.load(path)
    assert views(loaded) == views(without_folders(trace))
    text = path.read_text()
    loaded.save(path)
    assert path.read_text() == text


def test_every_part_is_in_it(path):
    node_trace().save(path)
    trace = lg.Trace.load(str(path))
    assert AWKWARD in trace.output and AWKWARD in trace.order
    assert trace.files == {"out.bin": b"\x00\xff"}
    assert [(error.type_name, str(error)) for error in trace.errors] == [
        ("ValueError", "on purpose")
    ]
    assert [(worker.name, worker.output) for worker in trace.workers] == [
        ("answers 1", ["working"])
    ]
    assert "def everything(loop):" in "".join(trace.sources.values())
    assert "ValueError: on purpose" in trace.stopped


@pytest.mark.parametrize(("host", "kind"), [("node", PortGenerator), ("browser", BrowserGenerator)])
def test_whatever_a_loop_records_can_be_loaded(path, host, kind):
    for seed in range(25):
        trace = traced(kind(seed).program().main(), host=host, seed=seed)
        trace.save(path)
        assert lg.Trace.load(path).steps == trace.steps


def test_a_long_trace_can_be_saved_pickled_and_copied(path):
    trace = lg.simulate(lambda loop: [loop.next_tick(len, "") for _ in range(40_000)])
    trace.save(path)
    assert trace.steps[-1].index == 40_000
    assert lg.Trace.load(path).steps[-9:] == without_folders(trace).steps[-9:]
    for twin in (pickle.loads(pickle.dumps(trace)), copy.deepcopy(trace)):
        assert twin.steps[-9:] == trace.steps[-9:]


def test_version_1_opens_for_ever():
    """Never write this file again: it stands for those that users have saved."""
    trace = lg.Trace.load(SAMPLE)
    assert trace.output == ["script", "tick", "promise", "immediate", "timeout", "working", "42"]
    assert [(step.queue, step.reason) for step in trace.steps[:5]] == [
        ("script", "script"),
        ("next_tick", "ticks_first"),
        ("microtask", "microtasks_first"),
        ("immediate", "immediate"),
        ("timer", "timer_due"),
    ]
    assert trace.steps[4][5:10] == (0, 1, 1, 4, 0)
    assert [(call.name, call.lines) for call in trace.calls_of(4)][:1] == [("timeout", [8, 9, 10])]
    assert [entry.due_at for entry in trace.queues_at(1)["waiting"]] == [1, 10, 20]
    assert trace.files == {"out.txt": b"saved"}
    assert [worker.output for worker in trace.workers] == [["working"]]
    assert str(trace.errors[0]) == "on purpose"
    assert "def timeout" in trace.sources["sample.py"]
    assert all(views(trace)[:5])


def test_version_2_opens_for_ever(path):
    """Never write this file again either."""
    sample = SAMPLE.with_name("version-2.json")
    trace = lg.Trace.load(sample)
    assert trace.output == ["script", "on purpose", "a", "b", "after a", "after b"]
    assert trace.rules == lg.Rules("node", drain="batch", microtask_budget=100)
    assert "drain='batch'" in trace.why(3, 4)
    assert [step.started_at for step in trace.steps] == [0, 11.05, 11.1, 11.15, 11.2, 11.25]
    costs = [trace.events[at].detail for at in trace.events.indices(lib.LG_EVENT_COST)]
    assert costs == [10_000_000, 1_000_000, 250_000]
    marks = [trace.events[at] for at in trace.events.indices(lib.LG_EVENT_MARK)]
    assert [
        (mark.group, mark.code, trace.sites[mark.site].name)
        for mark in marks
        if mark.code in (lib.LG_MARK_FULFILLED, lib.LG_MARK_REJECTED)
    ] == [(1, lib.LG_MARK_REJECTED, "Error: on purpose"), (2, lib.LG_MARK_FULFILLED, "42")]
    assert "function caught" in trace.sources["sample.js"]
    assert all(views(trace)[:5])
    trace.save(path)
    [before], [after] = (json.loads(file.read_text())["loops"] for file in (sample, path))
    assert before.pop("rules").items() <= after["rules"].items()
    assert before.items() <= after.items()


@pytest.mark.parametrize("enum", ["event_kind", "queue", "phase", "role", "reason", "mark"])
def test_the_documented_numbers_are_the_cores(enum):
    page = (ROOT / "docs" / "trace-format.md").read_text("utf-8")
    numbered = ", ".join(f"{at} `{name}`" for at, name in enumerate(enum_names(f"lg_{enum}")))
    assert f"| `lg_{enum}` | {numbered} |" in page


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_rewrote_still_opens(path, saved_text, encoding):
    text = json.dumps(json.loads(saved_text), indent=1, sort_keys=True, ensure_ascii=False)
    path.write_bytes(text.replace("\n", "\r\n").encode(encoding, "backslashreplace"))
    assert AWKWARD in lg.Trace.load(path).output


@pytest.mark.parametrize(
    "content",
    [b"", b"[]", b"{}", b"\x89PNG\r\n", b"def main(loop): ...", b'{"a":' * 100_000, b"{\xff"],
    ids=range(7),
)
def test_a_foreign_file_is_called_that(path, content):
    path.write_bytes(content)
    with pytest.raises(lg.TraceFileError, match=r"trace\.json is not a loopglass trace"):
        lg.Trace.load(path)


def test_a_file_that_was_cut_short_is_called_that(path, saved_text):
    path.write_text(saved_text[: len(saved_text) // 2])
    with pytest.raises(lg.TraceFileError, match="damaged or cut short"):
        lg.Trace.load(path)


def test_a_newer_file_asks_for_an_upgrade(path, saved_text):
    document = json.loads(saved_text) | {"written_by": "loopglass 9.0"}
    path.write_text(json.dumps(document | {"version": 3, "loops": None}))
    with pytest.raises(lg.TraceFileError, match=r"version 3 .* loopglass 9\.0.*upgrade"):
        lg.Trace.load(path)
    path.write_text(json.dumps(document | {"unknown": "is ignored"}))
    assert lg.Trace.load(path).steps
    document["loops"][0]["events"][0]["kind"][3] = 200
    path.write_text(json.dumps(document))
    with pytest.raises(lg.TraceFileError, match=r"too new .*loopglass 9\.0.*event 3 "):
        lg.Trace.load(path)


def test_a_file_cannot_pull_local_files_into_a_view(path, tmp_path, saved_text):
    private = tmp_path / "private.py"
    private.write_text("kept_private = 1\n" * 99)
    document = json.loads(saved_text)
    for loop in document["loops"]:
        loop["sources"] = {}
        loop["sites"] = [[*site[:2], str(private), site[3]] for site in loop["sites"]]
    path.write_text(json.dumps(document))
    assert "kept_private" not in repr(views(lg.Trace.load(path)))


PROGRAM = "def main(loop):\n    loop.set_timeout(print, 5, 'a\\x1b[2Jb')\n"


def test_the_command_saves_a_trace_and_shows_it_again(path, tmp_path, capsys):
    (program := tmp_path / "quiz.py").write_text(PROGRAM)
    assert command([str(program), "--json", str(path)]) == 0
    first = capsys.readouterr().out
    program.unlink()
    page, profile = tmp_path / "page.html", tmp_path / "profile.json"
    assert command([str(path), "--html", str(page), "--perfetto", str(profile)]) == 0
    assert capsys.readouterr().out == first.replace("\x1b", "\\x1b")
    assert "loop.set_timeout(print, 5" in unpacked(page.read_text("utf-8"))
    assert json.loads(profile.read_text())["traceEvents"]


def test_the_command_saves_the_trace_of_a_failed_program(path, tmp_path):
    (program := tmp_path / "quiz.py").write_text(PROGRAM + "    1 / 0\n")
    assert command([str(program), "--json", str(path)]) == 1
    assert lg.Trace.load(path).errors[0].type_name == "ZeroDivisionError"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["missing.json"], "can't read missing.json"),
        (["other.json"], "not a loopglass trace"),
        (["quiz.py", "--json", "no/such/folder.json"], "can't write no/such/folder.json"),
        (["quiz.py", "--json", "./quiz.py"], "different files"),
        (["trace.json", "--until", "5"], "--until is for running a program"),
    ],
)
def test_the_command_says_what_is_wrong(tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(tmp_path)
    Path("quiz.py").write_text(PROGRAM)
    Path("other.json").write_text("{}")
    with pytest.raises(SystemExit, match="2"):
        command(words)
    assert message in capsys.readouterr().err
    assert Path("quiz.py").read_text() == PROGRAM
