"""One QuickJS engine: calling into it, and the values and errors that come out of it."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import _quickjs  # The `quickjs` around it adds only a pool of threads, which is slow to import.

from .._native import stack_room
from ..binding import lib
from ..running.timeouts import poll
from ._interrupts import start_polling
from ._pristine import NAMES, with_original_methods
from ._rewrite import rewrite
from ._rewriting import Detail
from ._source import Source

if TYPE_CHECKING:
    from ..api import Loop

# C stack that a program leaves free. The runtime's own entries may take half of it, so that they
# still work in the program's deepest frame.
RESERVE_BYTES = 384 * 1024
# `eval` as a variable stays the engine's own when the global property is replaced.
_PRELUDE = (
    "let $lgFuel = 0, $lgMarking = false, eval = globalThis.eval; "
    "const $lg = { samples: [async () => {}, async function* () {}] }; "
    f"$lg.pristine = {NAMES};"
)
_BOOT = "(body) => { const file = {}; body(null, file); return file.exports; }"
_ESSENTIALS = """boot bridge builtins clock globals host intrinsics jobs language modules places
    promise stacks thenables timers values work"""
_COMMENT_OR_STRING = re.compile(r'//.*|"(?:\\.|[^"\\\n])*"')
_RUNTIME = Path(__file__).with_name("runtime")


class _Compiler(threading.local):
    """Making a context takes longer than compiling most files, so each thread keeps one."""

    @cached_property
    def context(self) -> Any:
        return _quickjs.Context()


_compiler = _Compiler()


@lru_cache(maxsize=1024)
def _bytecode(code: str, filename: str) -> bytes:
    compiled: bytes = _compiler.context.compile(code, filename)
    return compiled


def _has_async_code(text: str) -> bool:
    return "async" in text and bool(re.search(r"\basync[ *(]", _COMMENT_OR_STRING.sub("", text)))


@cache
def _runtime_bytecode(name: str) -> bytes:
    text = (_RUNTIME / f"{name}.js").read_text(encoding="utf-8")
    body = f"function(require,module,$lgKeys){{'use strict';{with_original_methods(name, text)}\n}}"
    code = f"(({NAMES})=>{body})($lg.pristine)"
    if _has_async_code(text):
        code = rewrite(Source(code, name, "eval"), -1, Detail.NONE)
    return _bytecode(code, f"loopglass:{name}")


def compile_essentials() -> None:
    """Compiles the runtime files that every program loads."""
    for name in _ESSENTIALS.split():
        _runtime_bytecode(name)


def _poll_and_call(native: Callable[..., object], *arguments: object) -> object:
    poll()
    return native(*arguments)


class Overhead:
    """Keeps the time that goes on loading and compiling from marking a program's step as slow."""

    def __init__(self, loop: Loop) -> None:
        self._core = loop.core
        self._discounted_ns = 0

    def now_ns(self) -> int:
        """A clock that leaves out what was discounted, so that nothing counts twice."""
        return int(lib.lgpy_real_ns() - self._discounted_ns)

    def discount_since(self, since_ns: int) -> None:
        spent_ns = self.now_ns() - since_ns
        self._discounted_ns += spent_ns
        lib.lg_discount_ns(self._core, spent_ns)

    @contextmanager
    def discounted(self) -> Iterator[None]:
        since_ns = self.now_ns()
        yield
        self.discount_since(since_ns)


class Engine:
    """A JavaScript realm in which the runtime's files can call `natives`.

    `quick_natives` are written in C, and keep their exceptions for the loop themselves.
    """

    def __init__(
        self,
        loop: Loop,
        natives: dict[str, Callable[..., object]],
        quick_natives: dict[str, Callable[..., object]],
        overhead: Overhead,
    ) -> None:
        self._loop = loop
        self._overhead = overhead
        self._context = context = _quickjs.Context()
        self.limit_stack = context.set_max_stack_size
        self._polling = start_polling(context, loop, poll)
        self.collect_garbage = context.gc
        context.eval(_PRELUDE)
        if loop.step_limit and not self._polling:
            # Else only counted iterations would poll, and a loop of slow calls has few of them.
            natives = {name: partial(_poll_and_call, one) for name, one in natives.items()}
        for name, function in {**natives, "load": self._load}.items():
            context.add_callable(f"python {name}", partial(loop.call_keeping_error, function))
        for name, function in quick_natives.items():
            context.add_callable(f"python {name}", function)
        self._export = self.call(context.eval(_BOOT), self._load("boot"))
        # Another thread's garbage collector may drop a value while this one runs the engine,
        # which releases the GIL. Such values wait here for the engine's own thread.
        self.dropped: list[object] = []

    def _load(self, name: str) -> object:
        with self._overhead.discounted():
            return self.evaluate(_runtime_bytecode(name))

    def heap_bytes(self) -> tuple[int, int]:
        """What the engine has allocated, and what of that is in use."""
        usage = self._context.memory()
        return usage["malloc_size"], usage["memory_used_size"]

    def compile(self, code: str, filename: str) -> bytes:
        with self._overhead.discounted():
            return _bytecode(code, filename)

    def evaluate(self, bytecode: bytes) -> object:
        return self.call(self._context.eval_bytecode, bytecode)

    def entry(self, file: str, name: str) -> Any:
        """What a runtime file exports under this name."""
        return self.call(self._export, file, name)

    def call(self, function: Any, *arguments: object) -> Any:
        """Calls an entry of the runtime, and raises what one of the natives raised meanwhile."""
        self.limit_stack(stack_room(RESERVE_BYTES // 2))
        try:
            return function(*arguments)
        except _quickjs.JSException as error:
            raise self.cause_of(error) from None
        finally:
            self.limit_stack(stack_room(RESERVE_BYTES))

    def cause_of(self, error: Exception) -> BaseException:
        """A native's exception, such as Ctrl-C, unwinds JavaScript past every `catch`."""
        return self._loop.taken_interrupt or error


class Held:
    """A JavaScript value that may end up in a Python cycle."""

    __slots__ = ("_dropped", "wired")

    def __init__(self, engine: Engine, wired: object) -> None:
        self.wired = wired
        self._dropped = engine.dropped

    def __del__(self) -> None:
        self._dropped.append(self.wired)


class JavaScriptError(Exception):
    """What a JavaScript program threw, or rejected a promise with. str() shows it as Node does."""

    __module__ = "loopglass.js"
    held: Held
    describe: Callable[[object], str]
    is_rejection = False

    def __str__(self) -> str:
        return super().__str__() if self.args else self.describe(self.held.wired)

    def parts(self) -> tuple[str, str]:
        """The error's name in JavaScript, and its message with the line that made it."""
        headline, *frames = str(self).split("\n    at ")
        name, _, message = headline.partition(" " if headline.startswith("Uncaught ") else ": ")
        place = re.search(r"[^/(]+:\d+", frames[0]) if frames else None
        return name, f"{message} ({place[0]})" if place else message

    def __repr__(self) -> str:
        return f"JavaScriptError({str(self)!r})"

    def __reduce__(self) -> tuple[type[JavaScriptError], tuple[str]]:
        return JavaScriptError, (str(self),)
