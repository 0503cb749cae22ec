"""python -m benchmarks [NAME ...] prints Markdown tables for benchmarks/bench_NAME.py."""

import importlib
import sys
from pathlib import Path

from .harness import Report


def main(names: list[str]) -> None:
    files = sorted(Path(__file__).parent.glob("bench_*.py"))
    known = [file.stem.removeprefix("bench_") for file in files]
    if unknown := set(names) - set(known):
        sys.exit(f"no benchmark is called {', '.join(unknown)}: there are {', '.join(known)}")
    for name in names or known:
        report = Report()
        importlib.import_module(f".bench_{name}", __package__).run(report)
        report.flush()


main(sys.argv[1:])
