"""Random quizzes of the kind that a course sets: three to five statements that print as they go."""

import random
import string
import zlib
from typing import NamedTuple

DELAYS = (0, 0, 0, 0, 0, 1, 2, 5, 10, 10, 20, 30, 50)
WEIGHTS = {
    "node": {"timeout": 7, "immediate": 4, "tick": 2, "promise": 2, "read": 2, "log": 4},
    "browser": {"timeout": 8, "message": 2, "frame": 2, "microtask": 1, "promise": 2, "log": 4},
}
WORK = (
    *(("count", turns) for turns in (1000, 100_000, 1_000_000, 10_000_000, 50_000_000)),
    *(("fib", n) for n in (10, 20, 25, 30, 33)),
)
# Each simulation of these really takes up to seconds.
SLOW_WORK = (("count", 10_000_000), ("count", 50_000_000), ("fib", 30), ("fib", 33))
SHARE_WITH_WORK = 0.25
SHARE_NESTED = 0.25

JAVASCRIPT = {
    "timeout": "setTimeout(() => {{ {body} }}, {amount});",
    "immediate": "setImmediate(() => {{ {body} }});",
    "tick": "process.nextTick(() => {{ {body} }});",
    "promise": "Promise.resolve().then(() => {{ {body} }});",
    "microtask": "queueMicrotask(() => {{ {body} }});",
    "read": "fs.readFile(__filename, () => {{ {body} }});",
    "frame": "requestAnimationFrame(() => {{ {body} }});",
    "message": "{{ const c = new MessageChannel(); c.port1.onmessage = () => {{ {body} }}; "
    "c.port2.postMessage(0); }}",
    "log": "{body}",
    "count": "{{ let sum = 0; for (let i = 0; i < {amount}; i++) sum += i; }}",
    "fib": "fib({amount});",
}
PYTHON = {
    "timeout": "loop.set_timeout({name}, {amount})",
    "immediate": "loop.set_immediate({name})",
    "tick": "loop.next_tick({name})",
    "promise": "loop.Promise.resolve(None).then({name})",
    "microtask": "loop.queue_microtask({name})",
    "read": "loop.fs.read_file('quiz.txt', callback={name})",
    "frame": "loop.request_animation_frame({name})",
    "message": "c = loop.MessageChannel(); c.port1.onmessage = {name}; c.port2.post_message(0)",
    "log": "{name}()",
}


class Statement(NamedTuple):
    """amount: a delay, or the size of a computation. inner: what follows the label's print."""

    kind: str
    amount: int = 0
    label: str = ""
    inner: tuple = ()


class Quiz:
    def __init__(self, seed, host="node"):
        self.host = host
        self._random = random.Random(f"{host} {seed}")
        self._labels = iter(string.ascii_uppercase)
        statements = [self._statement(True) for _ in range(self._random.randint(3, 5))]
        self.computes = self._random.random() < SHARE_WITH_WORK
        self.is_slow = False
        if self.computes:
            self._add_work(statements)
        self.statements = statements
        self.lines = string.ascii_uppercase.index(next(self._labels))

    def _statement(self, may_nest):
        weights = WEIGHTS[self.host]
        [kind] = self._random.choices(list(weights), list(weights.values()))
        delay = self._random.choice(DELAYS) if kind == "timeout" else 0
        label, inner = next(self._labels), ()
        if may_nest and kind != "log" and self._random.random() < SHARE_NESTED:
            inner = tuple(self._statement(False) for _ in range(self._random.randint(1, 2)))
        return Statement(kind, delay, label, inner)

    def _add_work(self, statements):
        work = Statement(*self._random.choice(WORK))
        self.is_slow = work[:2] in SLOW_WORK
        at = self._random.randrange(len(statements))
        if statements[at].kind != "log" and self._random.random() < 1 / 3:
            statements[at] = statements[at]._replace(inner=(*statements[at].inner, work))
        else:
            statements.insert(at + 1, work)

    def javascript(self):
        source = "".join(f"{_javascript(statement)}\n" for statement in self.statements)
        if "fib(" in source:
            source = "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n" + source
        return 'const fs = require("fs");\n' + source if "fs." in source else source

    def python(self):
        """The source of main(loop). Python's own computation takes no virtual time."""
        assert not self.computes
        return "\n".join(["def main(loop):", *_python(self.statements, "    "), ""])

    def checksum(self):
        return zlib.crc32(self.javascript().encode())


def _javascript(statement):
    body = " ".join([f'console.log("{statement.label}");', *map(_javascript, statement.inner)])
    return JAVASCRIPT[statement.kind].format(body=body, amount=statement.amount)


def _python(statements, indent):
    for statement in statements:
        yield f"{indent}def {statement.label}(*_):"
        yield f"{indent}    print({statement.label!r})"
        yield from _python(statement.inner, indent + "    ")
        yield indent + PYTHON[statement.kind].format(name=statement.label, amount=statement.amount)
