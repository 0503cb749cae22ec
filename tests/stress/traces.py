"""A damaged trace is refused, or every view of it works: python -m tests.stress.traces"""

import asyncio
import functools
import json
import random
import resource
import signal
import tempfile
import traceback
from collections import Counter
from pathlib import Path

import loopglass as lg
from loopglass.binding.hosts import HOSTS
from tests.stress import fuzzing
from tests.trace import programs

SAVED = Path(programs.__file__).with_name("saved")
ODD_NUMBERS = [0, 1, 2, 3, 5, 11, 40, 255, 2**31, 2**32 - 1, 2**62, 2**63 - 1, -1, -(2**63)]
ODD_TEXTS = ["", "\0\ud800", "\n", "<lambda>\n", "node_modules/", "a/node_modules/@b/", "real"]
ODD_VALUES = [*ODD_NUMBERS, *ODD_TEXTS, 10**30, 1.5, None, True, [], {}, [[]], {"time_ns": []}]
SCRIPT = """
setTimeout(() => console.log("timer"));
const never = setInterval(() => clearInterval(never), 2);
Promise.all([Promise.reject(1).catch(async () => await 2)]).finally(() => console.log("all"));
globalThis.process?.stdout.write("no newline");
if (globalThis.TaskController) {
  const controller = new TaskController();
  scheduler.postTask(() => requestAnimationFrame(Object), { signal: controller.signal, delay: 3 });
  controller.setPriority("background");
}
"""
counts = Counter()


async def tasks():
    slow = asyncio.ensure_future(asyncio.sleep(9))
    await asyncio.gather(asyncio.sleep(0.001), asyncio.to_thread(print, "thread"))
    slow.cancel()


def on_the_real_clock():
    with lg.Loop(trace=True, stack=True) as loop:
        loop.queue_work(int).then(lambda: loop.set_immediate(int))
        loop.run()
        return loop.trace


MAKERS = [
    programs.node_trace,
    programs.page_trace,
    on_the_real_clock,
    lambda: lg.simulate(tasks, host="asyncio"),
    lambda: programs.traced(programs.everything, host="node10", policy=lambda ready: ready[-1]),
    lambda: lg.simulate(lg.js.program(SCRIPT), seed=1),
    lambda: lg.simulate(lg.js.program(SCRIPT), host="firefox"),
    SAVED / "version-1.json",
    SAVED / "version-2.json",
]


@functools.cache
def sound_text(number):
    if isinstance(MAKERS[number], Path):
        return MAKERS[number].read_text()
    with tempfile.TemporaryDirectory() as folder:
        MAKERS[number]().save(path := Path(folder, "trace.json"))
        return path.read_text()


def damage_event(document, chance):
    block = chance.choice(document["loops"])["events"][0]
    column = chance.choice(list(block.values()))
    at = chance.randrange(len(column))
    column[at] = chance.choice(
        [chance.choice(ODD_NUMBERS), chance.choice(column), chance.randrange(20), column[at] + 1]
    )


def damage_all_of_a_kind(document, chance):
    block = chance.choice(document["loops"])["events"][0]
    wanted, name = chance.choice(block["kind"]), chance.choice(list(block))
    number = chance.choice(ODD_NUMBERS)
    pairs = zip(block["kind"], block[name], strict=True)
    block[name] = [number if kind == wanted else old for kind, old in pairs]


def cut_events(document, chance):
    block = chance.choice(document["loops"])["events"][0]
    kept = 1 + chance.randrange(len(block["kind"]))
    block.update({name: column[:kept] for name, column in block.items()})


def change_host(document, chance):
    loop = chance.choice(document["loops"])
    loop.update(host=chance.choice(list(HOSTS)), rules={})


def change_loops(document, chance):
    document["loops"] = chance.choices(document["loops"], k=chance.randint(1, 3))


def damage_member(document, chance):
    holder, key = document["loops"], chance.randrange(len(document["loops"]))
    while isinstance(holder[key], dict | list) and holder[key] and chance.random() < 0.9:
        holder = holder[key]
        key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    alike = [value for value in ODD_VALUES if type(value) is type(holder[key])]
    holder[key] = chance.choice(chance.choice([alike or ODD_VALUES, ODD_VALUES]))


def damaged(seed):
    chance = random.Random(seed)
    document = json.loads(sound_text(seed % len(MAKERS)))
    kinds = [damage_event, damage_all_of_a_kind, cut_events, change_host, change_loops]
    for damage in chance.choices(kinds, [8, 3, 1, 2, 1], k=chance.randrange(3)):
        damage(document, chance)
    if chance.random() < 0.4:
        damage_member(document, chance)
    content = bytearray(json.dumps(document).encode())
    if chance.random() < 0.1:
        at = chance.randrange(len(content))
        content[at : at + chance.randrange(3)] = chance.choice([b"", b"9", b"-", b"\xff", b'"'])
    return content


def look_at(trace, chance):
    steps = range(len(trace.steps))
    start = chance.choice(steps or [0])
    trace.to_html(start=start), trace.to_svg(), trace.to_perfetto(), trace.show()._repr_html_()
    str(trace), trace.table(fold=True), repr(trace.stats), trace.messages, trace.order
    for at in steps:
        repr((trace.steps[at], trace.queues_at(at), trace.queues_after(at), trace.tasks_after(at)))
        trace.calls_of(at), trace.output_of(at), trace.why(chance.choice(steps), at)
    for worker in trace.workers:
        look_at(worker, chance)


def fault_of(seed, with_pandas=False):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trace.json")
        path.write_bytes(damaged(seed))
        try:
            try:
                trace = lg.Trace.load(path)
            except lg.TraceFileError as error:
                counts["refused"] += 1
                return None if "trace.json is " in str(error) else str(error)
            counts["opened"] += 1
            look_at(trace, random.Random(seed))
            if with_pandas:
                trace.to_dataframe()
            trace.save(path)
            lg.Trace.load(path)
        except Exception:
            return traceback.format_exc(-2)
    return None


def within_bounds(seed):
    signal.setitimer(signal.ITIMER_VIRTUAL, 10)
    return fault_of(seed, with_pandas=seed % 10 == 0)


def hung(*_):
    raise TimeoutError("it took over 10 s")


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    signal.signal(signal.SIGVTALRM, hung)
    fuzzing.main(__doc__, within_bounds)
