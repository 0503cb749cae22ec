"""Keeps the runtime's own files working whatever a program does to the language's built-ins."""

from __future__ import annotations

import re

# In the runtime's files these names keep their meaning. globals.js fills in `Promise`.
NAMES = (
    "{ Array, ArrayBuffer, BigInt, Error, JSON, Map, Math, Number, Object, Promise, Proxy, "
    "RangeError, Reflect, RegExp, Set, String, Symbol, SyntaxError, TypeError, Uint8Array, "
    "WeakMap, WeakRef }"
)
# The methods that people replace, for writing one's own `map` or `bind` is a common exercise.
_OF_ARRAYS = """at concat entries every fill filter find findIndex findLast findLastIndex flat
    flatMap forEach includes indexOf join keys lastIndexOf map pop push reduce reduceRight reverse
    shift slice some sort splice toReversed toSorted unshift values with"""
_OF_FUNCTIONS = "apply bind call"
_OF_PROMISES = "all catch finally race reject resolve then withResolvers"
# ECMA-262 has these files' steps call whatever method they find.
_LANGUAGE = frozenset({"boot", "combinators", "promise", "thenables"})
_METHODS = "|".join(f"{_OF_ARRAYS} {_OF_FUNCTIONS} {_OF_PROMISES}".split())
_CALL = re.compile(rf"\.(?<!\.\.)(?<!super\.)(?<!Object\.)({_METHODS})\(")


def with_original_methods(name: str, text: str) -> str:
    """Turns `list.map(` into `list[$lgKeys.map](`. runtime/boot.js has the other half."""

    def keyed(call: re.Match[str]) -> str:
        start = call.start()
        if text.count('"', text.rfind("\n", 0, start) + 1, start) % 2:
            return call[0]  # It is in a string.
        return f"{'.' * (text[start - 1] == '?')}[$lgKeys.{call[1]}]("

    return text if name in _LANGUAGE else _CALL.sub(keyed, text)
