"""What the command tells its user to do next."""

import re
from importlib.metadata import requires

from loopglass.cli import lessons
from tests.js.test_programs import command


def test_exploring_a_page_prints_its_notes(tmp_path):
    (tmp_path / "a.html").write_text('<button id="b" onclick="console.log(1)">Go</button>')
    result = command(tmp_path / "a.html", "--explore")
    assert "1 outcome" in result.stdout
    assert '--click "#b@100"' in result.stderr


def test_the_lessons_install_line_has_the_whole_js_extra(tmp_path, capsys):
    extra = {re.match(r"[\w-]+", one)[0] for one in requires("loopglass") if '"js"' in one}
    lessons.main([str(tmp_path)])
    assert "justhtml" in extra
    assert extra <= set(capsys.readouterr().out.split())


def test_awaiting_asyncio_on_node_names_the_flag(tmp_path):
    source = "import asyncio\nasync def main(loop):\n    await asyncio.sleep(1)\n"
    (tmp_path / "a.py").write_text(source)
    assert "use --host asyncio" in command(tmp_path / "a.py", "--host", "node").stderr
