"""`loopglass lessons DIR`: copies the course out of the installed package."""

from __future__ import annotations

import argparse
import shlex
from collections.abc import Iterator
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
_PATTERNS = ("*.ipynb", "checks.py", "solutions/*.md", "experiments/*.py")


def course_files(folder: Path) -> Iterator[Path]:
    """The course's files in that folder, relative to it. setup.py puts them in the wheel."""
    for pattern in _PATTERNS:
        yield from sorted(path.relative_to(folder) for path in folder.glob(pattern))


def _course() -> Path:
    """An editable install has no copy of its own, and reads the checkout's."""
    packaged = _PACKAGE / "course"
    return packaged if packaged.is_dir() else _PACKAGE.parent.parent / "examples"


def _copy_new(source: Path, target: Path) -> bool:
    """False if something is there already."""
    content = source.read_bytes()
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
    course, copied = _course(), 0
    for name in course_files(course):
        try:
            is_new = _copy_new(course / name, folder / name)
        except OSError as error:
            is_in_the_way = isinstance(error, FileExistsError)
            why = f"{error.filename} is not a folder" if is_in_the_way else error.strerror
            parser.exit(2, f"loopglass: can't write {folder / name}: {why}\n")
        copied += is_new
        if not is_new:
            print(f"Kept your {folder / name}")
    print(f"Copied {copied} {'file' if copied == 1 else 'files'} to {folder}. To start:\n")
    print("  pip install jupyterlab matplotlib quickjs-ng tree-sitter tree-sitter-javascript")
    print(f"  jupyter lab {shlex.quote(str(folder))}")
    return 0
