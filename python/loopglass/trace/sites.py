"""A site is a callback's name together with the line that queued it."""

from __future__ import annotations

import linecache
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from ..binding.hooks import PACKAGE_PATH
from .gists import lambda_name, split_name

if TYPE_CHECKING:
    from .._native import RawName, RawSite

# These steps run none of the user's code, so a handler's name would mislead.
_ROLE_LABELS = {"pass": "pass through", "adopt": "adopt promise", "restore": "after finally"}
_CELL_FILE = re.compile(r"(^|[/\\])ipykernel_\d+[/\\]\d+\.py$|^<ipython-|^<loopglass cell")
_PACKAGE = re.compile(r"(?:.*[/\\])?node_modules[/\\]((?:@[^/\\]+[/\\])?[^/\\]+)[/\\]")


def is_cell(file: str) -> bool:
    """A notebook's cell has a made-up file name, which would tell its author nothing."""
    return _CELL_FILE.search(file) is not None


@lru_cache(maxsize=1024)
def package_of(file: str) -> str:
    """The name of the npm package that the file belongs to; empty for the program's own."""
    found = _PACKAGE.match(file)
    return found[1].replace("\\", "/") if found else ""


def short_name(file: str) -> str:
    """The file's name, after that of its package if it has one."""
    return "/".join(filter(None, (package_of(file), os.path.basename(file))))


class Location(NamedTuple):
    """A line of source."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{'cell' if is_cell(self.file) else short_name(self.file)}:{self.line}"


class Site(NamedTuple):
    """A nameless function's name may be followed by a line break and a gist of its code."""

    name: str | None = None
    rejection_name: str | None = None
    location: Location | None = None

    def label(self, role: str) -> str:
        return self.label_and_gist(role)[0]

    def label_and_gist(self, role: str) -> tuple[str, str]:
        if role in _ROLE_LABELS:
            return _ROLE_LABELS[role], ""
        name = self.rejection_name if role == "rejected" and self.rejection_name else self.name
        return (role, "") if name is None else split_name(name)


def _text_of(name: RawName) -> str | None:
    if name is None or isinstance(name, str):
        return name
    return name.co_name if name.co_filename.startswith(PACKAGE_PATH) else lambda_name(name)


def site_from(raw: RawSite) -> Site:
    first, second, code, instruction = raw
    rejection_name = _text_of(second)
    if isinstance(first, tuple):
        return Site(_text_of(first[0]), rejection_name, Location(*first[1:]) if first[1] else None)
    name = _text_of(first)
    if code is None:
        return Site(name, rejection_name)
    lines = (line for start, end, line in code.co_lines() if start <= instruction < end)
    line = next(lines, None) or code.co_firstlineno
    return Site(name, rejection_name, Location(code.co_filename, line))


class Sites:
    """Sites by the number that events give them. 0 is no site."""

    def __init__(self, rows: Sequence[RawSite]) -> None:
        self._rows = rows
        self._known = {0: Site()}

    def __reduce__(self) -> tuple[object, ...]:
        return Sites.of, (self.all(),)

    @classmethod
    def of(cls, sites: list[Site]) -> Sites:
        """From sites number 1 and up."""
        made = cls([(None, None, None, 0)] * len(sites))
        made._known.update(enumerate(sites, 1))
        return made

    def all(self) -> list[Site]:
        """Sites number 1 and up."""
        return [self[number] for number in range(1, len(self))]

    def __len__(self) -> int:
        return len(self._rows) + 1

    def __getitem__(self, number: int) -> Site:
        if number not in self._known:
            self._known[number] = site_from(self._rows[number - 1])
        return self._known[number]


def sources_of(sites: Iterable[RawSite], registered: Mapping[str, str]) -> dict[str, str]:
    """The text of each file that the sites point into. linecache knows notebook cells too."""
    files = {
        name[1] if isinstance(name, tuple) else code and code.co_filename
        for name, _, code, _ in sites
    }
    sources = dict(registered)
    for file in sorted(file for file in files if isinstance(file, str) and file not in sources):
        linecache.checkcache(file)
        if lines := linecache.getlines(file):
            sources[file] = "".join(lines)
    return sources
