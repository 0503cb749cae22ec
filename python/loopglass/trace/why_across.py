"""Explains the order of two steps that ran on different loops."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .messages import Message, steps_in_order
from .steps import Step
from .table import milliseconds, printable

if TYPE_CHECKING:
    from .trace import BaseTrace

    _Place = tuple[int, Step]  # a loop's number, and one of its steps


def _link(loops: list[BaseTrace], first: _Place, second: _Place) -> Message | None:
    """The last of a chain of messages that leads from the first step to the second."""
    runs_at = [{loop.events[begin].id: begin for begin in loop.steps.begins} for loop in loops]
    # For each loop, the event from which on it has heard of the first step.
    heard = {first[0]: loops[first[0]].steps.begins[first[1].index]}
    goal = loops[second[0]].steps.begins[second[1].index]
    has_spread = True
    while has_spread:
        has_spread = False
        for message in loops[0].messages:
            begin = runs_at[message.receiver].get(message.scheduled_event)
            tells = message.sender in heard and heard[message.sender] <= message.sent_event
            if not tells or begin is None or heard.get(message.receiver, begin + 1) <= begin:
                continue
            if message.receiver == second[0] and begin <= goal:
                return message
            heard[message.receiver], has_spread = begin, True
    return None


def why_across(trace: BaseTrace, one: _Place, other: _Place) -> str:
    loops, turns = [trace, *trace.workers], steps_in_order(trace)
    names = [printable(loop.name) for loop in loops]

    def turn_of(place: _Place) -> int:
        number, step = place
        return next(
            at for at, (its, steps) in enumerate(turns) if its == number and step.index in steps
        )

    first, second = sorted((one, other), key=turn_of)
    early, late = (
        f"{printable(step.label)} (step {step.index} of {names[number]})"
        for number, step in (first, second)
    )
    times = [milliseconds(step.started_at) for _, step in (first, second)]
    link = _link(loops, first, second)
    if link and link.kind == "start":
        reason = f"{names[link.receiver]} was started only by that step or after it."
    elif link:
        reason = (
            f"It came before the {link.kind} that {names[link.sender]} sent at "
            f"{milliseconds(link.sent_at)}, and the other did not begin until that had arrived."
        )
    elif times[0] == times[1]:
        reason = f"Both began at {times[0]}, and loops run side by side, so it was first by chance."
    else:
        reason = (
            f"They began at {times[0]} and {times[1]}. Loops run side by side, "
            "and no message puts these two in order: only the clock does."
        )
    return f"{early} ran before {late}.\n{reason}"
