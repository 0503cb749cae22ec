"""A trace as it leaves this machine: without the folders that its author keeps things in."""

from __future__ import annotations

import copy
import os
import re
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache, partial
from pathlib import PurePath

from .failures import RecordedError, error_parts
from .sites import Location, Site, Sites, is_cell
from .steps import Steps
from .trace import AnyTrace, BaseTrace


@lru_cache(maxsize=256)
def _short_name(file: str) -> str:
    """Keeps the folders that say whose code it is: a package's, or a notebook kernel's."""
    parts = PurePath(file).parts
    start = parts.index("node_modules") if "node_modules" in parts else -2 if is_cell(file) else -1
    return "/".join(parts[start:])


def _distinct(names: dict[str, str]) -> dict[str, str]:
    """Where new names clash, the later ones become 2/name, 3/name and so on."""
    taken = {old for old, new in names.items() if old == new}
    distinct, clashes = {}, dict.fromkeys(names.values(), 1)
    for old, wanted in names.items():
        new = wanted
        while new != old and new in taken:
            clashes[wanted] += 1
            new = f"{clashes[wanted]}/{wanted}"
        taken.add(new)
        distinct[old] = new
    return distinct


class _Paths:
    """Shortens the program's files to their names, its folders to "." and home to "~"."""

    def __init__(self, files: Iterable[str]) -> None:
        self.files = _distinct(
            {file: _short_name(file) if os.path.isabs(file) else file for file in files}
        )

    @cached_property
    def _shorten(self) -> Callable[[str], str]:
        """Made only for a trace that has a slash somewhere in its text."""
        absolute = {old: new for old, new in self.files.items() if old != new}
        folders = {os.path.abspath(old[: -len(_short_name(old))]) for old in absolute}
        # A folder at the top, such as /app, tells nothing, and may as well be a URL's path.
        shorts = {
            folder: "." for folder in (*folders, *_working()) if len(PurePath(folder).parts) > 2
        }
        if len(PurePath(home := os.path.expanduser("~")).parts) > 1:
            shorts[home] = "~"
        shorts |= absolute
        if os.name == "nt":  # A repr() doubles each backslash, and a URL has slashes.
            for path, short in list(shorts.items()):
                shorts |= {path.replace("\\", other): short for other in ("\\\\", "/")}
        known = "|".join(map(re.escape, sorted(shorts, key=len, reverse=True))) or "(?!)"
        pattern = re.compile(rf"(?<![\w.~-])(?:{known})(?![\w-])")
        return partial(pattern.sub, lambda found: shorts[found[0]])

    def text(self, text: str) -> str:
        return self._shorten(text) if os.sep in text or "/" in text else text

    def site(self, site: Site) -> Site:
        name, rejection_name, location = site
        return Site(
            name and self.text(name),
            rejection_name and self.text(rejection_name),
            location and Location(self.files[location.file], location.line),
        )

    def error(self, error: BaseException) -> BaseException:
        name, message = error_parts(error)
        return RecordedError(name, self.text(message))


def _working() -> list[str]:
    try:
        return [os.getcwd()]
    except FileNotFoundError:  # It has been deleted.
        return []


def _shortened(trace: AnyTrace, paths: _Paths) -> AnyTrace:
    shared = copy.copy(trace)
    for name in vars(trace):
        if isinstance(getattr(type(trace), name, None), cached_property):
            delattr(shared, name)
    sites = [paths.site(site) for site in trace.sites.all()]
    shared.sites = Sites.of(sites)
    shared.steps = Steps(trace.traits.number, trace.events, shared.sites, trace.clock == "virtual")
    shared.name = paths.text(trace.name)
    shared.stopped = trace.stopped and paths.text(trace.stopped)
    shared.notes = list(map(paths.text, trace.notes))
    shared.output = list(map(paths.text, trace.output))
    shared.errors = list(map(paths.error, trace.errors))
    shared.sources = {paths.files[file]: text for file, text in trace.sources.items()}
    written = _distinct({path: paths.text(path) for path in trace.files})
    shared.files = {written[path]: data for path, data in trace.files.items()}
    shared.workers = [_shortened(worker, paths) for worker in trace.workers]
    return shared


def without_folders(trace: AnyTrace) -> AnyTrace:
    """A copy for saving or exporting. The text of sources and of written files is unchanged."""
    files: list[str] = []
    loops: list[BaseTrace] = [trace, *trace.workers]
    for loop in loops:
        files += loop.sources
        files += (site.location.file for site in loop.sites.all() if site.location)
    return _shortened(trace, _Paths(files))
