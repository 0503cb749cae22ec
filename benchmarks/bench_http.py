"""The HTTP server under wrk, and fetch, beside aiohttp on uvloop and Node. Linux only."""

import asyncio
import re
import sys
from pathlib import Path

import aiohttp
import uvloop

import loopglass as lg
from tests.oracle.real_node import find_node

from .harness import HERE, Report, cpu_ns_per_operation, node, output_of, serving

ROUNDS = 2
WORK = {
    "hello, 64 connections": ("/", "-c64"),
    "hello, 1 connection": ("/", "-c1"),
    "hello, 900 connections": ("/", "-c900"),
    "reads and sets headers": ("/headers", "-c64"),
    "a connection per request": ("/", "-c16", "-H", "Connection: close"),
    "1 MiB body": ("/large", "-c8"),
}


def _cpu_us(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1000


def _load(pid: int, url: str, *options: str) -> tuple[float, float]:
    """The server's CPU µs for each request, and requests a second."""
    before = _cpu_us(pid)
    words = output_of("wrk", "-t1", "-d1s", *options, url)
    found = re.search(r"(\d+) requests in.*Requests/sec: *([\d.]+)", words, re.DOTALL)
    assert found and "Non-2xx" not in words, words
    return (_cpu_us(pid) - before) / int(found[1]), float(found[2])


def _fetch_with_loopglass(url: str, count: int, at_once: int) -> None:
    async def fetch_many(loop: lg.Loop) -> None:
        for number in range(count // at_once):
            await (await loop.fetch(url.format(number))).bytes()

    lg.run(lambda loop: loop.Promise.all(loop.spawn(fetch_many(loop)) for _ in range(at_once)))


async def _fetch_with_aiohttp(url: str, count: int, at_once: int) -> None:
    async def fetch_many() -> None:
        for number in range(count // at_once):
            await (await session.get(url.format(number))).read()

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(fetch_many() for _ in range(at_once)))


def _time_fetch(url: str, count: int, at_once: int) -> dict[str, float | None]:
    """A "{}" in the URL stands for the number of the request."""
    contenders = {
        "loopglass": lambda count: _fetch_with_loopglass(url, count, at_once),
        "aiohttp": lambda count: uvloop.run(_fetch_with_aiohttp(url, count, at_once)),
    }
    times = cpu_ns_per_operation(contenders, count, ROUNDS)
    nodes = node("http_fetch.cjs", url, count, at_once)
    return {name: ns / 1000 for name, ns in times.items()} | {"Node": nodes and float(nodes)}


def run(report: Report) -> None:
    python = (sys.executable, HERE / "http_servers.py")
    commands = {
        "loopglass": (*python, "plain"),
        "`async def`": (*python, "async"),
        "on epoll": (*python, "epoll"),
        "aiohttp": (*python, "aiohttp"),
    }
    if path := find_node():
        commands["Node"] = (path, HERE / "http_server.cjs")
    with serving(commands) as started:
        servers = {name: (pid, f"http://127.0.0.1:{port}") for name, (pid, port) in started.items()}
        report.table("Server CPU µs per HTTP request, under wrk")
        rates = {}
        for work, (resource, *options) in WORK.items():
            rounds = [
                {name: _load(pid, url + resource, *options) for name, (pid, url) in servers.items()}
                for _ in range(ROUNDS)
            ]
            report.row(work, {name: min(r[name][0] for r in rounds) for name in servers}, "aiohttp")
            rates[work] = {name: max(r[name][1] for r in rounds) for name in servers}
        report.table("HTTP requests a second, in the same runs", higher_is_better=True)
        report.row(*next(iter(rates.items())), "aiohttp")

        report.table("Client CPU µs per fetch")
        url = servers["loopglass"][1]
        report.row("hello, one at a time", _time_fetch(url, 3200, 1), "aiohttp")
        report.row("the same, each a new URL", _time_fetch(url + "/items/{}", 3200, 1), "aiohttp")
        report.row("hello, 32 at a time", _time_fetch(url, 3200, 32), "aiohttp")
        report.row("1 MiB body", _time_fetch(f"{url}/large", 200, 1), "aiohttp")
