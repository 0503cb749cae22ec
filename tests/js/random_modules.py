"""Random graphs of ES modules, with cycles, top-level await, failures and `import()`.

python -m tests.js.random_modules 500    compares that many with real Node
"""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import loopglass as lg
from loopglass import js
from tests.oracle.real_node import find_node

# Every line says how many rounds of microtasks have gone by, so that one tick too many shows.
CLOCK = """\
globalThis.rounds = 0;
globalThis.log = (...words) => console.log(rounds, ...words);
(async () => { while (rounds < 150) { await null; rounds++; } })();
"""
HANDLERS = """\
process.on("uncaughtException", (error) => log("uncaught", error.code ?? error.message));
process.on("unhandledRejection", (error) => log("unhandled", error.code ?? error.message));
"""


def statement(rng, name, files):
    other = rng.choice([*files, *files, "missing.mjs", "node:events"])
    path = other if ":" in other else f"./{other}"
    said = f'"{name} imports {other}"'
    outcomes = f"() => log({said}), (error) => log({said}, error.code ?? error.message)"
    choices = {
        f"import('{path}').then({outcomes});": 5,
        f'process.nextTick(() => log("{name} tick"));': 1,
        f'queueMicrotask(() => log("{name} microtask"));': 1,
    }
    if name.endswith(".mjs"):
        # A CommonJS file never throws here: Node would let its later importers run regardless.
        choices |= {
            f'throw new Error("{name} failed");': 0.7,
            "await null;": 4,
            "await Promise.resolve().then().then();": 1,
            "await new Promise((resolve) => setImmediate(resolve));": 1,
            f"await import('{path}').then({outcomes});": 1,
        }
    return rng.choices([*choices], [*choices.values()])[0]


def program(seed):
    """Files by name. It starts at main.mjs."""
    rng = random.Random(seed)
    names = [f"m{n}.{'cjs' if rng.random() < 0.1 else 'mjs'}" for n in range(rng.randint(2, 7))]
    files = {"clock.mjs": CLOCK + HANDLERS}
    for name in ["main.mjs", *names]:
        imported = rng.sample(names, rng.randint(0, 2)) if name.endswith(".mjs") else []
        imported = ["clock.mjs"] * (name == "main.mjs") + imported
        lines = [f'import "./{other}";' for other in imported] + [f'log("{name} starts");']
        for step in range(rng.randint(0, 3) + 2 * (name == "main.mjs")):
            lines += [statement(rng, name, names), f'log("{name}", {step});']
        files[name] = "\n".join(lines)
    return files


def write(seed, folder):
    for name, text in program(seed).items():
        Path(folder, name).write_text(text)
    return Path(folder, "main.mjs")


def on_node(main):
    """None where Node itself crashes, as V8 does on some cycles that fail."""
    result = subprocess.run([find_node(), main], capture_output=True, text=True, timeout=60)
    return result.stdout.splitlines() if result.returncode in (0, 1, 13) else None


def on_loopglass(main):
    lines = lg.simulate(js.load(main)).output
    return [line for line in lines if not line.startswith("Warning: Detected unsettled")]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    differing, left_out = [], []
    for seed in range(options.first, options.first + options.count):
        with tempfile.TemporaryDirectory() as folder:
            entry = write(seed, folder)
            if (expected := on_node(entry)) is None:
                left_out.append(seed)
            elif on_loopglass(entry) != expected:
                differing.append(seed)
    print(f"{len(differing)} differ: {differing[:20]}; Node crashed on {left_out}")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
