import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PROGRAM = """\
def main(loop):
    loop.set_timeout(print, 20, "café", label="later")
    print("now")
"""


def loopglass(*arguments):
    command = [sys.executable, "-m", "loopglass", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


@pytest.fixture
def program(tmp_path):
    def write(source, encoding="utf-8", newline="\n"):
        path = tmp_path / "mon programme é.py"
        path.write_text(source, encoding=encoding, newline=newline)
        return path

    return write


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_it_prints_the_output_and_then_the_steps(program, encoding, newline):
    result = loopglass(program(PROGRAM, encoding, newline))
    lines = result.stdout.splitlines()
    assert (result.returncode, lines[:3]) == (0, ["now", "café", ""])
    assert lines[-1].split()[:5] == ["1", "20", "timers", "timer", "later"]


def test_real_uses_the_real_clock(program):
    lines = loopglass(program(PROGRAM), "--real").stdout.splitlines()
    assert lines[:3] == ["now", "café", ""]
    assert float(lines[-1].split()[1]) > 20


def test_a_failing_program_shows_its_steps_and_its_own_traceback(program):
    result = loopglass(program("def main(loop):\n    loop.next_tick(lambda: 1 / 0)\n"))
    assert result.returncode == 1
    assert "next_tick" in result.stdout
    assert "ZeroDivisionError" in result.stderr
    assert "loopglass/loop/" not in result.stderr


@pytest.mark.parametrize(
    ("source", "status", "message"),
    [
        (None, 2, "No such file"),
        ("x = 1", 2, "def main(loop)"),
        ("def main(:", 1, "SyntaxError"),
        ("def main(loop): raise SystemExit(3)", 3, ""),
    ],
)
def test_bad_files_and_early_exits(program, tmp_path, source, status, message):
    result = loopglass(program(source) if source else tmp_path / "missing.py")
    assert result.returncode == status
    assert message in result.stderr


def test_a_c_program_links_with_the_printed_flags(tmp_path):
    flags = shlex.split(loopglass("--cflags", "--libs").stdout)
    source = ROOT / "examples/c/order.c"
    subprocess.run(["cc", "-std=c11", source, "-o", tmp_path / "order", *flags], check=True)
    printed = subprocess.check_output([tmp_path / "order"], text=True).splitlines()
    assert printed == ["5 queued", "tick", "microtask", "promise", "immediate", "timeout"]


def test_importing_loads_nothing_slow():
    script = (
        "import sys; before = set(sys.modules); import loopglass; print(*set(sys.modules) - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "loopglass.loop" in loaded
    assert not {"typing", "re", "enum", "asyncio", "json", "ssl", "dataclasses"} & set(loaded)
