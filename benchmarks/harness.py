"""Timing and tables for the benchmarks."""

import gc
import os
import resource
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.oracle.real_node import find_node

HERE = Path(__file__).parent
BUILD = HERE.parent / "build" / "benchmarks"

Figures = Mapping[str, float | None]


def cpu_ns() -> float:
    """Of all threads. While a simulation's timeout is armed, process_time moves only in ticks."""
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return (usage.ru_utime + usage.ru_stime) * 1e9


def cpu_ns_per_operation(
    contenders: Mapping[str, Callable[[int], object]], count: int, rounds: int = 5
) -> dict[str, float]:
    """The best of several rounds of work(count). They take turns, so noise hits all alike."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, work in contenders.items():
            gc.collect()
            started = cpu_ns()
            work(count)
            best[name] = min(best[name], (cpu_ns() - started) / count)
    return best


def best_wall_ms(work: Callable[[], object], rounds: int = 5) -> float:
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times) * 1000


def output_of(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def node(script: str, *arguments: object) -> str | None:
    """What a script of this folder prints on Node 26; None if that is not installed."""
    path = find_node()
    return output_of(path, HERE / script, *arguments) if path else None


@contextmanager
def serving(commands: Mapping[str, Sequence[object]]) -> Iterator[dict[str, tuple[int, int]]]:
    """Starts servers that each print their port. Gives each one's process id and port."""
    plain = {**os.environ, "NO_COLOR": "1"}  # Node may colour a number
    with ExitStack() as stack:
        servers = {}
        for name, command in commands.items():
            process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, env=plain)
            stack.enter_context(process)
            stack.callback(process.kill)
            assert process.stdout
            servers[name] = process.pid, int(process.stdout.readline())
        yield servers


def compile_c(source: str, *flags: str) -> Path:
    """Builds a program of this folder. It may use libloopglass."""
    BUILD.mkdir(parents=True, exist_ok=True)
    program = BUILD / Path(source).stem
    library = shlex.split(output_of(sys.executable, "-m", "loopglass", "--cflags", "--libs"))
    compiler = [*os.environ.get("CC", "cc").split(), "-O2", "-D_GNU_SOURCE"]
    output_of(*compiler, HERE / source, "-o", program, *library, *flags)
    return program


def _text(figure: float | None) -> str:
    if figure is None:
        return "–"
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"


class Report:
    """Collects rows, and prints each table once it is whole."""

    def __init__(self) -> None:
        self._title = ""
        self._higher_is_better = False
        self._rows: list[dict[str, str]] = []

    def table(self, title: str, higher_is_better: bool = False) -> None:
        """Starts a table. The title should give the unit."""
        self.flush()
        self._title, self._higher_is_better = title, higher_is_better

    def row(
        self,
        work: str,
        figures: Figures,
        against: str | None = None,
        best_peer: float | None = None,
    ) -> None:
        """Our figure comes first. `against` names the peer to give our lead over."""
        row = {"Work": work} | {name: _text(figure) for name, figure in figures.items()}
        ours = next(iter(figures.values()))
        for name, theirs in (against, figures.get(against or "")), ("the best", best_peer):
            if ours and theirs:
                lead = ours / theirs if self._higher_is_better else theirs / ours
                row[f"Against {name}"] = f"{lead:.2f}×" if lead < 2 else f"{lead:.1f}×"
        self._rows.append(row)

    def flush(self) -> None:
        if not self._rows:
            return
        columns = list(dict.fromkeys(name for row in self._rows for name in row))
        cells = [[row.get(name, "") for name in columns] for row in self._rows]
        print(f"{self._title}\n")
        for line in [columns, ["---"] + ["--:"] * (len(columns) - 1), *cells]:
            print(f"| {' | '.join(line)} |")
        print(flush=True)
        self._rows.clear()
