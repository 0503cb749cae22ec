import json
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_lesson_quotes_the_turn_as_it_stands():
    cells = json.loads((ROOT / "examples/05-node.ipynb").read_text("utf-8"))["cells"]
    [excerpt] = re.findall(r"```c\n(.*?)```", "".join("".join(c["source"]) for c in cells), re.S)
    source = (ROOT / "csrc/host/node/turn.c").read_text("utf-8")
    assert " ".join(excerpt.split()) in " ".join(source.split())
