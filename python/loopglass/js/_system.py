"""What Node's built-in modules ask of Python: text codecs, files, signals and the process."""

from __future__ import annotations

import codecs
import json
import os
import sys
import weakref
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..api import Loop
from ..loop import running

if TYPE_CHECKING:
    from ..web.request import Request


def _keep_byte(error: Any) -> tuple[str, int]:
    """The web's windows-1252 keeps the five bytes that Python's leaves undefined."""
    return chr(error.object[error.start]), error.end


codecs.register_error("loopglass.keep", _keep_byte)


class _SignalHandler:
    """The loop holds it. When the loop lets go, the signal gets its earlier handler back."""

    def __init__(self, loop: Loop, name: str, callback: Callable[[int], object]) -> None:
        import signal

        def handle(number: int, frame: Any) -> None:
            if running.loop is not loop and callable(earlier):
                earlier(number, frame)
            else:
                loop.call_threadsafe(callback, int(number), label=callback.__name__)

        number = signal.Signals[name]
        earlier = signal.signal(number, handle)
        weakref.finalize(self, signal.signal, number, earlier)


class System:
    """The part of `helpers`, in the runtime's files, that stands for the operating system."""

    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._signals: weakref.WeakValueDictionary[str, object] = weakref.WeakValueDictionary()

    encode = staticmethod(str.encode)
    decode = staticmethod(bytes.decode)
    cwd = staticmethod(os.getcwd)

    def decoder(self, codec: str, errors: str) -> codecs.IncrementalDecoder:
        errors = "loopglass.keep" if codec == "windows-1252" else errors
        return codecs.getincrementaldecoder(codec)(errors)

    def environment(self) -> dict[str, str]:
        """A simulation has none, so that it runs the same for everyone."""
        return dict(os.environ) if self._loop.clock == "real" else {}

    def write_bytes(self, data: bytes, is_error: bool) -> bool:
        """Gives False where the output takes only text, as a simulation's does."""
        stream = sys.stderr if is_error else sys.stdout
        if self._loop.clock == "virtual" or self._loop.recording or not hasattr(stream, "buffer"):
            return False
        stream.flush()
        stream.buffer.write(data)
        stream.flush()
        return True

    def on_signal(self, name: str, callback: Callable[[int], object] | None) -> None:
        """Starts listening, or with None stops. No signal reaches a simulation."""
        self._loop.held.discard(self._signals.get(name))
        if callback and self._loop.clock == "real":
            handler = self._signals[name] = _SignalHandler(self._loop, name, callback)
            self._loop.held.add(handler)

    def node_part(self, module: str, kind: str, *arguments: object) -> Any:
        """An object of a class in node/, which takes the loop first."""
        return getattr(import_module(f".node.{module}", __package__), kind)(self._loop, *arguments)

    def print_directly(self) -> None:
        """A cluster's worker is a process, whose output does not wait for the parent."""
        assert self._loop.parent
        self._loop.parent.relay = None

    def has_routes(self) -> bool:
        return bool(self._loop.routes)

    def head_of(self, request: Request) -> str:
        """As JSON, which is the quickest way across."""
        headers = dict(request.headers.items())
        return json.dumps([request.method, request.url, request.http_version, headers])

    def status_phrases(self) -> dict[str, str]:
        from http import HTTPStatus

        return {str(status.value): status.phrase for status in HTTPStatus}
