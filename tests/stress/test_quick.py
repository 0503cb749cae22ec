"""A small slice of the soak and of each scenario. `make stress` runs them at full size."""

import pytest

from tests.io.backends import new_loop
from tests.stress import scenarios, soak

SIZES = {
    "many_loops": 500,
    "open_at_once": 50,
    "on_threads": 12,
    "forks": 2,
    "exits": 3,
    "ctrl_c": 40,
}


@pytest.fixture(params=["io_uring", "epoll"])
def backend(request):
    new_loop(request.param).close()
    return request.param


@pytest.mark.parametrize("name", scenarios.FULL_SIZES)
def test_scenario(name, backend):
    ended = scenarios.in_a_process(name, backend, SIZES[name])
    assert ended.returncode == 0, ended.stderr


def test_soak(backend):
    reports = soak.soak([backend], connections=100, seconds=0.5, seed=0)
    assert reports[backend, "server"]["most open"] >= 50
    assert reports[backend, "client"]["bytes echoed"] > 100_000


@pytest.mark.parametrize("payload", [b"abd", b"acb"])
def test_the_soak_sees_a_wrong_byte(payload):
    header = soak.HEADER.pack(3, soak.zlib.crc32(b"abc"), False)
    soak.Checker().feed(header + b"abc")
    with pytest.raises(AssertionError, match="a wrong byte"):
        soak.Checker().feed(header + payload)
