"""Compares whole pages and their scripts with Chromium, which loads them from a loopback server.

python -m tests.browser.pages FOLDER            compares with the .txt beside each program
python -m tests.browser.pages FOLDER --record   first writes those files, from Chromium
"""

import argparse
import shutil
import sys
import threading
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import loopglass as lg
from loopglass import js
from tests.chromium.engine import FLAGS

QUIET_MS = 500


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        script = self.path.partition("?run=")[2]
        if not script:
            return super().do_GET()
        self.send_response(200)
        self.send_header("content-type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(f'<!doctype html><body><script src="{script}"></script>'.encode())
        return None

    def log_message(self, *_):
        pass


def printed_in_chromium(browser, url):
    """The page is left as it is: the lines come through the debugging protocol."""
    page, lines = browser.new_page(), []
    page.on("console", lambda message: message.args and lines.append(message.text))
    page.on("dialog", lambda dialog: (lines.append(dialog.message), dialog.accept()))
    page.on("pageerror", lambda error: lines.append("Uncaught"))
    page.goto(url)
    seen = -1
    while seen < len(lines):
        seen = len(lines)
        page.wait_for_timeout(QUIET_MS)
    page.close()
    return "".join(f"{line}\n" for line in lines)


def record(paths, runs):
    from playwright.sync_api import sync_playwright

    handler = partial(Handler, directory=paths[0].parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        for path in paths:
            name = path.name if path.suffix == ".html" else f"index.html?run={path.name}"
            url = f"http://127.0.0.1:{server.server_port}/{name}"
            outputs = Counter(printed_in_chromium(browser, url) for _ in range(runs))
            if len(outputs) > 1:
                print(f"{path.name} varies, and its commonest output is kept: {outputs}")
            path.with_suffix(".txt").write_text(outputs.most_common(1)[0][0], encoding="utf-8")
        server.shutdown()


def outcome_of(path):
    """ "same", "named" if an error or note names what loopglass lacks, "fails" or "differs"."""
    try:
        trace = lg.simulate(js.load(path), host="browser")
        lines, remarks = list(trace.output), trace.notes
    except lg.ProgramError as error:
        lines, remarks = [*error.trace.output, "Uncaught"], [str(error)]
    except SyntaxError as error:
        lines, remarks = ["Uncaught"], [str(error)]
    if lines == path.with_suffix(".txt").read_text(encoding="utf-8").splitlines():
        return "same", lines
    if any("not supported" in remark or "never fires" in remark for remark in remarks):
        return "named", lines + remarks
    return "fails" if "Uncaught" in lines else "differs", lines + remarks


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="*", help="a pattern for the programs' names")
    parser.add_argument("--record", action="store_true")
    parser.add_argument("--runs", type=int, default=3, help="of each program in Chromium")
    options = parser.parse_args()
    paths = sorted(p for p in options.folder.glob(options.only) if p.suffix in (".html", ".js"))
    if options.record:
        record(paths, options.runs)
    counts = Counter()
    for path in (path for path in paths if path.with_suffix(".txt").exists()):
        outcome, lines = outcome_of(path)
        counts[outcome] += 1
        if outcome != "same":
            print(f"{path.name} {outcome}: {lines}")
    print(dict(counts))
    return int(counts["fails"] + counts["differs"] > 0)


if __name__ == "__main__":
    sys.exit(main())
