"""Runs each lesson's cells in IPython, without a kernel: under Wine one takes a minute."""

import json
import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from loopglass.cli import lessons
from tests.course import claims
from tests.installs import ROOT

pytestmark = pytest.mark.skipif(sys.platform == "linux", reason="test_notebooks.py runs them")
NAMES = sorted(path.stem for path in (ROOT / "examples").glob("*.ipynb"))


class Shell(InteractiveShell):
    def enable_gui(self, gui=None):
        """Inline figures need no window."""


@pytest.fixture
def shell(tmp_path, monkeypatch):
    lessons.main([str(tmp_path)])
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("MPLBACKEND", "module://matplotlib_inline.backend_inline")
    shell = Shell.instance(config=Config(HistoryManager={"enabled": False}))
    yield shell
    shell.cleanup()
    Shell.clear_instance()
    sys.modules.pop("checks", None)


@pytest.mark.parametrize("name", NAMES)
def test_it_shows_what_it_says_and_marks_its_exercises(name, shell, tmp_path):
    cells = json.loads((tmp_path / f"{name}.ipynb").read_bytes())["cells"]
    values, printed = {}, {}
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        with capture_output(display=False) as captured:
            ran = shell.run_cell("".join(cell["source"]), store_history=True)
        if cell["id"] != "cluster":  # Its claim says where it is refused.
            ran.raise_error()
        assert captured.stderr == ""
        values[cell["id"]], printed[cell["id"]] = ran.result, captured.stdout.splitlines()
    getattr(claims, name.partition("-")[2] + "_lesson")(values, printed, shell.user_ns)
    verdicts = [repr(value) for id, value in values.items() if id.startswith("check-")]
    assert len(verdicts) in (2, 3)
    assert all(verdict.startswith("✗ Not yet: ") for verdict in verdicts)
