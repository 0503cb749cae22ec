"""The tools that build for Pyodide: Emscripten, Node, and the Python that Pyodide is made from."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parent
CACHE = Path.home() / ".cache/loopglass"

# These three go with the version of `pyodide` in package.json.
PYTHON_VERSION = "3.13"
EMSCRIPTEN_VERSION = "4.0.9"
PLATFORM = "pyodide_2025_0_wasm32"

PREFIX = CACHE / f"toolchain-{PLATFORM}"
PYTHON = PREFIX / "bin/python"
NODE_MODULES = HERE / "node_modules"
_HEADERS = PREFIX / "wasm32"
_BUILD_REQUIREMENTS = ("setuptools>=77", "wheel", "cffi", "cython", "uv")
_ABI = "-fPIC -fwasm-exceptions -sSUPPORT_LONGJMP=wasm"


def run(*command: str | Path, cwd: Path = ROOT, **variables: str) -> str:
    """Runs a command with the toolchain on its path. If it fails, the error has its output."""
    path = f"{PREFIX / 'bin'}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, **variables}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    if done.returncode:
        words = " ".join(map(str, command))
        raise ChildProcessError(f"{words} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def install(*requirements: str) -> None:
    """Adds Python packages to the toolchain."""
    run("uv", "pip", "install", "--python", PYTHON, *requirements)


def _write_headers() -> None:
    """Python's and libffi's headers differ between machines in one file each."""
    shutil.copytree(PREFIX / f"include/python{PYTHON_VERSION}", _HEADERS, dirs_exist_ok=True)
    config = (_HEADERS / "pyconfig.h").read_text()
    words = "LONG|SIZE_T|PTHREAD_T|UINTPTR_T|VOID_P"
    config = re.sub(rf"(#define (?:SIZE|ALIGN)OF_(?:{words})) 8", r"\1 4", config)
    config = config.replace("ALIGNOF_MAX_ALIGN_T 16", "ALIGNOF_MAX_ALIGN_T 8")
    config = re.sub(r"#define HAVE_(GCC_ASM_FOR_\w+|\w+_UINT128_T) 1", "", config)
    (_HEADERS / "pyconfig.h").write_text(config)
    shutil.copy(PREFIX / "include/ffi.h", _HEADERS)
    shutil.copy(HERE / "ffitarget.h", _HEADERS)
    # cffi asks to be linked with libffi, whose functions it will get from Pyodide.
    run("emar", "rc", _HEADERS / "libffi.a")


def set_up() -> None:
    ready = PREFIX / "ready"
    if ready.exists():
        return
    if not shutil.which("micromamba"):
        sys.exit("Building for Pyodide needs micromamba on the PATH, to install Emscripten.")
    print(f"Installing Emscripten in {PREFIX}", file=sys.stderr)
    shutil.rmtree(PREFIX, ignore_errors=True)
    packages = (f"emscripten={EMSCRIPTEN_VERSION}", f"python={PYTHON_VERSION}", "pip")
    run("micromamba", "create", "--yes", "--prefix", PREFIX, "--channel", "conda-forge", *packages)
    run(PYTHON, "-m", "pip", "install", *_BUILD_REQUIREMENTS)
    _write_headers()
    ready.touch()


def set_up_node_modules() -> None:
    installed = NODE_MODULES / ".package-lock.json"
    wanted = HERE / "package-lock.json"
    if not installed.exists() or installed.stat().st_mtime < wanted.stat().st_mtime:
        run("npm", "ci", "--ignore-scripts", "--no-audit", cwd=HERE)


def cross_variables(*flags: str) -> dict[str, str]:
    """The environment in which setuptools builds for Pyodide."""
    return {
        "_PYTHON_HOST_PLATFORM": PLATFORM,
        "SETUPTOOLS_EXT_SUFFIX": f".cpython-{PYTHON_VERSION.replace('.', '')}-wasm32-emscripten.so",
        "CC": f"emcc -O2 {_ABI} -I{_HEADERS}",
        "CFLAGS": "-DNDEBUG",
        "CPPFLAGS": " ".join(flags),
        # From -O2 on, linking runs a Binaryen that is too old for this Emscripten.
        "LDSHARED": f"emcc -O1 {_ABI} -sSIDE_MODULE=1 -sWASM_BIGINT -L{_HEADERS}",
        "LDFLAGS": "",
        "PKG_CONFIG": "false",
    }
