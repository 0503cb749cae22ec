"""The browser host beside the Node host, its tree, and its simulation beside Chromium."""

import shutil
from functools import partial

import loopglass as lg
from tests.chromium.chunks import CHAINS, real_chunks, simulated_chunks
from tests.chromium.engine import Chromium

from .harness import Report, compile_c, cpu_ns_per_operation, output_of

HOSTS = ("browser", "node")
ELEMENTS = 200_000
APPENDS = f"""
    const start = performance.now();
    for (let i = 0; i < {ELEMENTS}; i++) document.body.appendChild(document.createElement("div"));
    const script = performance.now() - start;
    requestAnimationFrame(() => {{
      const frame = performance.now();
      setTimeout(() => console.log(script, performance.now() - frame));
    }});"""


def nothing(*_):
    pass


def burst(names, loop, count):
    schedule = getattr(loop, names[loop.host == "node"])
    for _ in range(count):
        schedule(nothing)


def chain(names, loop, count):
    schedule = getattr(loop, names[loop.host == "node"])

    def again():
        nonlocal count
        count -= 1
        if count:
            schedule(again)

    schedule(again)


def timers(loop, count):
    for index in range(count):
        loop.set_timeout(nothing, 1 + index % 10)


def messages(loop, count):
    here, there = loop.MessageChannel()

    def again(event):
        here.post_message(event.data - 1) if event.data else there.close()

    there.onmessage = again
    here.post_message(count)


def appends(loop, count):
    document = loop.document
    for _ in range(count):
        document.body.append_child(document.create_element("div"))


def clicks(loop, count):
    button = loop.document.body.append_child(loop.document.create_element("button"))
    button.add_event_listener("click", nothing)
    for _ in range(count):
        button.click()


WORK = {
    "microtasks": partial(burst, ["queue_microtask"] * 2),
    "microtask chain": partial(chain, ["queue_microtask"] * 2),
    "zero timers": partial(burst, ["set_timeout"] * 2),
    "timers, ten delays": timers,
    "post_task / set_immediate": partial(burst, ["post_task", "set_immediate"]),
    "the same, as a chain": partial(chain, ["post_task", "set_immediate"]),
    "message chain": messages,
}


def on_host(host, work, count, how=lg.run):
    how(lambda loop: work(loop, count), host=host)


def against_node(report):
    report.table("CPU ns per callback, real clock")
    times = [float(word) for word in output_of(compile_c("browser_tasks.c"), 1_000_000).split()]
    titles = ["microtasks", "zero timers", "tasks / immediates", "the same, as a chain"]
    for title, browser, node in zip(titles, times[::2], times[1::2], strict=True):
        report.row(f"C: {title}", {"browser": browser, "node": node}, "node")
    for title, work in WORK.items():
        contenders = {host: partial(on_host, host, work) for host in HOSTS}
        report.row(f"Python: {title}", cpu_ns_per_operation(contenders, 100_000), "node")


def tree(report):
    report.table("CPU ns per operation on the tree")
    for title, work, count in [
        ("elements made and appended", appends, ELEMENTS // 10),
        ("elements made and appended", appends, ELEMENTS),
        ("scripted clicks", clicks, ELEMENTS // 10),
    ]:
        figures = cpu_ns_per_operation(
            {
                "run": partial(on_host, "browser", work),
                "simulate": partial(on_host, "browser", work, how=lg.simulate),
            },
            count,
            3,
        )
        report.row(f"{count:,} {title}", figures)


def against_reality(report):
    def row(title, simulated, real):
        report.row(title, {"simulated": simulated, "Chromium": real})

    report.table("The simulation beside Chromium, the fastest of several runs")
    with Chromium() as chromium:
        for name in CHAINS:
            frames, took = min((real_chunks(chromium, name) for _ in range(5)), key=sum)
            row(f"40 chunks of 5 ms by {name}: frames", simulated_chunks(name)[0], frames)
            row(f"40 chunks of 5 ms by {name}: ms", simulated_chunks(name)[1], took)
        real = min(([*map(float, line.split())] for [line] in chromium.run([APPENDS] * 5)), key=sum)
    simulated = lg.simulate(lambda loop: appends(loop, ELEMENTS), host="browser").stats.long_tasks
    for title, task, took in zip(("script", "frame"), simulated, real, strict=True):
        row(f"{ELEMENTS:,} appends: ms of {title}", task.duration, took)


def run(report: Report) -> None:
    against_node(report)
    tree(report)
    if shutil.which("chromium"):
        against_reality(report)
