"""JavaScript gives the recorded output of the real engines."""

import json
from itertools import islice
from pathlib import Path

import pytest

import loopglass as lg
from loopglass import js
from tests.chromium import compare as chromium
from tests.oracle import compare_node

from . import compare

CASES = Path(__file__).parents[1] / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text())
# `python -m tests.js.compare` runs as many fresh ones as you like.
RECORDED_PROGRAMS = 150


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.glob("*.*js")))
def test_case(name):
    program = js.load(CASES / name)

    def main(loop):
        program(loop)
        if name.startswith("real-click"):
            loop.user.click(loop.document.body.first_child, at=100)

    try:
        trace = lg.simulate(main, host=EXPECTED[name]["host"], costs=False)
        assert name != "fatal-throw.js"
    except lg.ProgramError as error:
        assert name == "fatal-throw.js", error
        trace = error.trace
    assert trace.output in EXPECTED[name]["outputs"]


@pytest.mark.parametrize("kind", compare_node.GENERATORS)
def test_recorded_node_programs(kind):
    recorded = islice(compare_node.recorded(kind), RECORDED_PROGRAMS // 2)
    assert [seed for seed, *case in recorded if not compare.agrees_with_node(*case)] == []


def test_recorded_chromium_programs():
    recorded = islice(chromium.recorded(), RECORDED_PROGRAMS)
    assert [seed for seed, one, output in recorded if compare.as_page(one) != output] == []
