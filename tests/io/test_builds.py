"""The core as other compilers, sanitizers and C programs see it."""

import os
import platform
import re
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


def test_what_is_particular_to_windows_compiles(tmp_path):
    """The rest is standard C, as the next test shows."""
    names = ["platform/windows/*.c", "platform/sockets.c", "io/real/*.c"]
    sources = [source for name in names for source in (ROOT / "csrc").glob(name)]
    zig = [sys.executable, "-m", "ziglang", "build-lib", "-lc", "-femit-bin=core.lib"]
    zig += ["-target", "x86_64-windows-gnu", "-fno-compiler-rt", "-fno-ubsan-rt", "-fno-sanitize-c"]
    flags = ["-cflags", "-std=c11", "-Wall", "-Wextra", "-Werror", "--"]
    subprocess.run([*zig, INCLUDE, *flags, *sources], cwd=tmp_path, check=True)
    assert b"WSAPoll" in (tmp_path / "core.lib").read_bytes()


def test_a_simulation_needs_no_operating_system(tmp_path):
    flags = ["-std=c11", "-DLG_SIMULATION_ONLY", "-DLG_CHECKED", "-Wall", "-Werror", INCLUDE]
    sources = [*SOURCES, ROOT / "tests/c/simulation_alone.c"]
    built = subprocess.run(
        [*CC, *flags, "-H", *sources, "-lm", "-o", tmp_path / "test"],
        capture_output=True,
        text=True,
    )
    assert built.returncode == 0, built.stderr
    subprocess.run([tmp_path / "test"], check=True)

    # -H lists each header after as many dots as it is deep.
    is_ours, headers = {0: True}, set()
    for dots, path in re.findall(r"^(\.+) (.+)", built.stderr, re.M):
        is_ours[len(dots)] = path.startswith(str(ROOT))
        if is_ours[len(dots) - 1] and not is_ours[len(dots)]:
            headers.add(Path(path).stem)
    standard = "assert errno float inttypes limits math stdatomic stdbool stddef stdint stdio"
    assert {"stdlib"} <= headers <= {*standard.split(), "stdlib", "string", "time"}

    # In strict C11 those headers declare nothing of POSIX, but they do have files and processes.
    needed = subprocess.check_output(["nm", "-u", tmp_path / "test"], text=True)
    assert "calloc" in needed
    assert not re.findall(r"thread|thrd|open|read|sig|system|fork|sleep|pipe|poll", needed)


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
