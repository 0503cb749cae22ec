"""What streams and servers share: an lg_stream whose events are emitted."""

from __future__ import annotations

import sys

from .._native import StreamHandle
from ..binding import Label, Promise, check, ffi, lib
from ..binding.hooks import io_error, name_of
from ..events.emitter import EventEmitter
from ..loop.listeners import soon
from . import IoLoop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable
    from typing import Any, ClassVar, TypeVar

    _Self = TypeVar("_Self", bound="Handle")


class Handle(EventEmitter):
    _NAME: ClassVar[str]  # labels the steps that no listener names
    _KINDS: ClassVar[dict[Hashable, int]]  # the lg_io_kind behind each event

    closed = False
    """Whether "close" has been emitted."""
    _subject: object = None  # the path or address that its errors name
    _label: Label = None  # names all its steps
    _when_closed: tuple[Promise[None], Callable[..., None], Callable[..., None]] | None = None

    def __init__(self, loop: IoLoop) -> None:
        super().__init__(loop)
        self._loop = loop
        self._handle = StreamHandle(loop, self)

    @property
    def _slot(self) -> Any:
        return lib.lgpy_stream_slot(id(self._handle))

    def ref(self: _Self) -> _Self:
        """Undoes unref()."""
        self._call(lib.lg_stream_set_ref, True)
        return self

    def unref(self: _Self) -> _Self:
        """Lets the loop end while this only waits."""
        self._call(lib.lg_stream_set_ref, False)
        return self

    def wait_closed(self) -> Promise[None]:
        """A promise that is settled once this is closed: rejected, if an error closed it."""
        if self._when_closed is None:
            self._when_closed = self._loop.Promise.with_resolvers()
            if self.closed:
                self._settle_closed()
        return self._when_closed[0]

    def _settle_closed(self) -> None:
        if self._when_closed:
            self._when_closed[1]()

    def _open(self, opener: Callable[..., int], *args: object, label: Label = None) -> None:
        if label is not None:
            if not isinstance(label, str | tuple):
                raise TypeError(f"a label must be a string, not {label!r}")
            self._label = label
        status = opener(*args, self._callback(label or self._NAME), self._slot)
        if status:
            raise io_error(status, self._subject)
        if self._loop.recording and label is None:
            for event in self._KINDS:
                self._name_steps(event)

    def _callback(self, label: Label) -> Any:
        callback = lib.lgpy_stream_callback(id(self._handle), id(label))
        if not callback.fn:
            raise MemoryError
        return callback

    def _core(self) -> Any:
        """The lg_stream; None once it or the loop is closed."""
        status = lib.lg_loop_check(self._loop.core)
        if status == lib.LG_ECLOSED:
            return None
        check(status)
        return self._slot[0] or None

    def _call(self, function: Callable[..., int], *args: object) -> int:
        core = self._core()
        return check(function(core, *args)) if core else 0

    def _name_steps(self, event: Hashable) -> None:
        """An event's steps take the name and the context variables of its listener."""
        if core := self._core():
            listeners = self.listeners(event)
            label = name_of(listeners[0]) if listeners else sys.intern(f"{self._NAME} {event}")
            check(lib.lg_stream_on(core, self._KINDS[event], self._callback(self._label or label)))

    def _listeners_changed(self, event: Hashable) -> None:
        if event in self._KINDS and len(self._listeners.get(event, ())) <= 1:
            self._name_steps(event)

    def _address(self, of_peer: bool) -> tuple[str, int] | None:
        core = self._core()
        address = ffi.new("lg_address *")
        if not core or lib.lg_stream_address(core, of_peer, address):
            return None
        return ffi.string(address.host).decode(), address.port

    def _soon(self, fn: Callable[[], object], event: str) -> None:
        soon(self._loop, fn, sys.intern(f"{self._NAME} {event}"))
