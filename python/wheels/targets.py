"""The platforms that Zig's C compiler builds for, and the Python that it needs for each."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sysconfig
from dataclasses import dataclass
from pathlib import Path

import ziglang  # type: ignore[import-untyped]

ROOT = Path(__file__).parents[2]
CACHE = Path.home() / ".cache/loopglass"
DEFAULT_PYTHON = "3.13"


def run(*command: str | Path, cwd: Path = ROOT, env: dict[str, str] | None = None) -> str:
    """If the command fails, the error has its output."""
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    if done.returncode:
        words = shlex.join(map(str, command))
        raise ChildProcessError(f"{words} failed:\n{done.stderr or done.stdout}")
    return done.stdout


@dataclass(frozen=True)
class Target:
    tag: str  # the last part of the wheel's name
    conda: str  # conda-forge's name for the platform
    zig: str  # Zig's, which sets the oldest glibc or macOS
    sysconfig: str  # Python's
    extension: str  # how a module's file name ends, with {} for the version of Python

    @property
    def is_windows(self) -> bool:
        return self.conda.startswith("win")

    @property
    def compiler(self) -> list[str]:
        return [str(Path(ziglang.__file__).with_name("zig")), "cc", "-target", self.zig]

    def python(self, version: str) -> Path:
        """The folder of this platform's Python, which is downloaded the first time."""
        prefix = CACHE / f"python-{version}-{self.conda}"
        if (ready := prefix / "ready").exists():
            return prefix
        if not shutil.which("micromamba"):
            raise ChildProcessError("Building wheels needs micromamba on the PATH, to get Python.")
        shutil.rmtree(prefix, ignore_errors=True)
        options = ["--yes", "--no-pyc", "--channel", "conda-forge", "--platform", self.conda]
        if not (self.is_windows or self.sysconfig == sysconfig.get_platform()):
            options.append("--no-deps")  # It won't be run, so its headers are enough.
        abi = f"python_abi={version}=*_cp{version.replace('.', '')}"  # and not the free-threaded
        options += ["--prefix", str(prefix), f"python={version}", abi]
        run("micromamba", "create", *options, env=os.environ | {"CONDA_OVERRIDE_OSX": "11.0"})
        ready.touch()
        return prefix

    def variables(self, version: str) -> dict[str, str]:
        """The environment in which setuptools builds for this platform."""
        python, digits = self.python(version), version.replace(".", "")
        headers = python / ("include" if self.is_windows else f"include/python{version}")
        linking = ["-s"]
        if self.is_windows:
            linking += [f"-L{python / 'libs'}", f"-lpython{digits}"]
        elif self.conda.startswith("osx"):
            linking += ["-undefined", "dynamic_lookup"]
        return {
            "_PYTHON_HOST_PLATFORM": self.sysconfig,
            "SETUPTOOLS_EXT_SUFFIX": self.extension.format(digits),
            "CC": shlex.join([*self.compiler, f"-I{headers}"]),
            "CFLAGS": "-O2 -g0 -DNDEBUG -Wall",
            "CPPFLAGS": "",
            "LDSHARED": shlex.join([*self.compiler, "-shared"]),
            "LDFLAGS": shlex.join(linking),
        }


def _linux(cpu: str, conda: str) -> Target:
    extension = f".cpython-{{}}-{cpu}-linux-gnu.so"
    return Target(
        f"manylinux_2_28_{cpu}", conda, f"{cpu}-linux-gnu.2.28", f"linux-{cpu}", extension
    )


def _macos(cpu: str, conda: str, zig_cpu: str) -> Target:
    tag, zig = f"macosx_11_0_{cpu}", f"{zig_cpu}-macos.11.0"
    return Target(tag, conda, zig, f"macosx-11.0-{cpu}", ".cpython-{}-darwin.so")


WINDOWS = Target("win_amd64", "win-64", "x86_64-windows-gnu", "win-amd64", ".cp{}-win_amd64.pyd")
TARGETS = {
    "windows": WINDOWS,
    "linux-x86_64": _linux("x86_64", "linux-64"),
    "linux-aarch64": _linux("aarch64", "linux-aarch64"),
    "macos-arm64": _macos("arm64", "osx-arm64", "aarch64"),
    "macos-x86_64": _macos("x86_64", "osx-64", "x86_64"),
}
