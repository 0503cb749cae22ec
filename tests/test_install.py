import os
import shutil
import subprocess
import sys

from tests.installs import ROOT, check_install


def test_a_wheel_built_from_the_sdist_works_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    made = ("build", "dist", "node_modules", "*.egg-info", "__pycache__", "*.so")
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", *made))
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, source],
        env={**os.environ, "CFLAGS": "-O0 -g0"},  # this is about what gets shipped, not its speed
        check=True,
    )
    (wheel,) = tmp_path.glob("*.whl")
    assert f"-cp3{sys.version_info.minor}-cp3" in wheel.name
    check_install(str(wheel))
