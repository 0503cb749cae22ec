import re
import subprocess
import sys

TESTS = """
import asyncio
import random

import pytest

@pytest.fixture
def seen(loop):
    seen = []
    loop.set_timeout(seen.append, 0, "timeout")
    loop.set_immediate(seen.append, "immediate")
    return seen

async def test_async(loop):
    await loop.sleep(3_600_000)
    assert loop.now == 3_600_000

@pytest.mark.loopglass(host="browser")
def test_options(loop):
    assert loop.host == "browser"

@pytest.mark.every_schedule
def test_fresh_fixtures(loop, seen):
    loop.run()
    assert sorted(seen) == ["immediate", "timeout"]

@pytest.mark.every_schedule
async def test_race(loop, seen):
    await loop.sleep(5)
    assert seen == ["immediate", "timeout"]

@pytest.mark.loopglass(schedule="slip1")
def test_replay(loop, seen):
    loop.run()
    assert seen == ["timeout", "immediate"]

@pytest.mark.loopglass(until=5)
async def test_cut_short(loop):
    await loop.sleep(10)

@pytest.mark.every_schedule
def test_no_loop():
    pass

runs = []

@pytest.mark.every_schedule
def test_flaky(loop):
    runs.append(1)
    assert len(runs) > 1

@pytest.mark.every_schedule
def test_skip_then_failure(loop, seen):
    loop.run()
    if seen[0] == "immediate":
        pytest.skip()
    assert False

@pytest.mark.every_schedule
def test_xfail_then_failure(loop, seen):
    loop.run()
    if seen[0] == "immediate":
        pytest.xfail()
    assert False

@pytest.mark.every_schedule
def test_skip_then_pass(loop, seen):
    loop.run()
    if seen[0] == "immediate":
        pytest.skip()

@pytest.mark.skip
@pytest.mark.every_schedule
def test_always_skipped(loop):
    pass

@pytest.mark.xfail(strict=True)
@pytest.mark.every_schedule
def test_known_race(loop, seen):
    loop.run()
    assert seen[0] == "immediate"

class TestInstances:
    @pytest.fixture(autouse=True)
    def prepared(self):
        self.calls = getattr(self, "calls", 0) + 1

    @pytest.mark.every_schedule
    def test_fresh(self, loop, seen):
        loop.run()
        assert self.calls == 1

@pytest.mark.every_schedule
def test_parts(loop, seen, subtests):
    loop.run()
    with subtests.test("order"):
        assert seen[0] == "immediate"

@pytest.mark.loopglass(timeout=0.05)
def test_spinning(loop):
    loop.set_timeout(lambda: [None for _ in iter(int, 1) if False])
    loop.run()

numbers = set()

@pytest.mark.every_schedule
def test_steady(loop, seen):
    loop.run()
    numbers.add(random.random())
    assert len(numbers) == 1

@pytest.mark.every_schedule
@pytest.mark.loopglass(host="asyncio")
async def test_among_many():
    first, *others = (asyncio.ensure_future(asyncio.to_thread(int)) for _ in range(12))
    await asyncio.gather(*others)
    assert first.done()

@pytest.mark.every_schedule(max_runs=2)
def test_incomplete(loop, seen):
    loop.run()
"""


def run_pytest(folder, *arguments):
    (folder / "test_it.py").write_text(TESTS)
    command = [sys.executable, "-m", "pytest", "-rA", "--tb=short", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout


def test_the_fixture_and_the_markers(tmp_path):
    (tmp_path / "conftest.py").write_text('pytest_plugins = ["loopglass.pytest_plugin"]')
    printed = run_pytest(tmp_path)
    failed = re.findall(r"^(?:FAILED|ERROR) test_it.py::\w*:*test_(\w+)", printed, re.M)
    first = ["among_many", "cut_short", "flaky", "no_loop", "parts", "race"]
    assert sorted(failed) == [*first, "skip_then_failure", "spinning", "xfail_then_failure"], (
        printed
    )
    assert re.search(r"fails under the schedule 'late\d+'", printed)
    assert "PASSED test_it.py::test_skip_then_pass" in printed
    assert "1 skipped, 1 xfailed" in printed
    assert printed.count("SUBFAILED[order]") == 1 and "contains 1 failed subtest" in printed
    assert "fails under the schedule 'slip1'" in printed
    assert "nondeterministic" in printed
    assert "one step was still running after 0.05 s at test_it.py" in printed
    assert "every_schedule is not complete" in printed


def test_it_stays_out_of_other_projects(tmp_path):
    assert "fixture 'loop' not found" in run_pytest(tmp_path, "-k", "options")
