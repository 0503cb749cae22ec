import subprocess
import sys
import sysconfig

import pytest

FOUR_LOOPS = """
import loopglass as lg
from concurrent.futures import ThreadPoolExecutor

def main(loop):
    def again(left):
        if left:
            loop.set_immediate(again, left - 1)
    again(200_000)

with ThreadPoolExecutor(4) as pool:
    list(pool.map(lg.run, [main] * 16))
"""


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)


def test_it_refuses_to_run_without_the_gil():
    result = python("-c", "import sys; sys._is_gil_enabled = lambda: False; import loopglass")
    assert "ImportError: loopglass needs the GIL" in result.stderr


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python has a GIL")
def test_a_loop_on_each_of_four_threads():
    result = python("-c", FOUR_LOOPS)
    assert result.returncode == 0, result.stderr
