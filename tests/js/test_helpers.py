"""path, Buffer, assert, inspect and format agree with real Node on generated inputs.

For more of them: python -m tests.js.test_helpers 50000 [SEED]
"""

import subprocess
import sys
from pathlib import Path

import pytest

import loopglass as lg
from loopglass import js
from tests.oracle.real_node import find_node

CASES = Path(__file__).with_name("helper_cases.js").read_text(encoding="utf-8")


def differences(count, seed):
    source = f"const [COUNT, SEED] = [{count}, {seed}];{CASES}"
    printed = subprocess.check_output([find_node(), "-"], input=source, encoding="utf-8")
    ours = lg.simulate(js.program(source), stack=False).output
    assert len(ours) == count
    pairs = zip(printed.split("\n")[:-1], ours, strict=True)
    return [f"Node: {theirs}\nours: {mine}" for theirs, mine in pairs if theirs != mine]


@pytest.mark.node
def test_generated_calls():
    assert differences(260, seed=1) == []


if __name__ == "__main__":
    found = differences(int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 2)
    print(*sorted(found, key=len)[:20], f"{len(found)} differ", sep="\n\n")
    sys.exit(bool(found))
