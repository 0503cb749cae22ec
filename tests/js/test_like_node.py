"""Each program in programs/ prints what Node 26 printed, which is in the .txt file beside it.

To record: node NAME.js > NAME.txt
"""

import subprocess
from pathlib import Path

import pytest

import loopglass as lg
from loopglass import js
from tests.oracle.real_node import find_node

FOLDER = Path(__file__).with_name("programs")
each_program = pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*.*js")), ids=lambda path: path.name
)


def recorded(path):
    return path.with_suffix(".txt").read_text(encoding="utf-8").splitlines()


@each_program
@pytest.mark.parametrize("stack", [True, False])
def test_simulated(path, stack):
    assert lg.simulate(js.load(path), stack=stack).output == recorded(path)


@each_program
def test_on_the_real_clock(path, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lg.run(js.load(path))
    assert capfd.readouterr().out.splitlines() == recorded(path)


@pytest.mark.node
@each_program
def test_the_recording_is_what_node_prints(path, tmp_path):
    printed = subprocess.check_output([find_node(), path], cwd=tmp_path, encoding="utf-8")
    assert printed.splitlines() == recorded(path)
