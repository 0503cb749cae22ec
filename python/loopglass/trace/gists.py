"""A gist is a few characters that stand for a value, or for a function that has no name."""

from __future__ import annotations

import linecache
import re
from itertools import islice
from types import CodeType
from typing import Any

_MAX_LENGTH = 44
_MAX_ITEMS = 6
_BRACKETS: dict[type, str] = {list: "[]", tuple: "()", set: "{}"}
_NAMELESS = ("<lambda>\n", "(anonymous)\n")


def clipped(text: str) -> str:
    """The start of the text's first line."""
    first, _, rest = text[: 4 * _MAX_LENGTH].strip().partition("\n")
    first = first.strip()
    if not first.isprintable():
        first = "".join(char if char.isprintable() else " " for char in first)
    return first if len(first) <= _MAX_LENGTH and not rest else first[: _MAX_LENGTH - 1] + "…"


def split_name(name: str) -> tuple[str, str]:
    """A site's name, and the gist that follows it if the function is nameless."""
    return name.partition("\n")[::2] if name.startswith(_NAMELESS) else (name, "")


def lambda_name(code: CodeType) -> str:
    """With the start of its body, where Python keeps columns: from 3.11 on."""
    spans = [span for span in getattr(code, "co_positions", tuple)() if span[0] and span[3]]
    if not spans:
        return code.co_name
    line, start = min((span[0], span[2]) for span in spans)
    last_line, stop = max((span[1], span[3]) for span in spans)
    text = linecache.getline(code.co_filename, line).encode(errors="replace")
    body = text[start : stop if line == last_line else None].decode(errors="replace")
    gist = clipped(re.sub(r"^lambda\b[^:]*:", "", body) + "…" * (line < last_line))
    return f"{code.co_name}\n{gist}" if gist else code.co_name


def value_gist(value: Any, depth: int = 2) -> str:
    """Like repr(), but it runs none of the program's code, and its time is bounded."""
    kind = type(value)
    if value is None or kind is bool or kind is float:
        return repr(value)
    if kind is int:
        return repr(value) if value.bit_length() < 256 else "<a huge int>"
    if kind is str or kind is bytes:
        return repr(value[: 2 * _MAX_LENGTH])
    if issubclass(kind, BaseException):
        args = vars(BaseException)["args"].__get__(value)
        is_text = len(args) == 1 and type(args[0]) is str
        return f"{kind.__name__}: {args[0][: 2 * _MAX_LENGTH]}" if is_text else kind.__name__
    if kind is dict and depth:
        pairs = islice(value.items(), _MAX_ITEMS)
        items = [f"{value_gist(key, 0)}: {value_gist(item, depth - 1)}" for key, item in pairs]
    elif type(kind) is type and kind in _BRACKETS and depth:
        items = [value_gist(item, depth - 1) for item in islice(value, _MAX_ITEMS)]
    else:
        return f"<{kind.__name__}>"
    brackets = _BRACKETS.get(kind, "{}")
    more = ["…"] * (len(value) > _MAX_ITEMS)
    return brackets[0] + ", ".join(items + more) + brackets[1]
