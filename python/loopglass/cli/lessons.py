"""`loopglass lessons DIR`: copies the course out of the installed package."""

from __future__ import annotations

import argparse
import json
import os
import re
import shlex
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
_PATTERNS = ("*.ipynb", "checks.py", "solutions/*.md", "experiments/*.py")


def _unanswered(lesson: bytes) -> bytes:
    """Without its outputs, which would show each answer under its question."""
    notebook = json.loads(lesson)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode() + b"\n"


def course_files(folder: Path) -> dict[Path, bytes]:
    """The contents of the course in that folder, by relative path. setup.py puts them in the wheel.

    The C files that the lessons link to come along, so that the links work in a copy.
    """
    files = {}
    for path in (path for pattern in _PATTERNS for path in sorted(folder.glob(pattern))):
        content = path.read_bytes().replace(b"](../csrc/", b"](csrc/")
        if path.suffix == ".ipynb":
            content = _unanswered(content)
        files[path.relative_to(folder)] = content
        for name in map(bytes.decode, re.findall(rb"]\((csrc/.+?)\)", content)):
            root = folder if (folder / name).exists() else folder.parent
            files[Path(name)] = (root / name).read_bytes()
    return files


def _course() -> Path:
    """An editable install has no copy of its own, and reads the checkout's."""
    packaged = _PACKAGE / "course"
    return packaged if packaged.is_dir() else _PACKAGE.parent.parent / "examples"


def _copy_new(content: bytes, target: Path) -> bool:
    """False if something is there already."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        file = target.open("xb")
    except FileExistsError:
        return False
    try:
        with file:
            file.write(content)
    except BaseException:  # the next try would keep half a file
        target.unlink()
        raise
    return True


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="loopglass lessons",
        description="Copies the course into a folder. Files that are there already are kept.",
    )
    parser.add_argument("folder", metavar="DIR", type=Path, help="made if it doesn't exist")
    folder = parser.parse_args(arguments).folder
    copied = 0
    for name, content in course_files(_course()).items():
        try:
            is_new = _copy_new(content, folder / name)
        except OSError as error:
            is_in_the_way = isinstance(error, FileExistsError)
            why = f"{error.filename} is not a folder" if is_in_the_way else error.strerror
            parser.exit(2, f"loopglass: can't write {folder / name}: {why}\n")
        copied += is_new
        if not is_new:
            print(f"Kept your {folder / name}")
    print(f"Copied {copied} {'file' if copied == 1 else 'files'} to {folder}. To start:\n")
    print(
        "  pip install jupyterlab matplotlib quickjs-ng tree-sitter tree-sitter-javascript "
        "tree-sitter-typescript justhtml cssselect2 tinycss2 imagesize"
    )
    print("  jupyter lab", f'"{folder}"' if os.name == "nt" else shlex.quote(str(folder)))
    return 0
