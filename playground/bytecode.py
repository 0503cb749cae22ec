"""Adds bytecode to archives, since compiling it in the browser would take most of the start.

Usage: python bytecode.py ARCHIVE FOLDER FILE..., with the Python that Pyodide is made from.
FOLDER is where Pyodide will have the archive's files, and those among the FILEs are compiled.
"""

from __future__ import annotations

import marshal
import sys
from importlib.util import MAGIC_NUMBER, cache_from_source, source_hash
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

_NEVER_CHECKED = (1).to_bytes(4, "little")


def _compiled(source: bytes, path: str) -> bytes:
    code = compile(source, path, "exec", dont_inherit=True)
    return MAGIC_NUMBER + _NEVER_CHECKED + source_hash(source) + marshal.dumps(code)


def add_bytecode(archive_path: str, folder: str, wanted: set[str]) -> None:
    with ZipFile(archive_path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    for name in [name for name in files if name.endswith(".py") and f"{folder}/{name}" in wanted]:
        bytecode = _compiled(files[name], f"{folder}/{name}")
        if folder.endswith(".zip"):  # Python imports from the archive, and needs no source.
            files[f"{name}c"] = bytecode
            del files[name]
        else:
            files[cache_from_source(name)] = bytecode
    with ZipFile(archive_path, "w") as archive:
        for name, content in files.items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED, 9)


if __name__ == "__main__":
    add_bytecode(sys.argv[1], sys.argv[2], set(sys.argv[3:]))
