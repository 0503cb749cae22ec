"""Runs quizzes as a student does. Nothing in either engine is replaced: not its clock, not its
console, and every run on Node is a new process."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from tests.chromium.engine import FLAGS
from tests.oracle.real_node import find_node

# Where Node's output goes, and how a page gets its script.
SETTINGS = {"node": ("pipe", "terminal"), "browser": ("loaded", "pasted")}


def _to_pipe(command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def _to_terminal(command):
    ours, theirs = os.openpty()
    printed = b""
    with subprocess.Popen(command, stdout=theirs, env={**os.environ, "TERM": "xterm-256color"}):
        os.close(theirs)
        # Linux ends a terminal's output with EIO.
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                printed += chunk
    os.close(ours)
    return printed.decode()


def on_node(quizzes, runs):
    """For each quiz, how often each order came in each setting."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "quiz.js")
        for quiz in quizzes:
            path.write_text(quiz.javascript())
            yield {
                setting: Counter("".join(run([find_node(), path]).split()) for _ in range(runs))
                for setting, run in zip(SETTINGS["node"], (_to_pipe, _to_terminal), strict=True)
            }


def on_chromium(quizzes, runs):
    """The same for a page that loads the quiz, and for one that has it pasted into its console."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(viewport={"width": 64, "height": 64})
        session = page.context.new_cdp_session(page)
        path = Path(folder, "quiz.html")
        printed = []
        page.on("console", lambda message: printed.append(message.text))

        def order(quiz, method, **parameters):
            printed.clear()
            session.send(method, parameters)
            while len(printed) < quiz.lines:
                page.wait_for_event("console")
            return "".join(printed)

        for quiz in quizzes:
            source = quiz.javascript()
            path.write_text(f"<!doctype html><p>Quiz</p><script>{source}</script>")
            yield {
                "loaded": Counter(
                    order(quiz, "Page.navigate", url=path.as_uri()) for _ in range(runs)
                ),
                "pasted": Counter(
                    order(quiz, "Runtime.evaluate", expression=f"{{ {source} }}")
                    for _ in range(runs)
                ),
            }
        browser.close()
