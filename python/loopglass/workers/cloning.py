"""Copies what plain pickle can't: functions and classes that no other process could import."""

from __future__ import annotations

import marshal
import os
import sys
from _thread import allocate_lock
from collections.abc import Callable, Iterator
from dis import get_instructions
from functools import _lru_cache_wrapper, lru_cache, partial
from io import BytesIO, IOBase, StringIO
from reprlib import Repr
from types import CodeType, FunctionType, MethodType
from typing import Any
from weakref import WeakSet

import cloudpickle  # type: ignore[import-untyped]

from ..binding import LoopBase
from ..binding.hooks import PACKAGE_PATH, name_of
from ..errors import DataCloneError
from .copying import home_modules

_MAX_SEARCHED = 100_000
_CO_OPTIMIZED = 1  # set for the code of functions, and not for that of classes
_registry_lock = allocate_lock()
_defined_classes: WeakSet[type] = WeakSet()
_short = Repr()
_short.maxother = 80


def _define_once(define: Callable[[type, Any], None], made: type, state: Any) -> None:
    """A class that comes home is the same class. It must not get the copy's methods."""
    if made not in _defined_classes:
        define(made, state)
        _defined_classes.add(made)


def _cached(function: Callable[..., object], parameters: dict[str, Any]) -> object:
    return lru_cache(**parameters)(function)


def _read_by_classes(code: CodeType) -> set[str]:
    names: set[str] = set()
    if not code.co_flags & _CO_OPTIMIZED:
        for step in reversed(list(get_instructions(code))):
            if step.opname == "LOAD_NAME":
                names.add(step.argval)
            elif step.opname == "STORE_NAME":
                names.discard(step.argval)
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return names.union(*map(_read_by_classes, inner))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    latest: object = None

    def reducer_override(self, value: Any) -> Any:
        self.latest = value
        if isinstance(value, CodeType):  # cloudpickle would drop the name of its file
            return marshal.loads, (marshal.dumps(value),)
        if not isinstance(value, type | FunctionType | _lru_cache_wrapper):
            # cloudpickle would pass off a file's contents as the file.
            if isinstance(value, IOBase) and not isinstance(value, BytesIO | StringIO):
                if value is sys.stdout or value is sys.stderr:
                    return getattr, (sys, "stdout" if value is sys.stdout else "stderr")
                raise TypeError("it is an open file")
            return NotImplemented
        is_home = value.__module__ in home_modules
        if isinstance(value, _lru_cache_wrapper):
            if is_home or value.__module__ == "__main__" or "<locals>" in value.__qualname__:
                return _cached, (value.__wrapped__, value.cache_parameters())
            return NotImplemented
        reduced = self._by_value(value) if is_home else super().reducer_override(value)
        if reduced is NotImplemented or len(reduced) != 6:
            return reduced
        if isinstance(value, type):
            _defined_classes.add(value)
            return *reduced[:5], partial(_define_once, reduced[5])
        # cloudpickle misses the globals that only the body of a local class reads.
        known, copied = value.__globals__, reduced[2][1]["__globals__"]
        copied.update(
            {name: known[name] for name in _read_by_classes(value.__code__) & known.keys()}
        )
        return reduced

    def _by_value(self, value: Any) -> Any:
        module = sys.modules.get(value.__module__)
        with _registry_lock:  # the registry is shared with cloudpickle's other users
            if not module or module.__name__ in cloudpickle.list_registry_pickle_by_value():
                return super().reducer_override(value)
            cloudpickle.register_pickle_by_value(module)
            try:
                return super().reducer_override(value)
            finally:
                cloudpickle.unregister_pickle_by_value(module)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _variables(function: FunctionType) -> Iterator[tuple[str, object]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        if cell != type(cell)():
            yield name, cell.cell_contents
    known = function.__globals__
    yield from ((name, known[name]) for name in _names_in(function.__code__) if name in known)


def _parts(path: str, value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        yield from ((f"{path}[{_short.repr(key)}]", item) for key, item in value.items())
    elif isinstance(value, list | tuple):
        yield from ((f"{path}[{index}]", item) for index, item in enumerate(value))
    elif isinstance(value, FunctionType):
        yield from ((f"{value.__name__}'s variable {name}", v) for name, v in _variables(value))
    elif isinstance(value, MethodType):
        yield from ((f"{path}.__self__", value.__self__), (path, value.__func__))
    elif isinstance(attributes := getattr(value, "__dict__", None), dict):
        yield from ((f"{path}.{name}", item) for name, item in attributes.items())


def _path_to(culprit: object, roots: dict[str, object]) -> str | None:
    found = list(roots.items())
    seen = set()
    for path, value in found:
        if value is culprit:
            return path
        if id(value) not in seen and len(found) < _MAX_SEARCHED and value is not sys:
            seen.add(id(value))
            found += _parts(path, value)
    return None


def _clone(call: str, whole: object, roots: dict[str, object]) -> bytes:
    file = BytesIO()
    pickler = _Pickler(file, 5)
    try:
        pickler.dump(whole)
    except MemoryError:
        raise
    except Exception as error:
        if isinstance(error.__cause__, RecursionError):
            raise DataCloneError(f"{call} can't copy a value that is nested so deeply") from None
        culprit = pickler.latest
        path = _path_to(culprit, roots)
        named = f"{path}, which is {_short.repr(culprit)}" if path else _short.repr(culprit)
        is_loop = isinstance(culprit, LoopBase)
        why = "a worker must use its own loop, which is its first argument" if is_loop else error
        raise DataCloneError(f"{call} can't copy {named}: {why}") from None
    return file.getvalue()


def clone_message(value: object) -> bytes:
    return _clone("post_message()", value, {"value": value})


def _own_module(fn: object) -> Any:
    """The module that the function is from, unless that is a library."""
    while isinstance(fn, partial):
        fn = fn.func
    module = sys.modules.get(getattr(fn, "__module__", None) or "")
    file = getattr(module, "__file__", None) or PACKAGE_PATH
    is_library = file.startswith((PACKAGE_PATH, os.path.dirname(os.__file__) + os.sep))
    return None if is_library or "-packages" in file else module


def clone_program(call: str, fn: Callable[..., object], args: tuple[object, ...]) -> bytes:
    """Importing the function's module would run its top level again, so it is copied instead."""
    roots = {name_of(fn): fn, "args": args}
    # The function may be a library's, such as cluster's, that is handed the user's.
    module = next(filter(None, (_own_module(one) for one in (fn, *args) if callable(one))), None)
    if module is None or module.__name__ in home_modules:
        return _clone(call, (fn, args), roots)
    home_modules.add(module.__name__)
    try:
        return _clone(call, (fn, args), roots)
    except DataCloneError:
        home_modules.remove(module.__name__)
        # A module with, say, a lock among its globals has to be imported after all.
        if module.__name__ == "__main__" or not module.__spec__:
            raise
    return _clone(call, (fn, args), roots)
