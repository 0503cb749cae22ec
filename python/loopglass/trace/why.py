"""Explains why one step ran before another."""

from __future__ import annotations

import difflib
import operator
from collections.abc import Iterator
from itertools import islice

from ..binding import lib
from .events import NS_PER_MS, Event
from .messages import Message, steps_in_order
from .sentences import sentence
from .steps import Step
from .table import milliseconds, printable
from .trace import BaseTrace
from .why_ready import ReadyQueueExplainer
from .why_rules import by_chance, named, overruling, remarks

_DRAINED = ("microtask", "next_tick")
NAMELESS = ("<lambda>", "(anonymous)", "print")
_PHASED = ("timer", "io", "immediate", "close")
_PHASES = "Node goes round its phases in the order timers, poll, check, close"


def printings(trace: BaseTrace) -> Iterator[tuple[int, int, int | None]]:
    """For each printed line: its index in the output, its event, and its step if it had one."""
    events = trace.events
    for at in events.indices(lib.LG_EVENT_MARK):
        if (mark := events[at]).code == lib.LG_MARK_OUTPUT:
            yield mark.site, at, None if mark.id == lib.LG_NO_ID else events[mark.id].site


def _labelled(loops: list[BaseTrace], label: str) -> Iterator[tuple[int, Step]]:
    for number, loop in enumerate(loops):
        for at, its in enumerate(loop.order):
            # An asyncio task such as "Task-2 (fetch)" answers to either part.
            if its == label or (its.startswith("Task-") and label in its.rstrip(")").split(" (")):
                yield number, loop.steps[at]


def _is_same(taken: Step, step: Step) -> bool:
    """A step that was taken from a live trace may have ended since."""
    return taken._replace(ended_at=step.ended_at, slow=step.slow) == step


def _find(loops: list[BaseTrace], which: int | str | Step, again: bool = False) -> tuple[int, Step]:
    """The step, and the number of its loop. The program's own loop is searched first."""
    if isinstance(which, Step):
        for number, loop in enumerate(loops):
            if which.index < len(loop.steps) and _is_same(which, loop.steps[which.index]):
                return number, loop.steps[which.index]
        raise ValueError(f"{named(which)} is from another trace")
    if not isinstance(which, str):
        if not hasattr(which, "__index__"):
            raise TypeError(f"why() needs a step's label or index, not {which!r}")
        return 0, loops[0].steps[operator.index(which)]
    if found := next(islice(_labelled(loops, which), again, None), None):
        return found
    if again:
        raise ValueError(f"only one step has the label {which!r}: name two different steps")
    for number, loop in enumerate(loops):
        for line, _, step in printings(loop) if which in loop.output else ():
            if step is not None and loop.output[line] == which:
                return number, loop.steps[step]
    labels = list(dict.fromkeys(label for loop in loops for label in loop.order))[:1000]
    near = difflib.get_close_matches(which, labels) or labels[:8]
    raise ValueError(
        f"no step has the label {which!r} or printed it; there are {', '.join(map(repr, near))}"
    )


def named_by_line(text: str, step: Step, line: str) -> str:
    """People know a callback with no name of its own by what it prints."""
    if step.label not in NAMELESS:
        return text
    name = f"callback that prints {line!r}"
    lines = (
        f"The {name}{row.removeprefix(named(step))}" if row.startswith(named(step)) else row
        for row in text.split("\n")
    )
    return "\n".join(lines).replace(named(step), f"the {name}")


def _ancestor(trace: BaseTrace, step: Step, after: int) -> Step:
    """The earliest step after that one among those that led to this step, itself included."""
    parents, index = trace.steps.parents, step.index
    while after < parents[index] < index:
        index = parents[index]
    return trace.steps[index]


class _Pair:
    def __init__(self, trace: BaseTrace, first: Step, second: Step) -> None:
        self._trace, self._first, self._second = trace, first, second

    def _scheduling(self, step: Step) -> tuple[int, Event]:
        index = self._trace.events[self._trace.steps.begins[step.index]].id
        return index, self._trace.events[index]

    def _joining(self, step: Step) -> int:
        """The event that gave it its place in a queue. I/O and messages get theirs when ready."""
        index, scheduled = self._scheduling(step)
        if scheduled.detail != lib.LG_NEVER:
            return index
        events, begin = self._trace.events, self._trace.steps.begins[step.index]
        return next(
            (at for at in events.indices(lib.LG_EVENT_READY) if events[at].id == index), begin
        )

    def _level(self, task: Step) -> int:
        return int(lib.lg_task_level(self._trace.events[self._joining(task)].group))

    def _was_pending(self, step: Step) -> bool:
        """Whether it had been scheduled when the first step began."""
        return self._scheduling(step)[0] < self._trace.steps.begins[self._first.index]

    def explain(self) -> list[str]:
        first, second = self._first, self._second
        rival = _ancestor(self._trace, second, first.index)
        if rival.parent == first.index:
            through = "" if rival == second else f" {named(rival)}, which led to"
            return [
                f"{named(first)} scheduled{through} {named(second)}, "
                "and a callback always runs to its end before another begins."
            ]
        lines = []
        if rival != second:
            lines.append(
                f"{named(second)} had not been scheduled yet: it goes back to {named(rival)}."
            )
        rules, is_newer = self._trace.rules, self._scheduling(first)[0] > self._scheduling(rival)[0]
        lines += remarks(rules, second, rival)
        is_ready = self._was_pending(rival) and (
            rival.role == "message" or not self._was_waiting(rival)
        )
        if is_ready and (rule := overruling(rules, first, rival, is_newer)):
            return [*lines, rule]
        if self._was_pending(rival):
            lines += self._rule(first, rival)
        else:
            lines.append(f"{named(rival)} was scheduled only later, from outside any step.")
        return lines + (self._speed(rival) or by_chance(self._trace, first, rival, "engine"))

    def _task(self) -> Step:
        """A microtask is as much a matter of chance or speed as the task that it follows."""
        task = self._first
        while task.queue in _DRAINED and task.index > 0:
            task = self._trace.steps[task.index - 1]
        return task

    def _speed(self, rival: Step) -> list[str]:
        task = self._task()
        mark = self._trace.steps.speed_marks.get(task.index)
        if not mark or rival.queue in _DRAINED or rival.parent == task.index:
            return []
        if self._scheduling(rival)[0] != mark.overtaken and not self._was_set_sooner(task, rival):
            return []
        return [
            f"Speed decided this, not a rule. {mark.words}. "
            f"If code took no time, {named(rival)} would come first."
        ]

    def _was_set_sooner(self, task: Step, rival: Step) -> bool:
        """Whether one step scheduled both, and asked the rival to wait less than the task."""

        def wait_ms(step: Step) -> int:
            event = self._scheduling(step)[1]
            if step.queue == "timer":
                return event.group
            return round(step.ready_at - step.enqueued_at) if event.detail >= 0 else 0

        return task.parent == rival.parent and wait_ms(rival) < wait_ms(task)

    def _rule(self, first: Step, rival: Step) -> list[str]:
        rule = sentence(first.reason, "", False)
        if first.queue in ("script", "event") or first.reason in ("after_throw", "same_task"):
            return [rule]
        if first.queue in _DRAINED and rival.queue != first.queue:
            return [self._places(rival), rule]
        are_messages = first.reason == rival.reason == "message"
        if are_messages and rival.ready_at <= first.started_at:
            return self._same_queue(first, rival, rule)
        if self._was_waiting(rival):
            began = milliseconds(first.started_at)
            lines = [f"When {named(first)} began, at {began}, {self._where(rival)}."]
            is_from_poll = (
                first.parent is not None and self._trace.steps[first.parent].phase == "poll"
            )
            if is_from_poll and (first.queue, rival.queue) == ("immediate", "timer"):
                lines.append(f"There was no race: {_PHASES}, so after I/O immediates come first.")
            return lines
        if first.queue == rival.queue:
            return self._same_queue(first, rival, rule)
        lines = [self._places(rival)]
        if first.queue in _PHASED and rival.queue in _PHASED:
            return [
                *lines,
                f"{_PHASES}; it was in the {first.phase} phase, "
                f"so the {rival.phase} phase had to wait its turn.",
            ]
        if rival.queue == "animation_frame":
            return [*lines, "An animation callback waits for the next frame, and none had begun."]
        if rival.queue == "idle":
            return [*lines, "An idle callback runs only when no task or frame is waiting."]
        return [*lines, rule]

    def _places(self, rival: Step) -> str:
        return f"{named(self._first)} was in the {self._first.queue} queue; {self._where(rival)}."

    def _was_waiting(self, rival: Step) -> bool:
        if self._scheduling(rival)[1].detail != lib.LG_NEVER:
            return rival.ready_at > self._first.started_at
        return self._joining(rival) > self._trace.steps.begins[self._first.index]

    def _where(self, rival: Step) -> str:
        if not self._was_waiting(rival):
            return f"{named(rival)} was in the {rival.queue} queue"
        due_ns = self._scheduling(rival)[1].detail
        if due_ns != lib.LG_NEVER:
            text = f"{named(rival)} was not due until {milliseconds(due_ns / NS_PER_MS)}"
            is_floored = rival.queue == "timer" and self._scheduling(rival)[1].group == 1
            is_floored &= self._trace.rules.values.get("least_delay") == 1
            return text + (" (Node's shortest delay is 1 ms)" if is_floored else "")
        return f"{named(rival)} was still waiting, until {milliseconds(rival.ready_at)}"

    def _same_queue(self, first: Step, rival: Step, rule: str) -> list[str]:
        (_, ours), (_, theirs) = self._scheduling(first), self._scheduling(rival)
        both = f"Both were in the {first.queue} queue"
        if first.queue == "timer" and ours.group != theirs.group:
            due = (milliseconds(event.detail / NS_PER_MS) for event in (ours, theirs))
            return [
                f"Both timers were due, at {' and '.join(due)}. Node keeps a list for each delay, "
                f"here {ours.group:,} ms and {theirs.group:,} ms, takes the lists in the order "
                "in which they fall due, and runs all the due timers of one before the next."
            ]
        if first.queue == "timer":
            return ["Both timers have the same delay, and such timers run in the order set."]
        if first.queue == "close":
            return [f"{both}.", rule]
        if first.queue == "io":
            if "message" in (first.reason, rival.reason):
                return [f"{both}.", sentence("message", "", False)]
            return [f"{both}, where callbacks run in the order in which their I/O was reported."]
        if first.queue == "task" and self._level(first) != self._level(rival):
            return [
                f"{both}, and it ranks higher. Input goes first, then user-blocking, user-visible "
                "(with timers) and background tasks, each after the yields of its own priority."
            ]
        if first.queue == "task" and any(0 <= one.detail < lib.LG_NEVER for one in (ours, theirs)):
            return [
                f"{both}, which it had joined first: a delayed timer joins only between tasks, "
                "once it is due."
            ]
        return [f"{both}, which runs oldest first, and it was queued earlier."]


def why(trace: BaseTrace, a: int | str | Step, b: int | str | Step) -> str:
    loops = [trace, *trace.workers]
    one, other = _find(loops, a), _find(loops, b, again=isinstance(a, str) and a == b)
    if one[0] != other[0]:
        return _why_across(trace, one, other)
    loop = loops[one[0]]
    where = "" if loop is trace else f"Both ran in {printable(loop.name)}.\n"
    text = _why_within(loop, one[1], other[1])
    for step, given in ((one[1], a), (other[1], b)):
        if isinstance(given, str) and given != step.label:
            text = named_by_line(text, step, given)
    return where + text


def _why_within(trace: BaseTrace, one: Step, other: Step) -> str:
    if one.index == other.index:
        return f"Both are {named(one)}, whose code runs in the order written, with no interruption."
    first, second = sorted((one, other))
    if "ready" in trace.traits.queues:
        lines = ReadyQueueExplainer(trace).explain(first, second)
    else:
        lines = _Pair(trace, first, second).explain()
    return "\n".join([f"{named(first)} ran before {named(second)}.", *lines])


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


def _why_across(trace: BaseTrace, one: _Place, other: _Place) -> str:
    """For two steps that ran on different loops."""
    loops, stretches = [trace, *trace.workers], steps_in_order(trace)
    names = [printable(loop.name) for loop in loops]

    def stretch_of(place: _Place) -> int:
        number, step = place
        return next(
            at for at, (its, steps) in enumerate(stretches) if its == number and step.index in steps
        )

    first, second = sorted((one, other), key=stretch_of)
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
