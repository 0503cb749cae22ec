"""JavaScript as a `main` for run, simulate and explore."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from typing import TYPE_CHECKING

from ..binding import lib
from ..errors import HostError
from ..loop import ExitStatus
from ..running.sources import refuse_too_long
from . import _source
from ._engine import compile_essentials
from ._helpers import Helpers
from ._messages import Place
from ._rewrite import rewrite
from ._rewriting import Detail

if TYPE_CHECKING:
    from ..api import Loop

_MAX_CLICKS = 10_000


class Program:
    """A JavaScript program. Each call with a loop runs it afresh, in an engine of its own."""

    __name__ = "script"
    traces_itself = True
    args: tuple[str, ...] = ()  # what follows the file in `process.argv`
    clicks: tuple[tuple[str, float], ...] = ()  # the user's: each a selector and a time
    place_in_site: tuple[str, str] | None = None  # a page's worker's: the folder and its URL

    def __init__(
        self, text: str, filename: str, module: bool | None, worker_data: str | None = None
    ) -> None:
        refuse_too_long(len(text), filename)
        self.is_html = worker_data is None and filename.lower().endswith((".html", ".htm"))
        self.__code__ = Place(filename, 1)
        self.worker_data = worker_data
        self._text = text
        self.filename = filename
        self._module = module
        self._made_at = int(time.time()) * 1000
        self._exit_status = ExitStatus()
        # Syntax errors come now, and the script's step does not pay for preparing the code.
        if not self.is_html:
            rewrite(self.source_for(is_page=False), 0, Detail.MARKS)
        compile_essentials()

    def __repr__(self) -> str:
        return f"<JavaScript program {self.filename}>"

    def __call__(self, loop: Loop) -> None:
        self._exit_status = loop.exit_status
        # JavaScript takes the time that V8 would. Python's own speed says nothing about that.
        if lib.lg_loop_costs(loop.core) == lib.LG_COSTS_POSSIBLE:
            lib.lg_loop_set_costs(loop.core, lib.LG_COSTS_USUAL)
        realm = self._helpers_for(loop).realm
        if loop.parent:
            self._engine = realm.engine
        realm.start()

    def _helpers_for(self, loop: Loop) -> Helpers:
        if loop.traits.has_page:
            from ._page import PageHelpers

            return PageHelpers(self, loop)
        if self.is_html or self.clicks:
            what = "an HTML page" if self.is_html else "a click"
            raise HostError(f"{what} needs a browser: choose that with host='browser'")
        return Helpers(self, loop)

    def as_worker(self, loop: Loop) -> AbstractContextManager[None]:
        """Surrounds the run of a worker's script."""
        from ._worker import node_worker

        return nullcontext() if loop.traits.has_page else node_worker(loop, lambda: self._engine)

    @property
    def exit_code(self) -> int:
        """The latest run's `process.exitCode`, or what it gave to `process.exit`."""
        return self._exit_status.code

    def reason_for_a_page(self, has_routes: bool = False) -> str | None:
        """Why it needs the browser host, as in "uses document". None if it doesn't."""
        from ._pick_host import reason_for_a_page

        if self.is_html or self.clicks:
            return "is a page" if self.is_html else "is given a click"
        return reason_for_a_page(self.source_for(is_page=False).text, has_routes)

    def source_for(self, is_page: bool) -> _source.Source:
        if self.is_html:
            text = re.sub(r"\r\n?", "\n", self._text.removeprefix("\ufeff"))
            return _source.Source(text, self.filename, "script")
        plain: _source.Kind = "script" if is_page else "commonjs"
        kinds = _source.kinds_for(self.filename, plain, self._module)
        return _source.checked(self._text, self.filename, kinds)

    def time_origin(self, loop: Loop) -> float:
        """The date at which the loop's clock read 0. Every simulation gets the same."""
        return self._made_at if loop.clock == "virtual" else time.time() * 1000 - loop.now


def _parse_click(text: str) -> tuple[str, float]:
    selector, _, time = str(text).rpartition("@")
    if not (selector.strip() and re.fullmatch(r"\d{1,12}(\.\d+)?", time.strip())):
        raise ValueError(f'a click is a selector and a time in ms, as in "#button@100": {text!r}')
    return selector.strip(), float(time)


def program(
    source: str,
    *,
    filename: str = "program.js",
    module: bool | None = None,
    args: Iterable[str] = (),
    click: str | Iterable[str] = (),
) -> Program:
    """Turns JavaScript into a `main` for `run`, `simulate` and `explore`.

    filename: shown in traces and errors; relative imports start from its folder. With the
        suffix .ts, .mts or .cts, the source is TypeScript, and with .html it is a page.
    module: whether it is an ES module. By default that follows from the file name, and
        otherwise from any `import`, `export` or top-level `await`.
    args: what follows the file in `process.argv`.
    click: the user's clicks on a page, each a selector and a time, as in "#button@100".

    Raises SyntaxError, with the line.
    """
    if not isinstance(source, str):
        raise TypeError(
            f"program() needs JavaScript as a string, not {type(source).__name__}: "
            "for a file, use loopglass.js.load(path)"
        )
    if isinstance(args, str):
        raise TypeError(f"args needs a list of strings, as in args=[{args!r}]")
    made = Program(source, os.fspath(filename), module)
    made.args = tuple(map(str, args))
    clicks = [click] if isinstance(click, str) else [*islice(click, _MAX_CLICKS + 1)]
    if len(clicks) > _MAX_CLICKS:
        raise ValueError(f"a page takes at most {_MAX_CLICKS:,} clicks")
    made.clicks = tuple(map(_parse_click, clicks))
    return made


def load(
    path: str | os.PathLike[str], *, args: Iterable[str] = (), click: str | Iterable[str] = ()
) -> Program:
    """As `program`, for a file of JavaScript, TypeScript or HTML."""
    filename = os.path.realpath(path)
    return program(_source.read(filename), filename=filename, args=args, click=click)
