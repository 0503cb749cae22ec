import runpy
import sys
from statistics import median

import pytest

from tests.installs import ROOT


@pytest.fixture
def run(tmp_path, monkeypatch):
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    monkeypatch.setattr(plt, "show", lambda: plt.close("all"))
    monkeypatch.chdir(tmp_path)

    def run(name):
        rows = runpy.run_path(str(ROOT / f"examples/experiments/{name}.py"))["rows"]
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert [row["error"] for row in rows if row["error"]] == []
        return rows

    return run


def test_small_chunks_cost_time_and_large_ones_frames(run):
    rows = {row["chunk"]: row for row in run("chunk_size")}
    assert rows[100]["frames a second"] > 55 > 10 > rows[10_000]["frames a second"]
    assert rows[10]["total time (ms)"] > 5 * rows[10_000]["total time (ms)"]


def test_latency_falls_to_the_jobs_own_time_as_the_pool_grows(run):
    rows = run("pool_size")

    def tail(threads):
        return median(row["99th percentile (ms)"] for row in rows if row["threads"] == threads)

    assert tail(3) > tail(4) > tail(6) > tail(12) == pytest.approx(30, abs=0.1)


@pytest.mark.skipif(sys.platform != "linux", reason="epoll is Linux's")
def test_back_ends_are_measured_at_each_number_of_connections(run):
    rows = [row for row in run("backends") if row["backend"] == "epoll"]
    assert {row["connections"] for row in rows} == {1, 4, 16, 64, 256}
    assert all(row["CPU µs per round trip"] > 0 for row in rows)


def test_a_small_budget_keeps_frames_alive(run):
    rates = {row["budget"]: row["frames a second"] for row in run("microtask_budget")}
    assert rates[100] > 55 > 10 > rates[10_000]


def test_shortest_job_first_cuts_the_mean_wait(run):
    rows = [row for row in run("pool_policies") if row["load"] == 0.85]
    first_come = [row for row in rows if row["policy"] == "first come"]
    shortest = [row for row in rows if row["policy"] == "shortest first"]
    assert len(first_come) == 5
    for before, after in zip(first_come, shortest, strict=True):  # Each pair had the same jobs.
        assert after["mean wait (ms)"] < before["mean wait (ms)"]
        assert after["long jobs' wait (ms)"] > before["long jobs' wait (ms)"]
