"""The recording of calls and lines, and how it gets on with other tools."""

import bdb
import cProfile
import json
import os
import pstats
import subprocess
import sys
import threading
import time
from collections import namedtuple
from dataclasses import dataclass

import pytest

import loopglass as lg


def program(loop):
    def inner():
        loop.block(2)

    def outer():
        inner()
        inner()

    async def waits():
        await loop.sleep(1)
        outer()

    loop.spawn(waits())


def calls(trace, step):
    """With lines counted from the `def program`."""
    first = program.__code__.co_firstlineno
    return [
        (call.name, call.depth, [line - first for line in call.lines])
        for call in trace.calls_of(step)
    ]


LAST_STEP = [("waits", 0, [9, 10]), ("outer", 1, [5, 6]), ("inner", 2, [2]), ("inner", 2, [2])]


def test_calls_and_lines_are_recorded_by_default():
    trace = lg.simulate(program)
    assert calls(trace, 0) == [("program", 0, [1, 4, 8, 12]), ("waits", 1, [9])]
    assert calls(trace, -1) == LAST_STEP
    times = [(call.started_at, call.ended_at) for call in trace.calls_of(-1)]
    assert times == [(1, 5), (1, 5), (1, 3), (3, 5)]
    assert trace.notes == []


def test_it_can_be_switched_off_or_on():
    assert lg.simulate(program, stack=False).calls_of(0) == []
    for clock in ("virtual", "real"):
        with lg.Loop(clock=clock, trace=True, stack=True) as loop:
            loop.queue_microtask(program, loop)
            loop.run()
        assert calls(loop.trace, -1) == LAST_STEP


@pytest.mark.parametrize("inline", [False, True])
def test_past_its_limit_it_stops_and_says_so(inline):
    trace = lg.simulate(program, stack=3, inline=inline)
    assert calls(trace, 0) == [("program", 0, [1, 4])]
    assert calls(trace, -1) == []
    assert trace.order == lg.simulate(program).order
    assert "first 3 events" in str(trace)


@pytest.mark.parametrize("stack", [-1, 1.5, "yes"])
def test_a_bad_limit_is_refused(stack):
    with pytest.raises((TypeError, ValueError), match="stack"):
        lg.simulate(program, stack=stack)


def test_it_needs_a_recording_loop():
    with pytest.raises(ValueError, match="trace=True"):
        lg.Loop(stack=True)


def test_only_the_users_own_code_is_followed():
    Pair = namedtuple("Pair", "a b")

    @dataclass
    class Box:
        value: int

    def other_thread():
        pass

    def main(loop):
        json.dumps([Pair(1, 2), Box(3).value], indent=1)
        thread = threading.Thread(target=other_thread)
        thread.start()
        thread.join()
        lg.simulate(program)
        lg.run(program)
        loop.queues()

    assert [call.name for call in lg.simulate(main).calls_of(0)] == ["main"]


def test_an_import_is_neither_followed_nor_called_slow(tmp_path, monkeypatch):
    (tmp_path / "slow_to_import.py").write_text("import threading\nthreading.Event().wait(0.06)\n")
    monkeypatch.syspath_prepend(tmp_path)

    def main(loop):
        __import__("slow_to_import")
        namedtuple("Pair", "a b")
        loop.set_timeout(threading.Event().wait, 0, 0.06)

    began = time.perf_counter_ns()
    trace = lg.simulate(main)
    took_ns = time.perf_counter_ns() - began
    assert [call.name for call in trace.calls_of(0)] == ["main"]
    assert trace.steps[1].slow
    counted_ns = sum(trace.events[trace.steps.ends[step]].detail for step in (0, 1))
    assert counted_ns <= took_ns - 60e6


def test_an_exception_unwinds_the_stack():
    def fail():
        raise ValueError

    def main(loop):
        try:
            fail()
        except ValueError:
            program(loop)

    depths = [(call.name, call.depth) for call in lg.simulate(main).calls_of(0)]
    assert depths == [("main", 0), ("fail", 1), ("program", 1), ("waits", 2)]


def test_an_overflow_is_the_programs_own_error():
    def main(loop):
        main(loop)

    with pytest.raises(lg.ProgramError) as caught:
        lg.simulate(main)
    assert isinstance(caught.value.__cause__, RecursionError)
    assert caught.value.trace.calls_of(0)[-1].depth > 500


def test_the_source_is_kept_as_it_was_run(tmp_path):
    path = tmp_path / "quiz.py"
    for greeting in ("grüß", "hello again"):
        text = f"def main(loop):\n    print({greeting!r})\n"
        path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
        names = {}
        exec(compile(path.read_bytes(), str(path), "exec"), names)
        trace = lg.simulate(names["main"])
        path.unlink()
        assert trace.sources == {str(path): text}


@pytest.fixture
def earlier_tracer():
    tracer = sys.gettrace()
    yield
    sys.settrace(tracer)


def events_seen(run):
    seen = []

    def tracer(frame, event, _):
        if frame.f_code.co_filename == __file__:
            seen.append((frame.f_code.co_name, event, frame.f_lineno))
        return tracer

    sys.settrace(tracer)
    result = run(program)
    assert sys.gettrace() is tracer
    sys.settrace(None)
    return seen, result


@pytest.mark.usefixtures("earlier_tracer")
def test_another_trace_function_sees_all_that_it_would_have():
    seen, trace = events_seen(lg.simulate)
    assert seen == events_seen(lg.run)[0] != []
    assert calls(trace, -1) == LAST_STEP


@pytest.mark.usefixtures("earlier_tracer")
def test_a_debugger_can_start_step_and_go_on_in_a_callback():
    stops = []

    class Debugger(bdb.Bdb):
        def user_line(self, frame):
            stops.append(frame.f_locals.get("stage"))
            self.set_continue() if stops[-1] == 2 else self.set_next(frame)

    def main(loop):
        stage = 0
        Debugger().set_trace()
        stage += 1
        stage += 1
        program(loop)

    trace = lg.simulate(main)
    assert stops[-3:] == [0, 1, 2]
    assert calls(trace, -1) == LAST_STEP
    assert sys.gettrace() is None


BREAKS = """\
import loopglass as lg
def main(loop):
    answer = 41
    breakpoint()
    print("printed")
print(lg.simulate(main).output)
"""


def test_a_breakpoint_talks_to_the_user_and_not_to_the_trace():
    typed = "p answer + 1\np lg.simulate(lambda _: print('inner')).output\ncontinue\n"
    said = subprocess.check_output([sys.executable, "-c", BREAKS], input=typed, text=True)
    assert said.endswith("(Pdb) 42\n(Pdb) ['inner']\n(Pdb) ['printed']\n")


def test_a_profiler_works_beside_it():
    profile = cProfile.Profile()
    assert calls(profile.runcall(lg.simulate, program), -1) == LAST_STEP
    assert pstats.Stats(profile).get_stats_profile().func_profiles["inner"].ncalls == "2"


MEASURED = """\
import loopglass as lg
import unmeasured
def main(loop):
    def later():
        unmeasured.work()
    loop.set_timeout(later)
    if not loop:
        print("never")
print([(call.name, call.lines) for call in lg.simulate(main).calls_of(1)])
"""


@pytest.mark.parametrize("core", ["ctrace", "pytrace"])
def test_coverage_and_the_stack_are_both_whole(tmp_path, core, monkeypatch):
    for name in [name for name in os.environ if name.startswith("COVERAGE_")]:
        monkeypatch.delenv(name)  # the suite itself may be being measured
    monkeypatch.setenv("COVERAGE_CORE", core)
    (tmp_path / "measured.py").write_text(MEASURED)
    (tmp_path / "unmeasured.py").write_text("def work():\n    return 1\n")

    def coverage(*words):
        command = [sys.executable, "-m", "coverage", *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    ran = coverage("run", "--include=measured.py", "measured.py")
    assert (ran.stdout, ran.stderr) == ("[('later', [5]), ('work', [2])]\n", "")
    report = json.loads(coverage("json", "-o", "-").stdout)
    assert report["files"]["measured.py"]["missing_lines"] == [8]
