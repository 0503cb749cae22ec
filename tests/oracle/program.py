"""A program as a tree that can be written out in JavaScript and in Python."""

import json
import re
from dataclasses import dataclass, replace
from textwrap import indent


@dataclass(frozen=True)
class Code:
    """A statement or expression: a template for each language, in which $0 is the first part.

    A part is a Code, Block, Function, list (an array) or constant (number, string, None).
    """

    js: str
    py: str
    parts: tuple = ()


@dataclass(frozen=True)
class Block:
    """Indented statements."""

    statements: tuple


@dataclass(frozen=True)
class Function:
    """A function expression. In Python it is a `def` just before the statement that uses it."""

    name: str
    parameters: tuple
    body: Block
    is_async: bool = False


@dataclass(frozen=True)
class Program:
    """A script, after a prelude of Code that declares its helpers and variables."""

    prelude: tuple
    script: Block

    def javascript(self):
        """Source for a classic script or CommonJS module. It prints with `console.log`."""
        return "\n".join(_javascript(code) for code in self.prelude + self.script.statements) + "\n"

    def python(self):
        """Source of a module that defines `main(loop)`. It prints with `print`."""
        body = _python(Block(self.prelude + self.script.statements), [])
        return f"import loopglass as lg\n\n\ndef main(loop):\n{body}\n"

    def main(self):
        """The Python program, ready for `loopglass.simulate`."""
        module = {}
        exec(compile(self.python(), "<random program>", "exec"), module)
        return module["main"]

    def smaller(self):
        """Every program that is this one with a statement or array element left out."""
        return (replace(self, script=script) for script in _smaller(self.script))


def code(js, py, *parts):
    return Code(js, py, parts)


def _fill(template, texts):
    return re.sub(r"\$(\d)", lambda match: texts[int(match[1])], template)


def _javascript(part):
    match part:
        case Code():
            return _fill(part.js, [_javascript(inner) for inner in part.parts])
        case Block():
            return indent("\n".join(map(_javascript, part.statements)), "  ")
        case Function():
            keyword = "async function" if part.is_async else "function"
            head = f"{keyword} {part.name}({', '.join(part.parameters)})"
            return f"{head} {{\n{_javascript(part.body)}\n}}"
        case list():
            return f"[{', '.join(map(_javascript, part))}]"
    return "undefined" if part is None else json.dumps(part)


def _python(part, lines):
    """The text of `part`. Definitions that must come before it are added to `lines`."""
    match part:
        case Code():
            return _fill(part.py, [_python(inner, lines) for inner in part.parts])
        case Block():
            body = []
            for statement in part.statements:
                body.append(_python(statement, body))
            return indent("\n".join(body) or "pass", "    ")
        case Function():
            keyword = "async def" if part.is_async else "def"
            head = f"{keyword} {part.name}({', '.join(part.parameters)})"
            lines.append(f"{head}:\n{_python(part.body, [])}")
            return part.name
        case list():
            return f"[{', '.join(_python(inner, lines) for inner in part)}]"
    return repr(part)


def _smaller(part):
    match part:
        case Code():
            yield from (replace(part, parts=parts) for parts in _with_one_smaller(part.parts))
        case Function():
            yield from (replace(part, body=body) for body in _smaller(part.body))
        case Block():
            yield from (Block(tuple(rest)) for rest in _smaller(list(part.statements)))
        case list():
            yield from (part[:at] + part[at + 1 :] for at in range(len(part)))
            yield from map(list, _with_one_smaller(part))


def _with_one_smaller(parts):
    for at, part in enumerate(parts):
        for smaller in _smaller(part):
            yield (*parts[:at], smaller, *parts[at + 1 :])
