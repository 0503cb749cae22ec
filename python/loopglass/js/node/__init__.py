"""The Python side of Node's built-in modules. Each part is imported at its first use."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ...api import Loop


class Node:
    """`helpers.node` in the runtime's files."""

    def __init__(self, loop: Loop) -> None:
        self._loop = loop

    def make(self, module: str, kind: str, *arguments: object) -> object:
        """An object of a class in this folder, which takes the loop first."""
        made: object = getattr(import_module(f".{module}", __name__), kind)(self._loop, *arguments)
        return made

    def print_directly(self) -> None:
        """A cluster's worker is a process, whose output does not wait for the parent."""
        assert self._loop.parent
        self._loop.parent.relay = None

    def has_routes(self) -> bool:
        return bool(self._loop.routes)
