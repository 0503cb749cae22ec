"""Writes the playground: its page, Pyodide, and one archive with loopglass and what it needs."""

from __future__ import annotations

import hashlib
import json
import re
import shutil
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from . import programs
from .toolchain import HERE, NODE_MODULES, PYTHON, PYTHON_VERSION, ROOT, run

PYODIDE = NODE_MODULES / "pyodide"
_PYODIDE_FILES = ("pyodide.js", "pyodide.asm.js", "pyodide.asm.wasm", "python_stdlib.zip")
_COUNTED_DOWNLOADS = ("pyodide/pyodide.asm.wasm", "pyodide/python_stdlib.zip", "packages.zip")
_SITE_PACKAGES = f"/lib/python{PYTHON_VERSION}/site-packages"
_STANDARD_LIBRARY = f"/lib/python{PYTHON_VERSION.replace('.', '')}.zip"
# The page has no use for the lessons, for headers and stubs, or for what builds CFFI modules.
_UNUSED = re.compile(r"(loopglass/(course|include)|cffi|pycparser)/|.*(\.(c|h|pyi|pyx|pxd|scm)|/)$")


def pyodide_info() -> dict[str, str]:
    info: dict[str, str] = json.loads((PYODIDE / "pyodide-lock.json").read_text())["info"]
    return info


def add_own_package(archive: ZipFile) -> None:
    for path in sorted(HERE.glob("in_browser/*.py")):
        archive.write(path, path.relative_to(HERE))


def _pack(wheels: list[Path], archive_path: Path) -> None:
    with ZipFile(archive_path, "w") as archive:
        add_own_package(archive)
        for path in wheels:
            with ZipFile(path) as wheel:
                for name in wheel.namelist():
                    if not _UNUSED.match(name):
                        archive.writestr(name, wheel.read(name))


def _add_bytecode(site: Path, languages: dict[str, dict[str, Any]]) -> None:
    """Only for the modules that the starters need, since bytecode is larger than its source."""
    requests = [
        {"action": action, "language": name, "source": language["starter"]}
        | {"host": language["hosts"][0][0], "options": "", "prediction": ""}
        for name, language in languages.items()
        for action in ("run", "explore", "check", "compare")
        if action != "compare" or len(language["hosts"]) > 1
    ]
    packages, library = site / "packages.zip", site / "pyodide/python_stdlib.zip"
    imported = run("node", HERE / "imported.js", packages, _SITE_PACKAGES, json.dumps(requests))
    for archive, folder in ((packages, _SITE_PACKAGES), (library, _STANDARD_LIBRARY)):
        run(PYTHON, HERE / "bytecode.py", archive, folder, *imported.split())


def _bundle(site: Path, *names: str, **constants: object) -> None:
    entries = [HERE / "page" / name for name in names]
    defined = [f"--define:{name}={json.dumps(value)}" for name, value in constants.items()]
    esbuild = NODE_MODULES / ".bin/esbuild"
    run(esbuild, *entries, "--bundle", "--minify", f"--outdir={site}", *defined)


def _write_licences(site: Path) -> None:
    """Bundling drops the notices of the editor's packages. The wheels hold their own."""
    licences = sorted(NODE_MODULES.glob("**/LICENSE"))
    texts = [f"{path.parent.relative_to(NODE_MODULES)}\n\n{path.read_text()}" for path in licences]
    pyodide = "pyodide\n\nMozilla Public License 2.0. Source: https://github.com/pyodide/pyodide\n"
    (site / "licences.txt").write_text("\n\n".join([pyodide, *texts]))


def write(site: Path, wheels: list[Path]) -> None:
    (site / "pyodide").mkdir(parents=True)
    for name in _PYODIDE_FILES:
        shutil.copyfile(PYODIDE / name, site / "pyodide" / name)
    for name in ("index.html", "icon.svg"):
        shutil.copyfile(HERE / "page" / name, site / name)
    languages = programs.languages()
    _pack(wheels, site / "packages.zip")
    _add_bytecode(site, languages)

    manifest = ROOT / "build/site/manifest.json"
    manifest.parent.mkdir(parents=True, exist_ok=True)
    facts = {
        "languages": languages,
        "examples": programs.examples(),
        "downloadBytes": sum((site / name).stat().st_size for name in _COUNTED_DOWNLOADS),
        "pyodideInfo": pyodide_info(),
        "sitePackages": _SITE_PACKAGES,
    }
    manifest.write_text(json.dumps(facts))
    _bundle(site, "page.js", "page.css", "worker.js")

    files = sorted(path for path in site.rglob("*") if path.is_file())
    version = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:16]
    names = [path.relative_to(site).as_posix() for path in files]
    _bundle(site, "offline.js", FILES=names, VERSION=version)
    _write_licences(site)
