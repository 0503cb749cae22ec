"""asyncio's event loop, on the core. docs/asyncio.md is its manual.

    loopglass.asyncio.run(main())
    asyncio.run(main(), loop_factory=loopglass.asyncio.new_event_loop)

For the virtual clock, pass host="asyncio" to `simulate` or `explore`.
"""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from ..binding import lib

if TYPE_CHECKING:
    from collections.abc import Coroutine

    from ..api.trace import Trace
    from ..io import Backend
    from .real import EventLoop

_T = TypeVar("_T")

__all__ = ["new_event_loop", "run"]

if not lib.lgpy_install_asyncio():
    raise MemoryError


def new_event_loop(
    *,
    backend: Backend = "auto",
    trace: bool = False,
    stack: bool | int = False,
    max_events: int | None = None,
) -> EventLoop:
    """An asyncio loop with the real clock and real I/O. The options are those of `loopglass.Loop`.

    With trace=True, its `trace` has the steps so far.
    """
    from .real import open_loop

    return open_loop(backend, trace, stack, max_events, changes_threads=True)


@overload
def run(main: Coroutine[Any, Any, _T], *, trace: Literal[False] = False, **options: Any) -> _T: ...
@overload
def run(main: Coroutine[Any, Any, Any], *, trace: Literal[True], **options: Any) -> Trace: ...
def run(
    main: Coroutine[Any, Any, Any],
    *,
    trace: bool = False,
    debug: bool | None = None,
    backend: Backend = "auto",
    stack: bool | int = False,
    max_events: int | None = None,
    **unknown: Any,
) -> Any:
    """As asyncio.run, on a loop of new_event_loop().

    With trace=True it returns the Trace, whose `result` is what the coroutine returned. An
    exception then has the `trace` too.
    """
    from .base import run_and_close
    from .real import open_loop

    if not asyncio.iscoroutine(main):
        raise ValueError(f"a coroutine was expected, as in run(main()), but got {main!r}")
    try:
        if unknown:
            raise TypeError(f"run() got an unexpected keyword argument {next(iter(unknown))!r}")
        if asyncio.events._get_running_loop():
            raise RuntimeError(
                "loopglass.asyncio.run() cannot be called from a running event loop: in a "
                "notebook, use `await`, or simulate with %%loopglass --host asyncio"
            )
        loop = open_loop(backend, trace, stack, max_events, changes_threads=False)
    except BaseException:
        main.close()
        raise
    try:
        result = run_and_close(loop, main, debug)
    except BaseException as error:
        if trace:
            error.trace = loop.trace  # type: ignore[attr-defined]
        raise
    if not (recorded := loop.trace):
        return result
    recorded.result = result
    return recorded
