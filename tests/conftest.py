import gc
import os
import shutil

import pytest

import loopglass as lg
from loopglass.cli import main
from tests.chromium.firefox import find_firefox
from tests.oracle.real_node import find_node, find_node10

TOOLS = {
    "node": find_node,
    "node10": find_node10,
    "firefox": find_firefox,
    "chromium": lambda: shutil.which("chromium"),
    "wrk": lambda: shutil.which("wrk"),
    "rustc": lambda: shutil.which("rustc"),
}


def pytest_runtest_setup(item):
    for name, find in TOOLS.items():
        if item.get_closest_marker(name) and not find():
            missing = pytest.fail if os.environ.get("CI") else pytest.skip
            missing(f"this test needs {name}")


@pytest.fixture(scope="module", autouse=True)
def _small_heap():
    """Many tests call gc.collect(), which would otherwise scan every library and earlier test."""
    gc.collect()
    gc.freeze()


@pytest.fixture
def loop():
    """A Node loop on the virtual clock."""
    with lg.Loop(clock="virtual") as loop:
        yield loop


@pytest.fixture
def refusal(capsys):
    """Runs the command, which must end with status 2, and gives what it wrote to stderr."""

    def run(words):
        with pytest.raises(SystemExit, match="2"):
            main(words.split())
        return capsys.readouterr().err

    return run
