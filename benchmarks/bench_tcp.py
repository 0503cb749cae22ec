"""TCP on loopback: the server's CPU time and memory under one C client."""

import os
import re
import resource
import socket
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.oracle.real_node import find_node

from .harness import HERE, compile_c, output_of, serving

CORE = HERE.parent / "csrc"
MANY = 10_000
ROUNDS = 3
PINNED_RUNS = 7
USUAL_LOADS = {
    "64 connections, 1 KiB": ("echo", 64, 1024, 40_000),
    "A new connection each time": ("churn", 1500),
}
OTHER_LOADS = {
    "1 connection, 1 KiB": ("echo", 1, 1024, 5000),
    "64 connections, 64 KiB": ("echo", 64, 65536, 4000),
    "10,000 connections, 1 KiB": ("echo", MANY, 1024, 20_000),
}


def commands(style):
    def python(name):
        return [sys.executable, "-m", "benchmarks.tcp_servers", name, style]

    found = {"loopglass": python("io_uring"), "on epoll": python("epoll")}
    found["uvloop"] = python("uvloop")
    if node := find_node():
        found["Node"] = [node, HERE / "io.cjs", style]
    return found


def best_ns(client, servers, *load):
    """The servers take turns, so that noise hits all alike."""
    best = dict.fromkeys(servers, float("inf"))
    for _ in range(ROUNDS):
        for name, server in servers.items():
            best[name] = min(best[name], float(output_of(client, *server, *load)))
    return best


def memory_kib(pid, field):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def idle_bytes(pid, port):
    def connect():
        client = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
        client.sendall(b"x")
        client.recv(1)

    with ExitStack() as stack:
        for _ in range(500):
            connect()
        before = memory_kib(pid, "VmRSS")
        for _ in range(MANY):
            connect()
        return (memory_kib(pid, "VmRSS") - before) * 1024 / MANY


def echo_rows(report, client, style, loads, in_c):
    with serving(commands(style) | in_c) as servers:
        for work, load in loads.items():
            if MANY in load:
                del servers["bare io_uring"]  # it has no answer to running out of buffers
            figures = {name: ns / 1000 for name, ns in best_ns(client, servers, *load).items()}
            report.row(f"{work}, {style}", figures, against="uvloop")


@contextmanager
def pinned(core):
    """The processes that start meanwhile stay on that core."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def wall_clock_rows(report, client, in_c):
    """The runs are sorted by our lead, and a row is one run of each server."""
    *_, server_core, client_core = sorted(os.sched_getaffinity(0))
    load = USUAL_LOADS["64 connections, 1 KiB"]
    with pinned(server_core), serving(commands("callbacks") | in_c) as servers, pinned(client_core):
        runs = [
            {
                name: float(output_of(client, "wall", port, *load)) / 1000
                for name, (_, port) in servers.items()
            }
            for _ in range(PINNED_RUNS)
        ]
    runs.sort(key=lambda run: run["uvloop"] / run["loopglass"])
    for title, index in ("worst", 0), ("median", PINNED_RUNS // 2), ("best", -1):
        report.row(f"64 connections, 1 KiB, callbacks: the {title} run", runs[index], "uvloop")


def run(report):
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    client = compile_c("tcp_client.c")
    in_c = {
        "C API": [compile_c("../examples/c/echo.c")],
        "bare io_uring": [compile_c("tcp_bare.c", f"-I{CORE}", str(CORE / "io/real/ring.c"))],
    }
    report.table("TCP echo: µs of the server's CPU for each request")
    echo_rows(report, client, "callbacks", USUAL_LOADS | OTHER_LOADS, in_c)
    echo_rows(report, client, "await", USUAL_LOADS, {})

    report.table("TCP echo: wall-clock µs for each request, server and client on a core each")
    wall_clock_rows(report, client, in_c)

    report.table("Sending 1 GiB over TCP with back-pressure")
    with serving(commands("source")) as servers:
        before = {name: memory_kib(pid, "VmHWM") for name, (pid, _) in servers.items()}
        times = best_ns(client, servers, "drain", 0)
        report.row("CPU, ms", {name: ns / 1e6 for name, ns in times.items()}, against="uvloop")
        for server in servers.values():
            output_of(client, *server, "drain", 100)
        grown = {
            name: memory_kib(pid, "VmHWM") - before[name] for name, (pid, _) in servers.items()
        }
        report.row("Growth of peak memory with a slow reader, KiB", grown)

    report.table("An idle connection: bytes outside the kernel")
    for style in "callbacks", "await":
        with serving(commands(style)) as servers:
            report.row(style, {name: idle_bytes(*server) for name, server in servers.items()})
