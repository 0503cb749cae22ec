"""Past each limit of docs/limits.md comes a refusal, in little memory and CPU time."""

import os
import resource
import subprocess
import sys

import pytest

import loopglass as lg

CAP_BYTES = 1 << 30
CAP_CPU_SECONDS = 60  # only so that a limit that is missed ends
PRELUDE = """
import gzip, itertools, loopglass as lg
loop, page = lg.Loop(clock="virtual"), lg.Loop("browser", "virtual")
def idle(loop): pass
def doubling(loop): loop.next_tick(doubling, loop), loop.next_tick(doubling, loop)
def read(loop): return loop.fs.read_file("big")
def nested(): return __import__("functools").reduce(lambda inner, _: [inner], range(10**5), [])
def fetching(handler, **options):
    async def main(loop):
        server = loop.http.listen(handler)
        response = await loop.fetch(server.url, **options)
        raise SystemExit(f"status {response.status} {len(await response.bytes())}")
    lg.run(main)
"""
SPARSE_FILE = "open('big', 'wb').truncate(2**31); "
REFUSALS = {
    "loop.advance(4e12 + 1)": "ValueError: advance() must be from 0 to 4,000,000,000,000 ms",
    "loop.block(4e12); loop.block(1)": "OverflowError: the clock can't go past",
    "page.post_task(int, delay=2**31)": "ValueError",
    "lg.Loop('browser', refresh_rate=1001)": "ValueError: refresh_rate",
    "lg.Loop('browser', frame_cost=3_600_001)": "ValueError: frame_cost must be at most",
    "lg.Loop(pool_size=1025)": "ValueError: pool_size must be from 1 to 1,024",
    "lg.Loop(max_events=2**32)": "ValueError: max_events must be from 1 to 4,294,967,295",
    "lg.simulate(idle, max_steps=2**32)": "ValueError: max_steps must be from 1 to 4,294,967,295",
    "lg.simulate(idle, stack=2**32)": "ValueError: stack must be from 1 to 4,294,967,295",
    "lg.simulate(doubling)": "Runaway",
    "lg.explore(idle, jitter=1001)": "ValueError: jitter must be from 0 to 1,000",
    "lg.explore(idle, max_runs=10**9 + 1)": "ValueError: max_runs must be from 1 to",
    "lg.sweep(dict, a=itertools.count())": "ValueError: a sweep has at most 1,000,000 runs",
    "lg.sweep(dict, a=range(10**5), b=range(10**5))": "ValueError: a sweep has at most",
    "lg.cluster(idle, workers=1025)": "ValueError: workers must be from 1 to 1,024",
    "loop.net.listen(int, port=65536)": "ValueError: the port must be from 0 to 65535",
    SPARSE_FILE + "lg.run(read)": "read_file() takes up to 2 GiB",
    SPARSE_FILE + "lg.run(read, backend='poll')": "read_file() takes up to 2 GiB",
    SPARSE_FILE + "lg.simulate(read)": "read_file() takes up to 2 GiB",
    "lg.run(lambda loop: loop.fs.read_file('/dev/zero'))": "Cannot allocate memory: '/dev/zero'",
    "lg.simulate(lambda loop: loop.Worker(idle).post_message(nested()))": "nested so deeply",
    "loop.MessageChannel().port1.post_message(nested())": "RecursionError",
    "open('t', 'w').write('[' * 10**7); lg.Trace.load('t')": "not a loopglass trace",
    "lg.simulate(lg.js.program('(function f() { f() })()'))": "RangeError",
    "fetching(lambda _, r: r.end(), headers={'a': 'b' * 16384})": "status 431",
    "fetching(lambda q: q.bytes(), method='PUT', body=bytes(2**24 + 1))": "status 413",
    "fetching(lambda _, r: r.write_head(200, {'a': 'b' * 2**16}).end())": "over 65,536 bytes",
    "fetching(lambda _, r: r.write_head(302, {'location': '/'}).end())": "after 20 times",
    "fetching(lambda _, r: r.write_head(200, {'content-length': 2**30 + 1}).write('a'))": (
        "over max_body_bytes"
    ),
    "fetching(lambda _, r: r.write_head(200, {'content-encoding': 'gzip'})"
    ".end(gzip.compress(bytes(2**22)) * 512), max_body_bytes=2**24)": "over max_body_bytes",
}


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_CPU_SECONDS, CAP_CPU_SECONDS))


@pytest.mark.parametrize("code", REFUSALS)
def test_a_limit_refuses(code, tmp_path):
    ended = subprocess.run(
        [sys.executable, "-c", PRELUDE + code],
        cwd=tmp_path,
        env={**os.environ, "MALLOC_ARENA_MAX": "1"},  # each arena reserves 64 MiB of addresses
        preexec_fn=cap,
        capture_output=True,
        text=True,
        timeout=100,
    )
    assert ended.returncode == 1, ended.stderr
    assert REFUSALS[code] in ended.stderr.rpartition("Traceback (most")[2]


@pytest.mark.parametrize(
    ("host", "delay", "due"),
    [("node", 2**31, 1), ("browser", 2**31, 0), ("browser", 2**32 + 5, 5)],
)
def test_a_delay_past_the_limit_does_what_it_does_in_the_engine(host, delay, due):
    trace = lg.simulate(lambda loop: loop.set_timeout(int, delay), host=host)
    assert round(trace.steps[-1].started_at) == due
