"""The player fits its window, and the keyboard reaches all of it."""

import pytest

import loopglass as lg

from . import programs
from .test_player import Player, browser, page, play  # noqa: F401

pytestmark = [pytest.mark.chromium, pytest.mark.xdist_group("player")]
# ruff: noqa: F811


def chatty(loop):
    loop.set_timeout(print, 5, label="later")
    print(*range(60), sep="\n")


def test_a_cell_fits_a_low_window_and_has_no_empty_panel(page):
    page.set_content(lg.simulate(programs.tangled_timers(1))._repr_html_())
    frame = Player(page, page.frames[1]).frame
    assert frame.evaluate("document.documentElement.scrollHeight") <= 600
    assert not frame.is_visible("#promises") and not frame.is_visible("#output")
    frame.eval_on_selector("#timeline", "(pane) => pane.scrollTop = 500")
    assert frame.locator("#ruler").bounding_box()["y"] < 600 and frame.inner_text("#ruler")


def test_a_phone_shows_the_buttons_with_the_newest_output(page, play):
    page.set_viewport_size({"width": 390, "height": 844})
    play(lg.simulate(chatty)).press("End")
    for part in ("#forward", "#fullscreen", "#output > :last-child"):
        box = page.locator(part).bounding_box()
        assert box["y"] >= 0 and box["y"] + box["height"] <= 600
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_clicked_control_leaves_the_keys_to_the_player(page, play):
    player = play(lg.simulate(programs.lesson))
    page.click("#speed")
    page.keyboard.press("Enter")
    player.press("ArrowRight")
    assert (player.moment, page.input_value("#speed")) == (1, "1")
    page.click("#all-links")
    player.press(" ")
    assert page.is_checked("#all-links") and page.get_attribute("#play", "aria-label") == "Pause"


def test_tab_reaches_chips_and_output_and_arrows_scroll_a_pane(page, play):
    def tab_to(selector):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
        raise AssertionError(f"Tab never reached {selector}")

    player = play(lg.simulate(chatty))
    player.press("ArrowDown", "ArrowLeft")
    tab_to("#waiting .chip")
    assert "label=" in player.text(".pointed")
    player.press("Enter")
    assert "next up: later" in player.text("#headline")
    tab_to("#output")
    moment = player.moment
    player.press("Home")
    page.wait_for_function("document.getElementById('output').scrollTop === 0")
    assert player.moment == moment
    player.press("Tab", "Enter")
    assert "print(*range" in player.text(".line.current")
