"""What stands in for sys.stdout in a run."""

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
