"""The player, driven in headless Chromium as a user would drive it."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

import loopglass as lg
from tests.chromium.engine import FLAGS
from tests.view import programs

pytestmark = [pytest.mark.chromium, pytest.mark.xdist_group("player")]


class Player:
    def __init__(self, page, frame):
        self.page, self.frame = page, frame
        frame.wait_for_selector("#headline b")

    def texts(self, selector):
        return self.frame.locator(selector).all_text_contents()

    def text(self, selector):
        (text,) = self.texts(selector)
        return text.strip()

    def queue(self, name):
        return self.texts(f"[data-queue={name}] .chip span")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def click(self, name):
        self.frame.locator(f'button[aria-label="{name}"]').click()

    def forward_to_line(self, text):
        for _ in range(100):
            self.press("ArrowRight")
            if any(text in line for line in self.texts(".line.current")):
                return
        raise AssertionError(f"never reached {text}")

    def tooltips(self, share):
        """Each tooltip down the timeline, to scale, at this share of its width, and its place."""
        self.page.check("#to-scale")
        box, tips = self.page.locator("canvas").bounding_box(), {}
        x = box["x"] + box["width"] * share
        for y in range(int(box["y"]) + 20, int(box["y"] + box["height"]), 12):
            self.page.mouse.move(x, y)
            tips.update(dict.fromkeys(self.texts("#tooltip:not([hidden])"), (x, y)))
        return tips

    @property
    def moment(self):
        return int(self.frame.input_value("#scrubber"))


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 700, "height": 900}, reduced_motion="reduce")
    faults = []
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url.startswith("data:") or faults.append(request))
    yield page
    page.close()
    assert faults == []


@pytest.fixture
def play(page):
    def open_player(trace, **window):
        page.goto("about:blank")
        page.set_content(trace.to_html(**window))
        return Player(page, page.main_frame)

    return open_player


def test_shows_source_stack_queues_waiting_and_output_at_each_line(play):
    player = play(lg.simulate(programs.lesson))
    player.forward_to_line("loop.next_tick(tick)")
    assert player.queue("next_tick") == ["tick"]
    assert player.queue("microtask") == ["microtask"]
    assert player.queue("timer") == []
    assert player.texts("#waiting .chip") == ["timeoutdue 10 ms", "latedue 50 ms"]
    assert player.texts("#output div") == []

    player.forward_to_line('print("hello", name)')
    assert player.texts("#stack .chip span") == ["greet", "lesson"]
    assert player.text(".line.caller") == 'greet("script")'
    assert player.texts("#output div") == ["hello script"]

    player.forward_to_line("loop.block(80)")
    assert player.text("#clock") == "90 ms"
    assert player.text("#phases [aria-current]") == "timers"
    assert player.queue("timer") == ["late"]
    assert player.text("#waiting") == "nothing"

    player.press("ArrowLeft")
    assert player.text("#clock") == "10 ms"
    assert player.queue("timer") == []


def test_each_step_says_why_it_is_next_forwards_and_backwards(play):
    trace = lg.simulate(programs.lesson)
    player = play(trace)
    forwards = []
    for _ in trace.steps:
        forwards.append((player.text("#headline .chip"), player.text("#why")))
        player.press("ArrowDown")
    assert forwards == [(step.label, step.why) for step in trace.steps]
    assert player.text("#headline") == "Finished"
    assert player.texts("#output div") == trace.output
    for label, why in reversed(forwards):
        player.click("Previous step")
        assert (player.text("#headline .chip"), player.text("#why")) == (label, why)
    assert player.texts("#output div") == []


def test_queues_are_those_of_the_core_where_timers_change_places(play):
    trace = lg.simulate(programs.tangled_timers(1))
    player = play(trace)
    for step in trace.steps[1:12]:
        player.press("ArrowDown")
        queues = trace.queues_at(step.index)
        timers = player.frame.get_attribute("[data-queue=timer] ol", "title").split("\n")
        assert timers == [step.label, *(entry.label for entry in queues["timer"])]
        assert player.texts("#waiting .chip span") == [entry.label for entry in queues["waiting"]]


def test_says_when_the_loop_sleeps(play):
    player = play(lg.simulate(programs.lesson))
    player.press("ArrowDown", "ArrowDown", "ArrowDown", "ArrowLeft")
    assert player.text("#why") == "Nothing can run yet, so the loop sleeps for 10 ms."


def test_plays_pauses_and_scrubs(page, play):
    player = play(lg.simulate(programs.lesson))
    page.emulate_media(reduced_motion="no-preference")
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 3600"))
    player.press(" ")
    page.clock.run_for(3000)
    player.click("Pause")
    paused_at = player.moment
    page.clock.run_for(10_000)
    assert player.moment == paused_at > 1
    player.click("Play")
    page.clock.run_for(100_000)
    assert player.text("#headline") == "Finished"
    assert page.get_attribute("#play", "aria-label") == "Play"
    end = player.moment
    page.click("#scrubber")
    assert abs(player.moment - end / 2) <= 1
    player.press("Home")
    assert player.moment == 0


def test_timeline_explains_seeks_and_zooms(page, play):
    player = play(lg.simulate(programs.lesson))
    tips = player.tooltips(0.4)  # the timer that blocks from 10 to 90 ms
    (running,) = (tip for tip in tips if tip.startswith("Step 3: timeout"))
    assert "ran for 80 ms, from 10 ms\nscheduled by script" in running
    assert "late\nwaited 50 ms, from 0 ms" in tips
    assert "timeout\ntook 80 ms, from 10 ms" in tips
    page.mouse.click(*tips[running])
    assert player.text("#headline").startswith("Step 3 next up: timeout")

    def picture():
        return page.evaluate("document.querySelector('canvas').toDataURL()")

    whole = picture()
    player.click("Zoom in")
    assert picture() != whole
    player.press("0")
    assert picture() == whole
    page.check("#all-links")
    assert picture() != whole


def test_a_page_shows_frames_long_tasks_and_late_input(play):
    player = play(lg.simulate(programs.busy_page, host="browser"))
    assert player.texts(".queue h3") == ["microtask", "task", "animation_frame", "idle"]
    tips = player.tooltips(0.65)
    assert "⚠ crunch\nlasted 70 ms, from 40 ms" in tips
    assert "⚠ click on <button>\nlasted 50 ms, from 60 ms" in tips
    player.press("End", "ArrowLeft")
    assert player.text("#headline") == "Drawing a frame"
    assert player.text("#phases [aria-current]") == "render"


def test_io_in_flight_is_waiting_and_a_waterfall(play):
    player = play(lg.simulate(programs.downloads, **programs.DOWNLOADS))
    player.press("ArrowDown", "ArrowLeft")
    assert player.texts("#waiting .chip") == ["read_file list.txtin flight"]
    waits = [tip.split("\n")[1] for tip in player.tooltips(0.4) if tip.startswith("fetch")]
    assert waits == [f"waited {ms} ms, from 20 ms" for ms in (40, 80, 120)]


def ten_timers(loop):
    for number in range(10):
        loop.set_timeout(print, 100, number, label=f"timer {number}")


def test_timers_that_wait_together_each_have_a_row(play):
    tips = play(lg.simulate(ten_timers)).tooltips(0.5)
    assert [tip.split("\n")[0] for tip in tips] == [f"timer {number}" for number in range(10)]


def test_a_cell_has_room_for_a_short_programs_whole_output(page):
    page.set_content(lg.simulate(ten_timers)._repr_html_())
    player = Player(page, page.frames[1])
    player.click("Go to the end")
    hidden = "(node) => node.scrollHeight - node.clientHeight"
    assert [player.frame.eval_on_selector(part, hidden) for part in ("#output", "html")] == [0, 0]


def test_a_worker_has_its_own_stack_and_lanes(play):
    trace = lg.simulate(programs.with_worker)
    player = play(trace)
    player.forward_to_line("loop.block(limit)")
    assert player.text("#loop-name") == trace.workers[0].name
    assert player.texts("#stack .chip span") == ["count"]
    player.forward_to_line("still on time")
    assert (player.text("#loop-name"), player.text("#clock")) == ("main", "30 ms")


def test_themes_controls_and_narrow_cells(page, play):
    player = play(lg.simulate(programs.lesson))
    colour = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(colour)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(colour) != light
    player.press("t")
    assert page.evaluate(colour) == light
    unlabelled = """[...document.querySelectorAll("button, input, select, canvas")]
        .filter((node) => !node.ariaLabel && !node.labels?.length).length"""
    assert page.evaluate(unlabelled) == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 700


def test_a_cell_is_a_sandboxed_player_in_which_text_stays_text(page):
    page.set_content(lg.simulate(programs.hostile)._repr_html_())
    player = Player(page, page.frames[1])
    assert page.get_attribute("iframe", "sandbox") == "allow-scripts"
    assert not page.is_visible("img") and not page.is_visible("pre")
    labels = []
    for _ in programs.HOSTILE:
        player.click("Next step")
        labels.append(player.text("#headline .chip"))
    player.click("Go to the end")
    assert labels == player.texts("#output div") == programs.HOSTILE
    assert '# </script> <b>source</b> "é"' in player.text("#source")
    assert [frame.evaluate("window.hacked") for frame in page.frames] == [None, None]

    page.evaluate("document.querySelector('iframe').remove()")  # as an untrusted notebook does
    assert page.is_visible("img") and page.evaluate("document.images[0].naturalWidth") > 100
    assert all(text in page.inner_text("pre") for text in programs.HOSTILE)


def test_a_window_states_itself_and_counts_whole_queues(page):
    trace = lg.simulate(programs.burst(30_000), stack=False)
    page.set_content(trace.show(5_000)._repr_html_())
    player = Player(page, page.frames[1])
    assert "steps 5,000 to 6,999 of 30,000" in player.text("#notes")
    shown = player.queue("microtask")
    assert shown == [f"job {4_999 + number}" for number in range(len(shown))] != []
    assert player.text("[data-queue=microtask] .more") == f"+{25_000 - len(shown):,}"


def test_a_failed_run_ends_with_its_error(play):
    def main(loop):
        loop.set_timeout(lambda: 1 / 0, 5)
        loop.set_timeout(print, 50, label="never")

    with pytest.raises(lg.ProgramError) as caught:
        lg.simulate(main)
    player = play(caught.value.trace)
    player.press("End")
    assert player.text("#headline") == "Stopped"
    assert "ZeroDivisionError" in player.text("#why")
    assert "ZeroDivisionError" in player.text("#output .error")
    assert player.texts("#waiting .chip span") == ["never"]


def test_a_live_loops_trace_does_not_claim_to_be_finished(play):
    with lg.Loop(clock="virtual", trace=True) as loop:
        loop.set_interval(int, 10, label="again")
        loop.advance(25)
        player = play(loop.trace)
    player.press("End")
    assert (player.text("#headline"), player.text("#clock")) == ("End of the recording", "25 ms")
    assert player.texts("#waiting .chip") == ["againdue 30 ms"]


def test_an_empty_trace_opens(play):
    with lg.Loop(clock="virtual", trace=True) as loop:
        player = play(loop.trace)
    player.press(" ", "+", "End")
    assert player.text("#source") == "No source was recorded."


def test_the_timeline_is_drawn_in_a_cell_that_had_no_size_at_first(page):
    trace = lg.simulate(lambda loop: loop.set_timeout(print, 5))
    page.set_content(f"<div hidden>{trace._repr_html_()}</div>")
    frame = page.frames[1]
    frame.wait_for_selector("#headline b", state="attached")
    page.evaluate("document.querySelector('div').hidden = false")
    frame.wait_for_function("document.querySelector('canvas').width > 500")
