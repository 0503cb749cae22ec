"""Header fields. Every field that loopglass sends is checked here."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from functools import lru_cache
from typing import Any, TypeAlias

HeadersLike: TypeAlias = Mapping[str, Any] | Iterable[tuple[str, Any]]

is_token = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+").fullmatch
_find_unsendable = re.compile(r"[^\t\x20-\x7e\x80-\xff]").search


@lru_cache(maxsize=256)
def _key_of(name: str) -> str:
    if not isinstance(name, str) or not is_token(name):
        raise ValueError(f"{name!r} can't be the name of a header")
    return name.lower()


def checked_text(what: str, value: object) -> str:
    """Text that can't break out of its line in a message's head."""
    if not isinstance(value, str):
        if not isinstance(value, int | float) or isinstance(value, bool):
            raise TypeError(f"{what} needs text or a number, not {value!r}")
        return str(value)
    if found := _find_unsendable(value):
        raise ValueError(
            f"{what} can't hold {found.group()!r}: line breaks, control characters and "
            "characters outside Latin-1 are refused"
        )
    return value


def _values_of(name: str, value: object) -> list[str]:
    if type(value) is str and value.isascii() and value.isprintable():
        return [value]
    values = value if isinstance(value, list | tuple) else [value]
    return [checked_text(f"the header {name}", one) for one in values]


class Headers(MutableMapping[str, str]):
    """A mapping that ignores the case of names. Repeated fields read as one, joined by commas.

    Set a name to a list to send several fields, and read them apart with get_all().
    """

    __slots__ = ("_fields", "_sent")

    def __init__(self, fields: HeadersLike | None = None) -> None:
        self._fields: dict[str, list[str]] = {}
        self._sent = False
        if type(fields) is Headers:
            self._fields = {key: list(values) for key, values in fields._fields.items()}
        elif fields is not None:
            for name, value in fields.items() if hasattr(fields, "items") else fields:
                self._fields.setdefault(_key_of(name), []).extend(_values_of(name, value))

    @classmethod
    def _received(cls, fields: Iterable[tuple[bytes, bytes]]) -> Headers:
        """From checked fields, with names in lower case."""
        headers = cls()
        values_of = headers._fields.setdefault
        for name, value in fields:
            values_of(name.decode(), []).append(value.rstrip().decode("latin-1"))
        return headers

    def __getitem__(self, name: str) -> str:
        key = name.lower()
        return ("; " if key == "cookie" else ", ").join(self._fields[key])

    def get(self, name: str, default: Any = None) -> Any:
        """The value, or `default` if there is no such field."""
        return self[name] if name.lower() in self._fields else default

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name.lower() in self._fields

    def __setitem__(self, name: str, value: Any) -> None:
        if self._sent:
            raise RuntimeError(f"the headers have been sent, so {name!r} can't be set")
        self._fields[_key_of(name)] = _values_of(name, value)

    def __delitem__(self, name: str) -> None:
        if self._sent:
            raise RuntimeError(f"the headers have been sent, so {name!r} can't be removed")
        del self._fields[name.lower()]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __repr__(self) -> str:
        return f"Headers({dict(self)!r})"

    def append(self, name: str, value: Any) -> None:
        """Adds a field, and keeps the earlier ones of that name."""
        earlier = self._fields.get(_key_of(name), [])
        self[name] = value
        self._fields[name.lower()][:0] = earlier

    def get_all(self, name: str) -> list[str]:
        """The value of each field of that name, as for "set-cookie"."""
        return list(self._fields.get(name.lower(), ()))

    def _lines(self) -> bytes:
        lines = [f"{key}: {value}\r\n" for key, values in self._fields.items() for value in values]
        return "".join(lines).encode("latin-1")
