"""JavaScript programs in the rest of the package: traces, errors, files and experiments."""

import pickle
import signal
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

import loopglass as lg
from loopglass import js
from loopglass.js import _engine

QUIZ = """\
setTimeout(function later() { console.log("timer") });
async function work() {
  helper();
  await null;
  console.log("resumed");
}
const helper = () => console.log("helped");
Promise.reject()
  .then(function skipped() {}, function caught() {})
  .then(() => {});
work();
"""
RACE = "setTimeout(() => console.log('timer')); setImmediate(() => console.log('immediate'))"


def output(source, **options):
    return lg.simulate(js.program(source), **options).output


def failure(source, **options):
    with pytest.raises(lg.ProgramError) as caught:
        output(source, **options)
    return caught.value.__cause__


def command(path, *arguments):
    words = [sys.executable, "-m", "loopglass", path, *arguments]
    return subprocess.run(words, capture_output=True, encoding="utf-8", timeout=60)


@pytest.mark.parametrize("host", ["node", "browser"])
def test_steps_have_javascripts_names_and_lines(host):
    trace = lg.simulate(js.program(QUIZ, filename="quiz.js"), host=host)
    assert [(step.label, str(step.location)) for step in trace.steps] == [
        ("script", "quiz.js:1"),
        ("caught", "quiz.js:9"),
        ("work", "quiz.js:4"),
        ("(anonymous)", "quiz.js:10"),
        ("later", "quiz.js:1"),
    ]
    calls = [(call.name, call.depth) for call in trace.calls_of(0)]
    assert calls == [("script", 0), ("work", 1), ("helper", 2)]
    assert trace.sources == {"quiz.js": QUIZ}
    assert "microtask" in str(trace.why("work", "later"))


def test_explore_and_check_prediction():
    race = js.program(RACE + "; console.log(Date.now() - new Date() < 2, Date.now())")
    outputs = sorted(outcome.output[1:] for outcome in lg.explore(race, costs=False).outcomes)
    assert {tuple(lines) for lines in outputs} == {("immediate", "timer"), ("timer", "immediate")}
    assert lg.check_prediction(js.program(RACE), ["timer", "immediate"])
    assert not lg.check_prediction(js.program(QUIZ), ["helped", "timer", "resumed"])


def test_each_run_starts_afresh_on_any_thread():
    program = js.program("globalThis.runs = (globalThis.runs ?? 0) + 1; console.log(runs)")
    outputs = [lg.simulate(program).output, lg.simulate(pickle.loads(pickle.dumps(program))).output]
    thread = threading.Thread(target=lambda: outputs.append(lg.simulate(program).output))
    thread.start()
    thread.join()
    assert outputs == [["1"]] * 3


def test_reading_the_virtual_clock_costs_a_microsecond():
    source = """
    const end = Date.now() + 3; let readings = 2;
    while (Date.now() < end) readings++;
    setTimeout(() => console.log(readings, new Date() - end), 60_000)"""
    assert output(source) == ["3000 60000"]


@pytest.mark.parametrize(
    ("source", "line"),
    [("let a;\nlet a;", 2), ("f(\n\n1 2)", 3), ("await 0;\nimport x from 'x';\n}", 3), ("`\n", 1)],
)
def test_a_syntax_error_gives_its_line(source, line):
    with pytest.raises(SyntaxError) as caught:
        js.program(source)
    assert (caught.value.filename, caught.value.lineno) == ("program.js", line)


@pytest.mark.parametrize(
    ("source", "line", "message"),
    [
        ("function f() {\n  await g();\n}", 2, "await is only valid in async functions"),
        ("await 0;\n[].map((x) => {\n  f(await x)\n})", 3, "await is only valid"),
        ("function f() {\n  for await (x of y);\n}", 2, "await is only valid"),
        ("async function f() {\n  await g(1 2);\n}", 2, "Unexpected number"),
        ("f(() => {\n  g();\n", 2, "unexpected end of input"),
        ("if (x) return;\nf(", 2, "unexpected end of input"),
        ("f();\n}\ng();\n", 2, "'}'"),
    ],
)
def test_common_slips_are_named(source, line, message):
    with pytest.raises(SyntaxError, match=message) as caught:
        js.program(source)
    assert caught.value.lineno == line


def test_a_worker_ends_with_its_exit_code():
    source = """new Worker("process.exitCode = 3", { eval: true }).on("exit", console.log)"""
    assert lg.simulate(js.program(source)).output == ["3"]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("async function f() {\n await 0; throw new RangeError('no') }\nf()", "f (program.js:2)"),
        ("setTimeout(() => { throw { code: 7 } })", "Uncaught { code: 7 }"),
        ("Promise.reject('\\0é')", "Uncaught '\\x00é'"),
        ("await Promise.reject(new Error('top'))", "Error: top"),
        ("require('dgram')", "'dgram' is not supported"),
        ("import 'node:child_process'", "'child_process' is not supported"),
        ("import { watch } from 'fs'; watch()", "fs.watch, which is not supported"),
        ("const { watch } = require('fs');\nwatch()", "fs.watch, which is not supported"),
        ("require('http').createServer().on('connection', Object)", "'connection' event is not"),
        ("require('fs').createReadStream('a', { fd: 1 })", "option 'fd' of a file stream is not"),
        ("process.kill(1)", "process.kill, which is not supported"),
        ("new WebSocket('ws://x')", "WebSocket is not supported"),
        ("document.body", "document belongs to the browser host"),
        ("new Function('}')", "SyntaxError"),
        ("require('./nowhere')", "Cannot find module './nowhere'"),
    ],
)
def test_errors_name_their_cause(source, text):
    error = failure(source)
    assert isinstance(error, js.JavaScriptError)
    assert text in str(error)
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


def test_a_page_names_what_it_lacks():
    assert "belongs to the Node host" in str(failure("setImmediate(() => {})", host="browser"))
    assert "element.scrollTop" in str(failure("document.body.scrollTop = 10", host="browser"))


def test_a_runaway_is_named():
    with pytest.raises(lg.Runaway, match=r"again \(program.js:1\).*starves hungry"):
        source = "(function again() { queueMicrotask(again) })(); setTimeout(function hungry() {})"
        output(source, max_steps=100)


@pytest.mark.parametrize(
    "source",
    [
        "for (;;) try { while (true); } catch {} finally { continue }",
        "(function f() { try { f() } finally { f() } })()",
        "(async () => { for (;;) await 0 })().catch(() => {})",
        "eval('do {} while (1)')",
        "const t = new EventTarget(); t.addEventListener('x', () => { for (;;); });"
        "t.dispatchEvent(new Event('x'))",
    ],
)
def test_endless_code_yields_to_ctrl_c(source):
    earlier = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    program = js.program(source)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
            lg.run(program)
    finally:
        signal.signal(signal.SIGVTALRM, earlier)


@pytest.mark.parametrize(
    "source",
    [
        "function f() { Promise.resolve().then(); f() }",
        "function f() { try { f() } catch (error) { console.log(error.name) } }",
        "const t = new EventTarget(), fire = () => t.dispatchEvent(new Event('x'));"
        "function f(n = 2000) { n ? f(n - 1) : fire() }; t.addEventListener('x', () => f())",
    ],
)
@pytest.mark.parametrize("stack_bytes", [0, 1 << 20])
def test_endless_recursion_never_crashes(source, stack_bytes):
    report = "process.on('uncaughtException', (error) => console.log(error.name));"
    program, outputs = js.program(f"{report} {source}; f(); throw new RangeError()"), []
    earlier = threading.stack_size(stack_bytes)
    thread = threading.Thread(target=lambda: outputs.extend(lg.simulate(program).output))
    thread.start()
    threading.stack_size(earlier)
    thread.join()
    assert set(outputs) == {"RangeError"}


def test_a_synchronous_read_blocks_for_the_files_latency():
    source = "console.log(require('fs').readFileSync('a', 'utf8'), Math.round(performance.now()))"
    assert output(source, files={"a": "é"}, latency={"a": 30}) == ["é 30"]


def test_what_the_program_drops_is_released():
    source = """(async () => {
      for (let n = 0; n < 10000; n++) await new Promise((resolve) => setImmediate(resolve));
    })()"""
    with lg.Loop() as loop:
        js.program(source)(loop)
        before = sys.getallocatedblocks()
        loop.run()
        assert sys.getallocatedblocks() - before < 10_000


@pytest.mark.parametrize("suffix", [".js", ".mjs"])
def test_the_command_runs_files_as_people_save_them(tmp_path, suffix):
    path = tmp_path / f"größe{suffix}"
    lines = ["#!/usr/bin/env node", "console.log(`é", "b`)", "setTimeout(() => null.x)"]
    path.write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    result = command(path)
    assert (result.returncode, result.stdout[:4]) == (1, "é\nb\n")
    assert result.stderr.startswith("TypeError: Cannot read properties of null")
    assert f"größe{suffix}:4" in result.stderr


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("process.exitCode = 3", 3),
        ("setInterval(process.exit, 1, 4)", 4),
        ("f(", 1),
        ("await new Promise(() => {})", 13),
    ],
)
def test_the_commands_status(tmp_path, source, status):
    (tmp_path / "a.js").write_text(source)
    assert command(tmp_path / "a.js").returncode == status


def test_without_the_extra_the_error_gives_the_install_command(tmp_path):
    (tmp_path / "a.js").write_text("")
    script = "import sys; sys.modules['_quickjs'] = None; import loopglass.__main__"
    words = [sys.executable, "-c", script, tmp_path / "a.js"]
    result = subprocess.run(words, capture_output=True, text=True)
    assert result.returncode == 2
    assert "pip install quickjs-ng tree-sitter tree-sitter-javascript" in result.stderr


def test_the_cell_magic():
    from loopglass.cli.magic import register

    class Shell:
        user_ns = None

        def register_magic_function(self, function, kind):
            self.magic = function

    register(shell := Shell())
    trace = shell.magic("--js --host browser", "await 0\nrequestAnimationFrame(function draw() {})")
    assert (trace.steps[-1].label, trace.steps[-1].location.line) == ("draw", 3)


def test_loading_the_runtime_does_not_make_a_step_slow(monkeypatch):
    """The wait stands for a slow machine, and real_ns for what the step is let off."""
    compiled, discounts = _engine._runtime_bytecode, []
    program = js.program("new EventTarget()")

    def slowly(name):
        threading.Event().wait(0.06 * (name == "events"))
        return compiled(name)

    monkeypatch.setattr(_engine, "_runtime_bytecode", slowly)
    core = SimpleNamespace(lg_discount_ns=lambda _, real_ns: discounts.append(real_ns))
    core.lgpy_real_ns = _engine.lib.lgpy_real_ns
    monkeypatch.setattr(_engine, "lib", core)
    lg.simulate(program)
    assert max(discounts) >= 60_000_000
