"""The core from other languages, with no header. tests/c/test_ffi.c has the calls one by one."""

import subprocess
import sys
from pathlib import Path

import pytest

import loopglass as lg

EXAMPLES = Path(__file__).parent.parent / "examples/c"
LINES = [
    f"loopglass {lg.__version__}",
    "tick",
    "microtask",
    "timer 10",
    "timer 20",
    "all slow quick",
]


def output_of(*command):
    return subprocess.check_output(command, text=True, stderr=subprocess.STDOUT).splitlines()


def test_ctypes():
    (library,) = Path(lg.__file__).parent.glob("libloopglass.*")
    assert output_of(sys.executable, "-I", "-S", EXAMPLES / "from_ctypes.py", library) == LINES


@pytest.mark.rustc
def test_rust(tmp_path):
    (flags,) = output_of(sys.executable, "-m", "loopglass", "--libs")
    build = ["rustc", "--edition", "2021", "-D", "warnings", "-C", "linker=cc"]
    build += ["-C", f"link-args={flags}"]
    subprocess.run([*build, EXAMPLES / "from_rust.rs", "-o", tmp_path / "example"], check=True)
    assert output_of(tmp_path / "example") == LINES
