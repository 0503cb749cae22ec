"""What `os`, `dns` and `process` tell of the machine. Every simulation has the same one."""

from __future__ import annotations

import ipaddress
import os
import platform
import socket
import sys
import tempfile
import time
from functools import partial
from typing import TYPE_CHECKING

from .pool import Job

if TYPE_CHECKING:
    from ...api import Loop

_GIB = 2**30
_ARCHES = {"x86_64": "x64", "amd64": "x64", "aarch64": "arm64"}
_LOOPBACK = [("127.0.0.1", 4), ("::1", 6)]
_SIMULATED = {
    "cores": 4,
    "model": "Simulated CPU",
    "hostname": "localhost",
    "release": "1.0.0",
    "totalmem": 8 * _GIB,
    "freemem": 4 * _GIB,
    "uptime": 3600,
    "loadavg": [0, 0, 0],
    "arch": "x64",
}


def _real_facts() -> dict[str, object]:
    """Leaves out what Python's library can't tell on this system."""
    machine = platform.machine().lower()
    facts: dict[str, object] = {
        "cores": os.cpu_count() or 1,
        "model": platform.processor() or machine,
        "hostname": socket.gethostname(),
        "release": platform.release(),
        "uptime": time.monotonic(),
        "loadavg": os.getloadavg() if hasattr(os, "getloadavg") else [0, 0, 0],
        "arch": _ARCHES.get(machine, machine),
    }
    for name, pages in (("totalmem", "SC_PHYS_PAGES"), ("freemem", "SC_AVPHYS_PAGES")):
        if pages in getattr(os, "sysconf_names", ()):
            facts[name] = os.sysconf(pages) * os.sysconf("SC_PAGE_SIZE")
    return facts


def _addresses_of(name: str, family: int) -> list[tuple[str, int]]:
    """Empty if the name is unknown."""
    wanted = {4: socket.AF_INET, 6: socket.AF_INET6}.get(family, socket.AF_UNSPEC)
    try:
        found = socket.getaddrinfo(name, None, wanted, socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        return []
    return [(str(entry[4][0]), 4 if entry[0] == socket.AF_INET else 6) for entry in found]


class Machine:
    def __init__(self, loop: Loop) -> None:
        self._is_simulated = loop.clock == "virtual"

    def facts(self) -> dict[str, object]:
        system = "Windows_NT" if sys.platform == "win32" else platform.system()
        folders = {"homedir": os.path.expanduser("~"), "tmpdir": tempfile.gettempdir()}
        return {"type": system, **folders, **(_SIMULATED if self._is_simulated else _real_facts())}

    def resident_bytes(self) -> int | None:
        if self._is_simulated:
            return 40 * 2**20
        if sys.platform != "linux":
            return None
        with open("/proc/self/statm") as pages:
            return int(pages.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    def family_of(self, text: str) -> int:
        """4 or 6, or 0 for what is no address."""
        try:
            return ipaddress.ip_address(text).version
        except ValueError:
            return 0

    def look_up(self, name: str, family: int) -> Job:
        if not self._is_simulated:
            return Job(partial(_addresses_of, name, family))
        known = _LOOPBACK if name.lower() == "localhost" else []
        return Job(lambda: [entry for entry in known if family in (0, entry[1])])
