"""Wheels for Pyodide. `python -m playground.wheels DIR` puts loopglass's there."""

from __future__ import annotations

import argparse
import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import toolchain
from .toolchain import CACHE, PLATFORM, PYTHON, PYTHON_VERSION, ROOT, run

_WHEELS = CACHE / f"wheels-{PLATFORM}"
_PIP = (PYTHON, "-m", "pip")


def pins(*sources: str | Path) -> list[str]:
    """`name==version` for all that these arguments of `uv pip compile` need under Pyodide."""
    target = ("--python-version", PYTHON_VERSION, "--python-platform", "wasm32-pyodide2024")
    plain = ("--no-header", "--no-annotate", "--python", PYTHON)
    return run("uv", "pip", "compile", *target, *plain, *sources).split()


def dependency_pins() -> list[str]:
    return pins("pyproject.toml", "--extra", "js")


def _compile(source: str | Path, folder: Path, *flags: str) -> Path:
    options = ("--no-deps", "--no-build-isolation", "--no-cache-dir", "--no-binary", ":all:")
    variables = toolchain.cross_variables(*flags)
    run(*_PIP, "wheel", *options, "--wheel-dir", folder, source, cwd=ROOT, **variables)
    return next(folder.glob("*.whl"))


def _own_flags(pin: str, folder: Path) -> list[str]:
    if pin.startswith("httptools=="):
        return ["-U__wasm__"]  # Its parser would take its callbacks from JavaScript.
    if pin.startswith("tree-sitter-typescript=="):
        # The sdist lacks its headers, which the npm package of the same makers has.
        archive = run("npm", "pack", "--silent", pin.replace("==", "@"), cwd=folder).strip()
        run("tar", "--extract", "--file", archive, cwd=folder)
        return [f"-I{folder}/package/typescript/src"]
    return []


def _wheel_of(pin: str) -> Path:
    folder = _WHEELS / pin
    if cached := next(folder.glob("*.whl"), None):
        return cached
    try:
        options = ("--no-deps", "--only-binary", ":all:", "--platform", PLATFORM)
        run(*_PIP, "download", *options, "--dest", folder, pin)
    except ChildProcessError:
        print(f"Compiling {pin} for Pyodide", file=sys.stderr)
        with tempfile.TemporaryDirectory() as temporary:
            return _compile(pin, folder, *_own_flags(pin, Path(temporary)))
    return next(folder.glob("*.whl"))


def wheels_of(pinned: Iterable[str]) -> list[Path]:
    """Each is downloaded, or else compiled from its source, once for each machine."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(_wheel_of, pinned))


def _c_digest() -> str:
    sources = [ROOT / "setup.py", *ROOT.glob("csrc/**/*.[ch]"), *ROOT.glob("python/native/*.*")]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()[:16]


def loopglass_wheel(folder: Path) -> Path:
    """Builds from a copy, so that nothing for another platform gets in, or is left behind."""
    compiled = ROOT / "build" / PLATFORM / _c_digest()
    skipped = shutil.ignore_patterns("*.so", "*.dylib", "__pycache__", "*.egg-info", "include")
    with tempfile.TemporaryDirectory() as temporary:
        copy = Path(temporary)
        for name in ("csrc", "python", "examples"):
            shutil.copytree(ROOT / name, copy / name, ignore=skipped)
        for name in ("setup.py", "pyproject.toml", "MANIFEST.in", "README.md", "LICENSE"):
            shutil.copy(ROOT / name, copy)
        # setuptools compiles nothing if it finds a module that is newer than its sources.
        library = copy / "build/lib/loopglass"
        (copy / "setup.cfg").write_text("[build]\nbuild_lib = build/lib\n")
        if compiled.exists():
            shutil.copytree(compiled, library)
            for module in library.iterdir():
                os.utime(module, (2**32, 2**32))
        else:
            print("Compiling loopglass for Pyodide", file=sys.stderr)
        wheel = _compile(copy, copy / "dist")
        shutil.rmtree(compiled.parent, ignore_errors=True)
        compiled.mkdir(parents=True)
        shutil.copy(next(library.glob("_native.*.so")), compiled)
        folder.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copy(wheel, folder))


def main() -> None:
    parser = argparse.ArgumentParser(description="Builds loopglass's wheel for Pyodide.")
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument("--dependencies", action="store_true", help="add those that it needs")
    options = parser.parse_args()
    toolchain.set_up()
    print(loopglass_wheel(options.folder))
    for wheel in wheels_of(dependency_pins()) if options.dependencies else ():
        print(shutil.copy(wheel, options.folder))


if __name__ == "__main__":
    main()
