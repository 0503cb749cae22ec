"""Types are stripped as Node strips them. typescript/syntax.txt is what Node 26 printed."""

import subprocess
from pathlib import Path

import pytest

import loopglass as lg
from loopglass import js
from tests.oracle.real_node import find_node

PROGRAM = Path(__file__).with_name("typescript") / "syntax.mts"
RECORDED = PROGRAM.with_suffix(".txt").read_text(encoding="utf-8").splitlines()


def test_every_kind_of_type_goes_and_the_lines_stay():
    assert lg.simulate(js.load(PROGRAM)).output == RECORDED


@pytest.mark.node
def test_the_recording_is_what_node_prints():
    assert (
        subprocess.check_output([find_node(), PROGRAM], encoding="utf-8").splitlines() == RECORDED
    )


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("enum Colour { Red }", "enum"),
        ("export const enum Colour { Red }", "enum"),
        ("namespace Tools { export const a = 1 }", "namespace"),
        ("class A { constructor(private a: number) {} }", "parameter property"),
        ("import fs = require('fs')", "import equals"),
        ("export = 1", "export assignment"),
        ("const a = <number>b", "angle-bracket"),
        ("let a: = 1", "in TypeScript"),
    ],
)
def test_what_node_refuses_is_refused_by_name(source, named):
    with pytest.raises(SyntaxError, match=named) as refusal:
        js.program(f"// first\n{source}", filename="a.ts")
    assert (refusal.value.lineno, refusal.value.text) == (2, source)


def test_a_trace_shows_the_types():
    trace = lg.simulate(js.program("const answer: number = 42", filename="a.ts"))
    assert trace.sources["a.ts"] == "const answer: number = 42"
