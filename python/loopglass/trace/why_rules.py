"""Each rule in words, for `why`, `compare` and `check_prediction`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .sentences import sentence
from .table import printable

if TYPE_CHECKING:
    from ..binding.rules import Rules
    from .steps import Step
    from .trace import BaseTrace

_TIMERS = ("timeout", "interval")
# What holds when a rule is on or has a value, and what holds otherwise.
_WORDS = {
    "drain": (
        "Microtasks wait until a whole batch of callbacks, such as the due timers, has run.",
        "Microtasks run after every callback.",
    ),
    "microtask_budget": (
        "After {:,} microtasks in a row, the loop goes on and the rest wait.",
        "Microtasks run until there are none left.",
    ),
    "await_ticks": (
        "An `await` of a promise takes three microtasks.",
        "An `await` of a settled promise takes one microtask.",
    ),
    "least_delay": ("A timer waits for at least {:,} ms.", "A timer may be due at once."),
    "timer_resolution": (
        "Timers fall due only on multiples of {:,} ms.",
        "Timers may fall due at any time.",
    ),
    "timers_first": (
        "A turn of the loop begins with its timers.",
        "A turn of the loop ends with its timers.",
    ),
    "timer_handles": (
        "Each delay has a timer of its own in libuv, and so has each timer without a ref.",
        "One timer in libuv serves all delays.",
    ),
    "fatal_rejections": (
        "An unhandled rejection ends the program.",
        "An unhandled rejection is only a warning.",
    ),
    "clamp": ("A deeply nested timer waits for at least {:,} ms.", "No timer is clamped."),
    "clamp_after": ("Timers are clamped once {} are nested.", "Every timer is clamped."),
    "task_order": ("Tasks go by their source, in the order {}.", "The oldest task goes first."),
    "timer_batch": (
        "One task runs all the timers that are due, for up to {:,} ms.",
        "Each timer is a task of its own.",
    ),
    "timer_leeway": (
        "A timer of 32 ms or more may run up to 8 ms late.",
        "Timers run in the order in which they fall due.",
    ),
    "interval_drift": (
        "An interval is set again after its callback's microtasks, counting from that round.",
        "An interval is set again before its callback, and keeps to its first beat.",
    ),
    "message_bursts": (
        "Once a port has had a message, all its others become tasks together.",
        "A port's next message becomes a task only when the last one has been handled.",
    ),
    "close_drops_messages": (
        "A closed port loses the messages that it had received.",
        "A closed port still gets the messages that it had received.",
    ),
    "observer_repeats": (
        "An observer that gets a record while it waits for its call is queued once more.",
        "An observer that is waiting for its call is not queued again.",
    ),
    "thenables_inherit": (
        "A task's priority passes through every microtask, thenables included.",
        "A task's priority is lost in a thenable or a settled promise, and in any other microtask "
        "or error listener once a promise's job has run.",
    ),
}


def named(step: Step) -> str:
    return f"{printable(step.label)} (step {step.index})"


def by_chance(trace: BaseTrace, first: Step, rival: Step, real_one: str) -> list[str]:
    """A line that says so, if the host finds that the two raced."""
    if not (lucky := trace.steps.race(first.index, rival.index)):
        return []
    return [
        f"But {named(lucky)} was first by chance, not by rule: "
        f"on a real {real_one} {named(rival)} may come first."
    ]


def rule_in_words(rules: Rules, name: str) -> str:
    value = rules.values[name]
    is_on = value not in ("callback", 1) if name in ("drain", "await_ticks") else bool(value)
    shown = ", ".join(value) if isinstance(value, tuple) else value
    return _WORDS[name][not is_on].format(shown)


def overruling(rules: Rules, first: Step, rival: Step, is_newer: bool) -> str | None:
    """Why `first` went before a waiting rival, if a policy or a rule overturned the usual order.

    is_newer: it was scheduled after the rival.
    """
    is_drained = rival.queue in ("microtask", "next_tick")
    if first.reason == "chosen" or (first.reason == "task_source" and rival.queue == "task"):
        return sentence(first.reason, "", False)
    if is_drained and first.queue not in ("microtask", "next_tick", "script", "event"):
        for name, applies in (
            ("drain", first.reason in ("no_drain", "timer_batch")),
            ("microtask_budget", first.reason != "after_throw"),
        ):
            if applies and rules.values.get(name) not in (None, "callback"):
                return _cited(rules, name)
    if not (is_newer and first.queue == rival.queue == "task"):
        return None
    if rules.values.get("timer_batch") and first.role in _TIMERS and rival.role not in _TIMERS:
        return _cited(rules, "timer_batch")
    if rules.values.get("timer_batch") and rival.role in _TIMERS and first.reason == "task_oldest":
        return (
            f"{_cited(rules, 'timer_batch')} That task had not come yet, or had stopped early: "
            "it makes way for any posted task, and goes to the back of the queue."
        )
    if rival.role == "message" and rules.values.get("message_bursts") is False:
        return _cited(rules, "message_bursts")
    return None


def remarks(rules: Rules, second: Step, rival: Step) -> list[str]:
    """On rules that made the second step later than it would have been."""
    names = []
    if second.role == "await" and rules.values.get("await_ticks") == 3:
        names.append("await_ticks")
    if rival.role in _TIMERS:
        timing = ("least_delay", "timer_resolution", "clamp", "clamp_after")
        names += [name for name in timing if name in rules.changes]
    return [_cited(rules, name) for name in names]


def _cited(rules: Rules, name: str) -> str:
    return f"{rule_in_words(rules, name)[:-1]} ({name}={rules.values[name]!r})."
