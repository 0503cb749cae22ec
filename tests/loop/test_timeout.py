"""One step that never returns."""

import gc
import io
import re
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import loopglass as lg
from loopglass.cli import main as command
from loopglass.running import timeouts

SOON = 0.06


@pytest.fixture(scope="module", autouse=True)
def processor_time_only():
    """However busy the machine, only a step's own spinning reaches the timeout."""
    lg.simulate(lg.js.program("console.log(setTimeout(Date), require('worker_threads').Worker)"))
    lg.simulate(lambda loop: loop.Worker(print))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(timeouts, "_BUSY_SHARE", 1)
        gc.freeze()  # Collecting all that the other tests have made can take longer than SOON.
        yield
        gc.unfreeze()


def spin(loop):
    while True: pass  # fmt: skip  # noqa: E701


def waits_for_a_timer(loop):
    done = []
    loop.set_timeout(done.append, 10, True)
    while not done: pass  # fmt: skip  # noqa: E701


def backtracks(loop):
    re.match("(a+)+$", "a" * 60 + "!")


def swallows(loop):
    while True:
        try:
            spin(loop)
        except:  # noqa: E722
            continue


def gives_up(loop):
    try:  # noqa: SIM105
        spin(loop)
    except BaseException:
        pass


def in_a_worker(loop):
    loop.Worker(waits_for_a_timer).on("error", print)


def complaint(run, main, timeout=SOON, **options):
    with pytest.raises(lg.Runaway, match="one step was still running after") as raised:
        run(main, timeout=timeout, **options)
    assert raised.value.trace.steps
    return str(raised.value)


@pytest.mark.parametrize(
    ("main", "line"),
    [
        (spin, "while True: pass"),
        (waits_for_a_timer, "while not done: pass"),
        (backtracks, "re.match("),
        (swallows, "while True: pass"),
        (gives_up, "while True: pass"),
        (in_a_worker, "while not done: pass"),
    ],
)
def test_python_is_stopped_at_its_line(main, line):
    tracer = sys.gettrace()
    assert re.search(
        rf"at test_timeout.py:\d+\..*\n    {re.escape(line)}", complaint(lg.simulate, main)
    )
    assert sys.gettrace() is tracer
    assert sys.platform == "win32" or signal.getitimer(signal.ITIMER_VIRTUAL) == (0, 0)


REGEX = "/^(a+)+$/.test('a'.repeat(60) + '!')"


@pytest.mark.parametrize(
    "line",
    [
        "let done; setTimeout(() => done = true); while (!done) {}",
        "for (;;) try { for (;;); } catch {}",
        f"try {{ {REGEX} }} catch {{}}",
    ],
)
def test_javascript_is_stopped_at_its_line(line):
    text = complaint(lg.simulate, lg.js.program(f"console.log(1);\n\n{line}\nconsole.log(2);"))
    assert "at program.js:3." in text and text.endswith(line)


def test_a_library_that_works_for_javascript_is_not_taken_for_its_line():
    source = "const { realpathSync } = require('fs');\nfor (;;) realpathSync('.');"
    for _ in range(5):
        assert "at program.js:" in complaint(lg.simulate, lg.js.program(source))


def test_a_few_slow_calls_are_stopped_without_a_signal_or_the_engines_hook(monkeypatch):
    monkeypatch.setattr(timeouts, "_SIGNAL", None)
    monkeypatch.setattr("loopglass.js._interrupts._hook_setter", lambda: None)
    line = "for (let i = 0; i < 200; i++) pbkdf2Sync('a', `${i}`, 100000, 8, 'sha256');"
    program = lg.js.program(f"const {{ pbkdf2Sync }} = require('crypto');\n{line}")
    assert "at program.js:" in complaint(lg.simulate, program)


def test_a_javascript_worker_is_stopped():
    source = "new (require('worker_threads').Worker)('while (true) {}', { eval: true });"
    # Starting the worker's engine is part of the step, and must not be what takes too long.
    assert complaint(lg.simulate, lg.js.program(source), timeout=0.5).endswith("while (true) {}")


def test_ctrl_c_stops_a_javascript_regular_expression():
    program = lg.js.program(f"try {{ {REGEX} }} catch {{}}")
    lg.run(lg.js.program(""))
    earlier = signal.signal(signal.SIGPROF, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_PROF, SOON)
            lg.run(program)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, earlier)


@pytest.mark.parametrize("main", [spin, swallows, REGEX])
def test_off_the_main_thread(main):
    program, line = (lg.js.program(main), main) if main == REGEX else (main, "while True: pass")
    with ThreadPoolExecutor(1) as pool:
        assert line in pool.submit(complaint, lg.explore, program).result()


@pytest.mark.parametrize("main", [spin, in_a_worker])
def test_without_threads_or_signals(main, monkeypatch):
    monkeypatch.setattr(timeouts, "HAS_THREADS", False)
    monkeypatch.setattr(timeouts, "_SIGNAL", None)
    assert ": pass" in complaint(lg.explore, main)


def test_a_search_names_the_schedule_that_hangs():
    def main(loop):
        seen = []
        loop.set_immediate(seen.append, 1)
        loop.set_timeout(lambda: seen or spin(loop), 0)

    assert "under the schedule" in complaint(lg.explore, main)
    assert "while True" in complaint(
        lambda *_, **given: lg.check_prediction(spin, [], **given), None
    )


def test_it_is_for_one_step_and_not_for_the_run():
    def main(loop):
        end = time.process_time() + 3 * SOON
        timer = loop.set_interval(lambda: time.process_time() > end and loop.clear_interval(timer))

    with lg.Loop(clock="virtual", timeout=2 * SOON) as loop:
        main(loop)
        loop.run()
        assert loop.now > 1


@pytest.mark.parametrize("is_terminal", [True, False])
def test_a_terminal_is_told_of_a_busy_line(is_terminal, monkeypatch):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(timeouts, "_NOTICE_SECONDS", 1e-9)

    def main(loop):
        end = time.process_time() + 0.5  # The watchdog may be in an earlier test's long sleep.
        while time.process_time() < end:
            pass

    monkeypatch.setattr(timeouts, "_LOOK_SECONDS", 0.005)
    lg.simulate(main)
    assert len(re.findall(r"busy for .* at test_timeout.py:\d+", screen.getvalue())) == is_terminal


def test_the_command(tmp_path, capsys):
    (tmp_path / "spin.js").write_text("while (true) {}")
    assert command([str(tmp_path / "spin.js"), "--timeout", str(SOON)]) == 1
    assert "at spin.js:1." in (said := capsys.readouterr().err) and "raise --timeout" in said


def test_refusals():
    for given, error in (0, ValueError), (float("nan"), ValueError), ("1", TypeError):
        with pytest.raises(error, match="timeout"):
            lg.simulate(spin, timeout=given)
    with pytest.raises(ValueError, match="timeout= is for a simulation"):
        lg.run(spin, timeout=30)
    assert lg.simulate(print, timeout=None).steps
