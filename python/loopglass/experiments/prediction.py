"""check_prediction: grades a predicted output against every legal order."""

from __future__ import annotations

import dis
import heapq
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from html import escape
from itertools import count
from textwrap import dedent
from types import FrameType
from typing import Any

from ..api import Loop
from ..api.trace import Trace
from ..binding import checks, lib
from ..trace.live import trace_of
from ..trace.why import printings
from .comparison import other_engines, printing_step, rule_between, shared_length
from .readings import Ambiguous, tidied
from .runs import Attempt, Run, Subject
from .search import DEFAULT_MAX_RUNS, MOST_RUNS, branches, draws_random, other_series

_BOX = "padding:6px 12px;white-space:pre-wrap;border-left:4px solid {0};background:{0}22"
_AMBIGUOUS = "That can be read in several ways: put each printed line on a line of its own."
_TIMER_ROLES = ("timeout", "interval")
_LOADS_ASSERTION_ERROR = ("LOAD_ASSERTION_ERROR", "LOAD_COMMON_CONSTANT")


def _is_bare_assert(frame: FrameType) -> bool:
    """Whether the frame is at `assert value`, and will raise with no message if that is false."""
    ahead = [
        instruction.opname
        for instruction in dis.get_instructions(frame.f_code)
        if instruction.offset >= frame.f_lasti
        and instruction.opname not in ("TO_BOOL", "NOT_TAKEN", "EXTENDED_ARG")
    ]
    return (
        ahead[0].endswith("_IF_TRUE")
        and ahead[1] in _LOADS_ASSERTION_ERROR
        and ahead[2] == "RAISE_VARARGS"
    )


@dataclass(eq=False)
class Verdict:
    """True if the prediction is right. `assert verdict` fails with the message.

    message: the verdict in words. It tells nothing of the lines after the first wrong one.
    line: the number of the first wrong line, counted from 1, or None.
    schedule: a schedule that gives the predicted output, or None.
    certain: False if an order not tried might match: max_runs ran out, or random numbers decide.
    assumptions: the machines for which it is certain, in words.
    right_for: if it is wrong, the other hosts that print just that.
    """

    message: str
    line: int | None
    schedule: str | None = None
    certain: bool = True
    assumptions: str = ""
    right_for: tuple[str, ...] = ()

    @property
    def correct(self) -> bool:
        return self.line is None

    def __bool__(self) -> bool:
        # The assert is about to fail anyway, but would tell the student nothing.
        if not self.correct and _is_bare_assert(sys._getframe(1)):
            raise AssertionError(self.message)
        return self.correct

    def __repr__(self) -> str:
        return self.message

    def _repr_html_(self) -> str:
        style = _BOX.format("#009e73" if self.correct else "#d55e00")
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">'
            f"{'✓' if self.correct else '✗'} {escape(self.message)}</div>"
        )


def _predicted_lines(prediction: object) -> list[str]:
    if isinstance(prediction, str):
        prediction = dedent(prediction.replace("\r\n", "\n")).strip("\n").splitlines()
    if not isinstance(prediction, Iterable) or isinstance(prediction, set | dict | bytes):
        raise TypeError(f"a prediction is a list of the printed lines, not {prediction!r}")
    return [str(line).rstrip() for line in prediction]


def _closest(subject: Subject, predicted: list[str], max_runs: int) -> tuple[Run, int, str]:
    """The run that follows the prediction furthest, how far, and any doubt that none does better.

    It goes on from the best run so far, and skips the choices that come after the first wrong
    line: they can't mend it. So ten racing reads take dozens of runs, not millions.
    """
    order = count()
    leads: list[tuple[int, int, Iterator[Attempt]]] = [(0, next(order), iter([Attempt()]))]
    best, best_length, runs = Run((), b""), -1, 0
    doubt = ""
    while leads:
        attempt = next(leads[0][2], None)
        if attempt is None:
            heapq.heappop(leads)
            continue
        if runs == max_runs:
            return best, best_length, f"only {max_runs:,} schedules were tried. Raise max_runs."
        runs += 1
        run, loop = subject.run(attempt)
        length = shared_length([line.rstrip() for line in run.output], predicted)
        # Workers number their events on their own.
        printed = () if loop.recorded_workers else printings(trace_of(loop, Trace))
        wrong_at = next((at for line, at, _ in printed if line == length), lib.LG_NO_ID)
        if length == len(predicted) == len(run.output):
            return run, length, ""
        if length > best_length:
            best, best_length = run, length
        if not doubt and draws_random(run, wrong_at):
            doubt = "the program takes random numbers, and no search can try them all."
            heapq.heappush(leads, (1, next(order), other_series()))
        if not run.endless:
            heapq.heappush(leads, (-length, next(order), branches(attempt, run, wrong_at)))
    return best, best_length, doubt


def _explain(trace: Trace, predicted: list[str], at: int, error: str | None) -> str:
    output = [line.rstrip() for line in trace.output]
    if at == len(predicted):
        return "the program prints more than that."
    guess = predicted[at]
    if at == len(output):
        end = f"stopped with {error}" if error else "ended"
        return f"you have {guess!r}, but by then the program has {end}."
    if guess not in output:
        return (
            f"the program doesn't print {guess!r}. Check the spelling, and whether that code runs."
        )
    if guess not in output[at:]:
        return f"{guess!r} has been printed already, and doesn't come again."
    wrong = f"{guess!r} can't come yet, because {output[at]!r} goes before it."
    if (rule := rule_between(trace, output, at, guess)) == "":
        return f"{wrong} One callback prints both, and its code runs from top to bottom."
    return f"{wrong}\n{rule}" if rule else wrong


def _is_about_a_timer(trace: Trace, predicted: list[str], at: int) -> bool:
    """Whether the wrong line puts a timer and another task in an order that time could change."""
    output = [line.rstrip() for line in trace.output]
    if at == len(predicted) or predicted[at] not in output[at:]:
        return False
    indices = {printing_step(trace, line) for line in (at, output.index(predicted[at], at))}
    steps = [trace.steps[index] for index in indices if index is not None]
    are_tasks = all(step.queue not in ("script", "next_tick", "microtask") for step in steps)
    return len(steps) == 2 and are_tasks and any(step.role in _TIMER_ROLES for step in steps)


def check_prediction(
    main: Callable[[Loop], Any],
    prediction: Iterable[object] | str,
    *,
    jitter: int = 1,
    max_runs: int = DEFAULT_MAX_RUNS,
    **options: Any,
) -> Verdict:
    """Whether main(loop) may print these lines, in any order that a real engine may produce.

        assert lg.check_prediction(main, ["script", "promise", "timeout"])

    The prediction is a list of lines, or one string with a line each. A string may also have its
    lines in quotes, or all on one line with commas or spaces. The `Verdict` is true or false, and
    explains the first wrong line with its rule. Keywords are those of `explore`.
    """
    predicted = _predicted_lines(prediction)
    subject = Subject("check_prediction", main, jitter, options)
    max_runs = checks.count("max_runs", max_runs, MOST_RUNS)
    run, length, doubt = subject.steady.call(_closest, subject, predicted, max_runs)
    assumed = subject.assumptions(run)
    if isinstance(prediction, str) and not length == len(predicted) == len(run.output):
        try:
            reading = tidied(predicted, run.output)
        except Ambiguous:
            return Verdict(_AMBIGUOUS, 1, None, False, assumed)
        if reading != predicted:
            predicted = reading
            run, length, doubt = subject.steady.call(_closest, subject, predicted, max_runs)
    trace, _ = subject.replay(run)
    if length == len(predicted) == len(run.output):
        race = " This program has a race, and that is one way it can go." if run.departures else ""
        ending = f" The run ends with {run.error}." if run.error else ""
        return Verdict(f"Correct.{race}{ending}", None, run.schedule, True, assumed)
    right = ("", "The first line is right. ", f"The first {length:,} lines are right. ")
    state = "missing" if length == len(predicted) else "wrong"
    message = (
        f"{right[min(length, 2)]}Line {length + 1:,} is {state}: "
        f"{_explain(trace, predicted, length, run.error)}"
    )
    if doubt:
        message += f" (This is not certain: {doubt})"
    elif _is_about_a_timer(trace, predicted, length):
        message += f"\n(No schedule prints that, assuming {assumed}.)"
    right_for, remark = other_engines(main, trace, predicted, options)
    return Verdict(message + remark, length + 1, None, not doubt, assumed, right_for)
