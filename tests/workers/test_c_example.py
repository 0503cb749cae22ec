import os
import shlex
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples/c/two_loops.c"


def test_two_loops_post_to_each_other(tmp_path):
    flags = subprocess.check_output([sys.executable, "-m", "loopglass", "--cflags", "--libs"])
    compiler = os.environ.get("CC", "cc").split()
    build = [*compiler, EXAMPLE, "-pthread", *shlex.split(flags.decode()), "-o", tmp_path / "two"]
    subprocess.run(build, check=True)
    *answers, last = subprocess.check_output([tmp_path / "two"], text=True).splitlines()
    assert answers == [
        "168 primes below 1000",
        "9592 primes below 100000",
        "78498 primes below 1000000",
    ]
    assert last.startswith("meanwhile the main loop ticked")
