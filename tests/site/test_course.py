"""Each lesson, run to its end in JupyterLite with Run All."""

import json
from pathlib import Path

import pytest

from tests.site.browsers import wait_for
from tests.site.serving import serving

LESSONS = sorted(path.name for path in (Path(__file__).parents[2] / "examples").glob("*.ipynb"))
RUN_ALL = """
const [done] = arguments, panel = jupyterapp.shell.currentWidget;
(async () => {
  await jupyterapp.commands.execute("notebook:run-all-cells");
  const cells = panel.model.toJSON().cells.filter((cell) => cell.cell_type === "code");
  // A cell is drawn only when it is near the window.
  let players = 0;
  for (let index = 0; index < panel.content.widgets.length && !players; index++) {
    await panel.content.scrollToItem(index);
    await new Promise((resolve) => setTimeout(resolve, 100));
    players = panel.node.querySelectorAll("iframe").length;
  }
  return JSON.stringify([cells, players]);
})().then(done, (error) => done(`${error}`));
"""
SKIPPED = "and not in a browser."


def run_all(driver, lesson):
    with serving() as server:  # On a port of its own, no earlier lesson is restored.
        driver.get(f"{server.url}course/lab/index.html?path={lesson}")
        session = "window.jupyterapp?.shell.currentWidget?.sessionContext"
        wait_for(driver, f"{session}?.kernelDisplayStatus === 'idle'")
        return json.loads(driver.execute_async_script(RUN_ALL))


# Firefox runs the one lesson that asks most of a browser.
RUNS = [("chromium", lesson) for lesson in LESSONS] + [("firefox", "07-workers.ipynb")]


@pytest.mark.parametrize(("driver", "lesson"), RUNS, indirect=["driver"], scope="session")
def test_a_lesson_runs_to_its_end(driver, lesson):
    cells, players = run_all(driver, lesson)
    outputs = [output for cell in cells for output in cell["outputs"]]
    assert [output for output in outputs if output["output_type"] == "error"] == []
    assert [cell["execution_count"] for cell in cells] == list(range(1, len(cells) + 1))
    assert players > 0
    for cell in cells:
        if SKIPPED in json.dumps(cell["outputs"]):
            assert any(word in cell["source"] for word in ("plt.", ".plot(", "cluster("))
