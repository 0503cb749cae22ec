"""Loads a program's code into its engine, and records where in that code it is."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urljoin

from _quickjs import JSException

from .. import _native
from ..binding import enum_names, ffi, lib
from ..running.sources import refuse_too_long
from ..trace.sites import package_of
from . import _promise_marks, _source
from ._resolve import Resolution, ResolutionError
from ._rewrite import nameless_label, original_text, rewrite
from ._rewriting import Detail
from ._source import Source

if TYPE_CHECKING:
    from ..api import Loop
    from ._helpers import Helpers

_CALLEE = re.compile(r"[\w$]+(?:\??\.[\w$]+)*(?=\()")
_ROLES = {name: number for number, name in enumerate(enum_names("lg_role"))}
_MARKS = {
    "markCall": lib.LG_MARK_CALL,
    "markLine": lib.LG_MARK_LINE,
    "markReturn": lib.LG_MARK_RETURN,
}


class Loader:
    """`loader` in the runtime's files."""

    def __init__(self, main: Source, loop: Loop, helpers: Helpers) -> None:
        self._main = main
        self._loop = loop
        self._helpers = helpers
        self._overhead = helpers.overhead
        self._sources: list[Source] = []
        self._code: dict[str, str] = {}
        self._scripts: dict[str, bytes] = {}  # loaded, and not yet run
        self._detail = Detail.PLACES if loop.recording else Detail.WORK
        if loop.watcher and loop.watcher.max_marks:
            self._detail = Detail.MARKS

    def settings(self) -> dict[str, object]:
        detail = self._detail
        return {
            "marks": detail >= Detail.MARKS,
            "records": detail >= Detail.PLACES,
            "roles": _ROLES,
        }

    def natives(self) -> dict[str, Callable[..., object]]:
        watcher, recording = self._loop.watcher, self._loop.recording
        marks = {}
        if watcher and recording and self._detail >= Detail.MARKS:
            marks = _promise_marks.natives(watcher, recording.sources)
        return marks | {
            "callee": self._callee,
            "isFollowed": self._is_followed,
            "namelessLabel": self._nameless_label,
            "runScript": self._run_script,
            "site": self._site,
        }

    def quick_natives(self) -> dict[str, Callable[..., object]]:
        if not (watcher := self._loop.watcher):
            return {}
        address = int(ffi.cast("uintptr_t", watcher.state))
        return {name: partial(_native.mark_stack, address, mark) for name, mark in _MARKS.items()}

    def _is_followed(self, filename: str) -> bool:
        """As with Python's libraries, the calls and lines inside a package are not recorded."""
        return filename == self._main.filename or not package_of(filename)

    def _nameless_label(self, index: int, start: int, end: int) -> str | None:
        source = self._sources[index]
        if not self._is_followed(source.filename):
            return None
        with self._overhead.discounted():
            return nameless_label(source, index, start, end)

    def _site(self, name: str, where: str) -> int:
        line, _, file = (where or "0 ").partition(" ")
        self._loop.sites.append(((name, file, int(line)), None, None, 0))
        return len(self._loop.sites)

    def load_main(self) -> dict[str, object]:
        return self._load(self._main)

    def load(self, filename: str) -> dict[str, object]:
        return self._load(self._checked(filename))

    def is_module(self, filename: str) -> bool:
        return not filename.endswith(".json") and self._checked(filename).kind == "module"

    def _checked(self, filename: str) -> Source:
        with self._overhead.discounted():
            kinds = _source.kinds_for(filename, "commonjs")
            return _source.checked(_source.read(filename), filename, kinds)

    def _rewritten(self, source: Source, detail: Detail) -> str:
        self._sources.append(source)
        with self._overhead.discounted():
            return rewrite(source, len(self._sources) - 1, detail)

    def _load(self, source: Source) -> dict[str, object]:
        is_followed = self._is_followed(source.filename)
        detail = self._detail if is_followed else min(self._detail, Detail.PLACES)
        code = self._code[source.filename] = self._rewritten(source, detail)
        if recording := self._loop.recording:
            recording.sources[source.filename] = source.typed or source.text
        path = Path(source.filename).absolute()
        engine = self._helpers.realm.engine
        try:
            bytecode = engine.compile(code, source.filename)
        except JSException as error:
            # The source itself is valid, so the fault is the rewrite's.
            line = re.search(r":(\d+):\d+", str(error))
            message = "loopglass does not support this use of the language"
            raise source.syntax_error(message, int(line[1]) if line else 1) from None
        if source.kind == "script":
            self._scripts[source.filename] = bytecode
        return {
            "filename": source.filename,
            "directory": str(path.parent),
            "url": path.as_uri(),
            "kind": source.kind,
            "body": None if source.kind == "script" else engine.evaluate(bytecode),
        }

    def _run_script(self, filename: str) -> bool:
        """False if it threw: see runtime/scripts.js."""
        try:
            self._helpers.realm.engine.evaluate(self._scripts.pop(filename))
        except JSException:
            return False
        return True

    def rewrite_eval(self, text: str) -> str:
        refuse_too_long(len(text), "the code for eval")
        source = Source(_source.clean(text), self._main.filename, "eval")
        return self._rewritten(source, Detail.WORK)

    def original_text(self, index: int, start: int, end: int) -> str:
        return original_text(self._sources[index], start, end)

    def _callee(self, filename: str, line: int, column: int) -> str | None:
        """The name in a call that failed, which the engine's message leaves out."""
        text = self._code.get(filename, "").split("\n")[line - 1 : line] or [""]
        calls = (name for name in _CALLEE.finditer(text[0]) if name.start() < column)
        names = [name[0] for name in calls if name[0] not in ("$lg.from", "$lg.async")]
        return names[-1] if names and not names[-1].startswith("$lg") else None

    def resolve(self, specifier: str, importer: str, is_import: bool) -> str | dict[str, str]:
        """The file's name, or the makings of an error."""
        try:
            with self._overhead.discounted():
                return Resolution(importer, is_import, self._loop.traits.has_page).file_for(
                    specifier
                )
        except ResolutionError as error:
            return {"code": error.code, "message": str(error)}

    def url_for(self, specifier: str, importer: str) -> str:
        """`import.meta.resolve`, for which a path need not exist."""
        if specifier.startswith((".", "/")):
            return urljoin(Path(importer).absolute().as_uri(), specifier)
        found = Resolution(importer, True, self._loop.traits.has_page).file_for(specifier)
        return found if found.startswith("node:") else Path(found).as_uri()

    read = staticmethod(_source.read)
