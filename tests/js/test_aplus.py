"""The Promises/A+ suite, from its npm package, on the runtime's Promise."""

import json
from collections import Counter
from pathlib import Path

import pytest

import loopglass as lg
from loopglass import js

from .npm import installed

VERSION = "2.1.2"


@pytest.fixture
def suite():
    prefix = installed(f"aplus-{VERSION}", f"promises-aplus-tests@{VERSION}")
    return prefix / "node_modules" / "promises-aplus-tests" / "lib" / "tests"


@pytest.mark.node  # for npm
def test_all_872_pass(suite):
    files = sorted(path.name for path in suite.glob("*.js"))
    given = f"const [suiteFolder, suiteFiles] = {json.dumps([str(suite), files])};"
    runner = Path(__file__).with_name("aplus.js").read_text()
    assert Counter(lg.simulate(js.program(given + runner), stack=False).output) == {"passed": 872}
