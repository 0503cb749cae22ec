"""A rewritten program does what it does on plain QuickJS: python -m tests.stress.rewriter"""

import io
import json
import re
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import redirect_stdout
from itertools import zip_longest
from pathlib import Path

import quickjs

import loopglass as lg
from loopglass.running import Program
from tests.oracle.real_node import find_node
from tests.stress import fuzzing, js_grammar

HELPERS = "(()=>{" + Path(__file__).with_name("js_helpers.js").read_text("utf-8") + "})();"
# In `eval`, the helpers are rewritten once for all programs.
START = f"""globalThis.lines = []; console.log = (line) => lines.push(line);
for (const name of globalThis.process ? ["uncaughtException", "unhandledRejection"] : [])
  process.on(name, () => {{}});
globalThis.onerror = globalThis.onunhandledrejection = () => true;
setTimeout(() => console.info(JSON.stringify(lines)), 50);
(0, eval)({json.dumps(HELPERS)});
"""
KINDS = ("commonjs", "script", "module")
# The rewriter has a level of detail for each.
RECORDINGS = ({}, {"trace": True, "stack": False}, {"trace": True, "stack": True})
MOST_JOBS = 10_000
REFUSED = ["SyntaxError"]
counts = Counter()


def on_quickjs(source, kind):
    """None if it doesn't end, or trips the engine's own compiler."""
    context = quickjs.Context()
    context.eval("globalThis.lines = []; globalThis.console = {log: (line) => lines.push(line)}")
    source = ";" + source  # As after START, no string is a directive.
    if kind == "commonjs":
        source = f"(function () {{{source}\n}}).call({{}})"
    try:
        if kind == "module":
            context.module("throw 0;" + source)
        else:
            context.compile(source)
    except quickjs.JSException as error:
        if not str(error).startswith("0"):
            return REFUSED if str(error).startswith("SyntaxError") else None
    context.eval(HELPERS)
    context.set_time_limit(0.1)
    try:
        context.module(source) if kind == "module" else context.eval(source + "\n;0")
    except quickjs.JSException as error:  # The output shows how far it got.
        if "interrupted" in str(error):
            return None
    try:
        if all(context.execute_pending_job() for _ in range(MOST_JOBS)):
            return None
    except quickjs.JSException:  # It was interrupted.
        return None
    return json.loads(context.eval("JSON.stringify(lines)"))


def on_loopglass(source, kind, recording):
    try:
        program = lg.js.program(START + source, module=kind == "module")
        host = "browser" if kind == "script" else "node"
        with (
            lg.Loop(host, "virtual", timeout=2, **recording) as loop,
            redirect_stdout(io.StringIO()) as out,
        ):
            Program(program, loop).run(None, 2 * MOST_JOBS)
    except SyntaxError as error:
        return [error.msg] if "loopglass" in error.msg else REFUSED
    except (lg.js.JavaScriptError, lg.Runaway) as error:
        return [str(error)]
    return json.loads(out.getvalue().partition("\n")[0] or json.dumps(REFUSED))


def on_node(source, kind):
    script = START + source
    if kind == "script":
        script = f"require('vm').runInThisContext({json.dumps(script)})"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program.mjs" if kind == "module" else "program.cjs")
        path.write_text(script, "utf-8")
        ended = subprocess.run([find_node(), path], capture_output=True, text=True, timeout=60)
    return json.loads(ended.stdout) if ended.stdout else REFUSED


def difference(source, kind, recording, asks_node=True):
    """Where QuickJS itself departs from the language, it is enough to agree with Node."""
    if (expected := on_quickjs(source, kind)) is None:
        return None
    found = on_loopglass(source, kind, recording)
    counts["refused" if expected == REFUSED else "run"] += 1
    if found != expected and asks_node and find_node() and found == on_node(source, kind):
        counts["as on Node"] += 1
        return None
    for at, (wanted, got) in enumerate(zip_longest(expected, found)):
        if wanted != got:
            return f"line {at} is {got}, not {wanted}"
    return None


def shrunk(pieces, fails):
    """Leaves out ever shorter stretches, while the fault stays."""
    end = time.monotonic() + 6
    for size in [len(pieces) >> halvings for halvings in range(1, 7)] + [*range(12, 0, -1)] * 2:
        at = 0
        while size and at < len(pieces) and time.monotonic() < end:
            shorter = pieces[:at] + pieces[at + size :]
            pieces, at = (shorter, at) if fails("".join(shorter)) else (pieces, at + 1 + size // 16)
    return "".join(pieces)


def fault_of(seed):
    kind, recording = KINDS[seed % 3], RECORDINGS[seed // 3 % 3]
    pieces = js_grammar.pieces(seed, kind == "module")
    if not (first := difference("".join(pieces), kind, recording)):
        return None

    def fails(source):
        is_bounded = source.count("more") >= len(
            re.findall(r"while|for\W*\((?:let i|\W*;)", source)
        )
        is_valid = is_bounded and on_quickjs(source, kind) != REFUSED
        found = is_valid and difference(source, kind, recording, asks_node=False)
        return found and (found == first or "loopglass" not in found + first)

    source = shrunk(pieces, fails)
    return f"as a {kind} with {recording}, {first}. In short:\n{source!r}"


if __name__ == "__main__":
    fuzzing.main(__doc__, fault_of)
