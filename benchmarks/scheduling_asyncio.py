"""The same work for any asyncio loop. Each coroutine returns once all of it has run."""

import asyncio
from asyncio import AbstractEventLoop
from typing import Any

from .scheduling_loopglass import nothing


async def chain(loop: AbstractEventLoop, count: int, queue: str) -> None:
    done = loop.create_future()
    enqueue = loop.call_soon

    def link() -> None:
        nonlocal count
        count -= 1
        if count:
            enqueue(link)
        else:
            done.set_result(None)

    enqueue(link)
    await done


async def burst(loop: AbstractEventLoop, count: int, queue: str) -> None:
    enqueue = loop.call_soon
    for _ in range(count):
        enqueue(nothing)
    await asyncio.sleep(0)


async def countdown(loop: AbstractEventLoop, count: int) -> None:
    def count_down() -> None:
        nonlocal count
        count -= 1

    for _ in range(count):
        loop.call_soon(count_down)
    await asyncio.sleep(0)


async def timers(loop: AbstractEventLoop, count: int, delays_ms: list[int]) -> None:
    delays = [delay / 1000 for delay in delays_ms]
    for index in range(count):
        loop.call_later(delays[index % len(delays)], nothing)
    await asyncio.sleep(max(delays) + 0.001)


async def cleared_timers(loop: AbstractEventLoop, count: int) -> None:
    for _ in range(count):
        loop.call_later(1, nothing).cancel()
    await asyncio.sleep(0)


async def promises(loop: AbstractEventLoop, count: int) -> None:
    for _ in range(count):
        future = loop.create_future()
        loop.call_soon(future.set_result, 1)
        await future


async def coroutines(loop: AbstractEventLoop, count: int) -> Any:
    async def work() -> int:
        await asyncio.sleep(0)
        return 1

    return await asyncio.gather(*[loop.create_task(work()) for _ in range(count)])
