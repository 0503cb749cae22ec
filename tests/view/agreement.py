"""Checks that at every position the player, in Chromium, agrees with a random program's trace.

`python -m tests.view.agreement COUNT` tries that many seeds, on each host and in each language.
"""

import linecache
import re
import shutil
import sys
from itertools import product

import loopglass as lg
from loopglass import js
from loopglass.binding import lib
from tests.chromium.engine import FLAGS
from tests.chromium.programs import BrowserGenerator
from tests.oracle.node_programs import NodeGenerator

GENERATORS = {"node": NodeGenerator, "browser": BrowserGenerator}
NAMELESS = ("<lambda>", "(anonymous)")
READ_EVERY_POSITION = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((node) => node.textContent);
  const scrubber = document.getElementById("scrubber");
  return Array.from({ length: Number(scrubber.max) + 1 }, (_, position) => {
    scrubber.value = position;
    scrubber.dispatchEvent(new Event("input"));
    const marked = (kind) => all(`.line.${kind}`).map((line) => Number(line.dataset.number));
    return {
      headline: texts("#headline")[0], why: texts("#why")[0], name: texts("#headline .chip")[0],
      current: marked("current"), origin: marked("origin"),
      names: texts("#stack .chip > span"), lines: texts("#stack .chip > small"),
      chips: all("#state [data-job]").map((chip) => [chip.dataset.job, chip.title]),
      next: texts(".chip.next"), ready: texts("#queues .chip"),
      printed: Number.parseInt(texts("#output-count")[0]) - all("#output .error").length,
      newest: texts("#output > div:not(.error)").slice(-3),
    };
  });
}"""


def random_trace(seed, host, language):
    program = GENERATORS[host](seed).program()
    if language == "python":
        text = program.python()
        name = "<random program>"
        linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
        main = program.main()
    else:
        text = program.javascript()
        # Every other function that is not called by name loses it.
        for name in re.findall(r"function (f\d*[02468])\(", text):
            if len(re.findall(rf"\b{name}\b", text)) == 1:
                text = text.replace(f"function {name}(", "function (")
        main = js.program(text)
    try:
        return lg.simulate(main, host=host)
    except lg.ProgramError as error:
        return error.trace


def stacks_of(trace, step):
    """The stack after each mark, innermost first; and those at which a line begins or prints."""
    frames, every, at_lines, at_prints = [], [], [], []
    for index in range(trace.steps.begins[step], trace.steps.ends[step]):
        mark = trace.events[index]
        if mark.kind != lib.LG_EVENT_MARK:
            continue
        if mark.code == lib.LG_MARK_CALL:
            site = trace.sites[mark.site]
            frames = [(site.label("call"), site.location.line), *frames]
        elif mark.code == lib.LG_MARK_LINE and frames:
            frames = [(frames[0][0], mark.detail), *frames[1:]]
            at_lines.append(frames)
        elif mark.code == lib.LG_MARK_RETURN:
            frames = frames[1:]
        elif mark.code == lib.LG_MARK_OUTPUT:
            at_prints.append(frames)
        every.append(frames)
    return every, at_lines, at_prints


def is_name_of(name, text):
    """A function that was assigned to `a.b` is that in the trace, and `use: a.b` as a callback."""
    return ": " in text if name in NAMELESS else name in (text, text.partition(": ")[2])


def is_stack(frames, shown):
    lines = [f"line {line}" for _, line in frames]
    names = zip(frames, shown["names"], strict=False)
    return lines == shown["lines"] and all(is_name_of(name, text) for (name, _), text in names)


def check_step(trace, step, positions, printed_before):
    pick, *running = positions
    assert pick["why"] == step.why and not pick["names"] and not pick["current"]
    assert ": " in pick["name"] if step.label in NAMELESS else pick["name"] == step.label
    assert all(text == pick["name"] for text in pick["next"])
    assert pick["origin"] == ([step.location.line] if step.location else [])
    every, at_lines, at_prints = stacks_of(trace, step.index)
    reached, printed = 0, printed_before
    for shown in running:
        assert shown["name"] == pick["name"]
        if not any(every):
            assert shown["names"] == [pick["name"]] and not shown["current"]
            continue
        assert not shown["origin"], "it marks the line that scheduled a step that is under way"
        if shown["lines"]:
            later = (at for at in range(reached, len(every)) if is_stack(every[at], shown))
            reached = next(later, None)
            assert reached is not None, f"the trace has no such stack here: {shown}"
            assert shown["current"] == [every[reached][0][1]]
        for frames in at_prints[printed - printed_before : shown["printed"] - printed_before]:
            assert not frames or is_stack(frames, shown), "output appears at another line"
        printed = shown["printed"]
    rest = iter(running)
    assert all(any(is_stack(frames, shown) for shown in rest) for frames in at_lines)
    assert running[-1]["printed"] == printed_before + len(trace.output_of(step.index))


def check(page, trace):
    """Gives the number of positions."""
    page.goto("about:blank")
    page.set_content(trace.to_html())
    page.wait_for_selector("#headline b")
    positions = page.evaluate(READ_EVERY_POSITION)
    by_step, names = {}, {}
    for shown in positions:
        if number := re.match(r"Step ([\d,]+)", shown["headline"]):
            by_step.setdefault(int(number[1].replace(",", "")), []).append(shown)
        assert shown["newest"] == trace.output[: shown["printed"]][-3:]
        assert not (shown["ready"] and shown["why"].startswith("Nothing can run"))
        assert "sleeps for 0 ms" not in shown["why"]
        for job, name in shown["chips"]:
            # The bottom of the stack stands for the step, which may call several functions.
            if name not in shown["names"][-1:] or (": " in name and not name.startswith("λ")):
                assert names.setdefault(job, name) == name
    assert list(by_step) == list(range(len(trace.steps)))
    assert positions[-1]["printed"] == len(trace.output)
    for step in trace.steps:
        check_step(trace, step, by_step[step.index], by_step[step.index][0]["printed"])
    return len(positions)


if __name__ == "__main__":
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page, total, failures = browser.new_page(), 0, 0
        cases = list(product(range(int(sys.argv[1])), GENERATORS, ("javascript", "python")))
        for case in cases:
            try:
                total += check(page, random_trace(*case))
            except AssertionError:
                import traceback

                failures += 1
                print(case, traceback.format_exc(limit=-1), flush=True)
    print(f"{failures} of {len(cases)} programs disagree; the others have {total:,} positions")
    sys.exit(bool(failures))
