"""The core as other compilers, sanitizers and C programs see it."""

import os
import platform
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
INCLUDE = f"-I{ROOT / 'csrc'}"
SOURCES = sorted((ROOT / "csrc").rglob("*.c"))
CC = os.environ.get("CC", "cc").split()


def test_the_core_compiles_and_links_for_macos(tmp_path):
    zig = [sys.executable, "-m", "ziglang", "build-lib", "-dynamic", "-lc", "-femit-bin=core.dylib"]
    # Building Zig's own run-time libraries would take ten times as long as the core.
    zig += ["-target", "aarch64-macos", "-fno-compiler-rt", "-fno-ubsan-rt", "-fno-sanitize-c"]
    flags = ["-cflags", "-std=c11", "-D_DARWIN_C_SOURCE", "-Wall", "-Wextra", "-Werror", "--"]
    subprocess.run([*zig, INCLUDE, *flags, *SOURCES], cwd=tmp_path, check=True)
    assert (tmp_path / "core.dylib").read_bytes()[:4] == bytes.fromhex("cffaedfe")  # Mach-O


@pytest.mark.skipif(sys.platform != "linux", reason="uses setarch")
def test_the_pool_has_no_data_race(tmp_path):
    build = [*CC, "-std=c11", "-D_GNU_SOURCE", "-g1", "-pthread", "-fsanitize=thread", INCLUDE]
    sources = [*SOURCES, ROOT / "tests/c/test_io.c"]
    subprocess.run([*build, *sources, "-o", tmp_path / "test"], check=True)
    # Older sanitizers can't cope with the address randomisation of newer kernels.
    fixed_addresses = ["setarch", platform.machine(), "-R"]
    if subprocess.run([*fixed_addresses, "true"], capture_output=True).returncode:
        fixed_addresses = []
    done = subprocess.run(
        [*fixed_addresses, tmp_path / "test"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr


def test_the_c_echo_example(tmp_path):
    flags = subprocess.check_output([sys.executable, "-m", "loopglass", "--cflags", "--libs"])
    build = [*CC, ROOT / "examples/c/echo.c", *shlex.split(flags.decode())]
    subprocess.run([*build, "-o", tmp_path / "echo"], check=True)
    with subprocess.Popen([tmp_path / "echo"], stdout=subprocess.PIPE) as server:
        try:
            with socket.create_connection(("127.0.0.1", int(server.stdout.readline()))) as client:
                client.sendall(b"hello")
                client.shutdown(socket.SHUT_WR)
                assert (client.recv(99), client.recv(99)) == (b"hello", b"")
        finally:
            server.kill()
