"""What may be wrong with a source file before any language sees it."""

from __future__ import annotations

import codecs

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_WIDE_MARKS = {
    "UTF-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "UTF-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}


class WideEncodingError(SyntaxError):
    """A source is in an encoding that neither Node nor Python reads."""


def refuse_wide_encoding(source: bytes, name: str) -> bytes:
    """Notepad's "Unicode" and PowerShell's `>` write UTF-16."""
    for encoding, marks in _WIDE_MARKS.items():
        if source.startswith(marks):
            raise WideEncodingError(f"{name} is saved as {encoding}: save it as UTF-8")
    return source
