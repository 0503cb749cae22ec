"""Explains an order under asyncio, where it all comes down to when each joined the ready queue."""

from __future__ import annotations

from .events import NS_PER_MS
from .steps import Step
from .table import milliseconds
from .trace import BaseTrace
from .why_rules import by_chance, named

_NO_OVERTAKING = "asyncio has one ready queue, which runs oldest first, and no microtasks"


class ReadyQueueExplainer:
    def __init__(self, trace: BaseTrace) -> None:
        self._trace = trace

    def _scheduled(self, step: Step) -> int:
        return self._trace.events[self._trace.steps.begins[step.index]].id

    def _due(self, step: Step) -> float:
        return self._trace.events[self._scheduled(step)].detail / NS_PER_MS

    def _cause(self, step: Step) -> Step | None:
        """The step that put it straight into the ready queue."""
        is_direct = step.reason == "ready_oldest" and step.parent is not None
        return self._trace.steps[step.parent] if is_direct else None  # type: ignore[index]

    def explain(self, first: Step, second: Step) -> list[str]:
        if "script" in (first.queue, second.queue):
            return ["A script is outside the loop, which runs only while asyncio.run() does."]
        early, late, lead = first, second, 0
        # Goes back along both chains of steps, to where their order was settled.
        while True:
            its_cause, rivals_cause = self._cause(early), self._cause(late)
            if rivals_cause and rivals_cause.index > early.index:
                late, lead = rivals_cause, lead + 1
            elif its_cause and rivals_cause and rivals_cause not in (its_cause, early):
                early, late = its_cause, rivals_cause
            else:
                break
        pairs = ((first, early), (second, late))
        back = [f"{named(a)} goes back to {named(b)}" for a, b in pairs if a != b]
        lines = [", and ".join(back) + "."] if back else []
        if lead and late.parent != early.index and late.started_at == early.started_at:
            steps = f"{lead:,} more step{'s' * (lead > 1)}"
            lines.append(f"The way to {named(second)} takes {steps}, and each waits a turn.")
        return [*lines, self._rule(early, late), *by_chance(self._trace, early, late, "loop")]

    def _rule(self, early: Step, late: Step) -> str:
        one, other = named(early), named(late)
        if late.parent == early.index:
            return f"{one} scheduled {other}, and a step runs to its end before another begins."
        if late.reason == "ready_timer" and self._due(late) > early.started_at:
            began, due = milliseconds(early.started_at), milliseconds(self._due(late))
            return f"When {one} began, at {began}, {other} was not due until {due}."
        if early.reason == late.reason == "ready_timer" and self._due(early) <= self._due(late):
            if self._due(early) < self._due(late):
                times = " and ".join(milliseconds(self._due(step)) for step in (early, late))
                return f"They were due at {times}, and timers join the ready queue earliest first."
            if self._scheduled(early) < self._scheduled(late):
                return f"Both were due at {milliseconds(self._due(late))}, and {one} was set first."
            return (
                "Both were set for the very same time, and asyncio's heap keeps no order in a tie."
            )
        if late.reason == "ready_timer":
            return (
                f"{other} is a timer. Even with no delay, a timer joins the ready queue only when "
                f"a turn begins, behind what is there and behind finished I/O; {one} was there."
            )
        if early.reason == "ready_timer" and late.reason == "ready_oldest":
            return (
                f"{one} was due, and joined the ready queue when a turn began. {other} was queued "
                f"only later. {_NO_OVERTAKING}."
            )
        if late.reason == "ready_io":
            return (
                f"{other} follows I/O or a thread, which joins the back of the ready queue once it "
                f"has finished and a turn begins; {one} had joined first."
            )
        if late.parent is not None and late.parent == early.parent == getattr(
            self._cause(early), "index", None
        ):
            both = named(self._trace.steps[late.parent])
            return f"{both} queued both, in this order. {_NO_OVERTAKING}."
        return f"{one} had joined the ready queue before {other} did. {_NO_OVERTAKING}."
