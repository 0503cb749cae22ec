"""The command, the cell magic and the pytest plugin, with asyncio."""

import asyncio
import subprocess
import sys

import pytest

from loopglass.cli import main as command
from loopglass.cli.magic import register

pytest_plugins = ["pytester"]

SCRIPT = """\
import asyncio
async def fetch(name):
    print(await asyncio.to_thread(str, name))
async def main():
    await asyncio.gather(fetch("a"), fetch("b"))
if __name__ == "__main__":
    print("before")
    asyncio.run(main())
    print("after")
"""


def test_the_command_runs_an_unmodified_script(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    monkeypatch.setattr(sys, "argv", [])
    (script := tmp_path / "script.py").write_text(SCRIPT)
    assert command([str(script), "--quiet"]) == 0
    assert capsys.readouterr().out.split() == ["before", "a", "b", "after"]
    assert command([str(script), "--quiet", "--real"]) == 0
    assert sorted(capsys.readouterr().out) == sorted("before\na\nb\nafter\n")
    assert command([str(script), "--explore"]) == 0
    assert "2 outcomes" in capsys.readouterr().out


@pytest.mark.parametrize(
    "source",
    [
        "import asyncio as aio\naio.run(aio.sleep(3600))",
        "from asyncio import (\n  Event,\n  run, sleep)\nrun(sleep(3600))",
    ],
)
def test_the_command_knows_a_script_by_any_name_for_run(tmp_path, capsys, monkeypatch, source):
    monkeypatch.setattr(sys, "path", sys.path[:])
    monkeypatch.setattr(sys, "argv", [])
    (script := tmp_path / "script.py").write_text(source)
    assert command([str(script)]) == 0
    assert "3600000" in capsys.readouterr().out


@pytest.mark.parametrize("cell", [SCRIPT, SCRIPT.split("if __")[0] + "await main()"])
def test_the_magic_runs_inside_the_notebooks_loop(cell):
    class Shell:
        def __init__(self):
            self.user_ns = {}

        def register_magic_function(self, function, _):
            self.magic = function

    async def notebook():
        register(shell := Shell())
        return shell.magic("--host asyncio", cell)

    assert [line for line in asyncio.run(notebook()).output if len(line) == 1] == ["a", "b"]


@pytest.mark.parametrize("mode", ["strict", "auto"])
def test_the_plugin_works_beside_pytest_asyncio(pytester, mode):
    pytester.makepyfile("""
        import asyncio, pytest, pytest_asyncio
        ours = pytest.mark.loopglass(host="asyncio")

        @pytest.mark.asyncio
        async def test_theirs():
            assert type(asyncio.get_running_loop()).__module__.startswith("asyncio")

        @ours
        @pytest.mark.parametrize("hours", [1, 2])
        async def test_virtual_time(loop, hours):
            await asyncio.sleep(3600 * hours)
            assert loop.time() == 3600 * hours and loop is asyncio.get_running_loop()

        @ours
        @pytest.mark.asyncio
        @pytest.mark.every_schedule
        async def test_a_race():
            order = []
            async def work(name):
                order.append(await asyncio.to_thread(str, name))
            await asyncio.gather(work("a"), work("b"))
            assert order == ["a", "b"]

        ended = []

        @pytest.fixture
        async def period():
            return await asyncio.sleep(5, 60)

        @pytest_asyncio.fixture
        async def ticks(period):
            async def tick():
                while True:
                    queue.put_nowait(await asyncio.sleep(period, "tick"))
            queue, ticking = asyncio.Queue(), asyncio.create_task(tick())
            yield queue
            ended.append((ticking.done(), await asyncio.sleep(1, "later")))

        @ours
        async def test_async_fixtures(ticks, loop):
            assert (await ticks.get(), loop.time()) == ("tick", 65)

        def test_they_were_torn_down():
            assert ended == [(False, "later")]

        @pytest_asyncio.fixture(scope="module", loop_scope="module")
        async def shared():
            pass

        @ours
        async def test_a_shared_one(shared):
            pass
    """)
    options = "-o", f"asyncio_mode={mode}", "-o", "asyncio_default_fixture_loop_scope=function"
    plugins = "-p", "loopglass.pytest_plugin", "-p", "pytest_asyncio.plugin"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        result = pytester.runpytest(*plugins, *options)
    result.assert_outcomes(passed=5, failed=2)
    result.stdout.fnmatch_lines(["*fixture 'shared' has scope='module'*"])
    result.stdout.fnmatch_lines(["*fails under the schedule 'completion*"])


def test_asyncio_is_imported_only_when_needed_and_a_simulation_needs_no_ssl():
    program = (
        "import sys, loopglass; assert 'asyncio' not in sys.modules; sys.modules['ssl'] = None\n"
        "import asyncio\n"
        "print(loopglass.simulate(lambda: asyncio.sleep(2), host='asyncio').ended_at)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "2000.0\n"
