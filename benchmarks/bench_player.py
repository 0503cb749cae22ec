"""How large the player's pages are, and how fast they are made, opened and scrubbed."""

from __future__ import annotations

import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

import loopglass as lg

from .harness import Report

# The milliseconds that each of 60 jumps takes, with layout.
SCRUB = """() => Array.from({ length: 60 }, (_, jump) => {
  const scrubber = document.getElementById("scrubber");
  const start = performance.now();
  scrubber.value = (scrubber.max * jump) / 60;
  scrubber.dispatchEvent(new Event("input"));
  document.body.getBoundingClientRect();
  return performance.now() - start;
}).sort((a, b) => a - b)"""
DRAWN_AT = "performance.timeOrigin + performance.getEntriesByName('drawn')[0]?.startTime"


def mixed(steps: int) -> Callable[[lg.Loop], None]:
    """Timers, all set at once; each prints and queues a microtask."""

    def main(loop: lg.Loop) -> None:
        def fire(number: int) -> None:
            print("timer", number)
            loop.queue_microtask(lambda: None)

        for number in range(steps // 2):
            loop.set_timeout(fire, number * 7919 % 1000, number)

    return main


def opening_ms(page: Page, file: Path) -> float:
    page.goto(file.as_uri())
    page.frames[-1].wait_for_function(DRAWN_AT)
    return float(page.frames[-1].evaluate(DRAWN_AT) - page.evaluate("performance.timeOrigin"))


def measure(page: Page, make: Callable[[], str]) -> dict[str, float]:
    start = time.process_time()
    text = make()
    making_ms = 1000 * (time.process_time() - start)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "player.html")
        file.write_text(text, encoding="utf-8")
        opened_ms = min(opening_ms(page, file) for _ in range(5))
    jumps = page.frames[-1].evaluate(SCRUB)
    return {
        "Size, KiB": len(text.encode()) / 1024,
        "Made in": making_ms,
        "Drawn in": opened_ms,
        "A jump, median": jumps[30],
        "A jump, 95th percentile": jumps[-3],
    }


def run(report: Report) -> None:
    report.table("The player, ms")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for steps in (20, 100_000, 1_000_000):
            trace = lg.simulate(mixed(steps), max_steps=steps + 1)
            report.row(f"A cell, {steps:,} steps", measure(page, trace._repr_html_))
            if steps <= 100_000:
                report.row(f"`to_html()`, all {steps:,} steps", measure(page, trace.to_html))
