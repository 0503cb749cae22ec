"""What stands in for sys.stdout in a run."""

import gc
import io
import sys
import weakref
from contextlib import redirect_stdout
from unittest import mock

import pytest

import loopglass as lg


def test_it_acts_as_a_stream_and_is_put_back():
    def main(loop):
        assert sys.stdout.write("a\n\nb") == 4
        assert sys.stdout.getvalue() == "" and weakref.ref(sys.stdout)() is sys.stdout
        with mock.patch.object(sys.stdout, "write"):
            print("hidden")
        with pytest.raises(TypeError, match="must be str, not bytes"):
            sys.stdout.writelines(["é\nc", b"d", "e"])
        assert lg.simulate(lambda _: print("inner")).output == ["inner"]
        print("!")

    with redirect_stdout(io.StringIO()) as stream:
        assert lg.simulate(main).output == ["a", "", "bé", "c!"]
        assert sys.stdout is stream


def test_one_that_was_never_used_can_be_inspected():
    def nest(depth):
        lg.simulate(lambda loop: depth and nest(depth - 1))

    nest(1)
    gc.unfreeze()  # conftest.py has hidden older objects from get_objects()
    lists = (one for one in gc.get_objects() if type(one) is list)
    idle = [one[-1] for one in lists if one and type(one[-1]).__name__ == "PrintRouter"]
    assert idle and not any(hasattr(router, "missing") for router in idle)


def test_one_that_stands_in_for_itself_is_an_error():
    kept = []
    lg.simulate(lambda loop: kept.append(sys.stdout))
    overflows = pytest.raises(lg.ProgramError, match="RecursionError")
    with redirect_stdout(weakref.proxy(kept[0])), overflows:
        lg.simulate(lambda loop: sys.stdout.flush())
    lg.simulate(lambda loop: None)


def test_lines_may_outlive_their_loop():
    with lg.Loop(clock="virtual", trace=True) as loop:
        output = loop.recording.output
    del loop
    output.write("late\n")
    assert output.lines == ["late"]
