"""Carries an exception to another loop, with its traceback and its causes."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import suppress
from pickle import loads
from traceback import walk_tb
from types import FunctionType, TracebackType
from typing import Any

from ..binding.hooks import PACKAGE_PATH
from .copying import dumps

_Frames = list[tuple[str, int, str]]


class _Bare:
    """Is unpickled as the exception, without a call of its __init__, which pickle gets wrong."""

    def __init__(self, kind: type, args: tuple[object, ...], state: dict[str, object]) -> None:
        self._reduced = _make_bare, (kind, args), state

    def __reduce__(self) -> Any:
        return self._reduced


def _make_bare(kind: Any, args: tuple[object, ...]) -> BaseException:
    error: BaseException = kind.__new__(kind)
    error.args = args
    return error


def _text(error: BaseException) -> str:
    with suppress(Exception):
        return str(error)
    return ""


def _copy_of(error: BaseException) -> bytes:
    """The most faithful copy that works and says the same."""
    kind, text = type(error), _text(error)
    for form in error, _Bare(kind, error.args, vars(error)), _Bare(kind, (text,), {}):
        with suppress(Exception):
            if _text(loads(data := dumps(form))) == text:
                return data
    return dumps(RuntimeError(f"{kind.__name__}: {text}"))


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ if error.__suppress_context__ else error.__context__


def _frames(error: BaseException) -> _Frames:
    frames = [
        (frame.f_code.co_filename, line or 0, frame.f_code.co_name)
        for frame, line in walk_tb(error.__traceback__)
    ]
    own = next((at for at, frame in enumerate(frames) if not frame[0].startswith(PACKAGE_PATH)), 0)
    return frames[own:]


def pack(error: BaseException) -> bytes:
    links = [(link, _frames(link), link.__traceback__) for link in _chain(error)]
    try:
        for link, _, _ in links:
            link.__traceback__ = None  # with tblib loaded, as by Dask, pickle would copy it too
        return dumps([(_copy_of(e), frames, e.__suppress_context__) for e, frames, _ in links])
    finally:
        for link, _, traceback in links:
            link.__traceback__ = traceback


def _stand_in(*_not_the_users: object) -> Generator[None]:
    """By the name of its parameter, trace/watch.py knows not to record it."""
    yield


def _traceback(frames: _Frames) -> TracebackType | None:
    """A real one, so that every tool shows it, with the source that only this side may have."""
    traceback = None
    for file, line, name in reversed(frames):
        code = _stand_in.__code__.replace(co_filename=file, co_name=name, co_firstlineno=line)
        traceback = TracebackType(traceback, FunctionType(code, {})().gi_frame, 0, line)
    return traceback


def unpack(data: bytes) -> BaseException:
    error: Any = None
    for copy, frames, is_caused in reversed(loads(data)):
        earlier, error = error, loads(copy).with_traceback(_traceback(frames))
        setattr(error, "__cause__" if is_caused else "__context__", earlier)
    assert isinstance(error, BaseException)
    return error
