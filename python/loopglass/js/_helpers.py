"""What the runtime asks of Python besides the loop: source files, workers and the page."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import Exit
from . import _source
from ._engine import Overhead
from ._realm import Realm
from ._rewrite import original_text, rewrite
from ._source import Source
from ._system import System

if TYPE_CHECKING:
    from ..api import Loop
    from ..events.target import EventTarget
    from ._program import Program

_CALLEE = re.compile(r"[\w$]+(?:\??\.[\w$]+)*")


class Helpers(System):
    """`helpers` in the runtime's files."""

    def __init__(self, program: Program, loop: Loop) -> None:
        self._program = program
        super().__init__(loop)
        self.overhead = Overhead(loop)
        since_ns = self.overhead.now_ns()
        self._main = program.source_for(loop.traits.has_page)
        self._main_lines = self._main.text.count("\n") + 1
        self._sources: list[Source] = []
        self._code: dict[str, str] = {}
        self._watcher = loop.watcher
        self._marks = bool(self._watcher and self._watcher.max_marks)
        self.realm = Realm(loop, self)
        self.overhead.discount_since(since_ns)

    def natives(self) -> dict[str, Callable[..., object]]:
        natives: dict[str, Callable[..., object]]
        natives = {"settings": self._settings, "exit": self._exit, "callee": self._callee}
        if watcher := self._watcher:
            natives.update(markEnter=watcher.enter, markLeave=watcher.leave, markLine=watcher.line)
        return natives

    def _settings(self) -> str:
        return json.dumps(
            {
                "host": self._loop.host,
                "filename": self._main.filename,
                "scriptLines": self._main_lines if self._main.kind == "script" else 0,
                "marks": self._marks,
                "timeOrigin": self._program.time_origin(self._loop),
                "isWorker": self._program.worker_data is not None,
                "workerData": self._program.worker_data,
                "pid": os.getpid(),
                "platform": sys.platform,
            }
        )

    # ---- Code ----

    def load_main(self) -> dict[str, object]:
        return self._load(self._main)

    def load(self, filename: str) -> dict[str, object]:
        return self._load(self._checked(filename))

    def is_module(self, filename: str) -> bool:
        return not filename.endswith(".json") and self._checked(filename).kind == "module"

    def _checked(self, filename: str) -> Source:
        kinds = _source.kinds_for(filename, "commonjs")
        with self.overhead.discounted():
            return _source.checked(_source.read(filename), filename, kinds)

    def _rewritten(self, source: Source, line_offset: int, marks: bool) -> str:
        self._sources.append(source)
        with self.overhead.discounted():
            return rewrite(source, len(self._sources) - 1, line_offset, marks)

    def _load(self, source: Source) -> dict[str, object]:
        code = self._code[source.filename] = self._rewritten(source, 0, self._marks)
        if recording := self._loop.recording:
            recording.sources[source.filename] = source.text
        path = Path(source.filename).absolute()
        engine = self.realm.engine
        return {
            "filename": source.filename,
            "directory": str(path.parent),
            "url": path.as_uri(),
            "kind": source.kind,
            "body": code if source.kind == "script" else engine.evaluate(code, source.filename),
        }

    def rewrite_eval(self, text: str) -> str:
        source = Source(_source.clean(text), self._main.filename, "script")
        return self._rewritten(source, self._main_lines, False)

    def original_text(self, index: int, start: int, end: int) -> str:
        return original_text(self._sources[index], start, end)

    def _callee(self, filename: str, line: int, column: int) -> str | None:
        """The name in a call that failed, which the engine's message leaves out."""
        text = self._code.get(filename, "").split("\n")[line - 1 : line] or [""]
        calls = (name for name in _CALLEE.finditer(text[0]) if text[0][name.end() :][:1] == "(")
        before = [name[0] for name in calls if name.start() < column]
        return before[-1] if before and not before[-1].startswith("$lg") else None

    resolve = staticmethod(_source.resolve)
    read = staticmethod(_source.read)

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
        """A program that was given as a string can start itself by its file name."""
        from ._program import Program

        main = self._main
        if is_code:
            text, filename = script, "worker.js"
        elif os.path.abspath(script) == os.path.abspath(main.filename):
            text, filename, module = main.text, main.filename, main.kind == "module"
        else:
            folder = os.path.dirname(main.filename) if self._loop.traits.has_page else ""
            filename = os.path.realpath(os.path.join(folder, script))
            text = _source.read(filename)
        with self.overhead.discounted():
            worker = Program(text, filename, module, worker_data=data)
        return self._loop.Worker(worker, name=os.path.basename(filename))

    # ---- Objects that the loop has no name for ----

    def event_target(self) -> EventTarget:
        from ..events.target import EventTarget

        return EventTarget(self._loop)

    def window(self) -> EventTarget:
        window = self._loop.page("window").window = self.event_target()
        return window

    def headers(self, pairs: list[tuple[str, str]]) -> object:
        from ..web.headers import Headers

        return Headers(pairs)

    def items(self, mapping: Mapping[str, str]) -> list[tuple[str, str]]:
        return list(mapping.items())

    # ---- URLs ----

    def url(self, url: str, base: str) -> dict[str, str]:
        from urllib.parse import urljoin, urlsplit

        parts = urlsplit(urljoin(base, url))
        if not parts.scheme:
            raise TypeError("Invalid URL")
        if parts.netloc and not parts.path:
            parts = parts._replace(path="/")
        return {
            "href": parts.geturl(),
            "origin": f"{parts.scheme}://{parts.netloc}" if parts.netloc else "null",
            "protocol": f"{parts.scheme}:",
            "host": parts.netloc,
            "hostname": parts.hostname or "",
            "port": str(parts.port or ""),
            "pathname": parts.path,
            "search": parts.query and f"?{parts.query}",
            "hash": parts.fragment and f"#{parts.fragment}",
        }

    def query(self, text: str) -> list[tuple[str, str]]:
        from urllib.parse import parse_qsl

        return parse_qsl(text, keep_blank_values=True)
