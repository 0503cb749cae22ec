import re

import nbformat
from nbclient import NotebookClient

CELLS = [
    """
import loopglass as lg

def work(loop, word):
    print("from the worker:", word)
    raise KeyError(word)
""",
    """lg.run(lambda loop: loop.Worker(work, "real").on("error", lambda: None));""",
    """lg.run(lambda loop: loop.Worker(work, "unheard"))""",
]


def test_a_cell_is_a_worker_and_shows_its_output_and_its_errors():
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in CELLS])
    NotebookClient(notebook, timeout=120, allow_errors=True).execute()
    _, heard, unheard = (cell.outputs for cell in notebook.cells)
    assert [output.text for output in heard] == ["from the worker: real\n"]
    assert unheard[-1].ename == "KeyError"
    assert "raise KeyError(word)" in re.sub(r"\x1b\[[\d;]*m", "", "".join(unheard[-1].traceback))
