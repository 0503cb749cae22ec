"""A `loop` fixture on the virtual clock, and the `every_schedule` marker.

Other plugins have a `loop` too, so this one loads only when asked for, in conftest.py:

    pytest_plugins = ["loopglass.pytest_plugin"]
"""

from __future__ import annotations

import inspect
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pytest
from _pytest._code.code import ExceptionRepr
from _pytest.fixtures import resolve_fixture_function
from _pytest.runner import runtestprotocol

from .api import Loop
from .binding import checks, lib
from .binding.hosts import traits_of
from .errors import Nondeterministic
from .experiments.progress import Progress
from .experiments.runs import Attempt, Run, choices_made, nondeterministic
from .experiments.search import DEFAULT_MAX_RUNS, MOST_RUNS, Search
from .running import DEFAULT_MAX_STEPS, Program
from .running.schedule import checked_jitter, checked_seed, parse, steer, text_of
from .running.steady import Steady

_MARKERS = (
    "every_schedule(jitter=1, max_runs=10000, seed=0): run the test under every schedule that a "
    "real engine may follow, and report the simplest that fails",
    "loopglass(host='node', schedule=None, until=None, ...): options of the loop fixture, as for "
    "loopglass.simulate",
)
_RUN_OPTIONS = ("schedule", "until", "max_steps")


@dataclass
class _Steering:
    """What the search asks of the test's next loop, and what it learns from it."""

    attempt: Attempt = field(default_factory=Attempt)
    jitter: int = 0
    loop: Loop | None = None
    endings: set[str] = field(default_factory=set)  # of this run: "failed", "xfailed", "skipped"
    steady: Steady = field(default_factory=Steady)
    is_searching: bool = False
    # If no run fails, the one to report: one that fails as expected, or else one not skipped.
    xfailing: Attempt | None = None
    passing: Attempt | None = None
    # What the search found, for the run that is reported.
    search: Search | None = None
    problem: Exception | None = None


_STEERING = pytest.StashKey[_Steering]()
_LOOP = pytest.StashKey[Loop]()
_ASYNCIO_PROGRAM = pytest.StashKey[Any]()


def pytest_configure(config: pytest.Config) -> None:
    for marker in _MARKERS:
        config.addinivalue_line("markers", marker)


def _options(item: pytest.Item) -> dict[str, Any]:
    markers = reversed(list(item.iter_markers("loopglass")))
    return {name: value for marker in markers for name, value in marker.kwargs.items()}


def _max_steps(item: pytest.Item) -> int:
    given = _options(item).get("max_steps", DEFAULT_MAX_STEPS)
    return checks.count("max_steps", given, lib.LG_NO_ID)


@pytest.fixture
def loop(request: pytest.FixtureRequest) -> Iterator[Loop]:
    """A recording loop on the virtual clock. An `async def` test is run on it.

    With host="asyncio" it is asyncio's loop.
    """
    options = _options(request.node)
    own = {name: value for name, value in options.items() if name not in _RUN_OPTIONS}
    with Loop(clock="virtual", trace=True, **own) as made:
        if steering := request.node.stash.get(_STEERING, None):
            attempt = steering.attempt
            steer(made, attempt.departures, steering.jitter, attempt.seed, attempt.slips)
            steering.loop = made
        elif options.get("schedule") is not None:
            steer(made, parse(options["schedule"]), 0)
        request.node.stash[_LOOP] = made
        if made.traits.program_class:
            program: Any = Program(lambda: None, made)
            request.node.stash[_ASYNCIO_PROGRAM] = program
            with closing(program.event_loop()) as event_loop:
                yield event_loop
                program.end(_max_steps(request.node))
        else:
            yield made
        del request.node.stash[_LOOP]


def _is_for_asyncio(item: pytest.Item) -> bool:
    return bool(traits_of(_options(item).get("host", "node")).program_class)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> Generator[None, object, object]:
    """An asyncio test gets the loop without naming it, and is taken back from pytest-asyncio."""
    for at, item in enumerate(items):
        if not (isinstance(item, pytest.Function) and item.get_closest_marker("loopglass")):
            continue
        with suppress(ValueError):  # The fixture reports an unknown host.
            if _is_for_asyncio(item):
                items[at] = _as_plain_test(item)
    return (yield)


def _as_plain_test(item: pytest.Function) -> pytest.Function:
    if type(item) is not pytest.Function:
        markers = item.own_markers
        item = pytest.Function.from_parent(
            item.parent,
            name=item.name,
            callspec=getattr(item, "callspec", None),
            fixtureinfo=item._fixtureinfo,
            keywords=item.keywords,
            originalname=item.originalname,
        )
        item.own_markers = [marker for marker in markers if marker.name != "asyncio"]
    if "loop" not in item.fixturenames:
        item.fixturenames = [*item.fixturenames, "loop"]
    return item


def _is_async(fixture: Any) -> bool:
    return inspect.iscoroutinefunction(fixture.func) or inspect.isasyncgenfunction(fixture.func)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_fixture_setup(fixturedef: Any, request: Any) -> Generator[None, object, object]:
    """An asyncio test's async fixtures run on its loop, and not on pytest-asyncio's."""
    item = request._pyfuncitem
    if not (_is_async(fixturedef) and fixturedef.scope == "function" and _is_for_asyncio(item)):
        return (yield)
    request.getfixturevalue("loop")
    bound = resolve_fixture_function(fixturedef, request)
    run = partial(item.stash[_ASYNCIO_PROGRAM].run_part, max_steps=_max_steps(item))

    def plain(**fixtures: object) -> Iterator[object]:
        if inspect.iscoroutinefunction(bound):
            yield run(partial(bound, **fixtures))
        else:
            steps = bound(**fixtures)
            yield run(partial(anext, steps))
            run(partial(anext, steps, None))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fixturedef, "func", plain)
        return (yield)


def _refuse_shared_async_fixtures(item: pytest.Function) -> None:
    for name, (*_, fixture) in item._fixtureinfo.name2fixturedefs.items():
        if _is_async(fixture) and fixture.scope != "function":
            raise TypeError(
                f"the async fixture {name!r} has scope={fixture.scope!r}, but each test has a "
                "simulated loop of its own: give it function scope"
            )


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    __tracebackhide__ = True
    steering = pyfuncitem.stash.get(_STEERING, None)
    if steering and steering.problem:
        raise steering.problem
    if steering and (search := steering.search) and not (search.complete or search.failure):
        message = f"there are more schedules than the {search.runs:,} tried: raise max_runs."
        message += search.coverage.in_words()
        if search.draws_random:
            message = f"the test takes random numbers, of which {search.runs:,} runs tried some"
        pyfuncitem.warn(pytest.PytestWarning(f"every_schedule is not complete: {message}"))
    test, made = pyfuncitem.obj, pyfuncitem.stash.get(_LOOP, None)
    asyncio_program = pyfuncitem.stash.get(_ASYNCIO_PROGRAM, None)
    if made is None or not (asyncio_program or inspect.iscoroutinefunction(test)):
        return None
    wanted = inspect.signature(test).parameters
    arguments = {name: value for name, value in pyfuncitem.funcargs.items() if name in wanted}
    options = _options(pyfuncitem)
    max_steps = _max_steps(pyfuncitem)
    if program := asyncio_program:
        _refuse_shared_async_fixtures(pyfuncitem)
        program.adopt(test, arguments)
    else:
        program = Program(lambda _: test(**arguments), made)
    program.run(options.get("until"), max_steps)
    program.result()
    if program.is_pending:
        pytest.fail(f"the test had not finished when until={options['until']} ms stopped it")
    return True


class _QuietHooks:
    """A node's hooks, less those through which a subtest reports itself at once."""

    def __init__(self, hooks: object) -> None:
        self._hooks = hooks

    def __getattr__(self, name: str) -> Any:
        if name in ("pytest_runtest_logreport", "pytest_exception_interact"):
            return lambda **_: None
        return getattr(self._hooks, name)


def _run_unreported(item: pytest.Item) -> None:
    hooks_for, properties = item.session.gethookproxy, len(item.user_properties)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(item.session, "gethookproxy", lambda path: _QuietHooks(hooks_for(path)))
        # Naming the parent as the next item tears down the test's own fixtures, and no others.
        runtestprotocol(item, log=False, nextitem=item.parent)  # type: ignore[arg-type]
    item._report_sections.clear()
    del item.user_properties[properties:]
    if isinstance(item.parent, pytest.Class):  # pytest then makes another instance
        vars(item).pop("_instance", None)
        vars(item).pop("_obj", None)


def _search(
    item: pytest.Item,
    steering: _Steering,
    jitter: int = 1,
    max_runs: int = DEFAULT_MAX_RUNS,
    seed: int = 0,
    **unknown: object,
) -> Search:
    if unknown:
        raise TypeError(f"every_schedule takes jitter, max_runs and seed, not {', '.join(unknown)}")

    def run(attempt: Attempt) -> Run:
        steering.attempt, steering.loop, steering.endings = attempt, None, set()
        steering.steady.call(_run_unreported, item)
        complaint = "it raised" if "failed" in steering.endings else None
        if steering.loop is not None:
            made = Run(*choices_made(steering.loop, attempt), complaint=complaint)
            if "xfailed" in steering.endings:
                steering.xfailing = steering.xfailing or Attempt(made.departures)
            elif not steering.endings:
                steering.passing = steering.passing or Attempt(made.departures)
            return made
        if not steering.endings:
            raise TypeError("every_schedule needs a test that uses loopglass's loop fixture")
        return Run(attempt.departures, b"", complaint=complaint)

    steering.jitter = checked_jitter(jitter)
    max_runs = checks.count("max_runs", max_runs, MOST_RUNS)
    search = Search(run, max_runs, checked_seed(seed), stop_at_failure=True)
    search.go(Progress("", False))
    return search


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    """Searches first. pytest's own run, the one that it reports, takes the schedule that fails."""
    marker = item.get_closest_marker("every_schedule")
    if marker and _options(item).get("schedule") is None:
        steering = item.stash[_STEERING] = _Steering(is_searching=True)
        try:
            steering.search = _search(item, steering, *marker.args, **marker.kwargs)
        except (TypeError, ValueError, Nondeterministic) as error:
            steering.problem = error.with_traceback(None)
        failure = steering.search.failure if steering.search else None
        reported = Attempt(failure.departures) if failure else steering.xfailing or steering.passing
        steering.attempt, steering.endings = reported or Attempt(), set()
        steering.is_searching = False
        steady = steering.steady
    elif _options(item).get("schedule") is not None:
        steady = Steady()
    else:
        return (yield)
    with steady.held():
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    steering = item.stash.get(_STEERING, None)
    if not steering:
        return report
    if call.excinfo is not None:
        steering.endings.add("xfailed" if hasattr(report, "wasxfail") else report.outcome)
    if steering.is_searching and call.when == "call":
        report.outcome = "passed"  # or pytest would count a subtest's failure for every run
    if not (steering.search and steering.search.failure):
        return report
    schedule = text_of(steering.search.failure.departures)
    if call.when == "teardown" and "failed" not in steering.endings:
        report.outcome = "failed"
        report.longrepr = str(nondeterministic(parse(schedule), "it failed and then passed"))
    elif report.failed and isinstance(report.longrepr, ExceptionRepr):
        report.longrepr.addsection(
            "loopglass",
            f"It fails under the schedule {schedule!r}. To run only that one, add\n"
            f'@pytest.mark.loopglass(schedule="{schedule}")',
        )
    return report
