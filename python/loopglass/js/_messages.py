"""JavaScript's calls on the package's objects. runtime/bridge.js describes the format."""

from __future__ import annotations

import errno
import json
import math
import os
import re
import sys
from binascii import a2b_base64, b2a_base64
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from _quickjs import Object

from ..binding import Promise
from ..binding.hooks import strerror
from ..errors import Rejection
from ._engine import Held, JavaScriptError

if TYPE_CHECKING:
    from ._realm import Realm

_ERROR_NAMES = {
    "AbortError": "AbortError",
    "FetchError": "TypeError",
    "HierarchyError": "HierarchyRequestError",
    "RecursionError": "RangeError",
    "SyntaxError": "SyntaxError",
    "TimeoutError": "TimeoutError",
    "TypeError": "TypeError",
    "ValueError": "TypeError",
}
# Classes whose objects cross by handle, with the names by which JavaScript picks their fronts.
_LINEAGES: dict[type, str] = {}
_to_json = json.JSONEncoder(check_circular=False).encode
_WORKERS_ERROR = re.compile(r"(\w*Error): (.*?)(?:\n    at |$)", re.DOTALL)


class _Keywords(dict[str, Any]):
    pass


class _FetchFailure(TypeError):
    pass


def _fetch_failure(cause: OSError) -> TypeError:
    failure: TypeError = vars(cause).setdefault("failure", _FetchFailure("fetch failed"))
    failure.__cause__ = cause
    return failure


class Place(NamedTuple):
    """As a `__code__`, it tells the package where a function is defined."""

    co_filename: str
    co_firstlineno: int


class Callback:
    """A JavaScript function, callable with any of the package's values."""

    def __init__(
        self, messages: Messages, function: Held, number: int, name: str, file: str, line: int
    ) -> None:
        self._messages = messages
        self._function = function
        self._number = number
        self.__name__ = sys.intern(name)
        self.__code__ = Place(file, line) if file else None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Callback) and self._number == other._number

    def __hash__(self) -> int:
        return self._number

    def __call__(self, *arguments: object) -> object:
        return self._messages.invoke(self._function.wired, arguments)


class Messages:
    def __init__(self, realm: Realm) -> None:
        self._realm = realm
        self._objects = realm.handles.objects
        self._sent: list[object] = []
        self._overhead = realm.helpers.overhead

    def natives(self) -> dict[str, Callable[..., object]]:
        return {"call": self._call, "get": self._get, "roots": self._roots, "send": self._send}

    @cached_property
    def _entries(self) -> dict[str, object]:
        names = "arrive", "build", "invoke", "notify"
        return {name: self._realm.engine.entry("bridge", name) for name in names}

    def _enter(self, name: str, *arguments: object) -> Any:
        return self._realm.engine.call(self._entries[name], *arguments)

    def _roots(self) -> object:
        return self._token([self._realm.loop, self._realm.helpers, self._realm.helpers.loader])

    def _send(self, wired: object) -> int:
        self._sent.append(wired)
        return len(self._sent) - 1

    def _get(self, handle: int, name: str) -> object:
        return self._use(handle, name, None, {})

    def _call(self, handle: int, name: str, *tokens: Any) -> object:
        self._realm.engine.dropped.clear()
        arguments = [self._read(token) if type(token) is str else token for token in tokens]
        self._sent.clear()
        keywords = arguments.pop() if arguments and type(arguments[-1]) is _Keywords else {}
        return self._use(handle, name, arguments, keywords)

    def _use(self, handle: int, name: str, arguments: list[Any] | None, keywords: Any) -> object:
        """Reads an attribute, and calls it if there are arguments. A first use may import."""
        modules, since_ns = len(sys.modules), self._overhead.now_ns()
        try:
            value = getattr(self._objects[handle], name)
            return self._token(value if arguments is None else value(*arguments, **keywords))
        except Exception as error:
            return self.throwing(error)
        finally:
            if len(sys.modules) > modules:
                self._overhead.discount_since(since_ns)

    def throwing(self, error: Exception) -> str:
        """The token that throws the error when it is received."""
        return "j" + _to_json(["throw", self._encode(error)])

    def notify(self, function: object, event: str, value: object) -> None:
        """Calls function(event, value), for its effect."""
        if self._enter("notify", function, event, self._token(value)):
            raise self._realm.thrown(is_rejection=False)

    def invoke(self, function: object, arguments: tuple[object, ...]) -> object:
        token = self._token(arguments[0] if len(arguments) == 1 else arguments or None)
        result = self._enter("invoke", function, len(arguments), token)
        return self._realm.resolution(result) if type(result) is str else result

    def build(self, value: object) -> object:
        """The JavaScript value for a Python one."""
        if isinstance(value, OSError) and value.errno:
            value = _fetch_failure(value)  # only fetch gives JavaScript such a promise
        return self._enter("build", self._token(value))

    def _read(self, token: str) -> Any:
        kind, text = token[0], token[1:]
        if kind == "j":
            return self._decode(json.loads(text))
        if kind == "b":
            return a2b_base64(text)
        return text if kind == "s" else self._objects[int(text)]

    def _token(self, value: Any) -> object:
        kind = type(value)
        if value is None or kind is bool or kind is float:
            return value
        if kind is str and value.isascii():
            return "s" + value
        if kind is int and abs(value) <= 0x7FFFFFFF:
            return value
        if kind is bytes:
            return "b" + b2a_base64(value, newline=False).decode()
        if kind is Promise:
            return self._realm.jobs.promise_for(value)
        if kind in _LINEAGES:
            return f"o{self._realm.handles.of(value)} {_LINEAGES[kind]}"
        return "j" + _to_json(self._encode(value))

    def _decode(self, item: Any) -> Any:
        if type(item) is not list:
            return item
        kind, *parts = item
        realm = self._realm
        match kind:
            case "list":
                return [self._decode(part) for part in parts]
            case "dict" | "keywords":
                pairs = ((key, self._decode(value)) for key, value in parts)
                return dict(pairs) if kind == "dict" else _Keywords(pairs)
            case "object":
                return self._objects[parts[0]]
            case "callback":
                return Callback(self, Held(realm.engine, self._sent[parts[0]]), *parts[1:])
            case "reason":
                return realm.error(self._sent[parts[0]], is_rejection=False)
            case "bytes":
                return a2b_base64(parts[0])
        return float(parts[0])

    def _encode(self, value: object) -> object:
        match value:
            case float() if not math.isfinite(value):
                return ["number", json.dumps(value)]
            case None | int() | float() | str():
                return value
            case Object():
                return ["value", self._enter("arrive", value)]
            case Held():
                return self._encode(value.wired)
            case list() | tuple() if type(value) in (list, tuple):
                return ["list", *map(self._encode, value)]
            case dict():
                return ["dict", *([key, self._encode(item)] for key, item in value.items())]
            case bytes() | bytearray() | memoryview():
                return ["bytes", b2a_base64(value, newline=False).decode()]
            case BaseException():
                return self._encode_error(value)
            case Promise():
                return self._encode(self._realm.jobs.promise_for(value))
        lineage = _LINEAGES[type(value)] = " ".join(kind.__name__ for kind in type(value).__mro__)
        return ["object", f"{self._realm.handles.of(value)} {lineage}"]

    def _encode_error(self, error: BaseException) -> object:
        """An error is converted once, so that every handler gets the same object."""
        if isinstance(error, Rejection):
            return self._encode(error.reason)
        if not hasattr(error, "held"):
            wired = self._enter("build", "j" + _to_json(self._describe_error(error)))
            vars(error)["held"] = Held(self._realm.engine, wired)
        return self._encode(vars(error)["held"])

    def _describe_error(self, error: BaseException) -> list[object]:
        if isinstance(error, OSError) and error.errno in errno.errorcode:
            assert error.errno is not None
            code = errno.errorcode[error.errno].removeprefix("WSA")
            path = error.filename and os.fsdecode(error.filename)
            message = f"{code}: {strerror(error.errno).lower()}" + (f", '{path}'" * bool(path))
            details = {"errno": -error.errno, "code": code} | ({"path": path} if path else {})
            return ["error", "Error", message, self._encode(details)]
        if isinstance(error, JavaScriptError) and (clone := getattr(error, "clone", None)):
            return ["error", "Error", "", self._encode({"clone": clone})]
        if isinstance(error, JavaScriptError) and (parts := _WORKERS_ERROR.match(str(error))):
            return ["error", parts[1], parts[2], self._encode({"stack": str(error)})]
        cause = self._encode({"cause": error.__cause__}) if type(error) is _FetchFailure else None
        names = (_ERROR_NAMES.get(kind.__name__) for kind in type(error).__mro__)
        return ["error", next(filter(None, names), "Error"), str(error), cause]
