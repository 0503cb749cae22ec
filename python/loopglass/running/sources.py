"""What may be wrong with a source file before any language sees it."""

from __future__ import annotations

import codecs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

MAX_SOURCE_MIB = 16
# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_WIDE_MARKS = {
    "UTF-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "UTF-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}


class UnreadableSourceError(SyntaxError):
    """A source is too long, or in an encoding that neither Node nor Python reads."""


def refuse_wide_encoding(source: bytes, name: str) -> bytes:
    """Notepad's "Unicode" and PowerShell's `>` write UTF-16."""
    for encoding, marks in _WIDE_MARKS.items():
        if source.startswith(marks):
            raise UnreadableSourceError(f"{name} is saved as {encoding}: save it as UTF-8")
    return source


def refuse_too_long(length: int, name: str) -> None:
    if length > MAX_SOURCE_MIB << 20:
        raise UnreadableSourceError(f"{name} is over {MAX_SOURCE_MIB} MiB, the most for a source")


def read_source(file: BinaryIO, name: str) -> bytes:
    source = file.read((MAX_SOURCE_MIB << 20) + 1)
    refuse_too_long(len(source), name)
    return refuse_wide_encoding(source, name)
