"""What the runtime asks of Python besides the loop: source files and workers."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from ..binding import lib
from ..errors import Exit
from . import _source
from ._engine import Overhead
from ._loader import Loader
from ._realm import Realm
from ._system import System

if TYPE_CHECKING:
    from ..api import Loop
    from ..events.target import EventTarget
    from ._program import Program


class Helpers(System):
    """`helpers` in the runtime's files. _page.py adds a page's."""

    loader_class = Loader

    def __init__(self, program: Program, loop: Loop) -> None:
        self._program = program
        super().__init__(loop)
        self.overhead = Overhead(loop)
        with self.overhead.discounted():
            self._main = program.source_for(loop.traits.has_page)
            self.loader = self.loader_class(self._main, loop, self)
            self.realm = Realm(loop, self)

    def natives(self) -> dict[str, Callable[..., object]]:
        return {"settings": self._settings, "exit": self._exit}

    def _settings(self) -> str:
        return json.dumps(
            {
                "hasPage": self._loop.traits.has_page,
                "wrapsAwaited": lib.lg_loop_rules(self._loop.core).await_ticks > 1,
                "alwaysInherits": lib.lg_loop_rules(self._loop.core).thenables_inherit,
                "filename": self._main.filename,
                **self.loader.settings(),
                "timeOrigin": self._program.time_origin(self._loop),
                "isSimulated": self._loop.clock == "virtual",
                "isWorker": self._program.worker_data is not None,
                "workerData": self._program.worker_data,
                "args": self._program.args,
                "pid": os.getpid(),
                "platform": sys.platform,
            }
        )

    # ---- The process ----

    def listen(self, event: str, callback: Any) -> object:
        """Gives the listener, for `loop.off`."""

        def uncaught(error: object) -> None:
            callback(error, getattr(error, "is_rejection", False))

        listener = uncaught if event == "uncaught_exception" else callback
        self._loop.on(event, listener, label=callback.__name__)
        return listener

    def set_exit_code(self, code: int) -> None:
        self._loop.exit_status.code = code

    def _exit(self) -> None:
        is_worker = self._program.worker_data is not None
        raise (SystemExit if is_worker else Exit)(self._loop.exit_status.code)

    def spawn(self, script: str, is_code: bool, module: bool | None, data: str) -> object:
        worker = self._worker_for(script, is_code, module, data)
        return self._loop.Worker(worker, name=os.path.basename(worker.filename))

    def _worker_for(self, script: str, is_code: bool, module: bool | None, data: str) -> Program:
        """A program that was given as a string can start itself by its file name."""
        from ._program import Program

        main = self._main
        if is_code:
            text, filename = script, "worker.js"
        elif os.path.abspath(script) == os.path.abspath(main.filename):
            text, filename, module = main.typed or main.text, main.filename, main.kind == "module"
        else:
            filename = os.path.realpath(script)
            text = _source.read(filename)
        with self.overhead.discounted():
            return Program(text, filename, module, worker_data=data)

    # ---- Objects that the loop has no name for ----

    def event_target(self) -> EventTarget:
        from ..events.target import EventTarget

        return EventTarget(self._loop)

    def read_as(self, response: Any, name: str, convert: Callable[[bytes], object]) -> object:
        from ..web.downloads import read_as

        return read_as(response, name, convert)

    def headers(self, pairs: list[tuple[str, str]]) -> object:
        from ..web.headers import Headers

        return Headers(pairs)

    def items(self, mapping: Mapping[str, str]) -> list[tuple[str, str]]:
        return list(mapping.items())

    def urls(self) -> object:
        from ._urls import Urls

        return Urls()
