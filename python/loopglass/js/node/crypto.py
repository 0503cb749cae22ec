"""Hashes, keys and random bytes. Slow calls give a `Job`, with the time that Node 26 took."""

from __future__ import annotations

import hashlib
import hmac
import os
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from .pool import Job

if TYPE_CHECKING:
    from ...api import Loop

_PBKDF2_ROUND_MS = {"md5": 2.3e-4, "sha1": 1.4e-4, "sha224": 1.6e-4, "sha256": 1.6e-4}
_WIDE_ROUND_MS = 3.6e-4  # SHA-512's, which stands for the rest too
_SCRYPT_BLOCK_MS = 2.4e-4
_RANDOM_BYTE_MS = 2e-7
_QUICK_RANDOM_BYTES = 100_000


def _pbkdf2(digest: str, password: bytes, salt: bytes, rounds: int, size: int) -> bytes:
    if hasattr(hashlib, "pbkdf2_hmac"):
        return hashlib.pbkdf2_hmac(digest, password, salt, rounds, size) if size else b""
    # Pyodide's hashlib has no OpenSSL, and so no PBKDF2. This is RFC 8018, section 5.2.
    keyed, key = hmac.new(password, digestmod=digest), b""
    for number in range(1, -(-size // keyed.digest_size) + 1):
        link, block = salt + number.to_bytes(4, "big"), 0
        for _ in range(rounds):
            step = keyed.copy()
            step.update(link)
            block ^= int.from_bytes(link := step.digest(), "big")
        key += block.to_bytes(keyed.digest_size, "big")
    return key[:size]


def _scrypt(password: bytes, salt: bytes, size: int, n: int, r: int, p: int) -> bytes:
    most = 2**31 - 1  # The caller has applied Node's own limit.
    key = hashlib.scrypt(password, salt=salt, n=n, r=r, p=p, maxmem=most, dklen=size or 1)
    return key[:size]


# A search runs the program many times over, and would derive the same keys in each run.
_REMEMBERED = {derive: lru_cache(maxsize=64)(derive) for derive in (_pbkdf2, _scrypt)}


class Crypto:
    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._is_simulated = loop.clock == "virtual"

    def digests(self) -> list[str]:
        return sorted(
            name
            for name in hashlib.algorithms_guaranteed
            if name[:3] in ("md5", "sha") and "shake" not in name
        )

    def has_scrypt(self) -> bool:
        return hasattr(hashlib, "scrypt")

    def hash(self, digest: str, key: bytes | None) -> object:
        return hashlib.new(digest) if key is None else hmac.new(key, digestmod=digest)

    def are_equal(self, left: bytes, right: bytes) -> bool:
        return hmac.compare_digest(left, right)

    def pbkdf2(self, digest: str, password: bytes, salt: bytes, rounds: int, size: int) -> Job:
        blocks = -(-size // hashlib.new(digest).digest_size)
        derive = _REMEMBERED[_pbkdf2] if self._is_simulated else _pbkdf2
        usual_ms = blocks * rounds * _PBKDF2_ROUND_MS.get(digest, _WIDE_ROUND_MS)
        return Job(partial(derive, digest, password, salt, rounds, size), usual_ms)

    def scrypt(self, password: bytes, salt: bytes, size: int, n: int, r: int, p: int) -> Job:
        derive = _REMEMBERED[_scrypt] if self._is_simulated else _scrypt
        return Job(partial(derive, password, salt, size, n, r, p), n * r * p * _SCRYPT_BLOCK_MS)

    def random(self, size: int) -> Job:
        """A simulation's bytes follow its schedule, so that it can be replayed."""
        data = self._loop.random.randbytes(size) if self._is_simulated else None
        usual_ms = size * _RANDOM_BYTE_MS if size > _QUICK_RANDOM_BYTES else 0
        return Job(lambda: os.urandom(size) if data is None else data, usual_ms)
