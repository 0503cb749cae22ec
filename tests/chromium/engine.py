"""Runs JavaScript programs in headless Chromium and collects what they print.

Beside the page's own globals, a program has ``block(ms)`` and ``user.click(element, at)``. The
click is a real one. It is sent ``at`` ms after the start, or without ``at`` once the page is idle.
"""

import shutil
import time
from pathlib import Path

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Engine:
    """A browser whose page has page.js. A subclass can _begin(), _resume() and _click()."""

    def run(self, sources, quiet_ms=0, limit_ms=10_000):
        """The lines that each program printed.

        A program has ended when it has no timer, frame or task left and has been silent for
        ``quiet_ms``, which only a program that fetches needs.
        """
        options = {"quietMs": quiet_ms, "limitMs": limit_ms}
        self._begin(list(sources), options)
        while not (progress := self._resume())["done"]:
            time.sleep(max(0, progress["value"] / 1000 - time.time()))
            self._click(32, 32)
        return progress["value"]

    def outputs(self, sources, repeats, **options):
        """For each program, the distinct outputs of ``repeats`` runs, in the order first seen."""
        rounds = [self.run(sources, **options) for _ in range(repeats)]
        return [
            [list(output) for output in dict.fromkeys(map(tuple, runs))]
            for runs in zip(*rounds, strict=True)
        ]


class Chromium(Engine):
    """One browser with one blank page; use it as a context manager."""

    name, host = "Chromium", "browser"

    def __enter__(self):
        from playwright.sync_api import sync_playwright

        self._playwright = sync_playwright().start()
        self._browser = self._playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=FLAGS
        )
        self.version = self._browser.version
        self._page = self._browser.new_page(viewport={"width": 64, "height": 64})
        self._page.evaluate(Path(__file__).with_name("page.js").read_text(encoding="utf-8"))
        self._session = self._page.context.new_cdp_session(self._page)
        return self

    def __exit__(self, *_):
        self._browser.close()
        self._playwright.stop()

    def _begin(self, sources, options):
        self._page.evaluate("a => { window.batch = runPrograms(...a); }", [sources, options])

    def _click(self, x, y):
        self._page.mouse.click(x, y)

    def _resume(self):
        request = {"expression": "batch.next()", "awaitPromise": True, "returnByValue": True}
        reply = self._session.send("Runtime.evaluate", request)
        if "exceptionDetails" in reply:
            raise RuntimeError(reply["result"]["description"])
        return reply["result"]["value"]
