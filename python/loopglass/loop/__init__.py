"""The loop proper: making, running and closing it. Scheduling calls come from LoopBase, in C."""

from __future__ import annotations

import sys
import time
from _signal import set_wakeup_fd  # type: ignore[import-not-found] # `signal` is slow to import
from _thread import _local

from .._native import follow_time
from ..binding import LoopBase, call_trimmed, check, checks, enum_names, ffi, lib, take
from ..binding.hooks import exception_of, name_of
from ..binding.hosts import Traits, traits_of
from ..errors import LoopError
from .output import Output, Recording

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Coroutine
    from random import Random
    from typing import Any, ParamSpec, Protocol, TypeVar

    from ..binding import Label, Promise
    from ..binding.rules import Rules
    from .virtual_time import VirtualTime

    _P = ParamSpec("_P")
    _T = TypeVar("_T")

    class Observer(Protocol):
        """Entered while callbacks run. It may be left twice, or without having been entered."""

        def __enter__(self) -> None: ...
        def __exit__(self, error_type: object, /, *details: object) -> None: ...

    class StepLimit(Protocol):
        def begin(self) -> None: ...
        def end(self, loop: BaseLoop) -> None: ...


if sys.platform == "emscripten":
    # Pyodide wraps it in a function that waits in real time, where no virtual clock can answer.
    time.sleep = getattr(time.sleep, "__wrapped__", time.sleep)

_EVENTS = {
    "uncaught_exception": lib.LG_UNCAUGHT_EXCEPTION,
    "unhandled_rejection": lib.LG_UNHANDLED_REJECTION,
    "rejection_handled": lib.LG_REJECTION_HANDLED,
    "before_exit": lib.LG_BEFORE_EXIT,
    "exit": lib.LG_EXIT,
}
# Looked up once, because experiments make and run loops by the million.
_new = ffi.new
_OPTIONS, _CORE = ffi.typeof("lg_options *"), ffi.typeof("lg_loop **")
_PHASES = enum_names("lg_phase")
# An event is 32 bytes, and a step about three events.
_DEFAULT_MAX_EVENTS = {"real": 4_000_000, "virtual": 16_000_000}


def _discard(coroutines: list[Coroutine[Any, Any, Any]]) -> None:
    """Closes them. JavaScript would not run their `finally` blocks, so prints are hidden."""
    from contextlib import suppress

    def close_all() -> None:
        for coroutine in coroutines:
            with suppress(Exception):
                coroutine.close()

    output = Output(None, echo=False)
    try:
        with output:
            close_all()
    except BaseException as error:  # Ctrl-C may have come while it was being entered or left.
        output.__exit__(type(error))
        raise


def _wake_on_signals(core: Any) -> int | None:
    """Lets a signal wake the loop, whichever thread gets it. Returns the descriptor to restore.

    Whoever had that descriptor, such as asyncio, still hears of signals.
    """
    wake_fd = check(lib.lg_loop_wake_fd(core))
    try:
        earlier_fd: int = set_wakeup_fd(wake_fd, warn_on_full_buffer=False)
    except ValueError:  # only the main thread handles signals
        return None
    lib.lg_loop_forward_wakes(core, earlier_fd)
    return earlier_fd


class ExitStatus:
    """A JavaScript program's `process.exitCode`, which the program and its trace read too."""

    code = 0


class _Running(_local):
    loop: BaseLoop | None = None


running = _Running()  # its `loop` is the one whose callbacks this thread is running


class BaseLoop(LoopBase):
    """The loop proper. Each feature subclasses it, and `api.Loop` joins those subclasses.

    Beside the user's calls, it offers the features callback(), run_until(), raise_interrupt()
    and these attributes. No other file touches a name that starts with an underscore.
    """

    core: Any  # the lg_loop, for calls to `lib`
    traits: Traits  # of its host
    held: set[object]  # kept from the collector until close()
    exit_status: ExitStatus
    keywords: dict[str, Any] = {}  # noqa: RUF012 (those that it was made with; never changed)
    recording: Recording | None = None  # with trace=True
    watcher: Observer | None = None
    step_limit: StepLimit | None = None  # a simulation's timeout
    on_unheard: Callable[[object], None] | None = None  # told of errors that no listener heard
    max_steps = 0  # of the run under way; 0 for no limit
    _running = False
    _random: Random | None = None
    _virtual_time: VirtualTime | None = None

    def __init__(self, host: str | Rules, clock: str, trace: bool, max_events: int | None) -> None:
        self.traits = traits = traits_of(host)
        checks.one_of("clock", clock, _DEFAULT_MAX_EVENTS)
        most = _DEFAULT_MAX_EVENTS[clock]
        if max_events is not None:
            most = checks.count("max_events", max_events, lib.LG_NO_ID)
        options = _new(_OPTIONS, (traits.number, clock == "virtual", bool(trace), most))
        if traits.is_variant:
            options.rules = _kept = traits.rules.in_c()
        if status := lib.lgpy_open(id(self), options, core := _new(_CORE)):
            check(status)
        self.core = core[0]
        self.host = traits.name
        self.clock = clock
        self.held = set()
        # A simulated worker is made in its parent's step, and tells the same time of day.
        outer = running.loop
        self._time_origins: list[int] = outer._time_origins if outer else []
        self.exit_status = ExitStatus()
        self._listeners: list[tuple[str, object, object]] = []
        if trace:
            self.recording = Recording(self.core)

    def __enter__(self: _T) -> _T:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        state = "closed" if self.closed else f"in the {self.phase} phase"
        return f"<Loop {self.host}, {self.clock} clock at {self.now:g} ms, {state}>"

    # ---- Running ----

    def run(self) -> None:
        """Runs until nothing keeps the loop alive.

        Raises an exception or rejection that no listener heard. The queues stay as they were,
        and another call goes on from there.
        """
        self.run_until(lib.LG_NEVER)

    def advance(self, ms: float) -> None:
        """Runs for that long. Work that is due at the very end still runs."""
        self.run_until(lib.lg_now_ns(self.core) + checks.duration_ns("advance()", ms), waits=True)

    def block(self, ms: float) -> None:
        """Synchronous work: moves the virtual clock, or spins on the real one."""
        checks.duration_ns("block()", ms)
        status = lib.lg_block(self.core, float(ms))
        if status == lib.LG_ETHREAD and self._block_off_thread(ms):
            return
        self.raise_interrupt()
        check(status)

    def close(self) -> None:
        """Drops all pending work and releases everything. `now` and `trace` stay readable."""
        if status := lib.lg_loop_close(self.core):
            check(status)
        if self._unfinished:
            _discard(list(self._unfinished))
        self._listeners.clear()
        self.held.clear()
        self._random = None
        del self.Promise

    def keep_alive(self) -> Callable[[], None]:
        """Keeps run() from returning, as while another thread works, until the result is called."""
        check(lib.lg_loop_hold(self.core, True))
        held = True

        def release() -> None:
            nonlocal held
            if held and not self.closed:
                check(lib.lg_loop_hold(self.core, False))
            held = False

        return release

    def async_function(
        self, function: Callable[_P, Coroutine[Any, Any, _T]]
    ) -> Callable[_P, Promise[_T]]:
        """Makes an `async def` behave like JavaScript's: a call starts it and gives a promise."""
        from functools import wraps

        checks.function("async_function", function)

        @wraps(function)
        def start(*args: _P.args, **keywords: _P.kwargs) -> Promise[_T]:
            return self.spawn(function(*args, **keywords))

        return start

    @property
    def random(self) -> Random:
        """A `random.Random`. In a simulation it follows the seed and the schedule."""
        if self._random is None:
            from random import Random

            from .randomness import ScheduledRandom

            self._random = ScheduledRandom(self) if self.clock == "virtual" else Random()
        return self._random

    # ---- The loop's own events ----

    def on(self, event: str, fn: Callable[..., object], *, label: Label = None) -> None:
        """Listens to the loop. A listener may leave out parameters that it doesn't need.

        "uncaught_exception": fn(error)
        "unhandled_rejection": fn(reason, promise)
        "rejection_handled": fn(promise)
        "before_exit" and "exit", on Node only: fn(code)
        """
        checks.one_of("the event", event, _EVENTS)
        checks.function("on", fn)

        def listener(*heard: Any) -> object:
            # Unlike Node, a page skips a listener that an earlier one has just removed.
            if self.traits.has_page and (event, fn, listener) not in self._listeners:
                return None
            if event == "unhandled_rejection":
                return call_trimmed(fn, heard[0].reason, heard[0])
            return call_trimmed(fn, *(heard or [int(lib.lg_loop_failed(self.core))]))

        callback = self.callback(listener, label=label or name_of(fn))
        check(lib.lg_loop_on(self.core, _EVENTS[event], callback), f"the {event!r} event")
        self._listeners.append((event, fn, listener))

    def off(self, event: str, fn: Callable[..., object]) -> None:
        """Removes the newest such listener, if there is one."""
        checks.one_of("the event", event, _EVENTS)
        for known in reversed(self._listeners):
            if known[:2] == (event, fn):
                check(lib.lg_loop_off(self.core, _EVENTS[event], ffi.cast("void *", id(known[2]))))
                self._listeners.remove(known)
                return

    # ---- Looking inside ----

    @property
    def closed(self) -> bool:
        """Whether close() has been called."""
        return bool(lib.lg_loop_check(self.core) == lib.LG_ECLOSED)

    @property
    def rules(self) -> Rules:
        """Those of its host."""
        return self.traits.rules

    @property
    def phase(self) -> str:
        """The phase of the running callback, or of the last one."""
        phase: int = lib.lg_loop_phase(self.core)
        return _PHASES[phase]

    # ---- For the features ----

    @property
    def virtual_time(self) -> VirtualTime:
        """Answers the `time` module while this loop runs. python/native/time_functions.c asks."""
        if self._virtual_time is None:
            from .virtual_time import VirtualTime

            self._virtual_time = VirtualTime(self, self._time_origins)
        return self._virtual_time

    def callback(
        self, fn: Callable[..., object], args: tuple[object, ...] = (), label: Label = None
    ) -> Any:
        """An lg_callback that calls fn(*args). The core owns it once it is passed on."""
        if label is not None and not isinstance(label, (str, tuple)):
            raise TypeError(f"a label must be a string, not {label!r}")
        callback = lib.lgpy_callback(id(self), id(fn), id(args), id(label))
        if not callback.fn:
            raise MemoryError
        return callback

    def listener_count(self, event: str) -> int:
        """How many listeners on() has added for the event."""
        return sum(known == event for known, *_ in self._listeners)

    def raise_interrupt(self) -> None:
        """After a C call that may run callbacks: raises what ended them, such as Ctrl-C."""
        if (interrupt := self.taken_interrupt) is not None:
            raise interrupt

    def run_until(self, deadline_ns: int, max_steps: int = 0, waits: bool = False) -> int:
        """Returns an lg_stop. With `waits`, it reaches the deadline even if nothing is left."""
        return self._drive(lib.lgpy_run, deadline_ns, max_steps, waits)

    def run_around(self, program: Callable[..., int]) -> None:
        """Calls program(core) as if it were a run, for a program that calls lg_loop_run itself."""
        self._drive(program)

    def report_unheard(self, reason: object) -> None:
        """Takes note of an error that no listener heard. The core calls it."""
        is_warning = lib.lg_loop_warns(self.core)
        if recording := self.recording:
            lib.lg_record_mark(self.core, lib.LG_MARK_ERROR, len(recording.errors), 0)
            recording.errors.append(exception_of(reason))
        if self.on_unheard and not is_warning:
            self.on_unheard(reason)
        elif not recording and (is_warning or lib.lg_loop_failed(self.core)):
            from traceback import print_exception

            # The run won't raise this one, and there is no trace to hold it.
            print_exception(exception_of(reason))

    def _configure_costs(self, costs: bool) -> None:
        if not isinstance(costs, bool):
            raise TypeError(f"costs needs True or False, not {costs!r}")
        if self.clock != "virtual":
            raise ValueError(
                "costs=False needs the virtual clock: on the real one, code takes time"
            )
        if costs:
            lib.lg_loop_set_costs(self.core, lib.LG_COSTS_POSSIBLE)
        if costs and self.recording:
            self.recording.output.first_print_ms = self.traits.first_print_ms
            self.recording.output.print_ms = self.traits.print_ms

    def _block_off_thread(self, ms: float) -> bool:
        """For a feature with threads of its own: carries out block() if this is one of them."""
        return False

    def _drive(self, run: Callable[..., int], *arguments: Any) -> int:
        """Callbacks run below this frame. The recording knows it by name, and looks no further."""
        if status := lib.lg_loop_check(self.core):
            check(status)
        if self._running:
            raise LoopError(
                "the loop is already running: a callback can't call run(), step() or advance()"
            )
        earlier_fd, outer, follows_time = None, running.loop, False
        output = self.recording and self.recording.output
        try:
            self._running, running.loop = True, self
            if self.clock == "real":
                earlier_fd = _wake_on_signals(self.core)
            else:
                follow_time(time, running, True)
                follows_time = True
            if self.step_limit:
                self.step_limit.begin()
            if output and self.watcher:
                with output, self.watcher:
                    stop = run(self.core, *arguments)
            elif observer := output or self.watcher:
                with observer:
                    stop = run(self.core, *arguments)
            else:
                stop = run(self.core, *arguments)
        except BaseException as error:  # Ctrl-C may have come while one was being entered or left.
            if self.watcher:
                self.watcher.__exit__(type(error))
            if output:
                output.__exit__(type(error))
            raise
        finally:
            self._running, running.loop = False, outer
            if follows_time:
                follow_time(time, running, False)
            if earlier_fd is not None:
                set_wakeup_fd(earlier_fd)
                lib.lg_loop_forward_wakes(self.core, -1)
            if self.step_limit:
                self.step_limit.end(self)
            self.raise_interrupt()
        # A page goes on after an error, so it may be the time limit that ends its run.
        is_over = self.traits.never_exits and stop == lib.LG_STOP_DEADLINE
        if stop == lib.LG_STOP_FAILED or (is_over and lib.lg_loop_failed(self.core)):
            raise exception_of(take(lib.lg_loop_take_error(self.core)))
        return check(stop)
