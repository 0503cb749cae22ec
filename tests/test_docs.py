"""Runs the code blocks of each page. Those in one language run in order, as one script."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# tests/test_install.py installs, the suite can't run itself, and JupyterLab never ends.
LEFT_OUT = ("pip install", "make test", "jupyter lab")
IN_IPYTHON = """
import sys
from IPython import InteractiveShell
shell = InteractiveShell.instance()
shell.run_line_magic("load_ext", "loopglass")
assert shell.run_cell(sys.argv[1]).result.output
"""


def name_of(page):
    return page.relative_to(ROOT).as_posix()


each_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", page.read_text("utf-8"), re.M | re.S)


def with_blocks(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=name_of)


def output_of(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path}
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@with_blocks("python")
def test_python_blocks_run_and_print_what_is_shown(page, tmp_path):
    (tmp_path / "page.py").write_text("\n\n".join(blocks(page, "python")), "utf-8")
    printed = output_of([sys.executable, "page.py"], tmp_path)
    assert [shown for shown in blocks(page, "output") if shown not in printed] == []


@with_blocks("ipython")
def test_cells_run(page, tmp_path):
    for cell in blocks(page, "ipython"):
        output_of([sys.executable, "-c", IN_IPYTHON, cell], tmp_path)


@with_blocks("sh")
def test_commands_run_on_the_files_that_the_page_shows(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copy(ROOT / "Makefile", tmp_path)
    (tmp_path / ".venv").symlink_to(sys.prefix)
    for source in blocks(page, "(?:c|js)"):
        (tmp_path / re.match(r"// (\S+)\n", source)[1]).write_text(source, "utf-8")
    lines = "".join(blocks(page, "sh")).splitlines()
    script = "\n".join(line for line in lines if not line.startswith(LEFT_OUT))
    is_built = 'make() { command make --old-file=.venv/package "$@"; }\n'
    assert output_of(["sh", "-ec", is_built + script], tmp_path)


@each_page
def test_no_block_escapes_the_tests(page):
    languages = re.findall(r"^ *```(.*)$", page.read_text("utf-8"), re.M)[::2]
    assert set(languages) <= {"python", "output", "ipython", "sh", "c", "js", "text"}
    for source in blocks(page, "(?:c|js)"):
        assert source.split()[1] in "".join(blocks(page, "sh"))


@each_page
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_the_first_page_lists_every_other():
    contents = (ROOT / "docs/README.md").read_text("utf-8").partition("## Every page")[2]
    assert {page.name for page in PAGES if f"]({page.name})" not in contents} == {"README.md"}


def test_nothing_advises_installing_our_name_from_an_index():
    """The name on PyPI is not ours, so such advice would install a stranger's code."""
    advice = re.compile(r"loopglass\[\w|pip3? install[^\n`]* [\"']*loopglass\b(?![/.-])")
    assert advice.search('pip install -U "loopglass"') and advice.search("`loopglass[js]`")
    found = [
        f"{file}: {match[0]}"
        for folder, pattern in (("python", "**/*"), ("docs", "*"), ("examples", "**/*"), (".", "*"))
        for file in (ROOT / folder).glob(pattern)
        if file.suffix in (".py", ".js", ".md", ".ipynb", ".html")
        and (match := advice.search(file.read_text("utf-8")))
    ]
    assert not found
