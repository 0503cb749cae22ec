"""hashlib.pbkdf2_hmac, which Pyodide lacks along with OpenSSL. Lessons on the pool use it."""

from __future__ import annotations

import hashlib
import hmac
from itertools import count


def pbkdf2_hmac(
    hash_name: str, password: bytes, salt: bytes, iterations: int, dklen: int | None = None
) -> bytes:
    keyed = hmac.new(password, digestmod=hash_name)
    length = keyed.digest_size if dklen is None else dklen
    if iterations < 1 or length < 1:
        raise ValueError("iterations and dklen must be greater than 0")
    key, numbers = b"", count(1)
    while len(key) < length:
        digest, block = bytes(salt) + next(numbers).to_bytes(4, "big"), 0
        for _ in range(iterations):
            signer = keyed.copy()
            signer.update(digest)
            digest = signer.digest()
            block ^= int.from_bytes(digest, "big")
        key += block.to_bytes(keyed.digest_size, "big")
    return key[:length]


def add_to_hashlib() -> None:
    vars(hashlib).setdefault("pbkdf2_hmac", pbkdf2_hmac)
