"""What the comparisons with Node in programs/ can't show: steps, pages' scripts and memory."""

import gc
import sys

import pytest

import loopglass as lg
from loopglass import js


def simulated(source, **options):
    return lg.simulate(js.program(source), **options)


def test_each_promise_job_is_a_step_with_its_role_and_line():
    source = """async function outer() {
      await inner();
      await 0;
    }
    async function inner() { return Promise.resolve() }
    Promise.all([outer()])
      .catch(function never() {})
      .finally(function last() {})"""
    steps = [(step.label, step.role, step.location.line) for step in simulated(source).steps[1:]]
    assert steps == [
        ("adopt promise", "adopt", 5),
        ("pass through", "pass", 5),
        ("outer", "await", 2),
        ("outer", "await", 3),
        ("Promise.all", "gather", 6),
        ("pass through", "pass", 7),
        ("last", "finally", 8),
        ("after finally", "restore", 8),
        ("adopt promise", "adopt", 8),
        ("pass through", "pass", 8),
    ]


def test_a_loop_that_records_nothing_still_names_its_jobs():
    with lg.Loop() as loop:
        js.program("Promise.resolve().then(function named() {})")(loop)
        assert [entry.label for entry in loop.queues()["microtask"]] == ["named"]


def test_queued_jobs_survive_pythons_collector():
    with lg.Loop() as loop:
        js.program("(async () => Promise.resolve(3))().then((n) => (process.exitCode = n))")(loop)
        gc.collect()
        loop.run()
        assert loop.exit_status.code == 3


@pytest.mark.parametrize("host", ["node", "browser"])
def test_listeners_get_the_very_promise_that_was_rejected(host):
    source = """
    const promise = Promise.reject("why");
    const hear = (name) => (given) => console.log(name, given === promise);
    if (globalThis.process) {
      process.on("unhandledRejection", (_, given) => hear("unhandled")(given));
      process.on("rejectionHandled", hear("handled"));
    } else {
      onunhandledrejection = (event) => hear("unhandled")(event.promise);
      onrejectionhandled = (event) => hear("handled")(event.promise);
    }
    setTimeout(() => promise.catch(() => {}), 50)"""
    assert simulated(source, host=host).output == ["unhandled true", "handled true"]


def test_a_pages_script_is_global_code_even_when_strict():
    source = """"use strict"; var count = 1; let hidden = 2; async function greet() {}
    const seen = new Function("return hidden")();
    console.log(window.count, typeof window.greet, window.hidden, seen)"""
    assert simulated(source, host="browser").output == ["1 function undefined 2"]


@pytest.mark.parametrize(
    ("statement", "heard"),
    [
        ("throw thrown", "true"),
        ("const value = (() => { throw thrown })()", "true"),
        ("const { missing } = null", "TypeError"),
        ("class Child extends 3 {}", "TypeError"),
    ],
)
def test_a_page_hears_the_very_value_that_its_script_threw(statement, heard):
    listen = "addEventListener('error', ({ error }) => console.log(error.name ?? error === thrown))"
    assert simulated(f"const thrown = {{}}; {listen}; {statement}", host="browser").output == [
        heard
    ]


def test_a_failed_call_of_then_is_named():
    with pytest.raises(lg.ProgramError, match=r"value\.then is not a function"):
        simulated("const value = 1; value.then(async () => {})")


@pytest.mark.parametrize(
    "source",
    [
        "switch (1) { case 1: f = 5; case 2: f++; break; case 3: async function f() {} }",
        "switch (1) { case 1: f = null; case 2: f++; break; case 3: async function* f() {} }",
        "(async function f() { eval('f = 1') })()",
        "async function* f() { for await (var x of []) let\n{} }",
        "Set.prototype.add = () => { throw 7 }; require('events')",
        """const target = new EventTarget(); target.addEventListener("a", () => {});
        (function f() { try { f() } catch { target.dispatchEvent(new Event("a")) } })()""",
    ],
)
def test_odd_programs_end_well_as_on_node(source):
    assert simulated(f"{source}; console.log('end')").output == ["end"]


def test_a_variable_named_yield_in_async_code_is_refused():
    with pytest.raises(SyntaxError, match="variable named `yield`"):
        js.program("var yield = 1; async function f() { return [yield] }")


@pytest.mark.parametrize(
    "cycle",
    [
        "const { signal } = new AbortController(); signal.addEventListener('abort', () => signal)",
        "const promise = new Promise(() => {}); promise.then(() => promise)",
    ],
)
def test_cycles_are_freed(cycle):
    source = f"for (let n = 0; n < 7000; n++) {{ {cycle} }}; setImmediate(() => {{}})"
    with lg.Loop() as loop:
        js.program("new AbortController()")(loop)
        gc.collect()
        before = sys.getallocatedblocks()
        js.program(source)(loop)
        gc.collect()
        assert sys.getallocatedblocks() - before < 100_000  # With none freed, it is 200,000.


def test_a_listener_that_can_still_be_called_is_kept():
    source = """
    const kept = new AbortController();
    kept.signal.addEventListener("abort", () => console.log("kept", kept.signal.aborted));
    {
      const signal = AbortSignal.timeout(1);
      signal.addEventListener("abort", () => console.log("timed out", signal.aborted));
      const derived = AbortSignal.any([kept.signal]);
      derived.addEventListener("abort", () => console.log("derived", derived.aborted));
    }
    for (let n = 0; n < 5000; n++) {
      const target = new EventTarget();
      target.addEventListener("x", () => target);
    }
    setTimeout(() => kept.abort(), 50)"""
    assert simulated(source, stack=False).output == ["timed out true", "kept true", "derived true"]
