"""Writes the sdist, and from it each wheel, to dist/."""

from __future__ import annotations

import argparse
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .targets import DEFAULT_PYTHON, ROOT, TARGETS, Target, run

DIST = ROOT / "dist"
_BUILD = (sys.executable, "-m", "build", "--no-isolation")
_PYODIDE = "pyodide"


def build_sdist() -> Path:
    for earlier in DIST.glob("*.tar.gz"):
        earlier.unlink()
    run(*_BUILD, "--sdist", "--outdir", DIST)
    return next(DIST.glob("*.tar.gz"))


def build_wheel(sdist: Path, target: Target, version: str) -> Path:
    # Zig's cache knows a file by its path, so the folder is the same each time.
    folder = ROOT / "build/wheels" / f"{target.tag}-{version}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    run("tar", "--extract", "--strip-components=1", "--file", sdist, cwd=folder)
    run(*_BUILD, "--wheel", cwd=folder, env=os.environ | target.variables(version))

    # setuptools has named the wheel after the Python that ran it.
    python = f"cp{version.replace('.', '')}"
    tags = ("--python-tag", python, "--abi-tag", python, "--platform-tag", target.tag)
    name = run(sys.executable, "-m", "wheel", "tags", *tags, next(folder.glob("dist/*.whl")))
    return Path(shutil.copy(folder / "dist" / name.strip(), DIST))


def main() -> None:
    platforms = [*TARGETS, _PYODIDE]
    parser = argparse.ArgumentParser(prog="python -m python.wheels", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=platforms, default=platforms)
    parser.add_argument(
        "--python",
        nargs="+",
        choices=[f"3.{minor}" for minor in range(10, 15)],
        default=[DEFAULT_PYTHON],
        help="the wheel for Pyodide is always for the Python of the site",
    )
    options = parser.parse_args()
    targets = [TARGETS[name] for name in options.only if name != _PYODIDE]
    wanted = [(target, version) for target in targets for version in options.python]
    for target, version in wanted:  # One at a time, since micromamba locks its cache.
        target.python(version)
    sdist = build_sdist()
    # Two at a time, since Zig builds a platform's C library mostly on one core.
    with ThreadPoolExecutor(2) as pool:
        for wheel in pool.map(lambda pair: build_wheel(sdist, *pair), wanted):
            print(wheel, flush=True)
    if _PYODIDE in options.only:
        print(run(sys.executable, "-m", "playground.wheels", DIST), end="")


if __name__ == "__main__":
    try:
        main()
    except ChildProcessError as error:
        sys.exit(str(error))
