"""What streams and servers share: an lg_stream whose events are emitted."""

from __future__ import annotations

import sys
from types import FunctionType

from .._native import StreamHandle
from ..binding import Label, Promise, check, ffi, lib
from ..binding.hooks import io_error, name_of
from ..events.emitter import EventEmitter, unwrapped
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
        self._loop = self._spawner = loop
        self._listeners = {}
        self._handle = StreamHandle(loop, self)

    @property
    def _slot(self) -> Any:
        return lib.lgpy_stream_slot(id(self._handle))

    def ref(self: _Self) -> _Self:
        """Undoes unref()."""
        self._handle.set_ref(True)
        return self

    def unref(self: _Self) -> _Self:
        """Lets the loop end while this only waits."""
        self._handle.set_ref(False)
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
        callback = lib.lgpy_stream_callback(id(self._handle), id(label or self._NAME))
        if not callback.fn:
            raise MemoryError
        self._opened(opener(*args, callback, self._slot), label)

    def _opened(self, status: int, label: Label = None) -> None:
        if status:
            raise io_error(status, self._subject)
        if self._loop.recording and label is None:
            for event in self._KINDS:
                Handle._listeners_changed(self, event)

    def _core(self) -> Any:
        """The lg_stream; None once it or the loop is closed."""
        status = lib.lg_loop_check(self._loop.core)
        if status == lib.LG_ECLOSED:
            return None
        check(status)
        return self._slot[0] or None

    def _listeners_changed(self, event: Hashable) -> None:
        """An event's steps take the name and the context variables of its first listener."""
        kind, listeners = self._KINDS.get(event), self._listeners.get(event)
        if kind is None:
            return
        if listeners is None:
            name = sys.intern(f"{self._NAME} {event}")
        elif len(listeners) == 1:
            (first,) = listeners
            name = first.__name__ if type(first) is FunctionType else name_of(unwrapped(first))
        else:
            return
        self._handle.name_steps(kind, self._label or name)

    def _address(self, of_peer: bool) -> tuple[str, int] | None:
        core = self._core()
        address = ffi.new("lg_address *")
        if not core or lib.lg_stream_address(core, of_peer, address):
            return None
        return ffi.string(address.host).decode(), address.port

    def _soon(self, fn: Callable[[], object], event: str) -> None:
        soon(self._loop, fn, sys.intern(f"{self._NAME} {event}"))


def descriptor_of(handle: Handle) -> int:
    """For a cluster, which lends a server's socket to its other processes."""
    return int(lib.lg_stream_fd(handle._slot[0]))
