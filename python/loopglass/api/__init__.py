"""run() and the public Loop, assembled from features that import their files at first use."""

from __future__ import annotations

from .. import running
from ..binding import checks
from ..browser import BrowserLoop
from ..events import EventsLoop
from ..loop import BaseLoop
from ..running import Program
from ..web import WebLoop
from ..workers import WorkerLoop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any, Literal

    from ..binding.hosts import Host
    from ..io import Backend, Files, Latencies
    from ..trace.policy import Policy
    from .trace import Trace

_DEFAULT_TIMEOUT = 30.0
# What the package's own folders ask of a loop. dir() leaves it out, and so does tab completion.
_NOT_FOR_USERS = """call_keeping_error callback core endpoints excuses_clients exit_status
    fetch_client held keywords latency latency_for listener_count locate max_steps on_unheard page
    page_notes pause_stack raise_interrupt recorded_workers recording report_unheard resume_stack
    route_note routes run_around run_until served_folder simulate_io sites spawned step_limit
    taken_interrupt traits untaken_errors use_network virtual_time watcher"""


class Loop(WorkerLoop, WebLoop, BrowserLoop, EventsLoop):
    """An event loop. It plays the part of JavaScript's global object; times are milliseconds.

    host: whose order to follow: "node", "node10", "browser", "firefox", or Rules.
    clock: "real", or "virtual", which jumps whenever the loop would sleep.
    trace: record every step, for `loop.trace`. Recording stops after `max_events`.
    stack: with trace, also record calls and lines: 100,000 such events, or this many.
    inline: with trace on the virtual clock, False raises CoroutineOrderError where a plain
    coroutine would change the order from JavaScript's.
    backend: what carries out real I/O: "io_uring", "epoll" or "poll". "auto" takes the first that
        the system allows. pool_size: how many threads queue_work() has, up to 1024.

    Virtual clock only. files: contents by path; other paths are read from disk. latency: the
    milliseconds that I/O takes, or (low, high), or a mapping from paths and URLs to either.
    routes: what fetch() gets in a simulation, by URL or path. costs: False is an ideal machine,
    on which computing and printing take no time, in any language and under any schedule.

    timeout: the real seconds that one step of a simulation may take, or None for no limit. Past
    it, the run raises Runaway with the busy line.

    policy: a function that gets the list of ready entries, and returns the one to run next.
    pool_policy: the same, for the work that waits for a thread of the pool.

    Browser only. refresh_rate: frames a second, 60 by default. frame_cost: the time to draw each,
    0 by default. change_cost and layout_cost: the virtual time to change the tree, and to draw a
    new node; by default what Chromium takes.

    A loop belongs to the thread that made it. Use it in a `with` block, or call close().
    """

    def __init__(
        self,
        host: Host = "node",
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
        costs: bool = True,
        timeout: float | None = _DEFAULT_TIMEOUT,
        policy: Policy | None = None,
        pool_policy: Policy | None = None,
        refresh_rate: float | None = None,
        frame_cost: float | None = None,
        change_cost: float | None = None,
        layout_cost: float | None = None,
    ) -> None:
        BaseLoop.__init__(self, host, clock, trace, max_events)
        if clock == "virtual" or costs is not True:
            self._configure_costs(costs)
        if stack or not inline:
            from ..trace.watch import watcher_for

            self.watcher = watcher_for(self, stack, inline)
        if clock == "virtual" and timeout is not None:
            # An import statement takes 4% of a short run, even once the module is loaded.
            if not hasattr(running, "timeouts"):
                from ..running import timeouts  # noqa: F401
            running.timeouts.limit_steps(self, timeout)
        elif timeout is not None and timeout is not _DEFAULT_TIMEOUT:
            raise ValueError("timeout= is for a simulation: on the real clock no step is stopped")
        if backend != "auto" or pool_size != 4 or files is not None or latency is not None:
            self._configure_io(backend, pool_size, files, latency)
        if not (policy is pool_policy is None):
            from ..trace.policy import set_policy

            for name, given in (("policy", policy), ("pool_policy", pool_policy)):
                if given is not None:
                    set_policy(self, name, given)
        if routes is not None:
            self._configure_routes(routes)
        if not (refresh_rate is frame_cost is change_cost is layout_cost is None):
            self._configure_page(
                refresh_rate,
                frame_cost=frame_cost,
                change_cost=change_cost,
                layout_cost=layout_cost,
            )

    def __dir__(self) -> set[str]:
        return set(super().__dir__()).difference(_NOT_FOR_USERS.split())

    @property
    def trace(self) -> Trace | None:
        """The steps so far; None unless the loop was made with trace=True."""
        from ..trace.live import trace_of
        from .trace import Trace

        return trace_of(self, Trace) if self.recording else None


def run(
    main: Callable[[Loop], Any],
    *,
    host: Host = "node",
    until: float | None = None,
    **options: Any,
) -> Any:
    """Runs main(loop) on the real clock with real I/O, and returns its (awaited) result.

    until: stop after this many milliseconds. Other keywords go to `Loop`.
    """
    checks.function("run", main)
    with Loop(host, **options) as loop:
        program = Program(main, loop)
        program.run(until)
        return program.result()
