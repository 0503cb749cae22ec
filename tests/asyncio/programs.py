"""Random asyncio programs, as source. Each prints a line wherever its order could show."""

import random
import sys

PRELUDE = """\
import asyncio, contextvars
variable = contextvars.ContextVar("variable", default=0)
def say(*words): print(*words, variable.get())
async def main():
    loop = asyncio.get_running_loop()
    loop.set_exception_handler(lambda _, about: "handle" in about and say("callback failed"))
    lock, gate, event = asyncio.Lock(), asyncio.Semaphore(2), asyncio.Event()
    queue, condition, future = asyncio.Queue(1), asyncio.Condition(), loop.create_future()
    tasks, handles, started = [], [], {}
"""
# Ends every task in the order made, because asyncio.run would do so in the order of a set.
ENDING = """\
    tasks.append(asyncio.create_task({root}()))
    for _ in range(60): await asyncio.sleep(0)
    await asyncio.sleep({wait})
    while not all(task.done() for task in started):
        for task in started: task.cancel()
        for _ in range(30): await asyncio.sleep(0)
    for handle in handles: handle.cancel()
    say([task.done() and (task.cancelled() or repr(task.exception())) for task in tasks])
    global print
    print = lambda *_: None
"""


class Writer:
    def __init__(self, seed, unit):
        self.random = random.Random(seed)
        self.unit = unit
        self.functions = []
        self.count = 0

    def delay(self):
        return repr(self.random.choice([0, 0, 1, 1, 2, 3, 5]) * self.unit)

    def function(self, depth):
        body = self.block(depth + 1)
        name = f"f{len(self.functions)}"
        self.functions.append(
            [f"async def {name}():", "    started[asyncio.current_task()] = 1", *body]
        )
        return name

    def block(self, depth):
        lines = [line for _ in range(self.random.randint(1, 4)) for line in self.statement(depth)]
        return [f"    {line}" for line in lines]

    def statement(self, depth):
        self.count += 1
        number, pick = self.count, self.random.choice
        is_simple = depth > 3 or self.count > 40 or self.random.random() < 0.15 * depth
        lines = self.simple(number) if is_simple else self.compound(number, depth)
        if self.random.random() < 0.4:
            caught = pick(["Exception", "Exception", "(Exception, asyncio.CancelledError)"])
            lines = ["try:", *(f"    {line}" for line in lines), f"except {caught} as error:"]
            lines.append(f"    say({number}, type(error).__name__)")
        return [*lines, f"say({number})"]

    def simple(self, number):
        delay, index = self.delay(), self.random.randrange(9)
        return self.random.choice([
            [f"await asyncio.sleep({delay})"],
            [f"await asyncio.sleep({delay})"],
            ["await asyncio.sleep(0)"],
            [f"handles.append(loop.call_soon(say, 'soon', {number}))"],
            [f"handles.append(loop.call_soon_threadsafe(say, 'safe', {number}))"],
            [f"handles.append(loop.call_later({delay}, say, 'later', {number}))"],
            [f"handles.append(loop.call_later({delay} - 9, say, 'past', {number}))"],
            [f"handles.append(loop.call_at(loop.time() + {delay}, say, 'at', {number}))"],
            ["handles.append(loop.call_soon(int, 'no number'))"],
            [f"handles.append(loop.call_later({delay}, event.set))"],
            [f"if handles: handles[{index} % len(handles)].cancel()"],
            [f"tasks[{index} % len(tasks)].cancel()"],
            [f"tasks[{index} % len(tasks)].add_done_callback(lambda _: say('done', {number}))"],
            [f"variable.set({number})"],
            ["event.set()"],
            ["event.clear()"],
            [f"await asyncio.wait_for(event.wait(), {delay})"],
            [f"await asyncio.wait_for(queue.put({number}), {delay})"],
            [f"say(await asyncio.wait_for(queue.get(), {delay}))"],
            [f"if not future.done(): future.set_result({number})"],
            [f"say(await asyncio.wait_for(asyncio.shield(future), {delay}))"],
            ["async with condition: condition.notify_all()"],
            [f"if variable.get() % 2: raise ValueError({number})"],
        ])  # fmt: skip

    def compound(self, number, depth):
        def call():
            return f"{self.function(depth)}()"

        def inside(header):
            return [header, *self.block(depth + 1)]

        def started():
            return f"tasks.append(asyncio.create_task({call()}))"

        keeps, delay = self.random.choice([True, False]), self.delay()
        until = self.random.choice(["FIRST_COMPLETED", "FIRST_EXCEPTION", "ALL_COMPLETED"])
        kinds = [
            lambda: [started()],
            lambda: [started(), started()],
            lambda: [started(), "await tasks[-1]"],
            lambda: [f"await {call()}"],
            lambda: [f"await asyncio.gather({call()}, {call()}, return_exceptions={keeps})"],
            lambda: [f"await asyncio.wait_for({call()}, {delay})"],
            lambda: [started(), "await asyncio.shield(tasks[-1])"],
            lambda: [
                *(started(), started()),
                f"done, _ = await asyncio.wait(tasks[-2:], timeout={delay}, return_when={until!r})",
                "say(len(done))",
            ],
            lambda: inside("async with lock:"),
            lambda: inside("async with gate:"),
            lambda: [started(), "async with condition: await condition.wait()"],
            lambda: [*inside("try:"), "finally:", f"    say('finally', {number})"],
        ]
        if sys.version_info >= (3, 11):
            kinds += 2 * [lambda: inside(f"async with asyncio.timeout({delay}):")]
            # A group cancels its tasks in the order of a set, so only one of them may be waiting.
            kinds += 2 * [
                lambda: [
                    "async with asyncio.TaskGroup() as group:",
                    f"    group.create_task({call()})",
                    *self.block(depth + 1),
                ]
            ]
        return self.random.choice(kinds)()


def source(seed, unit=0.01):
    """With a unit of 0 no time is waited, so even a real clock gives just one order."""
    writer = Writer(seed, unit)
    root = writer.function(-1)
    functions = "".join(f"    {line}\n" for function in writer.functions for line in function)
    return PRELUDE + functions + ENDING.format(root=root, wait=12.5 * unit)


def main_of(text):
    names = {}
    exec(compile(text, "<random program>", "exec"), names)
    return names["main"]
