import json

import pytest

from loopglass.cli import main
from tests.installs import ROOT


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_it_copies_the_whole_course(tmp_path, capsys):
    folder = tmp_path / "new" / "café course"
    assert main(["lessons", str(folder)]) == 0
    copied = contents(folder)
    for host, lesson in ("node", "05-node.ipynb"), ("browser", "06-page.ipynb"):
        turn = f"csrc/host/{host}/turn.c"
        assert copied.pop(turn) == (ROOT / turn).read_bytes()
        assert f"]({turn})".encode() in copied[lesson]
        copied[lesson] = copied[lesson].replace(b"](csrc/", b"](../csrc/")
    originals = contents(ROOT / "examples")
    for name, content in copied.items():
        if not name.endswith(".ipynb"):
            assert content == originals[name]
            continue
        cells, own = (json.loads(one)["cells"] for one in (content, originals[name]))
        assert [cell["source"] for cell in cells] == [cell["source"] for cell in own]
        assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)
    kinds = [name.split("/")[0] if "/" in name else name.split(".")[1] for name in copied]
    assert sorted(kinds) == ["experiments"] * 5 + ["ipynb"] * 9 + ["py"] + ["solutions"] * 9
    assert f"jupyter lab '{folder}'" in capsys.readouterr().out


def test_it_overwrites_nothing_and_restores_what_is_missing(tmp_path, capsys):
    (tmp_path / "01-stack.ipynb").write_text("my answers")
    (tmp_path / "checks.py").symlink_to(tmp_path / "elsewhere")
    assert main(["lessons", str(tmp_path)]) == 0
    assert (tmp_path / "01-stack.ipynb").read_text() == "my answers"
    assert not (tmp_path / "elsewhere").exists()
    assert (tmp_path / "02-timers.ipynb").exists()
    assert capsys.readouterr().out.count("Kept your") == 2


def test_a_file_in_the_way_is_named(tmp_path, capsys):
    (tmp_path / "taken").write_text("")
    with pytest.raises(SystemExit, match="2"):
        main(["lessons", str(tmp_path / "taken")])
    assert "taken is not a folder" in capsys.readouterr().err
