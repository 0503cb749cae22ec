"""One name for each callback, wherever the views show it: `then: console.log("done")`."""

from __future__ import annotations

from functools import cache, partial
from typing import NamedTuple

from ..trace.events import QUEUES, ROLES
from ..trace.sites import Sites, package_of

_MAX_TEXT = 500
_NAMELESS = ("<lambda>", "(anonymous)")
# A nameless callback is called after its role, or else after its queue.
_VERBS = {
    "fulfilled": "then",
    "rejected": "catch",
    "finally": "finally",
    "await": "await",
    "timeout": "timeout",
    "interval": "interval",
    "listener": "listener",
    "message": "message",
    "waiting": "callback",
}


def shortened(text: str) -> str:
    return text if len(text) <= _MAX_TEXT else f"{text[:_MAX_TEXT]}… ({len(text):,} characters)"


class Name(NamedTuple):
    text: str
    source: str
    line: int
    package: str
    gist: str | None  # how a nameless function's code starts, or ""; None if it has a name


class Names:
    def __init__(self, sites: Sites) -> None:
        self._sites = sites
        self._places: dict[str, tuple[str, int]] = {}  # where each text was first given
        self.of_job = cache(self._of_job)
        self.of_function = cache(partial(self._name, role="call", verb="λ"))

    def _name(self, site: int, role: str, verb: str) -> Name:
        known = self._sites[site]
        label, gist = map(shortened, known.label_and_gist(role))
        file, line = known.location or ("", 0)
        package, is_nameless = package_of(file), label in _NAMELESS
        if package:  # Its lines would be taken for the program's.
            text = f"{package}: {'λ' if is_nameless else label}"
        elif gist:
            text = f"{verb}: {gist}"
        elif is_nameless:
            text = f"{verb}: line {line}" if line else f"{verb}: no name"
        else:
            text = label
        return Name(text, file, line, package, gist if is_nameless else None)

    def _of_job(self, site: int, role_number: int, queue_number: int) -> Name:
        role, queue = ROLES[role_number], QUEUES[queue_number]
        name = self._name(site, role, _VERBS.get(role) or _VERBS.get(queue, queue))
        place = name.source, name.line
        # Two functions may begin alike. One that awaits is the same function on each line.
        if name.gist and role != "await" and self._places.setdefault(name.text, place) != place:
            return name._replace(text=f"{name.text} (line {name.line})")
        return name


def is_own_call(job: Name, function: Name) -> bool:
    """Whether the first function that a step calls is its nameless callback."""
    if job.gist is None or job.package:
        return False
    if function.gist is None:
        return function.text == job.gist  # as after `button.onclick = () => {}`
    return job.gist == function.gist or not (job.gist and function.gist)
