"""The text of the files that a run's sites point into, as it is when the trace is taken."""

from __future__ import annotations

import linecache
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .._native import RawSite


def sources_of(sites: Iterable[RawSite], registered: Mapping[str, str]) -> dict[str, str]:
    """Notebook cells have no file, but linecache knows them."""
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
