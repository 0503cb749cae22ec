"""Reads a prediction as students type it: in quotes, or all on one line."""

from __future__ import annotations

import re
from collections.abc import Iterable

_QUOTED = re.compile(r"""["'`“‘](.*)["'`”’],?""")
# What may stand between two items on one line, and around the first and the last.
_GAP = re.compile(r"""(?:[\s,;→"'`“”‘’\[\]]|->)*""")
_SEPARATOR = re.compile(r"[\s,;→]|->")


class Ambiguous(Exception):
    """The line can be split into the program's lines in several ways."""


def _splits(text: str, known: set[str]) -> list[list[str]]:
    """Up to two ways in which the text is a row of known lines."""
    lengths = sorted({len(line) for line in known})
    # For each place at which an item ends: up to two (previous end, its way there, item).
    ways: dict[int, list[tuple[int, int, str]]] = {0: [(0, 0, "")]}
    complete: list[tuple[int, int]] = []
    for end in range(len(text) + 1):
        if end not in ways:
            continue
        gap = _GAP.match(text, end)
        assert gap
        if end and gap.end() == len(text):
            complete += [(end, way) for way in range(len(ways[end]))]
        separator = _SEPARATOR.search(text, end, gap.end())
        if end and not separator:
            continue
        # A known line may itself start with a quote or a bracket.
        for start in range(separator.end() if end and separator else 0, gap.end() + 1):
            for item in {text[start : start + length] for length in lengths} & known:
                arriving = ways.setdefault(start + len(item), [])
                arriving += [(end, way, item) for way in range(len(ways[end]))]
                del arriving[2:]
    splits = []
    for end, way in complete[:2]:
        items = []
        while end:
            end, way, item = ways[end][way]
            items.append(item)
        splits.append(items[::-1])
    return splits


def _unquoted(line: str, known: set[str]) -> str:
    bare = line.strip()
    quoted = _QUOTED.fullmatch(bare)
    readings = [line, bare, bare.removesuffix(","), *(quoted.groups() if quoted else ())]
    return next((one for one in readings if one in known), quoted[1] if quoted else line)


def tidied(lines: list[str], printed: Iterable[str]) -> list[str]:
    """The prediction with a line each, judging by lines that the program is known to print."""
    everything = {line.rstrip() for line in printed}
    known = everything - {""}
    lines = [line for line in lines if line.strip() not in {"", "[", "]"} - everything]
    if len(lines) == 1 and lines[0] not in known:
        splits = _splits(lines[0], known)
        if len(splits) > 1:
            raise Ambiguous
        if splits:
            return splits[0]
        # An item is misspelt, or is printed only under another schedule.
        for separator in ",", " ":
            if separator in lines[0] and not any(separator in line for line in known):
                lines = [item.strip() for item in lines[0].strip("[]").split(separator) if item]
                break
    return [_unquoted(line, known) for line in lines]
