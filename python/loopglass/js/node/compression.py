"""Whole buffers through zlib."""

from __future__ import annotations

import gzip
import zlib
from functools import partial

from .pool import Job

_WINDOW_BITS = {"deflate": 15, "raw": -15, "gzip": 31, "any": 47}
_PACK_BYTE_MS, _UNPACK_BYTE_MS = 2e-5, 1e-5


def _pack(data: bytes, form: str, level: int) -> bytes:
    packer = zlib.compressobj(level, wbits=_WINDOW_BITS[form])
    return packer.compress(data) + packer.flush()


def _unpack(data: bytes, form: str) -> bytes:
    if form in ("gzip", "any") and data.startswith(b"\x1f\x8b"):
        return gzip.decompress(data)  # There may be several members.
    return zlib.decompress(data, _WINDOW_BITS[form])


class Compression:
    def __init__(self, _loop: object) -> None:
        pass

    def pack(self, data: bytes, form: str, level: int) -> Job:
        return Job(partial(_pack, data, form, level), len(data) * _PACK_BYTE_MS)

    def unpack(self, data: bytes, form: str, _level: int) -> Job:
        return Job(partial(_unpack, data, form), len(data) * _UNPACK_BYTE_MS)
