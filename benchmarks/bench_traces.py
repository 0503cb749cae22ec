"""What recording costs, and how long a trace takes to save, load and export."""

import json
import sys
import tempfile
from pathlib import Path

import loopglass as lg

from .harness import Report, cpu_ns_per_operation, output_of

STEPS = 100_000
MILLION_STEPS = """
import loopglass as lg
from benchmarks.bench_traces import callbacks
trace = lg.simulate(callbacks(999_999))
trace.steps[-1]
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def callbacks(count):
    def main(loop):
        def again(left):
            if left:
                loop.set_immediate(again, left - 1)

        again(count)

    return main


def helpers(count):
    async def main(loop):
        async def helper():
            await loop.Promise.resolve()

        for _ in range(count):
            await helper()

    return main


def spawned(count):
    async def main(loop):
        async def work(number):
            await loop.sleep(number % 7)

        await loop.Promise.all([work(number) for number in range(count)])

    return main


def arithmetic(count):
    def main(loop):
        total = 0
        for number in range(count):
            total += number

    return main


def quiz(loop):
    loop.set_timeout(lambda: print("timeout"), 0)
    loop.Promise.resolve().then(lambda _: print("promise"))
    print("script")


def python_tracer(frame, event, argument):
    return python_tracer


def _under_settrace(main):
    sys.settrace(python_tracer)
    try:
        lg.simulate(main, stack=False, inline=True)
    finally:
        sys.settrace(None)


def _recording(report):
    ways = {
        "default": lg.simulate,
        "`inline=True`": lambda main: lg.simulate(main, inline=True),
        "and `stack=False`": lambda main: lg.simulate(main, stack=False, inline=True),
        "that, under an empty `sys.settrace`": _under_settrace,
    }
    works = [
        ("Callback", callbacks, STEPS),
        ("Awaited helper", helpers, 10_000),
        ("Coroutine in `Promise.all`", spawned, 10_000),
        ("Iteration of a `for` loop", arithmetic, 500_000),
    ]
    report.table("`simulate`, in ns of CPU time for each")
    for name, program, count in works:
        contenders = {way: lambda n, r=run, p=program: r(p(n)) for way, run in ways.items()}
        report.row(name, cpu_ns_per_operation(contenders, count, rounds=3))
    contenders = {way: lambda n, r=run: [r(quiz) for _ in range(n)] for way, run in ways.items()}
    report.row("Whole three-line quiz", cpu_ns_per_operation(contenders, 300, rounds=3))


def _reading(report, path):
    report.table("A trace, in ms of CPU time")
    rows = {}
    for count in (20, STEPS):
        trace = lg.simulate(callbacks(count - 1))
        trace.save(path)
        document = json.loads(path.read_text())
        works = {
            "`save`": lambda _, t=trace: t.save(path),
            "`json.dumps` of the same": lambda _, d=document: json.dumps(d),
            "`Trace.load`": lambda _: lg.Trace.load(path),
            "`json.loads` of the same": lambda _: json.loads(path.read_bytes()),
            "`to_perfetto`": lambda _, t=trace: t.to_perfetto(),
            "`to_dataframe`": lambda _, t=trace: t.to_dataframe(),
            "`list(trace.steps)`": lambda _, t=trace: list(t.steps),
            "`queues_at(-1)`": lambda _, t=trace: t.queues_at(-1),
            "`why(1, -1)`": lambda _, t=trace: t.why(1, -1),
        }
        for name, ns in cpu_ns_per_operation(works, 1, rounds=3).items():
            rows.setdefault(name, {})[f"{count:,} steps"] = ns / 1e6
    for name, figures in rows.items():
        report.row(name, figures)


def run(report: Report) -> None:
    _recording(report)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace.json")
        _reading(report, path)
        report.table("Size")
        report.row(f"File of {STEPS:,} steps", {"MB": path.stat().st_size / 1e6})
    if sys.platform == "linux":
        peak_kib = int(output_of(sys.executable, "-c", MILLION_STEPS))
        report.row("Peak memory of a process that records a million", {"MB": peak_kib * 1024 / 1e6})
