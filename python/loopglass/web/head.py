"""What a server's and a client's use of the parser share."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ..binding import Label


def labelled(listener: Callable[[bytes], None], label: Label) -> Callable[[bytes], None]:
    """A socket's steps are named after their listener."""
    named: Any = partial(listener)
    named.__name__ = label[0] if isinstance(label, tuple) else label
    return named  # type: ignore[no-any-return]


class HeadTooLarge(Exception):
    pass


class HeadCollector:
    """Callbacks for httptools that gather a message's head, up to a limit.

    Callbacks only take notes. Users' code runs once the parser has returned, so that its
    exceptions are never taken for faults of the message.
    """

    __slots__ = ("_fields", "_head_bytes", "_line", "_parser", "_silent_bytes")

    def __init__(self, parser_class: Any) -> None:
        self._parser = parser_class(self)
        self._forget_head()

    def _forget_head(self) -> None:
        self._line = b""
        self._fields: list[tuple[bytes, bytes]] = []
        self._head_bytes = self._silent_bytes = 0

    def _feed(self, data: bytes, limit: int) -> None:
        # The parser keeps a line to itself until that ends, however long it gets. So this counts
        # the bytes that went in since a head, a piece of body or a message last came out.
        self._silent_bytes += len(data)
        self._parser.feed_data(data)
        if self._silent_bytes > limit:
            raise HeadTooLarge

    def on_url(self, part: bytes) -> None:
        self._line += part
        self._head_bytes += len(part)

    on_status = on_url

    def on_header(self, name: bytes, value: bytes) -> None:
        self._fields.append((name.lower(), value))
        self._head_bytes += len(name) + len(value) + 4
