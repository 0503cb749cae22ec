"""Says in words what a schedule did differently, and what followed."""

from __future__ import annotations

from ..api.trace import Trace
from ..binding import lib
from ..running.schedule import KINDS, parse
from ..trace.speed import roughly
from ..trace.steps import Step
from ..trace.table import printable
from ..trace.why import NAMELESS

_MOST_CHOICES_TOLD = 3
_CHOICES = {
    "slip": "{option} ms slipped by",
    "frame": "the display's beat fell elsewhere",
    "input": "the user's input came a moment later",
    "idle": "the idle period began at another moment",
    "completion": "I/O completed in another order",
    "late": "I/O was late",
    "latency": "I/O took longer",
    "loop": "another thread got ahead",
    "arrival": "a message took {option} ms longer",
    "random": "the random numbers were different",
}
_COSTS = ("the first print", "printing", "computation", "starting the loop", "loading the page")


def _choice(trace: Trace, kind: int, ordinal: int, option: int) -> str:
    if kind != lib.LG_CHOICE_COST:
        text = _CHOICES.get(KINDS[kind], KINDS[kind]).format(option=option)
        return text + (_timer_being_set(trace, ordinal) if kind == lib.LG_CHOICE_SLIP else "")
    costs = map(trace.events.__getitem__, trace.events.indices(lib.LG_EVENT_COST))
    usual_ns = sum(cost.detail for cost in costs if cost.code == ordinal)
    if not usual_ns:  # a worker spent it
        return f"{_COSTS[ordinal]} took {option}% of its usual time"
    return f"{_COSTS[ordinal]} took {roughly(usual_ns * option // lib.LG_USUAL_PERCENT)}"


def _named(trace: Trace, step: Step) -> str:
    name = printable(step.label)
    if step.label in NAMELESS:
        lines = trace.output_of(step.index)
        prints = f" that prints {printable(lines[0])!r}" if lines else ""
        name = f"the {step.queue} callback{prints}"
    return name + (f" ({printable(str(step.location))})" if step.location else "")


def _timer_being_set(trace: Trace, ordinal: int) -> str:
    """Which timer this clock reading started, if it started one."""
    events, kinds = trace.events, trace.events.kinds
    for at in events.indices(lib.LG_EVENT_CHOICE):
        if (events[at].code, events[at].id) != (lib.LG_CHOICE_SLIP, ordinal):
            continue
        in_step = kinds.rfind(lib.LG_EVENT_BEGIN, 0, at) > kinds.rfind(lib.LG_EVENT_END, 0, at)
        following = kinds.find(lib.LG_EVENT_SCHEDULED, at)
        if not in_step or following < 0:
            return " before the loop looked at its timers"
        site = trace.sites[events[following].site]
        where = f" at {printable(str(site.location))}" if site.location else ""
        return f" before a timer was set{where}"
    return ""


def _identity(step: Step) -> object:
    return step.label, step.location, step.queue


def _overtaking(usual: Trace, trace: Trace) -> str:
    for displaced, step in zip(usual.steps, trace.steps, strict=False):
        if _identity(displaced) != _identity(step):
            return f", so {_named(trace, step)} ran in place of {_named(usual, displaced)}"
    return ""


def cause_of(trace: Trace, usual: Trace) -> str:
    """Why `trace` is not `usual`, which took the default at every choice."""
    departures = parse(trace.schedule)
    if not departures:
        return "Every choice went the default way."
    told = dict.fromkeys(_choice(trace, *choice) for choice in departures[:_MOST_CHOICES_TOLD])
    text = " and ".join(told) + _overtaking(usual, trace)
    count = len(departures)
    more = f" It takes {count:,} choices in all." if count > _MOST_CHOICES_TOLD else ""
    return f"{text[0].upper()}{text[1:]}.{more}"
