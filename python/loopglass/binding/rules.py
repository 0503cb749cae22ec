"""Rules: a host with some of its rules changed. The core applies them; this only names them."""

from __future__ import annotations

import copy
import difflib
from functools import partial
from typing import Any

from . import checks, enum_names, ffi, lib
from .hosts import HOSTS

_DRAINS = enum_names("lg_drain")
_SOURCES = enum_names("lg_task_source")
# For each rule that is a whole number: its member of lg_rules, and its least and greatest values.
_NUMBERS = {
    "microtask_budget": ("microtask_budget", 1, 2**32 - 1),
    "await_ticks": ("await_ticks", 1, 3),
    "least_delay": ("least_delay_ms", 0, lib.LG_MAX_RULE_MS),
    "timer_resolution": ("timer_resolution_ms", 1, lib.LG_MAX_RULE_MS),
    "clamp": ("clamp_ms", 0, lib.LG_MAX_RULE_MS),
    "clamp_after": ("clamp_after", 0, lib.LG_MAX_CLAMP_AFTER),
    "timer_batch": ("timer_batch_ms", 1, lib.LG_MAX_RULE_MS),
}
_MAY_BE_NONE = ("microtask_budget", "timer_resolution", "timer_batch")


def _read(rules: Any, name: str) -> object:
    """A rule's value, from an lg_rules."""
    if name == "drain":
        return _DRAINS[rules.drain]
    if name == "task_order":
        ranked = sorted(zip(rules.source_ranks, _SOURCES, strict=True), reverse=True)
        return tuple(source for rank, source in ranked if rank)
    if name in _NUMBERS:
        return getattr(rules, _NUMBERS[name][0]) or (None if name in _MAY_BE_NONE else 0)
    return getattr(rules, name)


def _write_number(rules: Any, name: str, value: Any) -> None:
    member, least, most = _NUMBERS[name]
    if value is None and name in _MAY_BE_NONE:
        value = 0
    elif isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} needs a whole number, not {value!r}")
    elif name == "await_ticks" and value not in (1, 3):
        raise ValueError(f"await_ticks must be 1, as today, or 3, as in Node 10, not {value!r}")
    elif not least <= value <= most:
        or_none = ", or None" if name in _MAY_BE_NONE else ""
        raise ValueError(f"{name} must be from {least} to {most:,}{or_none}, not {value!r}")
    setattr(rules, member, int(value))


def _write_order(rules: Any, order: Any) -> None:
    if not isinstance(order, list | tuple):
        raise TypeError(f"task_order needs a list such as ['message', 'timer'], not {order!r}")
    for source in order:
        checks.one_of("each source in task_order", source, _SOURCES)
    if len(set(order)) < len(order):
        raise ValueError(f"task_order names a source twice: {order!r}")
    rules.source_ranks = [
        len(_SOURCES) - order.index(source) if source in order else 0 for source in _SOURCES
    ]


def _write(rules: Any, name: str, value: Any) -> None:
    if name == "drain":
        checks.one_of(name, value, _DRAINS)
        rules.drain = _DRAINS.index(value)
    elif name == "task_order":
        _write_order(rules, value)
    elif name in _NUMBERS:
        _write_number(rules, name, value)
    elif isinstance(value, bool):
        setattr(rules, name, value)
    else:
        raise TypeError(f"{name} needs True or False, not {value!r}")


def _no_such_rule(host: str, name: str) -> TypeError:
    known = HOSTS[host].rule_names
    if owners := [other for other, traits in HOSTS.items() if name in traits.rule_names]:
        return TypeError(f"{name} is a rule of {' and '.join(map(repr, owners))}, not of {host!r}")
    if near := difflib.get_close_matches(name, known, 1):
        return TypeError(f"{host!r} has no rule {name!r}: did you mean {near[0]!r}?")
    return TypeError(
        f"{host!r} has no rule {name!r}; it has {', '.join(known) or 'none to change'}"
    )


class Rules:
    """A host with some rules changed, for `host=`: Rules("node", microtask_budget=100).

    Each rule is an attribute. `host` is the name that they start from, `values` has every rule, and
    `changes` those that differ from that host's. docs/rules.md describes them all.
    """

    host: str
    values: dict[str, Any]
    changes: dict[str, Any]

    def __init__(self, host: str | Rules = "node", /, **changes: Any) -> None:
        if isinstance(host, Rules):
            changes = host.changes | changes
            host = host.host
        checks.one_of("host", host, HOSTS)
        names = HOSTS[host].rule_names
        for name in changes.keys() - names:
            raise _no_such_rule(host, name)
        vars(self).update(host=host, changes=changes)
        own, changed = lib.lg_rules_of(host.encode(), ffi.NULL), self.in_c()
        values = {name: _read(changed, name) for name in names}
        changes = {name: value for name, value in values.items() if value != _read(own, name)}
        traits = copy.copy(HOSTS[host])
        traits.given, traits.is_variant = self, bool(names)
        vars(self).update(values, values=values, changes=changes, traits=traits)

    def in_c(self) -> Any:
        """A new lg_rules, or NULL for a host that has none."""
        own = lib.lg_rules_of(self.host.encode(), ffi.NULL)
        rules = ffi.new("lg_rules *", own[0]) if own else own
        for name, value in self.changes.items():
            _write(rules, name, value)
        return rules

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"these rules have no {name!r}")

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"rules don't change: make new ones with Rules(rules, {name}=...)")

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Rules, **self.changes), (self.host,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rules) and (self.host, self.values) == (other.host, other.values)

    def __hash__(self) -> int:
        return hash((self.host, *self.values.values()))

    def __repr__(self) -> str:
        changes = "".join(f", {name}={value!r}" for name, value in self.changes.items())
        return f"Rules({self.host!r}{changes})"

    def __str__(self) -> str:
        changes = ", ".join(f"{name}={value!r}" for name, value in self.changes.items())
        return f"{self.host} ({changes})" if changes else self.host
