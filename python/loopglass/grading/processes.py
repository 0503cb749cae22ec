"""Marks each answer in a process of its own, so that a bad one costs only its own mark."""

from __future__ import annotations

import json
import math
import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import NamedTuple

from ..experiments.runs import error_text
from .marks import Mark, shortened

Marker = Callable[[], Mark]
# A forked process starts with the question loaded and explored, which is what makes this quick.
CAN_FORK = hasattr(os, "fork")
_BYTES_PER_MB = 2**20


class Limits(NamedTuple):
    seconds: float
    megabytes: int


def _confine(limits: Limits) -> None:
    import resource

    os.setsid()  # so that whatever the answer starts is stopped with it
    silence = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(silence, stream)
    size = limits.megabytes * _BYTES_PER_MB
    seconds = math.ceil(limits.seconds) + 1  # in case the grader itself is killed
    for kind, most in (
        (resource.RLIMIT_DATA, size),
        (resource.RLIMIT_FSIZE, size),
        (resource.RLIMIT_CPU, seconds),
        (resource.RLIMIT_CORE, 0),
    ):
        ceiling = resource.getrlimit(kind)[1]
        most = most if ceiling == resource.RLIM_INFINITY else min(most, ceiling)
        resource.setrlimit(kind, (most, most))


def _in_child(marker: Marker, limits: Limits, parent: Connection) -> None:
    try:
        _confine(limits)
    except (OSError, ValueError) as error:
        mark = Mark(None, f"The limits could not be set: {error}")
    else:
        try:
            mark = marker()
        except BaseException as error:
            mark = Mark(0, f"It stops with {error_text(error)}")
    if "MemoryError" in mark.reason or "out of memory" in mark.reason:
        mark = mark._replace(reason=f"{mark.reason} (the limit is {limits.megabytes:,} MB)")
    parent.send_bytes(json.dumps(shortened(mark)).encode())
    os._exit(0)  # without waiting for threads that the answer has started


class _Running:
    def __init__(self, marker: Marker, limits: Limits) -> None:
        context = multiprocessing.get_context("fork")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_in_child, args=(marker, limits, theirs))
        self.process.start()
        theirs.close()
        self.deadline = time.monotonic() + limits.seconds
        self._limits = limits

    def mark(self) -> Mark | None:
        """None while it is still at work."""
        is_alive = self.process.is_alive()
        with suppress(EOFError, OSError, ValueError, TypeError):
            if self.pipe.poll():
                return Mark(*json.loads(self.pipe.recv_bytes()))
        if not is_alive:
            code = self.process.exitcode or 0
            cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            return Mark(0, f"It ended the process that was marking it ({cause}).")
        if time.monotonic() >= self.deadline:
            return Mark(0, f"It was still running after {self._limits.seconds:g} s.")
        return None

    def stop(self) -> None:
        assert self.process.pid
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()  # It may not have made its group yet.
        self.process.join()
        self.process.close()
        self.pipe.close()


def mark_all(markers: Sequence[Marker], limits: Limits, jobs: int) -> list[Mark]:
    marks: dict[int, Mark] = {}
    running: dict[int, _Running] = {}
    try:
        while len(marks) < len(markers):
            for at in range(len(marks) + len(running), min(len(marks) + jobs, len(markers))):
                running[at] = _Running(markers[at], limits)
            ends = [end for one in running.values() for end in (one.pipe, one.process.sentinel)]
            wait(ends, max(min(one.deadline for one in running.values()) - time.monotonic(), 0))
            for at, one in list(running.items()):
                if mark := one.mark():
                    marks[at] = mark
                    running.pop(at).stop()
    finally:
        for one in running.values():
            one.stop()
    return [marks[at] for at in range(len(markers))]
