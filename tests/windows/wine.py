"""Python for Windows under Wine, with loopglass installed from its wheel."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from python.wheels.targets import CACHE, DEFAULT_PYTHON, ROOT, WINDOWS, run

DIGITS = DEFAULT_PYTHON.replace(".", "")
PREFIX = CACHE / "wine-prefix"
USER_BASE = ROOT / "build/windows"
SITE_PACKAGES = USER_BASE / f"Python{DIGITS}/site-packages"


def environment():
    # Python must find the encodings of Windows for itself, and keep its bytecode.
    ours = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    ours.pop("CI", None)  # With it, a test that lacks Node or Chromium fails, and isn't skipped.
    return ours | {
        "LC_ALL": "C.UTF-8",  # how Wine spells file names for Linux
        "PYTHONUSERBASE": f"Z:{USER_BASE}",
        "WINEDEBUG": "-all",
        # The first three would wait for a click. Microsoft's C library comes with the Python.
        "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe=;ucrtbase=n,b",
        "WINEPATH": f"Z:{WINDOWS.python(DEFAULT_PYTHON)}/Library/bin",
        "WINEPREFIX": str(PREFIX),
    }


def python(*arguments):
    """Gives the exit status. Under Wine 8, Python starts only if its streams are pipes."""
    command = ["wine", WINDOWS.python(DEFAULT_PYTHON) / "python.exe", *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=ROOT, env=environment(), **pipes) as process:
        process.stdin.close()
        while output := process.stdout.read1():
            print(output.decode("cp1252", "replace"), end="", flush=True)
    return process.returncode


def set_up():
    if not shutil.which("wine"):
        sys.exit("These tests need Windows, or Debian's packages wine and wine64.")
    if not (ready := PREFIX / "ready").exists():
        run("wine", "winecfg", "-v", "win10", env=environment())
        source = ROOT / "tests/windows/bcryptprimitives.c"
        with tempfile.TemporaryDirectory() as folder:
            library = Path(folder, "bcryptprimitives.dll")
            run(*WINDOWS.compiler, "-O2", "-s", "-shared", source, "-ladvapi32", "-o", library)
            shutil.copy(library, PREFIX / "drive_c/windows/system32")
        ready.touch()


def install():
    wheel = next(ROOT.glob(f"dist/*-cp{DIGITS}-{WINDOWS.tag}.whl"), None)
    if not wheel:
        sys.exit("There is no wheel for Windows in dist/: `make wheels` builds it.")
    target = ["--python-platform", "windows", "--python-version", DEFAULT_PYTHON]
    wanted = ["--requirement", "pyproject.toml", "--all-extras", "--group", "portable"]
    options = ["--python", sys.executable, "--only-binary", ":all:", "--target", SITE_PACKAGES]
    run(sys.executable, "-m", "uv", "pip", "install", *target, *options, *wanted)
    # `platform` does without this module, which calls a function that Wine 8 lacks.
    (SITE_PACKAGES / "wine.pth").write_text("import sys; sys.modules['_wmi'] = None\n")
    options = ["--quiet", "--user", "--no-index", "--no-deps", "--force-reinstall", "--no-compile"]
    if python("-m", "pip", "install", *options, "--no-warn-script-location", f"Z:{wheel}"):
        sys.exit(f"pip could not install {wheel}")
