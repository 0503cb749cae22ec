"""One description of each host. Other files ask for a trait, and never which host this is."""

from __future__ import annotations

from .._native import lib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, TypeAlias

    from .rules import Rules

    Host: TypeAlias = Literal["node", "node10", "browser", "firefox", "asyncio"] | Rules

_SHARED_RULES = ("drain", "microtask_budget", "await_ticks", "least_delay", "timer_resolution")


class Traits:
    """What Python needs to know of a host. The order of its jobs is the core's business."""

    name: str
    given: str | Rules  # what `host=` needs to make another loop like this
    number: int  # its lg_host
    engine: str  # the real one that it follows, as a sentence names it
    rule_names: tuple[str, ...] = ()  # what Rules may change
    is_variant = False  # its rules may differ from those that its lg_host has by default
    title: str  # as in "exists only in ..."
    queues: tuple[str, ...]  # in the order in which a snapshot shows them
    phases: tuple[str, ...]
    own_calls: tuple[str, ...] = ()  # what it has and some host lacks, as errors spell it
    has_ticks = False  # there is a next_tick queue
    has_page = False  # there is a document, with frames, and scripts are no CommonJS modules
    never_exits = False  # it goes on after an uncaught error, and waits for every timer
    ports_keep_alive = False  # a port with a listener does, and delivers messages in batches
    fetches_in_tasks = False  # a response's head and body each take a task, even from a data URL
    program_class = ""  # "module:Class", if running.Program is not how its programs run
    # What its engine usually takes, in milliseconds. docs/ordering.md has the measurements.
    first_print_ms = 0.0  # beyond what every line takes
    print_ms = 0.0
    setup_ms = 0.0  # from the end of the script to the first turn of the loop
    setup_cost = lib.LG_COST_SETUP  # the kind of cost that this is

    def __init__(self, name: str) -> None:
        self.name = self.given = name

    @property
    def rules(self) -> Rules:
        from .rules import Rules

        return self.given if isinstance(self.given, Rules) else Rules(self.name)


class _Node(Traits):
    number = lib.LG_HOST_NODE
    title = engine = "Node"
    rule_names = (*_SHARED_RULES, "timers_first", "timer_handles", "fatal_rejections")
    queues = ("next_tick", "microtask", "timer", "io", "immediate", "close", "waiting")
    phases = ("script", "timers", "pending", "poll", "check", "close", "exit")
    own_calls = (
        *("next_tick", "set_immediate", "the 'before_exit' event", "the 'exit' event"),
        *("port.ref()", "port.unref()", "a port's 'close' event"),
    )
    has_ticks = ports_keep_alive = True
    first_print_ms, print_ms, setup_ms = 10.0, 0.05, 1.0


class _Browser(Traits):
    number = lib.LG_HOST_BROWSER
    title, engine = "a browser", "Chromium"
    rule_names = (
        *(*_SHARED_RULES, "clamp", "clamp_after", "task_order", "timer_batch", "timer_leeway"),
        *("interval_drift", "message_bursts", "close_drops_messages", "observer_repeats"),
        "thenables_inherit",
    )
    queues = ("microtask", "task", "animation_frame", "idle", "waiting")
    phases = ("script", "task", "render", "idle")
    own_calls = (
        *("document", "window", "user", "alert", "report_error", "MutationObserver"),
        *("request_animation_frame", "cancel_animation_frame", "post_task", "yield_"),
        *("request_idle_callback", "cancel_idle_callback"),
        *("refresh_rate", "frame_cost", "change_cost", "layout_cost"),
    )
    has_page = never_exits = fetches_in_tasks = True
    setup_ms, setup_cost = 5.0, lib.LG_COST_PAGE_LOAD


class _Node10(_Node):
    engine, is_variant = "Node 10", True


class _Firefox(_Browser):
    engine, is_variant = "Firefox", True


class _Asyncio(Traits):
    number = lib.LG_HOST_ASYNCIO
    title = engine = "asyncio"
    queues = ("ready", "timer", "waiting")
    phases = ("script", "poll", "timers", "ready")
    program_class = "loopglass.asyncio.program:AsyncioProgram"


HOSTS: dict[str, Traits] = {
    host.name: host
    for host in (
        *(_Node("node"), _Node10("node10"), _Browser("browser"), _Firefox("firefox")),
        _Asyncio("asyncio"),
    )
}


# The real engines of JavaScript, which `compare` and `check_prediction` try.
ENGINES: tuple[Host, ...] = ("node", "node10", "browser", "firefox")


def traits_of(host: object) -> Traits:
    """For whatever was given as `host=`."""
    if isinstance(host, str) and host in HOSTS:
        return HOSTS[host]
    if isinstance(traits := getattr(host, "traits", None), Traits) and traits.given is host:
        return traits
    raise ValueError(f"host must be one of {', '.join(map(repr, HOSTS))}, or Rules, not {host!r}")


def where_to_find(call: str | None) -> str:
    """The message for a call that this loop's host lacks."""
    for name, host in HOSTS.items():
        if call in host.own_calls:
            advice = f"choose that with host={name!r}"
            return f"{call} exists only in {host.title}: {advice}"
    return f"this host has no {call or 'such call'}"
