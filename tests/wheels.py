"""Looks inside each wheel in dist/, and uses the one for this machine.

python -m tests.wheels
"""

import platform
import re
import sys
from zipfile import ZipFile

from python.wheels.targets import DEFAULT_PYTHON, ROOT, TARGETS, run
from tests.installs import check_install

# How a library for each platform starts: its format, and then its processor.
HEADERS = {
    "manylinux_2_28_x86_64": rb"\x7fELF.{14}\x3e\x00",
    "manylinux_2_28_aarch64": rb"\x7fELF.{14}\xb7\x00",
    "macosx_11_0_x86_64": rb"\xcf\xfa\xed\xfe\x07\x00\x00\x01",
    "macosx_11_0_arm64": rb"\xcf\xfa\xed\xfe\x0c\x00\x00\x01",
    "win_amd64": rb"MZ.{,512}PE\x00\x00\x64\x86",
    "pyodide_2025_0_wasm32": rb"\x00asm",
}


def check_contents(wheel, tag):
    with ZipFile(wheel) as archive:
        names = archive.namelist()
        libraries = [name for name in names if name.endswith((".so", ".dylib", ".pyd"))]
        assert len(libraries) == (2 if tag.startswith(("manylinux", "macosx")) else 1), libraries
        assert all(re.match(HEADERS[tag], archive.read(name), re.S) for name in libraries)
        assert any(b"PyInit__native" in archive.read(name) for name in libraries)
    assert {"loopglass/course/checks.py", "loopglass/view/assets/player.js"} <= set(names)


def check_manylinux(wheel):
    report = run(sys.executable, "-m", "auditwheel", "show", wheel)
    oldest = re.search(r'platform\s+tag:\s+"manylinux_2_(\d+)_', report)
    assert oldest and int(oldest[1]) <= 28, report


if __name__ == "__main__":
    wheels = sorted(ROOT.glob("dist/loopglass-*.whl"))
    if not wheels:
        sys.exit("There are no wheels in dist/: `make wheels` builds them.")
    native = TARGETS[f"linux-{platform.machine()}"]
    for wheel in wheels:
        *_, python, tag = wheel.stem.split("-")
        check_contents(wheel, tag)
        if tag.startswith("manylinux"):
            check_manylinux(wheel)
        if is_usable := (python, tag) == (f"cp{DEFAULT_PYTHON.replace('.', '')}", native.tag):
            check_install(str(wheel), native.python(DEFAULT_PYTHON) / "bin/python")
        print("works:" if is_usable else "inspected:", wheel.name)
