"""The scheduling work, through loopglass's public API. Each function is a program."""

from typing import Any

from loopglass import Loop


def nothing() -> None:
    pass


def chain(loop: Loop, count: int, queue: str) -> None:
    enqueue = getattr(loop, queue)

    def link() -> None:
        nonlocal count
        count -= 1
        if count:
            enqueue(link)

    enqueue(link)


def burst(loop: Loop, count: int, queue: str) -> None:
    enqueue = getattr(loop, queue)
    for _ in range(count):
        enqueue(nothing)


def countdown(loop: Loop, count: int) -> None:
    def count_down() -> None:
        nonlocal count
        count -= 1

    for _ in range(count):
        loop.queue_microtask(count_down)


def timers(loop: Loop, count: int, delays_ms: list[int]) -> None:
    for index in range(count):
        loop.set_timeout(nothing, delays_ms[index % len(delays_ms)])


def cleared_timers(loop: Loop, count: int) -> None:
    for _ in range(count):
        loop.clear_timeout(loop.set_timeout(nothing, 1000))


async def promises(loop: Loop, count: int) -> None:
    for _ in range(count):
        promise, resolve, _reject = loop.Promise.with_resolvers()
        loop.queue_microtask(resolve, 1)
        await promise


async def coroutines(loop: Loop, count: int) -> Any:
    async def work() -> int:
        await loop.Promise.resolve()
        return 1

    return await loop.Promise.all([loop.spawn(work()) for _ in range(count)])
