"""Runs JavaScript on the loop. Needs the packages of the `js` extra.

>>> import loopglass as lg
>>> lg.simulate(lg.js.program("setTimeout(() => console.log('b')); console.log('a')")).output
['a', 'b']
"""

from __future__ import annotations

try:
    from ._engine import JavaScriptError
    from ._program import Program, load, program
except ModuleNotFoundError as error:
    if error.name not in ("_quickjs", "tree_sitter", "tree_sitter_javascript"):
        raise
    raise ImportError(
        "running JavaScript needs more packages: "
        "pip install quickjs-ng tree-sitter tree-sitter-javascript tree-sitter-typescript "
        "justhtml cssselect2 tinycss2 imagesize"
    ) from None

__all__ = ["JavaScriptError", "Program", "load", "program"]
