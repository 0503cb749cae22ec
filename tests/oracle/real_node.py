"""Runs JavaScript on real Node: 26, unless another is given."""

import functools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
NODE_MAJOR = 26
# A forked copy has none of V8's helper threads, so V8 must not hand them work. The garbage
# collector does so whatever the flags say; with this much room it never runs.
NODE_FLAGS = ["--single-threaded", "--min-semi-space-size=64", "--no-warnings"]
PROGRAMS_PER_NODE = 1000
# The status when Node fails in its own code, so that there is no order to compare.
NODE_BROKE = 70


class Result(NamedTuple):
    """What a program printed, and the exit status: 0 unless an error ended it."""

    output: list
    status: int


@functools.cache
def find_node():
    """Node 26, from $LOOPGLASS_NODE or the place where CI installs it. None if there is none."""
    node = Path(os.environ.get("LOOPGLASS_NODE") or Path.home() / ".cache/loopglass/node/bin/node")
    if sys.platform != "linux" or not node.exists():
        return None
    version = subprocess.check_output([node, "--version"], text=True)
    return node if version.startswith(f"v{NODE_MAJOR}.") else None


def find_node10():
    """From $LOOPGLASS_NODE10 or the place where CI installs it. None if there is none."""
    installed = Path.home() / ".cache/loopglass/node10/bin/node"
    node = Path(os.environ.get("LOOPGLASS_NODE10") or installed)
    return node if sys.platform == "linux" and node.exists() else None


@functools.cache
def _library_folder():
    folder = tempfile.TemporaryDirectory(prefix="loopglass-oracle-")
    compiler = os.environ.get("CC", "cc").split()
    flags = ["-shared", "-fPIC", "-O1", "-D_GNU_SOURCE", "-o", "virtual_clock.so"]
    subprocess.run(
        [*compiler, *flags, HERE / "virtual_clock.c", "-ldl"], cwd=folder.name, check=True
    )
    return folder


def _start_node(sources, virtual_clock, fork, node=None):
    """Standard output, and the status of the process that was started."""
    node = node or find_node()
    if node is None:
        raise RuntimeError(f"this needs Linux, and $LOOPGLASS_NODE set to a Node {NODE_MAJOR}")
    library = Path(_library_folder().name) / "virtual_clock.so"
    options = {"count": len(sources), "virtualClock": virtual_clock, "fork": fork}
    # Output goes to a file: a pipe's reader would wake for every line.
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as output:
        for number, source in enumerate(sources):
            Path(folder, f"{number}.js").write_text(source, encoding="utf-8")
        finished = subprocess.run(
            [node, *NODE_FLAGS, HERE / "node_runner.cjs", json.dumps(options)],
            cwd=folder,
            check=False,
            stdout=output,
            stderr=subprocess.DEVNULL,
            env={"LD_PRELOAD": str(library), "UV_THREADPOOL_SIZE": "1" if virtual_clock else "4"},
        )
        output.seek(0)
        return output.read(), finished.returncode


def run_on_node(sources, virtual_clock=True, node=None):
    """A Result for each source, run in a forked copy of one Node process."""
    sources = list(sources)
    batches = range(0, len(sources), PROGRAMS_PER_NODE)
    return [
        result
        for first in batches
        for result in _run_forked(sources[first : first + PROGRAMS_PER_NODE], virtual_clock, node)
    ]


def _run_forked(sources, virtual_clock, node):
    printed, status = _start_node(sources, virtual_clock, fork=True, node=node)
    results, lines = [], []
    for line in printed.split("\n"):
        if line.startswith("\f"):
            results.append(Result(lines, int(line)))
            lines = []
        else:
            lines.append(line)
    if status != 0 or len(results) != len(sources):
        raise RuntimeError(f"Node ran {len(results)} of {len(sources)} programs, status {status}")
    return results


def run_on_new_node(source, virtual_clock=True):
    """The Result of one source in a newly started Node. Slow: it is the check on forking."""
    printed, status = _start_node([source], virtual_clock, fork=False)
    return Result(printed.splitlines(), status)
