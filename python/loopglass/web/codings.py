"""Unpacking a body that a server has compressed, a bounded piece at a time."""

from __future__ import annotations

import sys
import zlib
from collections.abc import Callable, Iterator
from typing import Any

from .headers import Headers
from .message import HIGH_WATER_BYTES

MAX_CODINGS = 5

# A stage reads packed pieces and gives unpacked ones. An empty piece means "no more for now".
Pieces = Iterator[bytes]


class Damaged(Exception):
    """The body can't be unpacked."""


def _frames(pieces: Pieces, begin: Callable[[bytes], Any], faults: type[Exception]) -> Pieces:
    """gzip, deflate and zstd, whose streams may follow each other. `begin` sees the first byte."""
    frame, is_first = None, True
    for packed in pieces:
        while True:
            if frame is None:
                packed = packed if is_first else packed.lstrip(b"\0")  # padding
                if not packed:
                    break
                frame, is_first = begin(packed), False
            try:
                piece = frame.decompress(packed, HIGH_WATER_BYTES)
            except faults as error:
                raise Damaged(error) from None
            packed = frame.unused_data or getattr(frame, "unconsumed_tail", b"")
            if frame.eof:
                frame = None
            if piece:
                yield piece
            elif not packed:
                break
        yield b""
    if frame:
        raise Damaged("it is cut short")


def _gzip(pieces: Pieces) -> Pieces:
    return _frames(pieces, lambda _: zlib.decompressobj(zlib.MAX_WBITS | 32), zlib.error)


def _deflate(pieces: Pieces) -> Pieces:
    """Many servers leave out zlib's header, whose first byte ends in 8. Engines accept both."""
    return _frames(
        pieces,
        lambda start: zlib.decompressobj(zlib.MAX_WBITS * (1 if start[0] & 15 == 8 else -1)),
        zlib.error,
    )


def _zstd(pieces: Pieces) -> Pieces:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    return _frames(pieces, lambda _: zstd.ZstdDecompressor(), zstd.ZstdError)


def _brotli(pieces: Pieces) -> Pieces:
    import brotli

    stream, has_begun = brotli.Decompressor(), False
    try:
        for packed in pieces:
            has_begun |= bool(packed)
            while piece := stream.process(packed, output_buffer_limit=HIGH_WATER_BYTES):
                packed = b""
                yield piece
            yield b""
    except brotli.error as error:
        raise Damaged(error) from None
    if has_begun and not stream.is_finished():
        raise Damaged("it is cut short")


_STAGES = {"gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd}


def codings_of(headers: Headers) -> list[str]:
    """In the order applied. With an unknown one, the Fetch standard leaves the body as it is."""
    listed = f"{headers.get('content-encoding', '')},{headers.get('transfer-encoding', '')}"
    names = [name.strip() for name in listed.lower().split(",")]
    codings = [name for name in names if name not in ("", "identity", "chunked")]
    return codings if all(name in _STAGES for name in codings) else []


def unpacked(pieces: Pieces, codings: list[str]) -> Pieces:
    if len(codings) > MAX_CODINGS:
        raise Damaged(f"it is compressed more than {MAX_CODINGS} times over")
    for name in reversed(codings):
        pieces = _STAGES[name](pieces)
    yield from pieces
