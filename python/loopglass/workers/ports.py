"""What the processes of a cluster share about their ports, through a private folder."""

from __future__ import annotations

import json
import os
import socket
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_MAX_PID_BYTES = 32


@contextmanager
def settled_ports(folder: str) -> Iterator[dict[str, int]]:
    """The port of each call of listen() so far. One process at a time may add to it."""
    import fcntl  # Windows has none, and must get as far as cluster()'s refusal.

    with open(os.path.join(folder, "ports"), "a+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        settled = json.loads(file.read() or "{}")
        yield settled
        file.truncate(0)
        json.dump(settled, file)


def _address(folder: str) -> str:
    return os.path.join(folder, "in")


def lend_listener(folder: str, descriptor: int) -> None:
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line:
        line.connect(_address(folder))
        socket.send_fds(line, [b"%d" % os.getpid()], [descriptor])


class LentListeners:
    """The workers' listening sockets, to be shut when one dies.

    The kernel frees a dead process's io_uring some ms late. Until then its listener would go on
    getting a share of the connections, and then reset them.
    """

    def __init__(self, folder: str) -> None:
        self._by_pid: dict[int | None, list[socket.socket]] = defaultdict(list)
        self._inbox = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._inbox.bind(_address(folder))
        self._inbox.setblocking(False)

    def collect(self) -> None:
        with suppress(BlockingIOError):
            while True:
                pid, descriptors, _, _ = socket.recv_fds(self._inbox, _MAX_PID_BYTES, 1)
                known = self._by_pid[int(pid)]
                known += [socket.socket(fileno=descriptor) for descriptor in descriptors]
                for listener in known[:]:
                    if not listener.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN):
                        known.remove(listener)
                        listener.close()

    def shut(self, pid: int | None) -> None:
        self.collect()
        for listener in self._by_pid.pop(pid, ()):
            with listener, suppress(OSError):  # the worker may have shut it
                listener.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.collect()
        for pid in list(self._by_pid):
            self.shut(pid)
        self._inbox.close()
