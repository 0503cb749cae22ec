"""Reads the answer to an `http.request` from the bytes of its socket."""

from __future__ import annotations

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

_MAX_HEAD_BYTES = 16 * 1024  # as in Node


class ResponseReader:
    """The parser's callbacks only take notes, which `feed` then gives to JavaScript."""

    def __init__(self, _loop: object) -> None:
        self._parser = HttpResponseParser(self)
        self._notes: list[list[object]] = []
        self._phrase = b""
        self._fields: list[str] = []
        self._head_bytes = 0
        self._has_head = False

    def feed(self, data: bytes) -> list[list[object]]:
        """Each note is "head", "data", "end" or "error", and its details."""
        try:
            self._parser.feed_data(data)
        except (HttpParserError, HttpParserUpgrade) as error:
            self._notes.append(["error", str(error)])
        self._head_bytes += 0 if self._has_head else len(data)
        if self._head_bytes > _MAX_HEAD_BYTES:
            self._notes.append(["error", "Header overflow"])
        notes, self._notes = self._notes, []
        return notes

    def on_status(self, part: bytes) -> None:
        self._phrase += part

    def on_header(self, name: bytes, value: bytes) -> None:
        self._fields += [name.decode("latin-1"), value.decode("latin-1")]

    def on_headers_complete(self) -> None:
        status, version = self._parser.get_status_code(), self._parser.get_http_version()
        self._has_head = status >= 200
        if self._has_head:
            self._notes.append(
                ["head", status, self._phrase.decode("latin-1"), version, self._fields]
            )
        self._phrase, self._fields = b"", []

    def on_body(self, data: bytes) -> None:
        self._notes.append(["data", data])

    def on_message_complete(self) -> None:
        if self._has_head:
            self._notes.append(["end"])
