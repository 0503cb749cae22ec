"""Runs Python on a package built with ASan and UBSan: python -m tests.stress.sanitized ARGS..."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build/sanitized"
# Python's own flags include -fwrapv, which would hide signed overflow.
FLAGS = (
    "-O0 -g -UNDEBUG -DLG_CHECKED -fno-wrapv -fsanitize=address,undefined -fno-sanitize-recover=all"
)


def build():
    command = [sys.executable, "setup.py", "--quiet", "build", f"--build-base={BUILD}"]
    command.append(f"--build-lib={BUILD / 'lib'}")
    environment = {**os.environ, "CC": "gcc", "CFLAGS": FLAGS, "LDFLAGS": FLAGS}
    subprocess.run(command, cwd=ROOT, env=environment, check=True)


def main():
    build()
    runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    environment = {
        **os.environ,
        "LD_PRELOAD": runtime,
        # The interpreter frees little at exit. The tests look for leaks with weak references.
        "ASAN_OPTIONS": "detect_leaks=0:abort_on_error=1",
        "UBSAN_OPTIONS": "print_stacktrace=1:abort_on_error=1",
        "PYTHONMALLOC": "malloc",
        "PYTHONPATH": str(BUILD / "lib"),
    }
    os.execve(sys.executable, [sys.executable, *sys.argv[1:]], environment)


if __name__ == "__main__":
    main()
