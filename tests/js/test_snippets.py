"""Programs of the kind that tutorials have print what Node 26 printed, in the .txt beside each.

To record, in an empty folder with a copy of the program: node NAME.js > NAME.txt
"""

import shutil
import subprocess
from pathlib import Path

import pytest

import loopglass as lg
from loopglass import js
from loopglass.cli import main
from tests.oracle.real_node import find_node

from .npm import installed

FOLDER = Path(__file__).with_name("snippets")
REFUSED = {"child_process": "'child_process' is not supported"}
PROGRAMS = {path.stem: path for path in sorted(FOLDER.glob("*.*s")) if path.stem not in REFUSED}
# These print the same on a busy machine, and between them use each real back end.
STEADY = ["dns_lookup", "fs_errors", "fs_promises", "hash_and_random", "http_events", "os_facts"]


def recorded(name):
    return (FOLDER / f"{name}.txt").read_text(encoding="utf-8")


@pytest.fixture
def copy_of(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name: shutil.copy(PROGRAMS[name], tmp_path)


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.node] * ("stream_" in name)) for name in PROGRAMS],
)
def test_it_runs_with_no_option_and_leaves_the_disk_alone(name, copy_of, tmp_path, capsys):
    path = copy_of(name)
    if "stream_" in name:
        packages = installed("streams-1", "readable-stream@4.7.0") / "node_modules"
        (tmp_path / "node_modules").symlink_to(packages)
    before = sorted(tmp_path.iterdir())
    assert main([path, "--quiet"]) == 0
    assert capsys.readouterr() == (recorded(name), "")
    assert sorted(tmp_path.iterdir()) == before


@pytest.mark.parametrize("name", STEADY)
def test_on_the_real_clock(name, copy_of, capfd):
    lg.run(js.load(copy_of(name)))
    assert capfd.readouterr().out == recorded(name)


@pytest.mark.node
@pytest.mark.parametrize("name", STEADY)
def test_the_recording_is_what_node_prints(name, copy_of):
    assert subprocess.check_output([find_node(), copy_of(name)], encoding="utf-8") == recorded(name)


@pytest.mark.parametrize("name", REFUSED)
def test_the_rest_is_refused_by_name(name):
    with pytest.raises(lg.ProgramError, match=REFUSED[name]):
        lg.simulate(js.load(FOLDER / f"{name}.js"))


def output(source, **options):
    return lg.simulate(js.program(source), **options).output


def test_stream_says_which_package_it_needs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(lg.ProgramError, match="npm install readable-stream"):
        output("require('node:stream')")


HASHES = """for (let i = 0; i < 5; i++) require("crypto").pbkdf2("a", "b", 1e4, 64, "sha512",
  () => process.stdout.write(`${Math.floor(performance.now() / 3.6)} `))"""


def test_hashes_take_turns_on_the_pool():
    def rounds(source, **options):
        times = [int(word) for word in output(source, **options)[0].split()]
        return [time - times[0] for time in times]

    assert rounds(HASHES) == [0, 0, 0, 0, 1]
    assert rounds(HASHES, pool_size=2) == [0, 0, 1, 1, 2]
    assert rounds(f"process.env.UV_THREADPOOL_SIZE = 1; {HASHES}") == [0, 1, 2, 3, 4]


def test_pbkdf2_without_openssl(monkeypatch):
    import hashlib

    expected = hashlib.pbkdf2_hmac("sha1", b"bare", b"b", 3, 45).hex()
    monkeypatch.delattr(hashlib, "pbkdf2_hmac")
    source = "console.log(require('crypto').pbkdf2Sync('bare', 'b', 3, 45, 'sha1').toString('hex'))"
    assert output(source) == [expected]


def test_changes_to_real_files_stay_in_memory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old").mkdir()
    for name in ("old/a", "old/b"):
        (tmp_path / name).write_text(name)
    source = """const fs = require("fs");
      fs.renameSync("old", "new"); fs.unlinkSync("new/a"); fs.appendFileSync("new/b", "!");
      console.log(fs.readdirSync("."), fs.readdirSync("new"), fs.existsSync("old/a"))"""
    trace = lg.simulate(js.program(source), files={"given/c": "c"})
    assert trace.output == ["[ 'given', 'new' ] [ 'b' ] false"]
    assert {Path(name): data for name, data in trace.files.items()} == {Path("new/b"): b"old/b!"}
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a", "b", "old"]


def test_routes_answer_https():
    source = """require("https").get("https://example.com/a", (response) =>
      response.on("data", (data) => console.log(response.statusCode, `${data}`)))"""
    assert output(source, routes={"/a": (201, "made")}) == ["201 made"]
