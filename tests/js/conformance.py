"""python -m tests.js.conformance FOLDER: runs the promise and async tests of a test262 checkout.

A file passes if it does in every mode (sloppy, strict, module) that it asks for.
"""

import argparse
import re
import signal
from pathlib import Path

import loopglass as lg

ASYNC = [
    "built-ins/Promise",
    "built-ins/AsyncFunction",
    "built-ins/AsyncGeneratorPrototype",
    "built-ins/AsyncFromSyncIteratorPrototype",
    "built-ins/Array/fromAsync",
    "language/expressions/await",
    "language/expressions/async-function",
    "language/expressions/async-arrow-function",
    "language/expressions/async-generator",
    "language/statements/async-function",
    "language/statements/async-generator",
    "language/statements/for-await-of",
    "language/statements/await-using",
    "language/module-code/top-level-await",
]
SECONDS_EACH = 10
LEFT_OUT = re.compile(r"\$262|await-dictionary")  # host hooks; a proposal that Node 26 lacks
PAGE = "var print = console.log; addEventListener('unhandledrejection', () => {});\n"


def listed(key, meta):
    inline = re.search(rf"^{key}:\s*\[(.*?)\]", meta, re.M | re.S)
    block = re.search(rf"^{key}:\s*\n((?:\s+- .*\n)+)", meta, re.M)
    return re.findall(r"\w[\w./-]*", (inline or block or ["", ""])[1])


def output_of(source, path, module):
    """The browser host, since only there is a file a global script."""
    program = lg.js.program(source, filename=str(path), module=module)
    try:
        return list(lg.simulate(program, host="browser").output)
    except lg.ProgramError as error:
        raise error.__cause__ or error from None


def fault_of(root, path):
    text = path.read_text(encoding="utf-8")
    meta = re.search(r"/\*---(.*?)---\*/", text, re.S)[1]
    flags = listed("flags", meta)
    negative = re.search(r"^negative:\s+phase: (\w+)\s+type: (\w+)", meta, re.M)
    names = ["assert.js", "sta.js", *["doneprintHandle.js"] * ("async" in flags)]
    harness = "".join((root / "harness" / n).read_text() for n in names + listed("includes", meta))
    if "async" in flags:  # no global otherwise, in a module
        harness += "globalThis.$DONE = $DONE;\n"
    source = PAGE + harness + text
    modes = [""] if {"noStrict", "module"} & {*flags} else ["", '"use strict";']
    for mode in modes[-1:] if "onlyStrict" in flags else modes:
        signal.alarm(SECONDS_EACH)
        try:
            output = output_of(mode + source, path, "module" in flags)
        except KeyboardInterrupt:
            if signal.alarm(0):
                raise  # the user's, not the alarm's
            return "TIMEOUT"
        except Exception as error:
            said = f"{type(error).__name__}: {' '.join(str(error).split())}"
            if not (negative and negative[2] in said):
                return said
            continue
        finally:
            signal.alarm(0)
        if negative:
            return f"no {negative[2]}"
        failures = [line for line in output if line.startswith("Test262:AsyncTestFailure")]
        if failures or ("async" in flags and "Test262:AsyncTestComplete" not in output):
            return failures[0] if failures else "never called $DONE"
    return None


def files_in(tests, folders):
    paths = {path for folder in folders for path in (tests / folder).rglob("*.js")}
    return {
        path
        for path in paths
        if "_FIXTURE" not in path.name and not LEFT_OUT.search(path.read_text("utf-8"))
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=lambda name: Path(name).resolve())
    parser.add_argument("--modules", action="store_true", help="the other tests of modules")
    parser.add_argument("--only", default="", help="the files with this in their path")
    options = parser.parse_args()
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    tests = options.folder / "test"
    paths = files_in(tests, ASYNC)
    if options.modules:
        paths = files_in(tests, ["language/module-code"]) - paths
    chosen = sorted(path for path in paths if options.only in path.as_posix())
    passed = 0
    for path in chosen:
        if fault := fault_of(options.folder, path):
            print(f"{path.relative_to(tests)}: {fault[:240]}", flush=True)
        passed += not fault
    print(f"{passed:,} of {len(chosen):,} pass")


if __name__ == "__main__":
    main()
