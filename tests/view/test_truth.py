"""What the player says is what happened."""

from pathlib import Path

import pytest

import loopglass as lg
from loopglass import js

from . import agreement, programs
from .test_player import browser, page, play  # noqa: F401
from .test_views import traced

pytestmark = [pytest.mark.chromium, pytest.mark.xdist_group("player")]
# ruff: noqa: F811

# Keeps each text that is painted, with the place on the page of its start.
SPY = """() => {
  window.painted = {};
  const { fillText } = CanvasRenderingContext2D.prototype;
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y, width) {
    painted[text] = [x, y];
    fillText.call(this, text, x, y, width);
  };
  document.getElementById("zoom-fit").click();
}"""


def case(name, **options):
    return traced(js.load(Path(__file__).with_name("cases") / f"{name}.js"), **options)


def marked(player):
    return player.frame.eval_on_selector_all(
        ".line.current, .line.origin", "(lines) => lines.map((line) => +line.dataset.number)"
    )


def click_painted(page, start):
    page.evaluate(SPY)
    x, y = next(at for text, at in page.evaluate("painted").items() if text.startswith(start))
    page.click("canvas", position={"x": x + 8, "y": y})


@pytest.mark.parametrize("language", ["javascript", "python"])
@pytest.mark.parametrize("host", agreement.GENERATORS)
def test_every_position_of_a_random_program_agrees_with_its_trace(page, host, language):
    assert agreement.check(page, agreement.random_trace(2, host, language)) > 15


def test_an_await_stays_on_its_line(play):
    player = play(case("p4"))
    player.press("ArrowDown", "ArrowDown", "ArrowLeft")
    assert marked(player) == [7]


@pytest.mark.parametrize(
    "source",
    [
        "function f() {\n  throw new Error('x');\n}\nsetTimeout(() => f());",
        "async function f() {\n  throw new Error('x');\n}\n"
        "f().then(String).then(String);\nqueueMicrotask(() => console.log(1));",
    ],
)
def test_an_error_leads_to_its_throw(page, play, source):
    player = play(traced(js.program(source)))
    player.press("End")
    page.click("#output .error")
    assert marked(player) == [2]


def test_a_nameless_callback_has_one_name(play):
    player = play(case("p1"))
    player.press("ArrowDown", "ArrowDown", "ArrowDown")
    name = "then: console.log('promise2')"
    assert player.queue("microtask") == [name]
    player.press("ArrowRight")
    assert player.texts("#stack .chip span") == [player.text("#headline .chip")] == [name]


def test_a_page_that_goes_on_after_an_error_is_not_called_stopped(play):
    trace = case("berr", host="browser")
    player = play(trace)
    player.press("End")
    assert trace.stopped is None and player.text("#headline") == "Finished"
    assert "goes on" in player.text("#why")


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("setTimeout(String, 9); setTimeout(() => process.exit(3))", "process.exit(3)"),
        ("setTimeout(String, 9).unref()", "unref'd"),
    ],
)
def test_an_early_end_has_its_reason(play, source, reason):
    player = play(lg.simulate(js.program(source)))
    player.press("End")
    assert reason in player.text("#why")


def test_workers_have_their_own_names_and_true_sleeps(page, play):
    player = play(case("pool"))
    whys = [shown["why"] for shown in page.evaluate(agreement.READ_EVERY_POSITION)]
    sleeps = [float(why.split()[-2]) for why in whys if "main sleeps" in why]
    assert min(sleeps) > 0 and any(190 < ms < 210 for ms in sleeps)
    names = page.eval_on_selector_all(
        "[data-loop]", "(rows) => rows.map((row) => row.dataset.loop)"
    )
    assert len(set(names)) == 2
    assert player.frame.eval_on_selector("#output", "(n) => n.scrollHeight - n.clientHeight") == 0


def test_output_shows_before_its_newline(play):
    player = play(case("part2"))
    player.press("ArrowDown", "ArrowDown")
    assert player.texts("#output div") == ["start", "1 "]
    player.press("End")
    assert player.texts("#output div") == ["start", "1 2 3 "]


def test_earlier_output_can_be_opened(page, play):
    trace = lg.simulate(lambda loop: print(*range(150), sep="\n"))
    player = play(trace)
    player.press("End")
    page.click("#output button")
    assert player.texts("#output div") == trace.output


def test_what_is_cut_is_said(page, play):
    source = (
        "// filler\n" * 50 + f"for (let i = 0; i < 450; i++) setTimeout(String, 9) //{'x' * 400}"
    )
    player = play(lg.simulate(js.program(source), stack=False))
    page.check("#all-links")
    notes = player.text("#timeline-notes")
    assert "1 arrow in 2" in notes and "not yet due: 426 more" in notes
    assert "more characters)" in player.text("#source")
    player = play(lg.simulate(programs.lesson))
    assert player.text("#source .empty:first-child") == "12 earlier lines are not shown"
    assert "later lines are not shown" in player.text("#source .empty:last-child")


def test_a_bar_leads_to_its_own_step(page, play):
    player = play(case("prio", host="browser"))
    click_painted(page, "urgent")
    assert "urgent" in player.text("#headline")


def test_a_page_s_troubles_are_written_on_the_timeline(page, play):
    player = play(case("b2", host="browser"))
    click_painted(page, "⚠ click on <button> waited 100 ms")
    assert "click on <button>" in player.text("#headline") and "Step 0" not in player.text(
        "#headline"
    )
    assert {"⚠ frame, after 6 dropped", "⚠ longTask took 120 ms"} <= set(page.evaluate("painted"))
