"""Measures branch coverage of csrc/ and of the Python package, and fails below the targets.

python -m tests.measure [PYTEST_ARGUMENT...]    leaves what was missed in build/coverage/*.txt
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import coverage

ROOT = Path(__file__).parents[2]
OUT = ROOT / "build/coverage"
TARGETS = {"C": 90, "Python": 95}
# These build a core of their own, which counts nothing.
OTHER_BUILDS = ["tests/test_install.py", "tests/io/test_builds.py"]


def python(*arguments, check=True, **variables):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=ROOT, env={**os.environ, **variables}, check=check)


def build():
    shutil.rmtree(OUT, ignore_errors=True)
    folders = f"--build-lib={OUT}/lib", f"--build-temp={OUT}/objects"
    python("setup.py", "-q", "build", *folders, CFLAGS="--coverage -O0 -fprofile-update=atomic")


def run_tests(arguments):
    pytest = ["-m", "pytest", "-p", "tests.measure.hooks", "-n", "auto", "--dist=loadgroup", "-q"]
    left_out = [f"--ignore={path}" for path in OTHER_BUILDS]
    variables = {"PYTHONPATH": str(OUT / "lib"), "COVERAGE_FILE": str(OUT / "counts")}
    words = [*pytest, *left_out, *arguments]
    return python("-m", "coverage", "run", *words, check=False, **variables).returncode == 0


def c_branches():
    report = [f"--txt={OUT}/c.txt", "--txt-metric=branch", f"--json-summary={OUT}/c.json"]
    python("-m", "gcovr", "--filter=csrc/", *report, OUT / "objects/csrc")
    totals = json.loads((OUT / "c.json").read_text())
    return totals["branch_covered"], totals["branch_total"]


def python_branches():
    counts = coverage.Coverage(data_file=OUT / "counts", config_file=ROOT / "pyproject.toml")
    counts.combine()
    with (OUT / "python.txt").open("w") as file:
        counts.report(file=file, show_missing=True, skip_covered=True)
    counts.json_report(outfile=str(OUT / "python.json"))
    # coverage.py's own percentage mixes in the lines, which flatters.
    totals = json.loads((OUT / "python.json").read_text())["totals"]
    return totals["covered_branches"], totals["num_branches"]


def main():
    build()
    failed = not run_tests(sys.argv[1:])
    for language, (taken, total) in {"C": c_branches(), "Python": python_branches()}.items():
        target = TARGETS[language]
        print(f"{language}: {taken} of {total} branches, {taken / total:.1%} (target {target}%)")
        failed |= 100 * taken < target * total
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
