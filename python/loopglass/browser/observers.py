"""MutationObserver: changes to the tree, batched into one microtask."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from ..binding import Label, checks, lib
from ..binding.hooks import name_of
from ..events.target import Handler
from ..loop.listeners import call_reporting
from . import BrowserLoop
from .dom import Node, checked_name


class MutationRecord(NamedTuple):
    """One change. Its `type` is "attributes", "childList" or "characterData", as in a browser."""

    type: str
    target: Node
    added_nodes: Sequence[Node] = ()
    removed_nodes: Sequence[Node] = ()
    attribute_name: str | None = None
    old_value: str | None = None


class Registration(NamedTuple):
    observer: MutationObserver
    node: Node
    wanted: dict[str, bool]  # each type of record, and whether with the old value
    attribute_filter: frozenset[str] | None
    subtree: bool


class MutationObserver:
    """From `loop.MutationObserver(fn)`. It calls fn(records)."""

    def __init__(self, observers: Observers, fn: Handler, label: Label, number: int) -> None:
        self._observers = observers
        self._fn = fn
        self._label = label or name_of(fn)
        self._number = number
        self._records: list[MutationRecord] = []
        self._observed: dict[Node, Registration] = {}
        # A node that leaves an observed subtree is still watched until the next delivery.
        self._departed: list[tuple[Node, Registration]] = []

    def observe(
        self,
        target: Node,
        *,
        attributes: bool = False,
        child_list: bool = False,
        character_data: bool = False,
        subtree: bool = False,
        attribute_old_value: bool = False,
        character_data_old_value: bool = False,
        attribute_filter: Iterable[str] | None = None,
    ) -> None:
        """Watches `target`, and with `subtree` all inside it. A new call replaces the last."""
        if not isinstance(target, Node) or target._page.observers is not self._observers:
            raise TypeError(f"observe() needs an element of this loop's document, not {target!r}")
        if isinstance(attribute_filter, str):
            attribute_filter = [attribute_filter]
        names = None if attribute_filter is None else frozenset(map(checked_name, attribute_filter))
        wanted = {}
        if attributes or attribute_old_value or names is not None:
            wanted["attributes"] = attribute_old_value
        if child_list:
            wanted["childList"] = False
        if character_data or character_data_old_value:
            wanted["characterData"] = character_data_old_value
        if not wanted:
            raise TypeError(
                "observe() needs attributes=True, child_list=True or character_data=True"
            )
        if earlier := self._observed.get(target):
            self._observers.unregister(target, earlier)
            self._forget_departed(only=earlier)
        self._observed[target] = Registration(self, target, wanted, names, subtree)
        self._observers.register(target, self._observed[target])

    def disconnect(self) -> None:
        """Stops watching, and drops the records that have not been delivered."""
        self._records = []
        self._forget_departed()
        while self._observed:
            self._observers.unregister(*self._observed.popitem())

    def take_records(self) -> list[MutationRecord]:
        """The records so far, which then are not delivered."""
        records, self._records = self._records, []
        return records

    def _forget_departed(self, only: Registration | None = None) -> None:
        departed, self._departed = self._departed, []
        for node, registration in departed:
            if only is None or registration is only:
                self._observers.unregister(node, registration)
            else:
                self._departed.append((node, registration))


class Observers:
    """All observers of one page."""

    def __init__(self, loop: BrowserLoop) -> None:
        self._loop = loop
        self._numbers = count()
        self._active: dict[int, MutationObserver] = {}
        self._uncalled: dict[int, MutationObserver] = {}  # of the delivery under way
        self.registered = 0

    def new(self, fn: Handler, label: Label) -> MutationObserver:
        checks.function("MutationObserver", fn)
        return MutationObserver(self, fn, label, next(self._numbers))

    def register(self, node: Node, registration: Registration) -> None:
        if node._registrations is None:
            node._registrations = {}
        self.registered += id(registration) not in node._registrations
        node._registrations[id(registration)] = registration

    def unregister(self, node: Node, registration: Registration) -> None:
        if node._registrations and node._registrations.pop(id(registration), None):
            self.registered -= 1

    def children_changed(self, parent: Node, added: list[Node], removed: list[Node]) -> None:
        self._tell(MutationRecord("childList", parent, added, removed))
        for registration in list(self._watching(parent)) if removed else ():
            if registration.subtree:
                self._activate(registration.observer)
                for node in removed:
                    self.register(node, registration)
                    registration.observer._departed.append((node, registration))

    def changed(self, node: Node, type: str, name: str | None, old_value: str | None) -> None:
        if self.registered:
            self._tell(MutationRecord(type, node, attribute_name=name, old_value=old_value))

    def _tell(self, record: MutationRecord) -> None:
        with_old_value: dict[MutationObserver, bool] = {}
        for observer, _, wanted, names, _ in self._watching(record.target):
            name = record.attribute_name
            if record.type in wanted and (name is None or names is None or name in names):
                with_old_value[observer] = with_old_value.get(observer) or wanted[record.type]
        for observer, keeps in with_old_value.items():
            plain = keeps or record.old_value is None
            observer._records.append(record if plain else record._replace(old_value=None))
            self._activate(observer)

    def _watching(self, target: Node) -> Iterator[Registration]:
        node = target if self.registered else None
        while node is not None:
            if node._registrations:
                for registration in node._registrations.values():
                    if node is target or registration.subtree:
                        yield registration
            node = node._parent

    def _activate(self, observer: MutationObserver) -> None:
        is_waiting = observer._number in self._uncalled
        if is_waiting and not lib.lg_loop_rules(self._loop.core).observer_repeats:
            return
        if not self._active:
            self._loop.queue_microtask(self._deliver, label=observer._label)
        self._active[observer._number] = observer

    def _deliver(self) -> None:
        self._uncalled, self._active = self._active, {}
        for number in sorted(self._uncalled):
            observer = self._uncalled.pop(number)
            observer._forget_departed()
            if records := observer.take_records():
                call_reporting(self._loop, observer._fn, records)
