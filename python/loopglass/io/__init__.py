"""Files, TCP and the thread pool."""

from __future__ import annotations

import time

from .._native import is_pool_thread, simulate_at, submit_work
from ..binding import Label, Promise, check, checks, ffi, lib
from ..binding.hooks import name_of, ranked
from ..loop import BaseLoop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from os import PathLike
    from typing import Any, Literal, TypeAlias, TypeVar

    from . import files, options
    from .files import FileSystem
    from .net import Network
    from .untaken import UntakenErrors

    _T = TypeVar("_T")
    Backend: TypeAlias = Literal["auto", "io_uring", "epoll", "poll", "simulated"]
    Path: TypeAlias = str | bytes | PathLike[str] | PathLike[bytes]
    Latency: TypeAlias = float | tuple[float, float]
    Drawn: TypeAlias = Callable[..., float]
    Latencies: TypeAlias = Latency | Drawn | Mapping[Any, Latency | Drawn]
    Files: TypeAlias = Mapping[Any, str | bytes]

BACKENDS = ("auto", "io_uring", "epoll", "poll", "simulated")
# An imported submodule is one of these globals. Looking here first spares an import statement,
# which costs each run of a search 4% even if the module is loaded.
_loaded = globals()
_LAST_MS = float(lib.LG_MAX_TIME_MS)


class IoLoop(BaseLoop):
    """The loop's names for I/O, and what this folder keeps for each loop."""

    _fs: FileSystem | None = None
    _net: Network | None = None
    latency: Latencies | None = None
    _untaken: UntakenErrors | None = None

    @property
    def fs(self) -> FileSystem:
        """Files: read_file, write_file, append_file, stat, read_stream and write_stream."""
        if self._fs is None:
            if "files" not in _loaded:
                from . import files as _  # noqa: F401
            self._fs = files.FileSystem(self)
        return self._fs

    @property
    def net(self) -> Network:
        """TCP: listen and connect."""
        if self._net is None:
            from .net import Network

            self._net = Network(self)
        return self._net

    @property
    def backend(self) -> str:
        """What carries out I/O: "io_uring", "epoll", "poll" or "simulated"."""
        return "simulated" if self.clock == "virtual" else BACKENDS[int(self._io_info().backend)]

    @property
    def backend_reason(self) -> str | None:
        """Why the back end is not io_uring; None if it is."""
        from .options import why_not_io_uring

        if self.backend == "io_uring":
            return None
        if self.clock == "virtual":
            return "the clock is virtual, so I/O is simulated"
        if self.keywords.get("backend", "auto") != "auto":
            return f"{self.backend} was asked for"
        return why_not_io_uring(self._io_info().ring_error)

    def queue_work(
        self,
        fn: Callable[..., _T],
        /,
        *args: object,
        duration: Latency | Drawn | None = None,
        label: Label = None,
        priority: float | None = None,
        deadline: float | None = None,
    ) -> Promise[_T]:
        """Calls fn(*args) on the thread pool, and returns a promise of the result.

        In a simulation the job holds one of `pool_size` threads for as long as it passes to
        loop.block(), plus `duration`: milliseconds, (low, high), or a function that gives
        them from `loop.random`. priority, deadline: for a `pool_policy`.
        """
        if not (priority is deadline is None):
            label = ranked("queue_work", fn, label, priority, deadline)
        stated: Any = duration
        if not (stated is None or (type(stated) is float and 0 <= stated <= _LAST_MS)):
            from .pool import checked_duration

            stated = checked_duration(self, stated)
        promise: Promise[_T] = submit_work(self, fn, args, stated, label or name_of(fn), None)
        return promise

    def at(
        self,
        ms: float,
        fn: Callable[..., object],
        /,
        *args: object,
        label: Label = None,
        priority: float | None = None,
        deadline: float | None = None,
    ) -> None:
        """Calls fn(*args) when `now` is ms, or as soon after as the loop is free.

        It is an event from outside, such as a request's arrival, so no timer's rounding applies.
        On the real clock it may come up to a millisecond late.
        """
        if not (priority is deadline is None):
            label = ranked("at", fn, label, priority, deadline)
        if not (type(ms) is float and 0 <= ms <= _LAST_MS):
            checks.duration_ns("at()", ms)
            ms = float(ms)
        if self.clock == "virtual":
            simulate_at(self, ms, label, fn, *args)
        elif (wait_ms := ms - self.now) < lib.LG_MAX_DELAY_MS:
            self.set_timeout(fn, max(wait_ms // 1 + 1, 0), *args, label=label)
        else:
            raise ValueError(f"at() can't wait over {lib.LG_MAX_DELAY_MS:,} ms on the real clock")

    def _configure_io(
        self, backend: str, pool_size: int, files: Files | None, latency: Latencies | None
    ) -> None:
        if "options" not in _loaded:
            from . import options as _  # noqa: F401
        if backend != "auto" or pool_size != lib.LG_DEFAULT_POOL_SIZE:
            options.choose_backend(self, backend, pool_size)
        if self.clock == "real" and (files is not None or latency is not None):
            raise ValueError("files= and latency= are for simulate(), explore() or clock='virtual'")
        if files is not None:
            options.add_files(self, files)
        if latency is not None:
            self.latency = options.add_latencies(self, latency)
        self.keywords = {**self.keywords, "backend": backend}  # it may have come by position

    def close(self) -> None:
        super().close()
        self._fs = self._net = None  # they refer to the loop, which is now freed at once
        untaken, self._untaken = self._untaken, None
        if untaken:
            untaken.report(None)

    def __exit__(self, *exception: Any) -> None:
        try:
            if self._untaken:
                self._untaken.report(exception[1])
        finally:
            self.close()

    def use_network(self, network: Network) -> None:
        """Replaces `net`, as a cluster's worker does to share its ports."""
        self._net = network

    def _block_off_thread(self, ms: float) -> bool:
        if not is_pool_thread():
            return False
        time.sleep(ms / 1000)
        return True

    def _io_info(self) -> Any:
        info = ffi.new("lg_io_info *")
        check(lib.lg_io_describe(self.core, info))
        return info

    def simulate_io(
        self,
        fn: Callable[..., object],
        *args: object,
        latency: Latency | None = None,
        channel: int = 0,
        label: Label = None,
    ) -> Callable[[], None]:
        """Calls fn(*args) as simulated I/O, in order within a channel. Gives a way to cancel."""
        from .options import latency_of

        stated = ffi.NULL if latency is None else [latency_of("latency", latency)]
        number = ffi.new("uint64_t *")
        callback = self.callback(fn, args, label)
        check(lib.lg_simulate_io(self.core, stated, channel, callback, number))

        def cancel() -> None:
            check(lib.lg_simulate_cancel(self.core, number[0]))

        return cancel

    @property
    def untaken_errors(self) -> UntakenErrors:
        """Where streams keep an error for the program's next call."""
        if self._untaken is None:
            from .untaken import UntakenErrors

            self._untaken = UntakenErrors(self)
        return self._untaken

    def run_until(self, deadline_ns: int, max_steps: int = 0, waits: bool = False) -> int:
        """Also reports the errors that streams kept for a call that will now never come."""
        try:
            stop = BaseLoop.run_until(self, deadline_ns, max_steps, waits)
        except BaseException as failure:
            if self._untaken:
                self._untaken.report(failure)
            raise
        if self._untaken and not waits:
            self._untaken.report(None)
        return stop

    def latency_for(self, name: str) -> Latency | None:
        """What `latency=` says about a path or URL."""
        stated: Any = self.latency
        if isinstance(stated, dict):
            stated = stated.get(name)
        latency: Latency | None = (stated(self),) * 2 if callable(stated) else stated
        return latency
