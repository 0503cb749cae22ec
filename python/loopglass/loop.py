"""The loop: making it, running it and looking inside. Scheduling calls come from LoopBase."""

from __future__ import annotations

from . import _arguments, _signals
from ._core import LoopBase, call_trimmed, check, enum_names, ffi, lib, take
from ._hooks import exception_of, name_of, not_callable
from ._output import Output
from .browser.names import BrowserNames
from .errors import LoopError
from .event_names import EventNames
from .io.names import IoNames
from .web.names import WebNames
from .workers.names import WorkerNames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Coroutine, Mapping
    from typing import Any, Literal, ParamSpec, TypeVar

    from ._native import Label, Promise
    from .io.names import Backend, Files, Latencies
    from .trace.entries import Entry, Queues
    from .trace.trace import Trace
    from .trace.watch import Watcher

    _P = ParamSpec("_P")
    _T = TypeVar("_T")

_HOSTS = {"node": lib.LG_HOST_NODE, "browser": lib.LG_HOST_BROWSER}
_EVENTS = {
    "uncaught_exception": lib.LG_UNCAUGHT_EXCEPTION,
    "unhandled_rejection": lib.LG_UNHANDLED_REJECTION,
    "rejection_handled": lib.LG_REJECTION_HANDLED,
    "before_exit": lib.LG_BEFORE_EXIT,
    "exit": lib.LG_EXIT,
}
_PHASES = enum_names("lg_phase")
# An event is 32 bytes, and a step about three events.
_DEFAULT_MAX_EVENTS = {"real": 4_000_000, "virtual": 16_000_000}


def _discard(coroutines: list[Coroutine[Any, Any, Any]]) -> None:
    """Lets them clean up. JavaScript would not run that code, so nothing of it is shown."""
    from contextlib import suppress

    with Output(None, echo=False):
        for coroutine in coroutines:
            with suppress(Exception):
                coroutine.close()


class Loop(BrowserNames, EventNames, IoNames, WebNames, WorkerNames, LoopBase):
    """An event loop. It plays the part of JavaScript's global object; times are milliseconds.

    host: "node" or "browser", whose order to follow.
    clock: "real", or "virtual", which jumps whenever the loop would sleep.
    trace: record every step, for `loop.trace`. Recording stops after `max_events`.
    stack: with trace, also record calls and lines: 100,000 such events, or this many.
    inline: with trace on the virtual clock, False raises CoroutineOrderError where a plain
    coroutine would change the order from JavaScript's.
    backend: what carries out real I/O: "io_uring", "epoll" or "poll". "auto" takes the first that
        the system allows. pool_size: how many threads queue_work() has, up to 1024.

    Virtual clock only. files: contents by path; other paths are read from disk. latency: the
    milliseconds that I/O takes, or (low, high), or a mapping from paths and URLs to either.
    routes: what fetch() gets in a simulation, by URL or path.

    Browser only. refresh_rate: frames a second, 60 by default. frame_cost: the time to draw each,
    0 by default. change_cost and layout_cost: the virtual time to change the tree, and to draw a
    new node; by default what Chromium takes.

    A loop belongs to the thread that made it. Use it in a `with` block, or call close().
    """

    def __init__(
        self,
        host: Literal["node", "browser"] = "node",
        clock: Literal["real", "virtual"] = "real",
        trace: bool = False,
        backend: Backend = "auto",
        *,
        max_events: int | None = None,
        stack: bool | int = False,
        inline: bool = True,
        pool_size: int = 4,
        files: Files | None = None,
        latency: Latencies | None = None,
        routes: Mapping[str, object] | None = None,
        refresh_rate: float | None = None,
        frame_cost: float | None = None,
        change_cost: float | None = None,
        layout_cost: float | None = None,
    ) -> None:
        _arguments.one_of("host", host, _HOSTS)
        _arguments.one_of("clock", clock, _DEFAULT_MAX_EVENTS)
        options = ffi.new("lg_options *")
        options.host = _HOSTS[host]
        options.virtual_clock = clock == "virtual"
        options.record = bool(trace)
        options.max_events = (
            _DEFAULT_MAX_EVENTS[clock]
            if max_events is None
            else _arguments.count("max_events", max_events, lib.LG_NO_ID)
        )
        core = ffi.new("lg_loop **")
        check(lib.lgpy_open(id(self), options, core))
        self._c = core[0]
        self.host = host
        self.clock = clock
        self._output = Output(self._c) if trace else None
        self._errors: list[BaseException] = []
        self._sources: dict[str, str] = {}  # of files that Python doesn't know
        self._stopped: str | None = None
        self._exit_code = 0  # a JavaScript program's
        self._watcher: Watcher | None = None
        if stack or not inline:
            from .trace.watch import watcher_for

            self._watcher = watcher_for(self, stack, inline)
        self._listeners: list[tuple[str, object, object]] = []
        self._running = False
        self._held_ports = set()
        if backend != "auto" or pool_size != 4 or files is not None or latency is not None:
            self._configure_io(backend, pool_size, files, latency)
        if routes is not None:
            self._configure_routes(routes)
        if not (refresh_rate is frame_cost is change_cost is layout_cost is None):
            self._configure_page(
                refresh_rate,
                frame_cost=frame_cost,
                change_cost=change_cost,
                layout_cost=layout_cost,
            )

    def __enter__(self) -> Loop:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        state = "closed" if self.closed else f"in the {self.phase} phase"
        return f"<Loop {self.host}, {self.clock} clock at {self.now:g} ms, {state}>"

    def _repr_html_(self) -> str:
        from .view.tables import loop_table

        return loop_table(self)

    # ---- Running ----

    def run(self) -> None:
        """Runs until nothing keeps the loop alive.

        Raises an exception or rejection that no listener heard. The queues stay as they were,
        and another call goes on from there.
        """
        self._run(lib.LG_NEVER)

    def advance(self, ms: float) -> None:
        """Runs for that long. Work that is due at the very end still runs."""
        self._run(lib.lg_now_ns(self._c) + _arguments.duration_ns("advance()", ms), stay=True)

    def step(self) -> Entry | None:
        """Runs exactly one callback and returns its entry; None once there is nothing left."""
        from .trace.live import entries_of

        ran = ffi.new("lg_entries *")
        try:
            self._drive(lib.lg_loop_step, ran)
            return next(iter(entries_of(self, ran)), None)
        finally:
            lib.lg_entries_free(self._c, ran)

    def block(self, ms: float) -> None:
        """Synchronous work: moves the virtual clock, or spins on the real one."""
        _arguments.duration_ns("block()", ms)
        status = lib.lg_block(self._c, float(ms))
        if status == lib.LG_ETHREAD and self._block_in_pool(ms):
            return
        self._raise_interrupt()
        check(status)

    def close(self) -> None:
        """Drops all pending work and releases everything. `now` and `trace` stay readable."""
        if self._endpoints:
            self._close_endpoints()
        check(lib.lg_loop_close(self._c))
        if unfinished := self._unfinished:
            _discard(unfinished)
        self._listeners.clear()
        self._held_ports.clear()
        self._fs = self._net = None
        del self.Promise

    def keep_alive(self) -> Callable[[], None]:
        """Keeps run() from returning, as while another thread works, until the result is called."""
        check(lib.lg_loop_hold(self._c, True))
        held = True

        def release() -> None:
            nonlocal held
            if held and not self.closed:
                check(lib.lg_loop_hold(self._c, False))
            held = False

        return release

    def async_function(
        self, function: Callable[_P, Coroutine[Any, Any, _T]]
    ) -> Callable[_P, Promise[_T]]:
        """Makes an `async def` behave like JavaScript's: a call starts it and gives a promise."""
        from functools import wraps

        if not callable(function):
            raise not_callable("async_function", function)

        @wraps(function)
        def start(*args: _P.args, **keywords: _P.kwargs) -> Promise[_T]:
            return self.spawn(function(*args, **keywords))

        return start

    # ---- The loop's own events ----

    def on(self, event: str, fn: Callable[..., object], *, label: Label = None) -> None:
        """Listens to the loop. A listener may leave out parameters that it doesn't need.

        "uncaught_exception": fn(error)
        "unhandled_rejection": fn(reason, promise)
        "rejection_handled": fn(promise)
        "before_exit" and "exit", on Node only: fn(code)
        """
        _arguments.one_of("the event", event, _EVENTS)
        if not callable(fn):
            raise not_callable("on", fn)

        def listener(*heard: Any) -> object:
            if event == "unhandled_rejection":
                return call_trimmed(fn, heard[0].reason, heard[0])
            return call_trimmed(fn, *(heard or [int(lib.lg_loop_failed(self._c))]))

        callback = self._callback(listener, label=label or name_of(fn))
        check(lib.lg_loop_on(self._c, _EVENTS[event], callback), f"the {event!r} event")
        self._listeners.append((event, fn, listener))

    def off(self, event: str, fn: Callable[..., object]) -> None:
        """Removes the newest such listener, if there is one."""
        _arguments.one_of("the event", event, _EVENTS)
        for known in reversed(self._listeners):
            if known[:2] == (event, fn):
                check(lib.lg_loop_off(self._c, _EVENTS[event], ffi.cast("void *", id(known[2]))))
                self._listeners.remove(known)
                return

    # ---- Looking inside ----

    @property
    def closed(self) -> bool:
        """Whether close() has been called."""
        return bool(lib.lg_loop_check(self._c) == lib.LG_ECLOSED)

    @property
    def phase(self) -> str:
        """The phase of the running callback, or of the last one."""
        phase: int = lib.lg_loop_phase(self._c)
        return _PHASES[phase]

    def queues(self) -> Queues:
        """A snapshot: each queue's name, with its entries in the order in which they will run."""
        from .trace.live import queues_of

        return queues_of(self)

    @property
    def trace(self) -> Trace | None:
        """The steps so far; None unless the loop was made with trace=True."""
        from .trace.live import trace_of

        return trace_of(self) if self._output else None

    # ---- For the rest of the package ----

    def _callback(
        self, fn: Callable[..., object], args: tuple[object, ...] = (), label: Label = None
    ) -> Any:
        """An lg_callback, to be given to the core."""
        if not isinstance(label, str | tuple | None):
            raise TypeError(f"a label must be a string, not {label!r}")
        callback = lib.lgpy_callback(id(self), id(fn), id(args), id(label))
        if not callback.fn:
            raise MemoryError
        return callback

    def _report(self, reason: object) -> None:
        if self._output:
            lib.lg_record_mark(self._c, lib.LG_MARK_ERROR, len(self._errors), 0)
            self._errors.append(exception_of(reason))

    def _raise_interrupt(self) -> None:
        if (interrupt := self._taken_interrupt) is not None:
            raise interrupt

    def _run(self, deadline_ns: int, max_steps: int = 0, stay: bool = False) -> int:
        """Returns an lg_stop."""
        return self._drive(lib.lg_loop_run, ffi.new("lg_limits *", (deadline_ns, max_steps, stay)))

    def _drive(self, run: Callable[[Any, Any], int], argument: Any) -> int:
        """All callbacks run below this frame; python/native/sites.c knows it by name."""
        check(lib.lg_loop_check(self._c))
        if self._running:
            raise LoopError(
                "the loop is already running: a callback can't call run(), step() or advance()"
            )
        earlier_fd = None
        try:
            self._running = True
            if self.clock == "real":
                earlier_fd = _signals.watch(self._c)
            if self._output and self._watcher:
                with self._output, self._watcher:
                    stop = run(self._c, argument)
            elif observer := self._output or self._watcher:
                with observer:
                    stop = run(self._c, argument)
            else:
                stop = run(self._c, argument)
        finally:
            self._running = False
            if earlier_fd is not None:
                _signals.unwatch(self._c, earlier_fd)
            self._raise_interrupt()
        # A page goes on after an error, so it may be the time limit that ends its run.
        is_over = self.host == "browser" and stop == lib.LG_STOP_DEADLINE
        if stop == lib.LG_STOP_FAILED or (is_over and lib.lg_loop_failed(self._c)):
            raise exception_of(take(lib.lg_loop_take_error(self._c)))
        if stop == lib.LG_STOP_DONE and self._failed_writes:
            self._raise_failed_write()
        return check(stop)
