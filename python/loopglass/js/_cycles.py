"""Frees cycles that pass through both heaps, which neither collector can see on its own.

A listener is the usual one: Python holds it, it holds a front, and the front's handle holds the
Python object. So, for the length of one collection by the engine, what Python holds only on behalf
of some fronts is held by those fronts instead. runtime/cycles.js is the other half.
"""

from __future__ import annotations

import gc
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from types import FunctionType, ModuleType
from typing import TYPE_CHECKING, NamedTuple

from _quickjs import Object

from .._native import Timer
from ._engine import Held

if TYPE_CHECKING:
    from ._realm import Realm

_Edges = dict[int, list[int]]  # between objects, by their ids


class _Island(NamedTuple):
    """Connected objects that nothing but handles keeps alive."""

    handles: list[int]
    values: list[Held]


def _referents(value: object) -> Iterable[object]:
    if isinstance(value, FunctionType):  # Its globals would lead to the whole program.
        return [part for part in (value.__closure__, value.__defaults__) if part]
    return () if isinstance(value, Held) else gc.get_referents(value)


def _explore(starts: list[object], borders: set[int]) -> tuple[dict[int, object], _Edges]:
    """Stopping early is safe: a reference from an object that is left out counts as an owner."""
    found = {id(value): value for value in starts if id(value) not in borders}
    edges: _Edges = {}
    pending = [*found.values()]
    while pending:
        value = pending.pop()
        targets = edges[id(value)] = []
        for target in _referents(value):
            if not gc.is_tracked(target) or isinstance(target, type | ModuleType):
                continue
            if id(target) not in borders:
                targets.append(id(target))
                if id(target) not in found:
                    found[id(target)] = target
                    pending.append(target)
    return found, edges


def _reached(starts: Iterable[int], edges: _Edges) -> set[int]:
    reached = set(starts)
    pending = [*reached]
    while pending:
        new = set(edges[pending.pop()]) - reached
        reached |= new
        pending += new
    return reached


def _owned_elsewhere(found: dict[int, object], known: Counter[int]) -> list[int]:
    """The objects that have more references than are known, as CPython's collector finds them."""
    found[0] = object()  # It has only the references that this function's looking adds.
    counts = {key: sys.getrefcount(found[key]) for key in found}
    del found[0]
    return [key for key in found if counts[key] - counts[0] > known[key]]


def _islands(table: dict[int, object], borders: set[int]) -> Iterator[_Island]:
    found, edges = _explore([*table.values()], borders)
    # The handles hold each object, and so does this table.
    known = Counter([*map(id, table.values())] * 2)
    known.update(target for targets in edges.values() for target in targets)
    alive = _reached(_owned_elsewhere(found, known), edges)
    neighbours: _Edges = {key: [] for key in found if key not in alive}
    for key in neighbours:
        for target in edges[key]:
            if target not in alive:
                neighbours[key].append(target)
                neighbours[target].append(key)
    handles = {id(value): handle for handle, value in table.items()}
    unvisited = set(neighbours)
    while unvisited:
        members = _reached([unvisited.pop()], neighbours)
        unvisited -= members
        held = [value for key in members if isinstance(value := found[key], Held)]
        if values := [value for value in held if type(value.wired) is Object]:
            yield _Island([handles[key] for key in members if key in handles], values)


def collect(realm: Realm) -> bool:
    """False if there was nothing that might be freed."""
    engine, helpers = realm.engine, realm.helpers
    shared = realm, realm.loop, realm.messages, realm.jobs, engine, helpers, helpers.loader
    # A timer holds none of the program's values, and there may be a great many.
    table = {
        handle: value
        for handle, value in enumerate(realm.handles.objects)
        if value is not None and type(value) is not Timer
    }
    islands = [*_islands(table, set(map(id, shared)))]
    if not islands:
        return False
    lend, tie, reclaim = (engine.entry("cycles", name) for name in ("lend", "tie", "reclaim"))
    try:
        for number, island in enumerate(islands):
            for value in island.values:
                engine.call(lend, value.wired)
            engine.call(tie, number, " ".join(map(str, island.handles)))
            for value in island.values:
                value.wired = None
        engine.collect_garbage()
    finally:
        for number, island in enumerate(islands):
            for index, value in enumerate(island.values):
                if value.wired is None:
                    value.wired = engine.call(reclaim, number, index)
        engine.call(engine.entry("cycles", "untie"))
    return True
