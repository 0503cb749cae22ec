"""The player folds away the steps that a package takes by itself."""

import pytest

import loopglass as lg
from loopglass import js

from .test_player import Player, browser, page  # noqa: F401

pytestmark = [pytest.mark.chromium, pytest.mark.xdist_group("player")]


def test_folding_skips_to_the_step_that_calls_the_program(page, tmp_path):  # noqa: F811
    folder = tmp_path / "node_modules" / "later"
    folder.mkdir(parents=True)
    (folder / "index.js").write_text("exports.go = async (f) => { await 1; await 2; await 3; f() }")
    (tmp_path / "main.js").write_text("require('later').go(function mine() {})")
    lg.simulate(js.load(tmp_path / "main.js")).to_html(tmp_path / "player.html")
    page.set_content((tmp_path / "player.html").read_text(encoding="utf-8"))
    player = Player(page, page.main_frame)
    player.press("ArrowDown")
    assert "Step 1 next up: later: exports.go" in player.text("#headline")
    page.check("#fold")
    player.press("Home", "ArrowDown")
    assert "Step 3" in player.text("#headline")
