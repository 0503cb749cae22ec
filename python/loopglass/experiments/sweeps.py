"""sweep: one experiment over a grid of settings."""

from __future__ import annotations

import inspect
import math
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from html import escape
from importlib import import_module
from itertools import islice, product
from numbers import Real
from typing import TYPE_CHECKING, Any

from ..api import Loop
from ..api.simulation import simulate
from ..api.trace import Trace
from ..binding import checks
from ..stats import Stats, html_table
from ..trace.table import aligned, printable
from .batches import checked_executor, submit
from .intervals import mean_and_margin
from .progress import Progress
from .runs import error_text

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

Row = dict[str, Any]

_MOST_ROWS = 1_000_000
_ROWS_SHOWN = 60
_OWN_COLUMNS = ("repeat", "error")


def _needs(module: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise ImportError(f"{purpose} needs {package}: pip install {package}") from error


def _cell(value: object) -> str:
    if value is None:
        return ""
    return printable(f"{value:.6g}" if isinstance(value, float) else str(value))


def _figure(row: Row, name: str) -> str:
    margin = row.get(f"{name}_margin") if "repeat" not in row else None
    return f"{row[name]:.4g} ± {margin:.2g}" if margin else _cell(row.get(name))


class Sweep(list[Row]):
    """A list with one row, a dict, for each run: its settings, `repeat`, its figures and `error`.

    settings, figures: the names of those columns.
    interrupted: whether Ctrl-C cut it short.
    """

    def __init__(self, rows: Sequence[Row], settings: Iterable[str], interrupted: bool) -> None:
        self.settings = list(settings)
        self.interrupted = interrupted
        names = dict.fromkeys(name for row in rows for name in row)
        self.figures = [name for name in names if name not in (*self.settings, *_OWN_COLUMNS)]
        self.columns = [*self.settings, "repeat", *self.figures, "error"]
        super().__init__({name: row.get(name) for name in self.columns} for row in rows)

    @property
    def rows(self) -> list[Row]:
        """The same, as a plain list."""
        return list(self)

    def summary(self) -> list[Row]:
        """A dict for each combination of settings, with the number of `runs` that didn't fail.

        Each numeric figure has its mean over those runs. "NAME_margin" is how far the 95%
        confidence interval reaches on either side, or None for a single run.
        """
        combinations: list[list[Row]] = []
        for row in self:
            if not combinations or row["repeat"] <= combinations[-1][-1]["repeat"]:
                combinations.append([])
            combinations[-1].append(row)
        summaries = []
        for rows in combinations:
            summary = {name: rows[0][name] for name in self.settings}
            summary["runs"] = sum(row["error"] is None for row in rows)
            for name in self.figures:
                if values := [float(row[name]) for row in rows if isinstance(row[name], Real)]:
                    summary[name], summary[f"{name}_margin"] = mean_and_margin(values)
            summaries.append(summary)
        return summaries

    def to_dataframe(self) -> Any:
        """The rows as a pandas DataFrame."""
        return _needs("pandas", "to_dataframe()").DataFrame(self.rows, columns=self.columns)

    def plot(
        self, x: str | None = None, y: str | Sequence[str] | None = None, ax: Any = None
    ) -> Any:
        """Draws figures against a setting with matplotlib, and returns the Axes, or a list of them.

        x: by default the first setting that varies. The others get a line for each value.
        y: one column or several; by default every numeric figure. Repeats show as their mean,
        with its 95% confidence interval.
        """
        from .plots import plot

        return plot(_needs("matplotlib.pyplot", "plot()"), self, x, y, ax)

    def _shown(self) -> tuple[list[str], list[list[str]], list[str]]:
        failed = sum(row["error"] is not None for row in self)
        columns = self.columns if failed else self.columns[:-1]
        rows = self.rows
        is_summary = any(row["repeat"] for row in self) and all(
            isinstance(row[name], Real | None) for row in self for name in self.figures
        )
        if is_summary:
            columns, rows = [*self.settings, "runs", *self.figures], self.summary()
        first_error = next((row["error"] for row in self if row["error"] is not None), "")
        notes = {
            f"… and {len(rows) - _ROWS_SHOWN:,} more rows": len(rows) > _ROWS_SHOWN,
            "Means ± their 95% confidence intervals. Each run is in .rows.": is_summary,
            f"{failed:,} of {len(self):,} runs failed, first with {_cell(first_error)}": failed,
            "Interrupted: these are the runs that had finished.": self.interrupted,
        }
        cells = [[_figure(row, name) for name in columns] for row in rows[:_ROWS_SHOWN]]
        return list(map(_cell, columns)), cells, [note for note, holds in notes.items() if holds]

    def __repr__(self) -> str:
        columns, rows, notes = self._shown()
        return "\n".join(aligned([columns, *rows], len(columns) - (columns[-1] == "error")) + notes)

    def _repr_html_(self) -> str:
        columns, rows, notes = self._shown()
        return html_table(columns, rows) + "".join(f"<p>{escape(note)}</p>" for note in notes)


def _figures(result: object) -> Row:
    if isinstance(result, Trace):
        result = result.stats
    if isinstance(result, Stats):
        return result.as_row()
    if isinstance(result, tuple) and hasattr(result, "_asdict"):
        result = result._asdict()
    if isinstance(result, Mapping):
        return {str(name): value for name, value in result.items()}
    return {} if result is None else {"result": result}


class _Experiment:
    """Calls the user's function for one row. It can go to another process."""

    def __init__(
        self, function: Callable[..., object], settings: Iterable[str], repeats: int
    ) -> None:
        self._function, self._repeats = function, repeats
        signature = inspect.signature(function)
        self._names = list(signature.parameters)
        self._is_program = self._names[:1] == ["loop"] and "loop" not in settings
        passed = self._split(self._seeded(dict.fromkeys([*settings, "repeat"], 0)))[0]
        try:
            signature.bind(*[None] * self._is_program, **passed)
        except TypeError as error:
            raise TypeError(f"the experiment doesn't fit the sweep's settings: {error}") from None

    def _seeded(self, row: Row) -> Row:
        """A repeat has the same seed under all settings, so that they meet the same luck."""
        is_wanted = "seed" in self._names or (self._is_program and self._repeats > 1)
        if not is_wanted or "schedule" in row:
            return row
        if "seed" not in row:
            return row | {"seed": row["repeat"]}
        if self._is_program and isinstance(row["seed"], int):
            return row | {"seed": row["seed"] * self._repeats + row["repeat"]}
        return row

    def _split(self, row: Row) -> tuple[Row, Row]:
        """The keywords for the function, and those for simulate()."""
        own = {name: value for name, value in row.items() if name in self._names}
        rest = {name: value for name, value in row.items() if name not in (*own, "repeat")}
        return (own, rest) if self._is_program else (own | rest, {})

    def _call(self, row: Row) -> object:
        own, options = self._split(self._seeded(row))
        if self._is_program:
            # A setting such as pool_size may be meant for both.
            known = {*inspect.signature(simulate).parameters, *inspect.signature(Loop).parameters}
            options |= {name: value for name, value in own.items() if name in known}
            return simulate(partial(self._function, **own), **options)
        return self._function(**own)

    def __call__(self, row: Row) -> Row:
        try:
            figures = _figures(self._call(row))
        except (Exception, SystemExit) as error:
            return row | {"error": error_text(error)}
        taken = {*row, *_OWN_COLUMNS}
        return row | {
            f"result_{name}" if name in taken else name: value for name, value in figures.items()
        }


def _grid(settings: Mapping[str, object], repeats: int) -> list[Row]:
    axes: dict[str, Sequence[object]] = {}
    for name, values in settings.items():
        if name in _OWN_COLUMNS:
            raise ValueError(f"a setting can't be called {name!r}: every row has such a column")
        is_list = isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping)
        axes[name] = list(islice(values, _MOST_ROWS + 1)) if is_list else [values]  # type: ignore[call-overload]
        if not axes[name]:
            raise ValueError(f"the setting {name} has no values")
    axes["repeat"] = range(repeats)
    if math.prod(map(len, axes.values())) > _MOST_ROWS:
        raise ValueError(f"a sweep has at most {_MOST_ROWS:,} runs: give fewer values or repeats")
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _run_on(
    executor: Executor,
    experiment: _Experiment,
    grid: list[Row],
    done: dict[int, Row],
    bar: Progress,
) -> None:
    futures: list[Future[Row]] = []
    try:
        futures.extend(submit(executor, experiment, row) for row in grid)
        for at, future in enumerate(futures):
            try:
                done[at] = future.result()
            except Exception as error:  # it never got there or back, or its process died
                done[at] = grid[at] | {"error": error_text(error)}
            bar.show(len(done), len(grid))
    finally:
        for at, future in enumerate(futures):
            if at not in done and not future.cancel() and future.done() and not future.exception():
                done[at] = future.result()


def sweep(
    experiment: Callable[..., object],
    /,
    *,
    repeats: int = 1,
    executor: Executor | None = None,
    progress: bool | None = None,
    **settings: object,
) -> Sweep:
    """Calls experiment(**setting) for each combination of settings, and gives a row for each run.

        lg.sweep(experiment, chunk=[100, 1000], pool_size=[1, 4], repeats=3)

    The experiment returns a dict of figures, a single value or a Trace. If its first parameter
    is `loop` it is a program: each run is simulated, and settings such as `pool_size` and `host`
    go to `simulate`. A parameter called `repeat` gets the repeat's number.

    Each repeat has its own seed, for `simulate` and for a parameter called `seed`. The table and
    the plot give the mean of the repeats with its 95% confidence interval.

    A run that fails is a row with its `error`. Ctrl-C returns the rows that have finished.
    executor: any concurrent.futures executor.
    progress: whether to show a progress bar; by default, when someone is kept waiting.
    """
    checks.function("sweep", experiment)
    grid = _grid(settings, checks.count("repeats", repeats, _MOST_ROWS))
    run = _Experiment(experiment, settings, repeats)
    done: dict[int, Row] = {}
    with Progress("sweeping", progress) as bar, suppress(KeyboardInterrupt):
        if checked := checked_executor(executor):
            _run_on(checked, run, grid, done, bar)
        else:
            for at, row in enumerate(grid):
                done[at] = run(row)
                bar.show(len(done), len(grid))
    if interrupted := len(done) < len(grid):
        print(f"Interrupted: keeping {len(done):,} of {len(grid):,} runs.", file=sys.stderr)
    return Sweep([done[at] for at in sorted(done)], settings, interrupted)
