"""A trace's steps as a pandas DataFrame, built a column at a time."""

from __future__ import annotations

from typing import Any

from ..binding import ffi, lib
from .events import NS_PER_MS, PHASES, QUEUES, REASONS, ROLES
from .trace import BaseTrace

_NAMED = {"queue": QUEUES, "phase": PHASES, "role": ROLES, "reason": REASONS}


def dataframe(trace: BaseTrace) -> Any:
    try:
        import numpy as np
        import pandas as pd
    except ImportError as error:
        raise ImportError("to_dataframe() needs pandas: pip install pandas") from error

    rows = np.frombuffer(trace.steps.table, np.uint8).reshape(-1, ffi.sizeof("lg_step"))

    def field(name: str, kind: Any) -> Any:
        start = ffi.offsetof("lg_step", name)
        return rows[:, start : start + np.dtype(kind).itemsize].copy().view(kind)[:, 0]

    numbers, of_step = np.unique(field("site", np.uint32), return_inverse=True)
    places = [trace.sites[number].location or (None, 0) for number in numbers.tolist()]
    lines = np.array([line for _, line in places], np.int64)[of_step]
    parents = field("parent", np.uint32).astype(np.int64)
    named = {
        name: pd.Categorical.from_codes(field(name, np.uint8), names).remove_unused_categories()
        for name, names in _NAMED.items()
    }
    times = {
        name: field(f"{name}_ns", np.int64) for name in ("enqueued", "ready", "started", "ended")
    }
    by_speed: Any = np.full(len(rows), "", object)
    for step, mark in trace.steps.speed_marks.items():
        by_speed[step] = mark.words
    frame = pd.DataFrame(
        {
            "label": pd.Series(trace.order, dtype=object),
            **named,
            **{f"{name}_at": time_ns / NS_PER_MS for name, time_ns in times.items()},
            "waited": (times["started"] - times["ready"]) / NS_PER_MS,
            "duration": (times["ended"] - times["started"]) / NS_PER_MS,
            "parent": pd.arrays.IntegerArray(parents, parents == lib.LG_NO_ID),
            "file": pd.Categorical([file for file, _ in places])[of_step],
            "line": pd.arrays.IntegerArray(lines, lines == 0),
            "by_chance": field("by_chance", np.bool_),
            "slow": field("slow", np.bool_) & (trace.clock == "virtual"),
            "by_speed": by_speed,
        }
    )
    return frame.rename_axis("step")
