"""A small slice of the soak, the fuzzers and each scenario. `make stress` runs them whole."""

import sys

import pytest

from tests.io.backends import new_loop
from tests.stress import rewriter, scenarios, soak, traces

SIZES = {
    "many_loops": 500,
    "open_at_once": 50,
    "on_threads": 12,
    "forks": 2,
    "exits": 3,
    "ctrl_c": 40,
}
ASYNCIO_SIZES = {"many_loops": 200, "on_threads": 8, "forks": 2, "exits": 2}
if sys.version_info >= (3, 11):  # Before that, Ctrl-C may land inside asyncio's own code.
    ASYNCIO_SIZES["ctrl_c"] = 20


@pytest.fixture(params=["io_uring", "epoll"])
def backend(request):
    new_loop(request.param).close()
    return request.param


@pytest.mark.parametrize("name", SIZES)
def test_scenario(name, backend):
    ended = scenarios.in_a_process(name, backend, SIZES[name])
    assert ended.returncode == 0, ended.stderr


@pytest.mark.parametrize("name", ASYNCIO_SIZES)
def test_scenario_on_asyncio(name):
    ended = scenarios.in_a_process(f"asyncio_{name}", "auto", ASYNCIO_SIZES[name])
    assert ended.returncode == 0, ended.stderr


def test_a_rewritten_program_does_what_it_does_on_plain_quickjs():
    assert [fault for seed in range(27) if (fault := rewriter.fault_of(seed))] == []
    assert rewriter.counts["run"] > 18


def test_a_damaged_trace_is_refused_or_can_be_viewed():
    seeds = [*range(72), 6838]  # The last has a time at the very end of 64 bits.
    assert [fault for seed in seeds if (fault := traces.fault_of(seed))] == []
    assert min(traces.counts["refused"], traces.counts["opened"]) > 15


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
