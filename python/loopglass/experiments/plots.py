"""Draws a sweep with matplotlib."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from numbers import Real
from typing import Any

from .intervals import mean_and_margin
from .sweeps import Row, Sweep

_PANEL_INCHES = (4.4, 3.2)
_PANELS_ABREAST = 3
_LOG_SCALE_RATIO = 50
_MOST_TICKS = 10


def _plain(text: object) -> str:
    """matplotlib would take what stands between two dollar signs for a formula."""
    return str(text).replace("$", r"\$")


def _draw(ax: Any, rows: list[Row], x: str, y: str, others: list[str]) -> None:
    is_numeric = all(isinstance(row[x], Real) for row in rows)
    lines: dict[str, dict[Any, list[float]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        if isinstance(row[y], Real):
            label = ", ".join(f"{name} = {row[name]}" for name in others)
            lines[label][row[x] if is_numeric else _plain(row[x])].append(float(row[y]))
    for label, points in lines.items():
        places = sorted(points) if is_numeric else list(points)
        intervals = [mean_and_margin(points[place]) for place in places]
        means = [mean for mean, _ in intervals]
        (line,) = ax.plot(places, means, marker="o", label=_plain(label))
        lows = [mean - (margin or 0) for mean, margin in intervals]
        highs = [mean + (margin or 0) for mean, margin in intervals]
        ax.vlines(places, lows, highs, color=line.get_color())
        ax.fill_between(places, lows, highs, color=line.get_color(), alpha=0.2, linewidth=0)
    if is_numeric:
        ticks = sorted({row[x] for row in rows})
        if ticks[0] > 0 and ticks[-1] >= _LOG_SCALE_RATIO * ticks[0]:
            ax.set_xscale("log")
        if len(ticks) <= _MOST_TICKS:
            ax.set_xticks(ticks, [f"{float(tick):,g}" for tick in ticks])
            ax.set_xticks([], minor=True)
    # An axis that starts anywhere else makes a small difference look like a large one.
    ax.update_datalim([(0, 0)], updatex=False)
    ax.autoscale_view()
    ax.set(xlabel=_plain(x), ylabel=_plain(y))
    ax.grid(alpha=0.3)


def plot(pyplot: Any, sweep: Sweep, x: str | None, y: str | Sequence[str] | None, ax: Any) -> Any:
    rows = [row for row in sweep if row["error"] is None]
    numeric = [name for name in sweep.figures if any(isinstance(row[name], Real) for row in rows)]
    if sweep and not rows:
        raise ValueError(f"there is nothing to plot: every run failed, first {sweep[0]['error']!r}")
    if not numeric:
        raise ValueError("there is nothing to plot: no run of the experiment returned a number")
    varying = [name for name in sweep.settings if len({repr(row[name]) for row in rows}) > 1]
    x = x or [*varying, *sweep.settings, "repeat"][0]
    # A figure that is 0 throughout, such as pool waiting with no pool, makes an empty panel.
    telling = [name for name in numeric if any(row[name] for row in rows)] or numeric
    figures = [y] if isinstance(y, str) else list(y or telling)
    for name in (x, *figures):
        if name not in sweep.columns:
            raise ValueError(f"there is no column {name!r}: there are {', '.join(sweep.columns)}")
    if ax is not None and len(figures) > 1:
        raise ValueError(f"one Axes takes one figure: pass y= with one of {', '.join(figures)}")
    axes = [ax]
    if ax is None:
        across = min(len(figures), _PANELS_ABREAST)
        down = -(-len(figures) // across)
        size = (_PANEL_INCHES[0] * across, _PANEL_INCHES[1] * down)
        page = pyplot.figure(figsize=size, layout="constrained")
        axes = [page.add_subplot(down, across, at + 1) for at in range(len(figures))]
    others = [name for name in varying if name != x]
    for panel, name in zip(axes, figures, strict=True):
        _draw(panel, rows, x, name, others)
    if others:
        axes[0].legend()
    return axes if len(axes) > 1 else axes[0]
