"""The Promises/A+ suite, from its npm package, on the core's promises."""

import json
import os
import subprocess
from collections import Counter
from pathlib import Path

import pytest

import loopglass as lg
from loopglass import js
from tests.oracle.real_node import find_node

VERSION = "2.1.2"


@pytest.fixture
def suite():
    prefix = Path.home() / ".cache" / "loopglass" / f"aplus-{VERSION}"
    folder = prefix / "node_modules" / "promises-aplus-tests" / "lib" / "tests"
    if not folder.is_dir():
        install = ["npm", "install", "--silent", "--ignore-scripts", "--no-audit", "--prefix"]
        path = f"{Path(find_node()).parent}{os.pathsep}{os.environ['PATH']}"
        command = [*install, prefix, f"promises-aplus-tests@{VERSION}"]
        subprocess.run(command, check=True, env={**os.environ, "PATH": path})
    return folder


@pytest.mark.node  # for npm
def test_all_872_pass(suite):
    files = sorted(path.name for path in suite.glob("*.js"))
    given = f"const [suiteFolder, suiteFiles] = {json.dumps([str(suite), files])};"
    runner = Path(__file__).with_name("aplus.js").read_text()
    assert Counter(lg.simulate(js.program(given + runner), stack=False).output) == {"passed": 872}
