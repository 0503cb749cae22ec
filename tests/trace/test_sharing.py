"""What saving and exporting do to the disk, and what they give away."""

import errno
import json
import os
import runpy
import stat

import pytest

import loopglass as lg
from tests.trace.test_saving import unpacked

each_writer = pytest.mark.parametrize("writer", ["save", "to_html", "to_svg", "to_perfetto"])


@pytest.fixture(scope="module")
def trace():
    return lg.simulate(lambda loop: loop.set_timeout(print, 1, "hello"))


@each_writer
@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "full"), KeyboardInterrupt()])
def test_a_failure_leaves_the_earlier_file(trace, writer, fault, tmp_path, monkeypatch):
    def fail(_):
        raise fault

    path = tmp_path / "out"
    path.write_text("earlier")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(fault)) as raised:
        getattr(trace, writer)(path)
    assert getattr(raised.value, "filename", str(path)) == str(path)
    assert path.read_text() == "earlier" and os.listdir(tmp_path) == ["out"]


def test_a_link_a_mode_and_a_pipe_stay_what_they_are(trace, tmp_path):
    file, link, pipe = tmp_path / "file", tmp_path / "link", tmp_path / "pipe"
    file.touch(0o600)
    link.symlink_to(file)
    trace.save(link)
    assert link.is_symlink() and stat.S_IMODE(file.stat().st_mode) == 0o600
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        trace.save(pipe)
        assert reader.read() == file.read_text() != ""


PYTHON = """
import os, runpy
here = os.path.dirname(__file__)
other = runpy.run_path(os.path.join(here, "lib", "main.py"))["other"]
def main(loop):
    print(__file__, "/api/users")
    other(loop)
    loop.fs.write_file(os.path.join(here, "out.txt"), "one")
    loop.fs.write_file("./out.txt", "two")
    loop.set_timeout(loop.fs.read_file, 5, os.path.join(here, "missing.txt"))
"""
OTHER = "def other(loop):\n    loop.set_timeout(lambda: None)"
JAVASCRIPT = "console.log(new Error('shown')); setTimeout(() => { throw new Error('thrown'); });"


@pytest.mark.parametrize("language", ["python", "javascript"])
def test_no_folder_of_the_authors_gets_out(language, tmp_path):
    folder = tmp_path / "private"
    (folder / "lib").mkdir(parents=True)
    for name, text in {"main.py": PYTHON, "lib/main.py": OTHER, "main.js": JAVASCRIPT}.items():
        (folder / name).write_text(text)
    if language == "python":
        main = runpy.run_path(str(folder / "main.py"))["main"]
    else:
        main = lg.js.load(folder / "main.js")
    with pytest.raises(lg.ProgramError) as raised:
        lg.simulate(main)
    trace = raised.value.trace
    trace.save(tmp_path / "trace.json")
    saved = (tmp_path / "trace.json").read_text()
    for text in saved, unpacked(trace.to_html()), trace.to_svg(), trace.to_perfetto():
        assert "private" not in text
    assert "private" in trace.output[0] + trace.output[-1]
    loaded = lg.Trace.load(tmp_path / "trace.json")
    assert sorted(loaded.sources.values()) == sorted(trace.sources.values())
    assert sorted(loaded.files.values()) == sorted(trace.files.values())
    for step, original in zip(loaded.steps, trace.steps, strict=True):
        assert str(step.location) == str(original.location)
        if step.location:
            assert loaded.sources[step.location.file] == trace.sources[original.location.file]
    if language == "python":
        assert json.loads(saved)["loops"][0]["output"][0].endswith("main.py /api/users")
