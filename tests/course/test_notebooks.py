"""Runs each notebook in a real kernel: as it is handed out. test_exercises.py has the checks."""

import re

import nbformat
import pytest
from nbclient import NotebookClient

from loopglass.cli import lessons
from tests.installs import ROOT

NOTEBOOKS = sorted((ROOT / "examples").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)

BUSY_NOTICES = re.compile(r"(loopglass: a step has been busy .*\n(    .*\n)?)+")
# The claims are about the cells' values, which exist only inside the kernel.
CHECK_CLAIMS = """
import runpy
claims = runpy.run_path({file!r})[{name!r}]
claims({{id: Out.get(count) for id, count in {counts!r}.items()}}, {printed!r}, globals())
"""


def printed_by(cell):
    return "".join(output.text for output in cell.outputs if output.output_type == "stream")


@each_notebook
def test_it_shows_what_it_says_and_marks_its_exercises(path, tmp_path):
    lessons.main([str(tmp_path)])
    notebook = nbformat.read(tmp_path / path.name, as_version=4)
    cells = {cell.id: cell for cell in notebook.cells if cell.cell_type == "code"}
    checks = [cell for id, cell in cells.items() if id.startswith("check-")]
    assert len(checks) in (2, 3)

    client = NotebookClient(notebook, resources={"metadata": {"path": tmp_path}})

    def run(source):
        notebook.cells.append(nbformat.v4.new_code_cell(source))
        client.execute_cell(notebook.cells[-1], len(notebook.cells) - 1)

    with client.setup_kernel():
        for index, cell in enumerate(notebook.cells):
            client.execute_cell(cell, index)
        outputs = [output for cell in cells.values() for output in cell.outputs]
        warnings = [output.text for output in outputs if output.get("name") == "stderr"]
        # Whether a long step is announced depends on how busy the machine is.
        assert [text for text in warnings if not BUSY_NOTICES.fullmatch(text)] == []
        run(
            CHECK_CLAIMS.format(
                file=str(ROOT / "tests/course/claims.py"),
                name=path.stem.partition("-")[2] + "_lesson",
                counts={id: cell.execution_count for id, cell in cells.items()},
                printed={id: printed_by(cell).splitlines() for id, cell in cells.items()},
            )
        )
    for check in checks:
        assert check.outputs[0].data["text/plain"].startswith("✗ Not yet: ")


@each_notebook
def test_it_is_committed_with_its_outputs(path):
    assert path.stat().st_size < 1_000_000
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    assert "error" not in [output.output_type for output in outputs]
    assert "stderr" not in [output.get("name") for output in outputs]
    assert any("Event loop player" in str(output.get("data", "")) for output in outputs)
    assert not re.search(r"/(tmp|home|Users)/", path.read_text("utf-8"))
