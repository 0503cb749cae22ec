"""Marks the course's exercises. A wrong answer gets a hint, and never stops the notebook."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import FunctionType
from typing import Any

import loopglass as lg

Main = Callable[..., Any]
Hints = Iterator[str]

_LIMITS: dict[str, Any] = {"max_steps": 20_000, "timeout": 5}
_DISK = {"files": {"note.txt": "hello"}, "latency": {"note.txt": 5}}
_ROUTES = {"/user": "Ada", "/orders": "3 orders", "/news": "no news"}
_LATENCY = {"/user": 100, "/orders": 300, "/news": 200}
# For each exercise: what gives its hints, and the notebook's names that it is given.
_EXERCISES: dict[str, tuple[Callable[..., Hints], tuple[str, ...]]] = {}


@dataclass(repr=False)
class Mark:
    """True if the answer is right. As a cell's value it says so, or gives a hint."""

    hint: str | None

    def __bool__(self) -> bool:
        return self.hint is None

    def __repr__(self) -> str:
        return "✓ Right." if self else f"✗ Not yet: {self.hint}"


def mark(number: str, notebook: dict[str, Any]) -> Mark:
    """Marks an exercise, such as "1.2", from the notebook's variables. It gives the first hint."""
    hints, names = _EXERCISES[number]
    if absent := [name for name in names if name not in notebook]:
        return Mark(f"there is no `{absent[0]}`. Keep that name, and run the cells above.")
    try:
        return Mark(next(hints(*(notebook[name] for name in names)), None))
    except (Exception, SystemExit) as error:
        return Mark(str(error) if isinstance(error, lg.ProgramError) else _named(error))


def _exercise(number: str, *names: str) -> Callable[[Callable[..., Hints]], Callable[..., Hints]]:
    return lambda hints: _EXERCISES.setdefault(number, (hints, names))[0]


def _named(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def _run(main: Main, **options: Any) -> lg.Trace:
    return lg.simulate(main, **_LIMITS, **options)


def _prints(trace: lg.Trace, wanted: list[str], advice: str = "") -> Hints:
    if trace.output != wanted:
        shown = str(trace.output[:8]) + " and more" * (len(trace.output) > 8)
        yield f"it printed {shown}, and should print {wanted}. {advice}".rstrip()


def _printers(trace: lg.Trace) -> list[lg.Step]:
    """The step that printed each line."""
    return [step for step in trace.steps for _ in trace.output_of(step.index)]


def _prints_at(trace: lg.Trace, times: list[int], advice: str) -> Hints:
    actual = [round(step.started_at) for step in _printers(trace)]
    if any(abs(at - wanted) > 2 for at, wanted in zip(actual, times, strict=True)):
        yield f"the lines came from callbacks at {actual} ms, and not at {times}. {advice}"


def _works_for(trace: lg.Trace, ms: float) -> Hints:
    steps = [step for one in (trace, *trace.workers) for step in one.steps]
    if (busy := sum(step.ended_at - step.started_at for step in steps)) < ms - 1:
        yield f"it works for {busy:.0f} ms of the {ms}. Keep all the work, with its `block`."


def _callers(trace: lg.Trace, name: str) -> list[lg.Step]:
    """The step of each call of the function."""
    calls = ((step, call) for step in trace.steps for call in trace.calls_of(step.index))
    return [step for step, call in calls if call.name == name]


def _fetches(trace: lg.Trace, url: str) -> list[lg.Step]:
    return [step for step in trace.steps if step.label == f"fetch {url}"]


def _timers(trace: lg.Trace, delay: float) -> list[lg.Step]:
    timers = (step for step in trace.steps if step.role == "timeout")
    return [step for step in timers if abs(step.ready_at - step.enqueued_at - delay) <= 1]


def _always(main: Main, check: Callable[[lg.Trace], bool], advice: str, **options: Any) -> Hints:
    if failure := lg.explore(main, check=check, progress=False, **_LIMITS, **options).failure:
        ending = _named(failure.error) if failure.error else failure.output
        yield f"one schedule ends with {ending}. {advice}"


class _Watched:
    """Stands for a loop, and tells `listener` of each call of one method before it is made."""

    def __init__(self, loop: lg.Loop, method: str, listener: Callable[..., object]) -> None:
        def watched(*args: Any, **keywords: Any) -> Any:
            listener(*args, **keywords)
            return getattr(loop, method)(*args, **keywords)

        vars(self).update({"_loop": loop, method: watched})

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loop, name)


@_exercise("1.1", "puzzle", "prediction")
@_exercise("3.1", "interview", "prediction")
@_exercise("5.1", "puzzle", "prediction")
def _predicted(main: Main, prediction: Any) -> Hints:
    if not (verdict := lg.check_prediction(main, prediction, **_DISK)):  # type: ignore[arg-type]
        yield verdict.message


@_exercise("1.2", "busy")
def _alarm(main: Main) -> Hints:
    trace = _run(main)
    yield from _prints(trace, ["ring"])
    (alarm,) = _printers(trace)
    if alarm not in _timers(trace, 100):
        yield "leave the alarm as it was: a timer of 100 ms."
    if alarm.started_at >= 250:
        yield f"the alarm rang at {alarm.started_at:.0f} ms. Each job needs a task of its own."
    yield from _works_for(trace, 500)


@_exercise("1.3", "careful")
def _caught(main: Any) -> Hints:
    trace = _run(main)
    callers = _callers(trace, "parse")
    if not callers or callers[0].index == 0:
        yield "a timer must call `parse`. Writing `parse()` calls it at once, in the script."
    if not any(step.role == "timeout" for step in trace.steps[: callers[0].index + 1]):
        yield "`parse` must still be called from a timer."
    yield from _prints(trace, ["caught"])
    names = main.__globals__ | {"int": lambda _: 12}
    if _run(FunctionType(main.__code__, names, closure=main.__closure__)).output:
        yield "it prints `caught` even when `int` succeeds. Print it only for the error."


@_exercise("2.1", "countdown")
def _countdown(main: Main) -> Hints:
    trace = _run(main)
    yield from _prints(trace, ["3", "2", "1"], "When does each callback read `n`?")
    yield from _prints_at(trace, [0, 1000, 2000], "Keep a timer for each number.")


@_exercise("2.2", "clock")
def _clock(main: Main) -> Hints:
    trace = _run(main)
    yield from _prints(trace, ["1000", "2000", "3000", "4000"], "How long until the next second?")
    yield from _prints_at(trace, [1000, 2000, 3000, 4000], "Change only the delay.")
    yield from _works_for(trace, 120)


@_exercise("2.3", "search_box")
def _debounce(main: Main) -> Hints:
    trace = _run(main)
    advice = "Each key must cancel the timer of the key before it."
    yield from _prints(trace, ["search loop", "search loopglass"], advice)
    yield from _prints_at(trace, [580, 1680], "Search 300 ms after the last key.")


@_exercise("3.2", "stoppable")
def _stoppable(main: Main) -> Hints:
    trace = _run(main)
    yield from _prints(trace, ["stopped"])
    if not any(timer.index < _printers(trace)[0].index for timer in _timers(trace, 5)):
        yield "it is the timer of 5 ms that must stop the work."
    if len(_callers(trace, "work")) < 2:
        yield "`work` must start at once, and go on scheduling itself until it is stopped."


@_exercise("3.3", "batching")
def _batching(main: Main) -> Hints:
    trace = _run(main, host="browser")
    yield from _prints(trace, ["draw 3", "timer"], "Only the first change should queue a drawing.")
    if _printers(trace)[0].queue != "microtask":
        yield "an observer draws in a microtask, which the first change queues."


@_exercise("4.1", "broken_chain")
def _chain(main: Main) -> Hints:
    poems = {"/poem.txt": "Round and round it goes", "/other.txt": "Another poem"}
    for address, poem in poems.items():
        trace = _run(main, host="browser", routes={"/address.txt": address, **poems})
        advice = f"The address was {address}. What does `follow` hand to the next `then`?"
        yield from _prints(trace, [poem], advice)


@_exercise("4.2", "dashboard")
def _dashboard(main: Main) -> Hints:
    for user_ms in (100, 170):  # The second shows up a wait that only guesses the user's time.
        trace = _run(main, host="browser", routes=_ROUTES, latency=_LATENCY | {"/user": user_ms})
        yield from _prints(trace, ["Ada 3 orders no news"])
        if any(len(_fetches(trace, url)) != 1 for url in _ROUTES):
            yield "fetch each of the three, once."
        if _fetches(trace, "/orders")[0].enqueued_at < _fetches(trace, "/user")[0].ready_at:
            yield "the orders must wait for the user. It is the call that starts a request."
        if trace.ended_at > user_ms + 301:
            yield f"it took {trace.ended_at:.0f} ms. What could start sooner?"


@_exercise("4.3", "impatient")
def _impatient(main: Main) -> Hints:
    trace = _run(main, host="browser", routes=_ROUTES, latency=_LATENCY)
    advice = "Each answer races a timer of its own, of 250 ms."
    yield from _prints(trace, ["Ada", "too slow", "no news"], advice)
    if not _timers(trace, 250) or _printers(trace)[1].started_at > 352:
        yield f"don't wait for a late answer. {advice}"
    slower = {"/user": 260, "/orders": 240, "/news": 900}
    trace = _run(main, host="browser", routes=_ROUTES, latency=slower)
    yield from _prints(trace, ["too slow", "3 orders", "too slow"], f"That was with {slower} ms.")


@_exercise("5.2", "threads")
def _pool(threads: Any) -> Hints:
    def rush(loop: lg.Loop) -> None:
        for _ in range(12):
            loop.queue_work(loop.block, 100)

    if type(threads) is not int or not 1 <= threads <= 1024:
        yield f"`threads` must be a whole number from 1 to 1,024, and is {threads!r}."
    if (took := _run(rush, pool_size=threads).ended_at) > 250:
        yield f"that takes {took:.0f} ms. How many rounds of 100 ms is there time for?"
    if _run(rush, pool_size=threads - 1).ended_at <= 250:
        yield "fewer would do."


@_exercise("5.3", "settled")
def _settled(main: Main) -> Hints:
    wanted, advice = ["immediate", "timeout"], "Which phase does check always follow?"
    yield from _always(main, lambda trace: trace.output == wanted, advice, jitter=3, **_DISK)
    trace = _run(main, **_DISK)
    immediate, timeout = _printers(trace)
    is_kept = immediate.phase == "check" and timeout in _timers(trace, 0)
    if not is_kept or immediate.parent != timeout.parent:
        yield "keep both calls as they are, side by side, and change only where they are made."


@_exercise("6.1", "announce")
def _announce(main: Main) -> Hints:
    shown: list[tuple[float, str]] = []  # the page's text after each change
    work: list[tuple[float, str]] = []  # and at each start of work

    def watched(loop: Any) -> Any:
        body = loop.document.body
        observer = loop.MutationObserver(lambda: shown.append((loop.now, body.text_content)))
        observer.observe(body, child_list=True, character_data=True, subtree=True)
        return main(_Watched(loop, "block", lambda *_: work.append((loop.now, body.text_content))))

    trace = _run(watched, host="browser", inline=True)
    yield from _works_for(trace, 300)
    began, text = work[0]
    set_at = min((at for at, words in shown if words.startswith("Working")), default=began)
    is_drawn = any(set_at <= frame.ended_at <= began for frame in trace.stats.frames)
    if not (text.startswith("Working") and set_at < began and is_drawn):
        yield 'no frame showed "Working…" before the work. Wait for a frame, and then for a task.'
    if shown[-1][1] != "Done":
        yield 'the page should say "Done" in the end.'


@_exercise("6.2", "sliced")
def _sliced(main: Main) -> Hints:
    trace = _run(main, host="browser")
    yield from _works_for(trace, 1100)
    if long_tasks := trace.stats.long_tasks:
        longest = max(task.duration for task in long_tasks)
        yield f"a task took {longest:.0f} ms. End the task once a few milliseconds have gone by."
    if trace.ended_at > 1300:
        yield f"it took {trace.ended_at:.0f} ms. Does it pause too often?"


@_exercise("7.1", "counting")
def _counting(main: Main) -> Hints:
    trace = _run(main)
    advice = "The worker must count, and send its result with `own.parent.post_message`."
    yield from _prints(trace, ["3"], advice)
    if not any(message.kind == "message" and message.sender for message in trace.messages):
        yield f"no message came back. {advice}"


@_exercise("7.2", "sum_of_squares")
def _squares(main: Main) -> Hints:
    trace = _run(main)
    yield from _prints(trace, ["30"])
    yield from _works_for(trace, 800)
    if trace.ended_at > 250:
        yield f"it took {trace.ended_at:.0f} ms. Start four workers before you wait for any."


@_exercise("8.1", "aborting")
def _aborting(main: Main) -> Hints:
    routes = {"/search": lambda request: f"results for {request.query['q']}"}
    web: dict[str, Any] = {"host": "browser", "routes": routes}
    signals: list[Any] = []

    def note(*_: object, signal: object = None, **__: object) -> None:
        signals.append(signal)

    def newest_wins(trace: lg.Trace) -> bool:
        return trace.output[-1:] == ["results for cat"]

    advice = "Give each search a new controller, abort the one before, and catch the error."
    yield from _always(main, newest_wins, advice, latency=(20, 200), **web)
    _run(lambda loop: main(_Watched(loop, "fetch", note)), latency=200, inline=True, **web)
    if len(signals) != 2 or not (signals[0] and signals[0].aborted):
        yield f"the first request must start, and then be aborted. {advice}"


@_exercise("8.2", "booking")
def _booking(main: Main) -> Hints:
    bank: dict[str, Any] = {"host": "browser", "routes": {"/pay": "paid"}, "latency": (20, 200)}

    def is_paid_first(trace: lg.Trace) -> bool:
        return any(paid.index <= _printers(trace)[0].index for paid in _fetches(trace, "/pay"))

    advice = "There must be one ticket: test and take the seat with no `await` in between."
    yield from _always(main, lambda trace: len(trace.output) == 1, advice, **bank)
    yield from _always(main, is_paid_first, "The ticket must wait for the payment.", **bank)
    advice = "Both have paid, and only one has a ticket."
    yield from _always(main, lambda trace: len(_fetches(trace, "/pay")) == 1, advice, **bank)
    if not _timers(_run(main, **bank), 50):
        yield "Bo must still book, 50 ms after Ada."


@_exercise("9.1", "counters")
def _turns(main: Main) -> Hints:
    advice = "After each number, await something that really pauses."
    yield from _prints(_run(main, host="asyncio"), ["a1", "b1", "a2", "b2"], advice)


@_exercise("9.2", "downloads")
def _downloads(main: Main) -> Hints:
    trace = _run(main, host="asyncio")
    yield from _prints(trace, ["one two after 1.0"], "What starts a coroutine without waiting?")
    if sum(abs(step.ready_at - step.enqueued_at - 1000) <= 1 for step in trace.steps) < 2:
        yield "keep both downloads, of one second each."
