"""Past each limit of docs/limits.md comes a refusal, in little memory and CPU time."""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

import loopglass as lg
from tests.oracle.real_node import find_node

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


# These share one process, since loading the JavaScript engine takes longer than any of them.
MORE_PRELUDE = """
import asyncio, os, pathlib, time
from loopglass.cli import main as command
def js(source, name="a.js", **options): return lg.js.program(source, filename=name, **options)
def html(source): lg.simulate(js(source, "a.html"), host="browser")
def burst(call): return lambda loop: [getattr(loop, call)(int) for _ in range(10_005)]
def on_asyncio(main, **options): lg.simulate(main, host="asyncio", **options)
async def spin():
    while True: await asyncio.sleep(0)
def grade(name, text=None):
    if text: pathlib.Path(name).write_text(text)
    pathlib.Path("q.py").write_text("def main(loop): print(1)")
    command(["grade", "q.py", name])
def folder_of(count, size):
    os.mkdir("class")
    for number in range(count): open(f"class/{number}.txt", "wb").truncate(size)
    return "class"
"""
MORE_REFUSALS = {
    "js(' ' * (2**24 + 1))": "a.js is over 16 MiB",
    "js(' ' * (2**24 + 1), 'a.ts')": "a.ts is over 16 MiB",
    "js(' ' * (2**24 + 1), 'a.html')": "a.html is over 16 MiB",
    "lg.js.load('/dev/zero')": "is over 16 MiB",
    "command(['/dev/zero', '--as', 'py'])": "is over 16 MiB",
    "open('b.js', 'wb').truncate(2**31); lg.simulate(js('require(`./b.js`)'))": "is over 16 MiB",
    "lg.simulate(js('eval(`;`.repeat(2 ** 24 + 1))'))": "the code for eval is over 16 MiB",
    "js('[' * 10**5 + ']' * 10**5)": "nested too deeply",
    "js('namespace a {' * 2000 + '}' * 2000, 'a.ts')": "nested too deeply",
    "html('<div>' * 511)": "nested over 512 deep",
    "html('<script></script>' * 1001)": "over 1,000 scripts",
    "js('', click=itertools.repeat('p@1'))": "at most 10,000 clicks",
    "js('', click='p@1000000000000')": "a click is a selector and a time",
    "lg.Rules('node', least_delay=60_001)": "least_delay must be from 0 to 60,000",
    "lg.Rules('node', microtask_budget=2**32)": "must be from 1 to 4,294,967,295",
    "lg.Rules('browser', clamp_after=7)": "clamp_after must be from 0 to 6",
    "lg.simulate(burst('set_immediate'), policy=min)": "at most 10,000 ready entries",
    "lg.simulate(burst('queue_work'), pool_policy=min)": "at most 10,000 ready entries",
    "lg.compare(idle, hosts=itertools.repeat('node'))": "at most 100 hosts",
    "loop.at(4e12 + 1, int)": "at() must be from 0 to 4,000,000,000,000 ms",
    "loop.queue_work(int, duration=lambda: 5e12)": "duration must be from 0 to 4,000,000,000,000",
    "on_asyncio(spin, max_steps=1000)": "still going after 1,000 steps",
    "on_asyncio(lambda: asyncio.sleep(5e9))": "deadlock",
    "on_asyncio(lambda: asyncio.to_thread(time.sleep, 5e9))": "must be from 0 to 4,000,000,000,000",
    "grade('a.csv', 'student,answer' + '\\ns,1' * 100_001)": "over 100,000 answers",
    "grade('a.csv', 'student,answer\\ns,' + '1' * 1_000_001)": "over 1,000,000 characters",
    "open('b.csv', 'wb').truncate(2**31); grade('b.csv')": "over 100,000,000 bytes",
    "grade(folder_of(101, 10**6))": "over 100,000,000 bytes in all",
}
EACH_IN_TURN = """
import contextlib, io, json, sys
for code in json.load(sys.stdin):
    with open("said", "w") as said, contextlib.redirect_stderr(said):
        with contextlib.redirect_stdout(said):
            try: exec(code)
            except BaseException as error: print(error)
    print(json.dumps(open("said").read()[:1000]), flush=True)
"""


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (CAP_BYTES, CAP_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_CPU_SECONDS, CAP_CPU_SECONDS))


def run_capped(code, folder, given=None):
    return subprocess.run(
        [sys.executable, "-c", PRELUDE + code],
        cwd=folder,
        input=given,
        env={**os.environ, "MALLOC_ARENA_MAX": "1"},  # each arena reserves 64 MiB of addresses
        preexec_fn=cap,
        capture_output=True,
        text=True,
        timeout=100,
    )


@pytest.mark.parametrize("code", REFUSALS)
def test_a_limit_refuses(code, tmp_path):
    ended = run_capped(code, tmp_path)
    assert ended.returncode == 1, ended.stderr
    assert REFUSALS[code] in ended.stderr.rpartition("Traceback (most")[2]


def test_the_limits_of_programs_and_their_options_refuse(tmp_path):
    ended = run_capped(MORE_PRELUDE + EACH_IN_TURN, tmp_path, json.dumps([*MORE_REFUSALS]))
    assert ended.returncode == 0, ended.stderr
    said = dict(zip(MORE_REFUSALS, map(json.loads, ended.stdout.splitlines()), strict=True))
    assert {code: text for code, text in said.items() if MORE_REFUSALS[code] not in text} == {}


def test_a_page_may_be_nested_right_up_to_the_limit():
    html = "<div>" * 509 + "<script>console.log(document.querySelectorAll('div').length)</script>"
    assert lg.simulate(lg.js.program(html, filename="a.html"), host="browser").output == ["509"]


@pytest.mark.skipif(not find_node(), reason="needs Node")
def test_a_playground_link_past_the_limit_is_not_read():
    links = Path(__file__).parents[2] / "playground/page/links.js"
    code = """for (const size of [999_996, 999_997]) {
      const { source, fault } = readLink(`#js=${"1".repeat(size)}`);
      console.log(fault ?? source.length);
    }"""
    command = [find_node(), "--input-type=module", "-e", links.read_text("utf-8") + code]
    printed = subprocess.check_output(command, text=True).splitlines()
    assert printed == ["999996", "This link has over 1,000,000 characters."]


@pytest.mark.parametrize(
    ("host", "delay", "due"),
    [("node", 2**31, 1), ("browser", 2**31, 0), ("browser", 2**32 + 5, 5)],
)
def test_a_delay_past_the_limit_does_what_it_does_in_the_engine(host, delay, due):
    trace = lg.simulate(lambda loop: loop.set_timeout(int, delay), host=host)
    assert round(trace.steps[-1].started_at) == due
