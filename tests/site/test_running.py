"""The playground's buttons, in each language."""

import hashlib

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from tests.site.browsers import wait_for

RACE = "setTimeout(() => console.log('timeout'));\nsetImmediate(() => console.log('immediate'));"
TWO_TIMERS = """for (const n of [1, 2]) setTimeout(() => {
  console.log("timer " + n);
  Promise.resolve().then(() => console.log("promise " + n));
});"""
ASYNCIO = """import asyncio
async def say(word, seconds):
    await asyncio.sleep(seconds)
    print(word)
async def main():
    await asyncio.gather(say("b", 200), say("a", 100))
asyncio.run(main())"""
THREAD = """import asyncio, time
loop.call_later(1, print, "a")
await asyncio.to_thread(lambda: time.sleep(2) or print("b"))"""
NODE_WORKER = """const { Worker, isMainThread, parentPort } = require("worker_threads");
if (isMainThread) new Worker(__filename).on("message", console.log);
else parentPort.postMessage("b");
if (isMainThread) console.log("a");"""
HTTP = """const server = require("http").createServer((_, response) => response.end("b"));
server.listen(3000, async () => {
  console.log(await (await fetch("http://localhost:3000/")).text());
  server.close();
});
console.log("a");"""
OVERFLOW = """console.log("a");
function down() { [0].forEach(down); }
try { down(); } catch (error) { if (error instanceof RangeError) console.log("b"); }"""
PRINT_A_THEN_B = {
    "JavaScript": ("js", "setTimeout(() => console.log('b'));\nconsole.log('a');"),
    "TypeScript": ("ts", "const b: string = 'b';\nsetTimeout(console.log, 0, b);console.log('a')"),
    "HTML": (
        "html",
        "<body onload='console.log(p.id && `b`)'><p id=p><script>console.log('a')</script>",
    ),
    "Python": ("py", "def main(loop):\n    loop.set_timeout(print, 0, 'b')\n    print('a')"),
    "a cell": ("py", "set_timeout(print, 5, 'b')\nawait sleep(1)\nprint('a')"),
    "a long sleep": (
        "py",
        "import time\nprint('a')\ntime.sleep(999)\nif loop.now > 9e5: print('b')",
    ),
    "asyncio": ("asyncio", ASYNCIO),
    "a thread": ("asyncio", THREAD),
    "a page's call": ("js", "requestAnimationFrame(() => console.log('b'));\nconsole.log('a');"),
    "a worker": ("js", NODE_WORKER),
    "HTTP": ("js", HTTP),
    "a stack overflow": ("js", OVERFLOW),
}


@pytest.mark.parametrize("program", PRINT_A_THEN_B.values(), ids=PRINT_A_THEN_B)
def test_run_prints_the_output_and_shows_the_player(page, program):
    page.run(*program)
    assert (page.error, page.output) == ("", ["a", "b"])
    with page.player():
        assert program[1].splitlines()[0] in page["source"].get_property("textContent")


@pytest.mark.parametrize(
    ("language", "source", "words"),
    [
        ("js", "console.log(1);\nmissing();\n", "missing is not defined"),
        ("js", "console.log(1);\nlet let x;\n", "SyntaxError"),
        ("js", "console.log(1);\nwhile (true) {}\n", "raise --timeout"),
        ("js", "console.log(1);\n/(a+)+$/.test('a'.repeat(50) + 'b');\n", "raise --timeout"),
        ("ts", "let n: number;\nsetTimeout(() => { throw new Error('late') });\n", "late"),
        ("html", "<script>\nmissing();\n</script>", "missing is not defined"),
        ("py", "print(1)\nx = = 2\n", "SyntaxError"),
        ("py", "def main(loop):\n    loop.set_timeout(lambda: 1 / 0, 5)\n", "ZeroDivisionError"),
        ("asyncio", "async def main():\n    1 / 0\nimport asyncio\nasyncio.run(main())", "Zero"),
    ],
)
def test_an_error_marks_its_line(page, language, source, words):
    page.run(language, source, "&options=--timeout 1" * ("timeout" in words))
    assert words in page.error
    assert "site-packages" not in page.error
    assert page.failed_lines == [source.splitlines()[1]]


UNCALLED = "import asyncio\nasync def main():\n    print(1)\n"


@pytest.mark.parametrize(
    ("language", "source", "words"),
    [
        ("js", "def main(loop):\n    pass", "looks like Python"),
        ("js", "let n: number = 1;", "looks like TypeScript"),
        ("js", "<p>a</p>", "looks like HTML"),
        ("html", "console.log(1)", "printed nothing. This looks like JavaScript"),
        ("py", ASYNCIO, "looks like asyncio"),
        ("py", "  print('indented')", "print('indented')"),
        ("py", "input()", "has no input"),
        ("asyncio", UNCALLED, "end with asyncio.run(main())"),
        ("asyncio", f"{UNCALLED}main()", "Line 4: coroutine 'main' was never awaited"),
        ("asyncio", "await asyncio.Event().wait()", "at program.py:1, waits for Event.wait()"),
        (
            "asyncio",
            "import threading\nawait asyncio.to_thread(lambda: threading.Event().wait())",
            "the thread of <lambda>, at program.py:2, waits for Event.wait()",
        ),
        ("js", "fetch('https://example.invalid/')", "--route"),
    ],
)
def test_a_beginners_mistake_is_named(page, language, source, words):
    page.run(language, source)
    assert words in page.error + page["message"].text


def test_the_host_picker_changes_the_order(page):
    assert page.run("js", TWO_TIMERS).output[1] == "promise 1"
    assert page.choose("host", "Node 10").press("run").output[1] == "timer 2"


def test_explore_lists_both_orders_of_a_race(page):
    assert "2 outcomes" in page.run("js", RACE, button="explore")["report"].text


def test_compare_shows_each_host(page):
    report = page.run("js", TWO_TIMERS, button="compare")["report"].text
    assert "node10" in report.lower().replace(" ", "")
    assert "promise 2" in report


def test_a_prediction_is_marked_before_any_output_shows(page):
    page.run("js", TWO_TIMERS).press("predict")
    page.keys("timer 1\npromise 2")
    assert "Line 2 is wrong" in page.press("check")["report"].text
    assert not page["printed"].is_displayed()
    assert not page["player"].is_displayed()
    page["predicted"].clear()
    page["predicted"].send_keys("timer 1\npromise 1\ntimer 2\npromise 2")
    assert "Correct" in page.press("check")["report"].text


def test_options_are_the_commands_and_others_are_refused(page):
    ticking = "let n = 0; setInterval(() => console.log(++n), 100);"
    assert page.run("js", ticking, "&options=--until 350").output == ["1", "2", "3"]
    assert "no --real here" in page.run("js", ticking, "&options=--real").error
    assert "--until" in page.run("js", ticking, "&options=--until soon").error


@pytest.mark.parametrize("button", ["run", "explore", "compare"])
def test_printed_markup_stays_text(page, button):
    markup = "<b id=injected>x</b>"
    page.run("js", f"console.log('{markup}'); throw new Error('{markup}')", button=button)
    assert markup in page["output" if button == "run" else "report"].text
    assert not page.driver.find_elements("id", "injected")


def test_every_example_of_the_lessons_opens_and_runs(page):
    count = len(Select(page["examples"]).options)
    assert count > 10
    for index in range(1, count):
        Select(page["examples"]).select_by_index(index)
        if page.wait()["prediction"].is_displayed():
            page.press("run")
        assert page["player"].is_displayed(), page.error


def test_the_keyboard_runs_it_and_can_leave_the_editor(page):
    page.run("js", "0").type("console.log(6 * 7)")
    page.keys(Keys.ENTER, holding=Keys.CONTROL)
    assert page.wait().output == ["42"]
    assert page.source == "console.log(6 * 7)"
    page.keys(Keys.ESCAPE, Keys.TAB)
    assert page.driver.switch_to.active_element == page["run"]


def test_stop_ends_what_no_timeout_could(page):
    page.follow("#py=sum(range(10**15))&predict")["run"].click()
    wait_for(page.driver, "document.getElementById('message').textContent === 'Running…'")
    assert page.press("stop")["message"].text == "Stopped."
    assert page.run("js", "console.log('again')").output == ["again"]


def test_a_run_that_is_overtaken_shows_nothing(page):
    page.driver.execute_script(
        """for (const word of ["first", "second"]) {
          history.replaceState(null, "", `#js=console.log("${word}")`);
          dispatchEvent(new Event("hashchange"));
        }"""
    )
    assert page.wait().output == ["second"]


def test_the_page_outlives_a_crash_of_python(page):
    assert "start afresh" in page.run("py", "import os\nos.abort()").error
    assert page.run("js", "console.log('again')").output == ["again"]


def test_pbkdf2_gives_the_key_that_openssl_does(page):
    arguments = ("sha256", b"secret", b"salt", 10, 50)
    page.run("py", f"import hashlib\nprint(hashlib.pbkdf2_hmac{arguments}.hex())")
    assert page.output == [hashlib.pbkdf2_hmac(*arguments).hex()]
