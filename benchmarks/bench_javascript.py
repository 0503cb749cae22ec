"""JavaScript programs: how soon a snippet prints, and how many jobs run in a second."""

import itertools
import sys
import tempfile
from functools import partial
from pathlib import Path

import quickjs

import loopglass as lg
from loopglass import js
from tests.oracle.real_node import find_node

from .harness import best_wall_ms, cpu_ns_per_operation, output_of

SNIPPET = """\
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
async function first() {
  console.log("first starts");
  await second();
  console.log("first ends");
}
async function second() {
  console.log("second", { at: "once" });
}
console.log("script starts");
setTimeout(() => console.log("timeout"), 0);
setImmediate(() => console.log("immediate"));
first();
new Promise((resolve) => {
  console.log("executor");
  resolve(1);
}).then((value) => console.log("then", value));
process.nextTick(() => console.log("tick"));
Promise.all([sleep(1), sleep(2)]).then((all) => console.log(all));
console.log("script ends");
"""
# Each runs N jobs.
JOBS = {
    "Microtasks, a chain": "let n = 0; (function go() { if (n++ < N) queueMicrotask(go) })()",
    "`await`, in a loop": "(async () => { for (let n = 0; n < N; n++) await n })()",
    "An async call, awaited": "const f = async (n) => n;"
    "(async () => { for (let n = 0; n < N; n++) await f(n) })()",
    "`then`, one long chain": "let p = Promise.resolve(0);"
    "for (let n = 0; n < N; n++) p = p.then((x) => x + 1)",
    "Timers, all set at once": "for (let n = 0; n < N; n++) setTimeout(() => {}, n % 10)",
    "Port messages, a chain": "const { port1, port2 } = new MessageChannel(); let n = 0;"
    "port1.on('message', () => (++n < N ? port2.postMessage(n) : port1.close()));"
    "port2.postMessage(0)",
}
COMPUTING = {
    "A loop of 20 million iterations": "let sum = 0; for (let n = 0; n < 2e7; n++) sum += n % 3",
    "`fib(30)`": "const fib = (n) => (n < 2 ? n : fib(n - 1) + fib(n - 2)); fib(30)",
}
COUNT = 50_000
NODE_TIMING = (
    "const start = process.cpuUsage(); process.on('exit', () => {"
    "const { user, system } = process.cpuUsage(start); console.log((user + system) * 1000 / N) });"
)


def start_up(report):
    report.table("A 20-line snippet, wall ms")
    node, numbers = find_node(), itertools.count()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "snippet.js")
        path.write_text(SNIPPET)
        figures = {
            "loopglass": best_wall_ms(partial(output_of, sys.executable, "-m", "loopglass", path)),
            "Node": node and best_wall_ms(partial(output_of, node, path)),
        }
    report.row("From command to output", figures)

    def cell():  # a new text each time, so that nothing of it is cached
        lg.simulate(js.program(f"{SNIPPET}// {next(numbers)}"))._repr_html_()

    report.row("In a warm process, with the player's HTML", {"loopglass": best_wall_ms(cell)})


def jobs(report):
    report.table("Thousands of jobs per CPU second", higher_is_better=True)
    node = find_node()
    for work, source in JOBS.items():

        def with_(runner, count, source=source):
            runner(js.program(f"const N = {count}; {source}"))

        runners = {"`run`": partial(with_, lg.run), "`simulate`": partial(with_, lg.simulate)}
        costs = cpu_ns_per_operation(runners, COUNT, rounds=2)
        larger = {"`run`, 4× as many": runners["`run`"]}
        costs |= cpu_ns_per_operation(larger, 4 * COUNT, rounds=1)
        if node:
            script = f"const N = {COUNT}; {NODE_TIMING} {source}"
            costs["Node"] = min(float(output_of(node, "-e", script)) for _ in range(2))
        report.row(work, {name: 1e6 / cost for name, cost in costs.items()})


def computing(report):
    report.table("Computing, wall ms")
    for work, source in COMPUTING.items():
        program, in_function = js.program(source), f"(() => {{{source}}})()"
        figures = {
            "`simulate`": best_wall_ms(partial(lg.simulate, program)),
            "Plain QuickJS": best_wall_ms(partial(quickjs.Context().eval, in_function)),
        }
        report.row(work, figures)


def run(report):
    start_up(report)
    jobs(report)
    computing(report)
