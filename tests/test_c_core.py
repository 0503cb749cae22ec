"""Runs each tests/c/test_*.c on a core built with AddressSanitizer and UBSan."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
COMPILE = [
    *os.environ.get("CC", "cc").split(),
    *["-std=c11", "-D_GNU_SOURCE", "-g", "-Wall", "-Wextra", "-pthread", f"-I{ROOT / 'csrc'}"],
    *["-fsanitize=address,undefined", "-fno-sanitize-recover=all"],
]

pytestmark = pytest.mark.xdist_group("c_core")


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
