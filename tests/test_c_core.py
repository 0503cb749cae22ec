"""Runs tests/c, and a slice of tests/stress/c, on a core built with AddressSanitizer and UBSan."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
STRESS = ROOT / "tests/stress/c"
COMPILE = [
    *os.environ.get("CC", "cc").split(),
    *["-std=c11", "-D_GNU_SOURCE", "-g", "-Wall", "-Wextra", "-pthread", f"-I{ROOT / 'csrc'}"],
    *["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-DLG_CHECKED"],
]

pytestmark = pytest.mark.xdist_group("c_core")
needs_wrap = pytest.mark.skipif(sys.platform != "linux", reason="needs the linker's --wrap")


@pytest.fixture(scope="module")
def core_objects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("core")
    objects = []
    for source in sorted((ROOT / "csrc").rglob("*.c")):
        objects.append(folder / f"{source.parent.name}_{source.stem}.o")
        subprocess.run([*COMPILE, "-c", source, "-o", objects[-1]], check=True)
    return objects


@pytest.mark.parametrize(
    "source", sorted((ROOT / "tests/c").glob("test_*.c")), ids=lambda s: s.stem
)
def test_c_program(source, core_objects, tmp_path):
    subprocess.run([*COMPILE, source, *core_objects, "-o", tmp_path / "test"], check=True)
    result = subprocess.run([tmp_path / "test"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def run_with_faults(names, arguments, core_objects, folder):
    sources = [STRESS / f"{name}.c" for name in [*names, "faults"]]
    wrap = f"-Wl,@{STRESS / 'wrapped.txt'}"
    subprocess.run([*COMPILE, *sources, *core_objects, wrap, "-o", folder / "test"], check=True)
    result = subprocess.run(
        [folder / "test", *arguments], cwd=folder, capture_output=True, text=True, timeout=600
    )
    assert result.returncode == 0, result.stdout + result.stderr


@needs_wrap
def test_random_programs_and_each_of_their_allocations_failing(core_objects, tmp_path):
    calls = ["calls", "host_calls", "io_calls", "variant_calls"]
    names = ["seeded", "program", "values", "recordings", *calls]
    # Seed 103382 runs an input out of turn in the middle of a frame, which few programs do.
    run_with_faults(names, ["100000", "12000", "220"], core_objects, tmp_path)


@needs_wrap
def test_each_fault_on_each_back_end(core_objects, tmp_path):
    run_with_faults(["faulty_io"], [], core_objects, tmp_path)
