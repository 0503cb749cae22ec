"""compare: one program under several hosts, side by side."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from html import escape
from itertools import islice, zip_longest
from textwrap import fill
from typing import TYPE_CHECKING, Any, NamedTuple

from ..api import Loop
from ..api.simulation import simulate
from ..api.trace import Trace
from ..binding import checks
from ..binding.hosts import ENGINES, traits_of
from ..binding.rules import Rules
from ..errors import CoroutineOrderError, HostError, ProgramError
from ..running.steady import Steady
from ..trace.table import printable
from ..trace.why import named_by_line, printings
from ..trace.why_rules import rule_in_words
from .runs import error_text

if TYPE_CHECKING:
    from ..binding.hosts import Host

_MOST_HOSTS = 100
_MOST_ROWS = 40
_ROWS_BEFORE = 10
_CELL = "padding:2px 14px;text-align:left;white-space:pre-wrap;font-family:monospace"
_NOTE = "max-width:50em;white-space:pre-wrap"


class Result(NamedTuple):
    """How the program went on one host. error: what ended it, or None."""

    name: str
    trace: Trace
    error: str | None

    @property
    def lacks_a_call(self) -> bool:
        return any(
            isinstance(error, HostError) or " belongs to " in str(error)
            for error in self.trace.errors
        )

    @property
    def lines(self) -> list[str]:
        """Its output, and a last line for its error."""
        return [*self.trace.output, *([f"[{self.error}]"] if self.error else [])]


class Difference(NamedTuple):
    """Where two hosts part. line counts from 1. rules: those behind it, if they share a host."""

    hosts: tuple[str, str]
    line: int
    rules: tuple[str, ...]
    explanation: str


def shared_length(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))


def result_on(main: Callable[[Loop], Any], host: Host, options: dict[str, Any]) -> Result:
    name = str(traits_of(host).rules)
    try:
        return Result(name, Steady().call(lambda: simulate(main, host=host, **options)), None)
    except CoroutineOrderError:
        raise
    except (ProgramError, SystemExit) as stop:
        cause = stop.__cause__ or stop
        trace: Trace = stop.trace  # type: ignore[union-attr]
        return Result(name, trace, (error_text(cause) or "").partition("\n")[0])


def deciding_rules(
    main: Callable[[Loop], Any],
    ours: Rules,
    theirs: Rules,
    wanted: Callable[[Result], bool],
    options: dict[str, Any],
) -> tuple[str, ...]:
    """Those of their rules that ours need for that result, found by leaving out one at a time."""
    if ours.traits.number != theirs.traits.number:
        return ()
    needed = {name: value for name, value in theirs.values.items() if value != ours.values[name]}
    for name in reversed(list(needed)):
        fewer = {other: value for other, value in needed.items() if other != name}
        if wanted(result_on(main, Rules(ours, **fewer), options)):
            needed = fewer
    return tuple(needed)


def printing_step(trace: Trace, line: int) -> int | None:
    return next((step for its, _, step in printings(trace) if its == line), None)


def rule_between(trace: Trace, lines: list[str], at: int, later: str) -> str | None:
    """Why line `at` comes before that later one. Empty if one step prints both; None if unknown."""
    first, second = printing_step(trace, at), printing_step(trace, lines.index(later, at))
    if first is None or second is None:
        return None
    # The first line of a why only says which ran first. People know a lambda by what it prints.
    rule = "" if first == second else trace.why(first, second).partition("\n")[2]
    for step, line in ((first, lines[at]), (second, later)):
        rule = named_by_line(rule, trace.steps[step], line)
    return rule


def _why_first(result: Result, at: int, other: Result) -> str:
    """Why this host prints its own line there, ahead of the other's."""
    output, trace = result.trace.output, result.trace
    if at >= len(output):
        end = f"stops with {result.error}" if result.error else "has ended"
        return f"On {result.name}, the program {end}."
    opening = f"On {result.name}, {output[at]!r} comes next."
    if at >= len(other.trace.output) or (rival := other.trace.output[at]) not in output[at:]:
        return opening
    return " ".join([opening, *(rule_between(trace, output, at, rival) or "").splitlines()])


def _difference(
    main: Callable[[Loop], Any], one: Result, other: Result, options: dict[str, Any]
) -> Difference:
    at = shared_length(one.lines, other.lines)
    ours, theirs = one.trace.rules, other.trace.rules
    names = deciding_rules(
        main, ours, theirs, lambda got: got.lines[: at + 1] == other.lines[: at + 1], options
    )
    lines = [f"{one.name} and {other.name} first differ at line {at + 1:,}."]
    lines += [
        f"The rule is {name}: {ours.values[name]!r} against {theirs.values[name]!r}. "
        f"{rule_in_words(theirs, name)}"
        for name in names
    ]
    lines += [_why_first(one, at, other), _why_first(other, at, one)]
    return Difference((one.name, other.name), at + 1, names, "\n".join(lines))


def other_engines(
    main: Callable[[Loop], Any], trace: Trace, predicted: list[str], options: dict[str, Any]
) -> tuple[tuple[str, ...], str]:
    """The other hosts that print a wrong prediction, and a remark on that for the student."""
    # A line that this host never prints is a slip of the pen, and not worth three more runs.
    printed = {line.rstrip() for line in trace.output}
    if not trace.traits.rule_names or not (trace.errors or printed.issuperset(predicted)):
        return (), ""
    options = {name: value for name, value in options.items() if name != "host"}
    options["stack"] = False

    def fits(result: Result) -> bool:
        is_whole = result.error is None or bool(trace.errors and result.trace.output)
        return is_whole and [line.rstrip() for line in result.trace.output] == predicted

    found = []
    for host in ENGINES:
        if traits_of(host).rules != trace.rules:
            with suppress(HostError, CoroutineOrderError):  # An option or a call may be foreign.
                if fits(result := result_on(main, host, options)):
                    found.append(result)
    if not found:
        return (), ""
    engines = " and ".join(result.trace.traits.engine for result in found)
    asked = str(trace.rules) if trace.rules.changes else trace.traits.engine
    remark = f"\nYour answer is right for {engines}, but this question is about {asked}."
    for theirs in (result.trace.rules for result in found):
        if names := deciding_rules(main, trace.rules, theirs, fits, options):
            words = " ".join(rule_in_words(theirs, name) for name in names)
            remark += f" In {theirs.traits.engine}: {words}"
            break
    return tuple(result.name for result in found), remark


class Comparison:
    """What `compare` gives. Print it, or show it in a notebook.

    outputs, traces, errors: by the host's name.
    same: whether every host printed the same, and ended in the same way.
    differences: where each host parts from the nearest one before it, if possible of its own kind.
    first_difference: the earliest of those, or None.
    """

    def __init__(self, results: list[Result], differences: list[Difference]) -> None:
        self._results = results
        self.traces = {result.name: result.trace for result in results}
        self.outputs = {result.name: result.trace.output for result in results}
        self.errors = {result.name: result.error for result in results}
        self.differences = sorted(differences, key=lambda difference: difference.line)
        self.first_difference = next(iter(self.differences), None)
        self.same = not differences

    def _rows(self) -> list[tuple[str, list[str], list[bool]]]:
        """The line's number, each host's text, and where that departs from the first host's."""
        lines = list(zip_longest(*(result.lines for result in self._results)))
        first = self.first_difference.line - 1 if self.first_difference else 0
        start = max(0, min(first - _ROWS_BEFORE, len(lines) - _MOST_ROWS))
        rows = [
            (f"{number:,}", [text or "" for text in texts], [text != texts[0] for text in texts])
            for number, texts in enumerate(lines[start : start + _MOST_ROWS], start + 1)
        ]
        gap = ("...", [""] * len(self._results), [False] * len(self._results))
        return [gap] * bool(start) + rows + [gap] * (start + _MOST_ROWS < len(lines))

    def _verdicts(self) -> list[str]:
        verdicts = [difference.explanation for difference in self.differences]
        return verdicts or ["Every host prints the same."]

    def __repr__(self) -> str:
        width = shutil.get_terminal_size().columns
        most = max(12, (width - 8) // len(self._results) - 2)
        first = self.first_difference and f"{self.first_difference.line:,}"
        table = [["", *self.traces]]
        for number, texts, departs in self._rows():
            mark = ">" if number == first else "*" if any(departs) else " "
            table.append([f"{mark} {number}", *(printable(text, most) for text in texts)])
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        table.insert(1, ["", *("-" * size for size in widths[1:])])
        rows = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
        verdicts = (
            "\n".join(
                fill(printable(line, 2000), min(width, 100), subsequent_indent="  ")
                for line in verdict.split("\n")
            )
            for verdict in self._verdicts()
        )
        return "\n\n".join(["\n".join(rows), *verdicts])

    def _repr_html_(self) -> str:
        first = self.first_difference and f"{self.first_difference.line:,}"
        rows = ["".join(f'<th style="{_CELL}">{escape(name)}</th>' for name in ["", *self.traces])]
        for number, texts, departs in self._rows():
            rule = ";border-top:2px solid #d55e00" * (number == first)
            cells = (
                f'<td style="{_CELL}{rule}{";background:#d55e0033" * differs}">{escape(text)}</td>'
                for text, differs in zip(texts, departs, strict=True)
            )
            rows.append(f'<td style="{_CELL}{rule};opacity:.6">{number}</td>{"".join(cells)}')
        table = "".join(f'<tr style="background:none">{row}</tr>' for row in rows)
        verdicts = "".join(
            f'<p style="{_NOTE}"><b>{escape(head)}</b>\n{escape(rest)}</p>'
            for head, _, rest in (verdict.partition("\n") for verdict in self._verdicts())
        )
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f'<table style="border-collapse:collapse;margin-left:0">{table}</table>{verdicts}</div>'
        )


def _checked(hosts: Iterable[Host]) -> list[Host]:
    if isinstance(hosts, str | Rules) or not isinstance(hosts, Iterable):
        raise TypeError(f"hosts needs a list such as ['node', 'node10'], not {hosts!r}")
    hosts = list(islice(hosts, _MOST_HOSTS + 1))
    if len(hosts) > _MOST_HOSTS:
        raise ValueError(f"compare() takes at most {_MOST_HOSTS} hosts")
    rules = [traits_of(host).rules for host in hosts]
    if len(hosts) < 2 or len(set(rules)) < len(rules):
        raise ValueError(f"hosts needs two or more that differ, not {hosts!r}")
    return hosts


def compare(
    main: Callable[[Loop], Any], hosts: Iterable[Host] | None = None, **options: Any
) -> Comparison:
    """Simulates main(loop) under each host, and finds the first difference and its rule.

    hosts: names or Rules; by default those of Node, Node 10, Chromium and Firefox that have the
    calls that the program makes. Other keywords go to `simulate`. Each host runs its default
    schedule: `explore` shows whether it has others.
    """
    checks.function("compare", main)
    if "host" in options:
        raise TypeError("compare() takes hosts=[...], and not host=")
    results = [
        result_on(main, host, options) for host in _checked(ENGINES if hosts is None else hosts)
    ]
    able = [result for result in results if not result.lacks_a_call]
    if hosts is None and len(able) > 1:
        results = able
    differences = []
    for at, result in enumerate(results[1:], 1):
        nearest = max(
            results[:at],
            key=lambda earlier: (
                earlier.trace.traits.number == result.trace.traits.number,
                shared_length([*earlier.lines, ""], [*result.lines, ""]),
            ),
        )
        if nearest.lines != result.lines:
            differences.append(_difference(main, nearest, result, options))
    return Comparison(results, differences)
