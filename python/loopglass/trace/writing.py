"""Writes a file so that a failure leaves the earlier one as it was."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Iterable
from contextlib import suppress


def write_text(path: str | os.PathLike[str], pieces: Iterable[str]) -> None:
    """Writes UTF-8 beside the file, and takes its place only once all is on the disk."""
    path = os.fsdecode(path)
    try:
        earlier = os.stat(path)
    except FileNotFoundError:
        earlier = None
    # A pipe, a device or /dev/stdout has no earlier contents, and must stay what it is.
    if earlier and (not stat.S_ISREG(earlier.st_mode) or path.startswith(("/dev/fd", "/dev/std"))):
        with open(path, "a", encoding="utf-8", newline="\n") as file:
            file.writelines(pieces)
        return
    try:
        _replace(os.path.realpath(path), pieces, earlier)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None


def _replace(target: str, pieces: Iterable[str], earlier: os.stat_result | None) -> None:
    if earlier and not os.access(target, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    draft = os.path.join(os.path.dirname(target), f".loopglass-{os.urandom(8).hex()}")
    try:
        with open(draft, "x", encoding="utf-8", newline="\n") as file:
            if earlier:
                os.chmod(draft, stat.S_IMODE(earlier.st_mode))
            file.writelines(pieces)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise
