"""Writes the course: JupyterLite, the lessons, and each package that its kernel loads."""

from __future__ import annotations

import hashlib
import json
import shutil
import tempfile
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from loopglass.cli.lessons import course_files

from . import wheels
from .page_files import add_own_package, pyodide_info
from .toolchain import PREFIX, ROOT, install, run

_KERNEL = "@jupyterlite/pyodide-kernel-extension:kernel"
_BUILDERS = ("jupyterlite-core==0.7.6", "jupyterlite-pyodide-kernel==0.7.2", "jupyter-server")
# IPython and micropip in the versions that this Pyodide was released with.
_KERNEL_REQUIREMENTS = "ipython==9.0.2\nmicropip==0.11.1\ncomm\n"


def kernel_wheels() -> list[Path]:
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as requirements:
        requirements.write(_KERNEL_REQUIREMENTS)
        requirements.flush()
        return wheels.wheels_of(wheels.pins(requirements.name))


def _lock_entry(name: str, version: str, file: Path) -> dict[str, Any]:
    return {
        "name": name,
        "version": version,
        "file_name": file.name,
        "sha256": hashlib.sha256(file.read_bytes()).hexdigest(),
        "install_dir": "site",
        "package_type": "package",
        "imports": [],
        "depends": [],
        "unvendored_tests": False,
    }


def _write_lock(folder: Path, packages: list[Path]) -> list[str]:
    """Pyodide's list of packages, of which the kernel loads all. Gives their names."""
    entries = {}
    for wheel in packages:
        name, version, *_ = wheel.name.lower().split("-")
        name = name.replace("_", "-")
        entries[name] = _lock_entry(name, version, Path(shutil.copy(wheel, folder)))
    # The lessons import checks.py, which a kernel can read as a file only on a site with TLS.
    with ZipFile(own := folder / "in-browser.zip", "w") as archive:
        add_own_package(archive)
        archive.write(ROOT / "examples/checks.py", "checks.py")
    entries["in-browser"] = _lock_entry("in-browser", "1", own)
    # The kernel insists on a package of this name, but IPython only keeps its history there.
    ZipFile(empty := folder / "sqlite3.zip", "w").close()
    entries["sqlite3"] = _lock_entry("sqlite3", "1", empty)
    lock = {"info": pyodide_info(), "packages": entries}
    (folder / "pyodide-lock.json").write_text(json.dumps(lock))
    return list(entries)


def _for_the_browser(lesson: dict[str, Any]) -> dict[str, Any]:
    """With no outputs, which would give the answers away, and with our extension loaded first."""
    cells = [cell for cell in lesson["cells"] if cell["cell_type"] == "code"]
    for cell in cells:
        cell.update(outputs=[], execution_count=None)
        cell["metadata"].pop("execution", None)
    cells[0]["source"] = ["%load_ext in_browser.lessons\n", *cells[0]["source"]]
    kernel = {"name": "python", "display_name": "Python (Pyodide)", "language": "python"}
    lesson["metadata"]["kernelspec"] = kernel
    return lesson


def _copy_lessons(folder: Path) -> None:
    for name, content in course_files(ROOT / "examples").items():
        text = content.decode()
        if name.suffix == ".ipynb":
            text = json.dumps(_for_the_browser(json.loads(text)))
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def write(site: Path, packages: list[Path]) -> None:
    """The playground's copy of Pyodide serves the course too."""
    install(*_BUILDERS)
    settings = {
        "pyodideUrl": "./../pyodide/pyodide.js",
        "disablePyPIFallback": True,
        "loadPyodideOptions": {"packages": _write_lock(site / "pyodide", packages)},
    }
    config = {
        "appName": "loopglass course",
        "exposeAppInBrowser": True,
        "litePluginSettings": {_KERNEL: settings},
    }
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        _copy_lessons(folder / "files")
        (folder / "jupyter-lite.json").write_text(
            json.dumps({"jupyter-lite-schema-version": 0, "jupyter-config-data": config})
        )
        options = ("--apps", "lab", "--no-sourcemaps", "--no-unused-shared-packages")
        jupyter = PREFIX / "bin/jupyter"
        run(jupyter, "lite", "build", *options, "--output-dir", site / "course", cwd=folder)
