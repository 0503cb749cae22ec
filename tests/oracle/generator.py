"""Seeded random programs of microtasks, promises and async functions, the same on every host.

A host adds its own statements in a subclass:

    class Frames(Generator):
        @statement(weight=3)
        def frame(self):
            return code("requestAnimationFrame($0);", "loop.request_animation_frame($0)",
                        self.callback(ignored=["time"]))

    Frames(seed=7).program()

Recorded results are stored by seed, so a change to what a seed gives means recording them again.
"""

import random
from contextlib import contextmanager
from dataclasses import replace

from .program import Block, Code, Function, Program, code

# `show` gives equal values the same text in both languages. `spend` lets a place in the program
# run only so many times, which is how programs that re-arm themselves come to an end.
HELPERS = Code(
    """\
function show(value) {
  if (Array.isArray(value)) return `[${value.map(show)}]`;
  if (value instanceof AggregateError) return `AggregateError${show(value.errors)}`;
  if (value instanceof TypeError) return "TypeError";
  if (value instanceof Error) return `Error(${value.message})`;
  if (value?.status === "fulfilled") return `fulfilled:${show(value.value)}`;
  if (value?.status === "rejected") return `rejected:${show(value.reason)}`;
  return String(value);
}
const log = (...values) => console.log(values.map(show).join(" "));
const spent = {};
const spend = (place, limit) => (spent[place] = (spent[place] ?? 0) + 1) <= limit;
const deferred = [0, 1, 2].map(() => Promise.withResolvers());
const promises = deferred.map(({ promise }) => promise);""",
    """\
def show(value):
    if isinstance(value, list):
        return "[" + ",".join(map(show, value)) + "]"
    if isinstance(value, lg.AggregateError):
        return "AggregateError" + show(list(value.errors))
    if isinstance(value, TypeError):
        return "TypeError"
    if isinstance(value, lg.Rejection):
        return show(value.reason)
    if isinstance(value, Exception):
        return f"Error({value})"
    if hasattr(value, "status"):
        outcome = value.value if value.status == "fulfilled" else value.reason
        return f"{value.status}:{show(outcome)}"
    return "undefined" if value is None else str(value)
def log(*values):
    print(" ".join(map(show, values)))
spent = {}
def spend(place, limit):
    spent[place] = spent.get(place, 0) + 1
    return spent[place] <= limit
class Thenable:
    def __init__(self, then):
        self.then = then
deferred = [loop.Promise.with_resolvers() for _ in range(3)]
promises = [promise for promise, _, _ in deferred]""",
)
SHARED_PROMISES = 3
COMBINATORS = [("all", "all"), ("race", "race"), ("any", "any"), ("allSettled", "all_settled")]


def statement(weight):
    """Marks a method that returns a statement, or None where that statement can't stand."""

    def mark(method):
        method.weight = weight
        return method

    return mark


class Generator:
    """Makes one program from a seed.

    `size` is roughly its number of statements. `only` names the kinds of statement to draw from,
    and `without` those to leave out. `throws=False` leaves out throws and rejections.
    """

    prelude = (HELPERS,)
    max_depth = 4
    combinators = COMBINATORS

    def __init__(self, seed, size=None, only=None, without=(), throws=True):
        self.random = random.Random(seed)
        self.budget = size or self.random.choice([6, 12, 25, 40, 60])
        self.throw_rate = self.random.choice([0, 0.05, 0.15, 0.3]) if throws else 0
        self.names = 0
        self.depth = 0
        self.in_async = False
        self.in_executor = False
        # Each program favours a few kinds, which then meet far more often than in an even mix.
        self.weights = {
            name: getattr(self, name).weight * self.random.choice([0.02, 0.02, 1, 1, 6])
            for name in dir(type(self))
            if hasattr(getattr(self, name), "weight")
            and (only is None or name in only)
            and name not in without
        }

    def program(self):
        script = self.opening()
        while self.budget > 0:
            script.append(self.any_statement())
        return Program(self.prelude, Block((*script, *self.closing())))

    def opening(self):
        """The script's first statements: the place for a host's listeners."""
        return []

    def closing(self):
        return [self.log()]

    # Building blocks

    def chance(self, probability):
        return self.random.random() < probability

    def name(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    @contextmanager
    def inside(self, **state):
        before = {name: getattr(self, name) for name in state}
        vars(self).update(state)
        yield
        vars(self).update(before)

    def any_statement(self):
        self.budget -= 1
        for kind in self.random.choices(list(self.weights), list(self.weights.values()), k=20):
            if made := getattr(self, kind)():
                return made
        return self.log()

    def statements(self):
        """A few statements, one level deeper."""
        wanted = self.random.choice([0, 1, 1, 2, 3, 4]) if self.depth < self.max_depth else 0
        with self.inside(depth=self.depth + 1):
            return [self.any_statement() for _ in range(wanted) if self.budget > 0]

    def function(self, parameters=(), *, ignored=(), is_async=False, returns=False, extra=None):
        """A function that prints its name and `parameters`, does a few things, and may throw.

        `ignored` are further parameters, not printed. `extra()` gives more statements for its end.
        """
        name = self.name("f")
        shown = ", ".join(["$0", *parameters])
        with self.inside(in_async=is_async):
            body = [code(f"log({shown});", f"log({shown})", name), *self.statements()]
            with self.inside(depth=self.depth + 1):
                body += extra() if extra else []
                if self.chance(self.throw_rate):
                    body.append(self.throw())
                elif returns and self.chance(0.7):
                    body.append(code("return $0;", "return $0", self.value()))
        return Function(name, (*parameters, *ignored), Block(tuple(body)), is_async)

    def callback(self, parameters=(), **options):
        return self.function(parameters, is_async=self.chance(0.1), **options)

    def limited(self, limit, *statements):
        """Runs the statements only the first `limit` times that the program gets here."""
        return code(
            "if (spend($0, $1)) {\n$2\n}",
            "if spend($0, $1):\n$2",
            self.name("place"),
            limit,
            Block(statements),
        )

    def listener(self, parameters=(), **options):
        """A function that what it schedules may call again. It falls silent after a few calls."""
        function = self.function(parameters, **options)
        announce, *rest = function.body.statements
        return replace(function, body=Block((announce, self.limited(2, *rest))))

    # Expressions

    def has_room(self):
        return self.budget > 0 and self.depth <= self.max_depth

    def reason(self):
        if self.chance(0.3):
            return self.name("r")
        return code("new Error($0)", "Exception($0)", self.name("e"))

    def throw(self):
        reason = self.reason()
        python = "raise lg.Rejection($0)" if isinstance(reason, str) else "raise $0"
        return code("throw $0;", python, reason)

    def value(self):
        """Anything that a promise can be resolved with."""
        if self.has_room() and self.chance(0.5):
            return self.thenable() if self.chance(0.3) else self.promise()
        return self.shared_promise() if self.chance(0.15) else self.name("v")

    def shared_promise(self):
        return code("promises[$0]", "promises[$0]", self.random.randrange(SHARED_PROMISES))

    def executor(self):
        def settle():
            return [self.settle() for _ in range(self.random.choice([0, 1, 1, 1, 1, 2]))]

        with self.inside(in_executor=True):
            return self.function(ignored=["resolve", "reject"], extra=settle)

    def thenable(self):
        self.budget -= 1
        return code("{ then: $0 }", "Thenable($0)", self.executor())

    def promise(self):
        if not self.has_room():
            return self.resolved()
        self.budget -= 1
        makers = [self.resolved, self.rejected, self.shared_promise, self.constructed]
        makers += [self.combined, self.async_call, self.chained]
        return self.random.choices(makers, [4, 1, 2, 2, 2, 2, 3])[0]()

    def resolved(self):
        return code("Promise.resolve($0)", "loop.Promise.resolve($0)", self.value())

    def rejected(self):
        if not self.throw_rate:
            return self.resolved()
        return code("Promise.reject($0)", "loop.Promise.reject($0)", self.reason())

    def constructed(self):
        return code("new Promise($0)", "loop.Promise($0)", self.executor())

    def combined(self):
        js, py = self.random.choice(self.combinators)
        # An empty `any` rejects.
        fewest = 0 if self.throw_rate or js != "any" else 1
        with self.inside(depth=self.depth + 1):
            inputs = [self.value() for _ in range(self.random.randint(fewest, 3))]
        return code(f"Promise.{js}($0)", f"loop.Promise.{py}($0)", inputs)

    def async_call(self):
        def awaits():
            return [self.wait() for _ in range(self.random.randint(0, 2))]

        function = self.function(is_async=True, returns=True, extra=awaits)
        python = self.random.choice(["loop.async_function($0)()", "loop.spawn($0())"])
        return code("($0)()", python, function)

    def chained(self):
        def handler():
            return self.callback(["value"], returns=True)

        chain = self.promise()
        for _ in range(self.random.choice([1, 1, 2, 3])):
            link = self.random.choice(["then", "then", "then", "both", "catch", "finally"])
            if link == "both":
                fulfilled = handler() if self.chance(0.8) else None
                chain = code("$0.then($1, $2)", "$0.then($1, $2)", chain, fulfilled, handler())
            elif link == "finally":
                chain = code(
                    "$0.finally($1)", "$0.finally_($1)", chain, self.callback(returns=True)
                )
            else:
                chain = code(f"$0.{link}($1)", f"$0.{link}($1)", chain, handler())
        return chain

    # Statements

    @statement(weight=1)
    def log(self):
        return code("log($0);", "log($0)", self.name("s"))

    @statement(weight=3)
    def microtask(self):
        return code("queueMicrotask($0);", "loop.queue_microtask($0)", self.callback())

    @statement(weight=3)
    def chain(self):
        return code("$0;", "$0", self.chained())

    @statement(weight=2)
    def call_async(self):
        return code("$0;", "$0", self.async_call())

    @statement(weight=1)
    def share(self):
        """Keeps a promise where other callbacks can chain on it, or catch it late."""
        return code("$0 = $1;", "$0 = $1", self.shared_promise(), self.promise())

    @statement(weight=1)
    def catch_shared(self):
        return code(
            "$0.catch($1);", "$0.catch($1)", self.shared_promise(), self.function(["value"])
        )

    @statement(weight=2)
    def settle(self):
        rejects = self.throw_rate > 0 and self.chance(0.35)
        outcome = self.reason() if rejects else self.value()
        verb = "reject" if rejects else "resolve"
        if self.in_executor:
            return code(f"{verb}($0);", f"{verb}($0)", outcome)
        which = self.random.randrange(SHARED_PROMISES)
        return code(f"deferred[$0].{verb}($1);", f"deferred[$0][{1 + rejects}]($1)", which, outcome)

    @statement(weight=4)
    def wait(self):
        if not self.in_async:
            return None
        if self.chance(0.5):
            awaited = code("await $0", "await $0", self.promise())
        else:
            awaited = code("await $0", "await loop.Promise.resolve($0)", self.value())
        return code("log($0, $1);", "log($0, $1)", self.name("a"), awaited)

    @statement(weight=2)
    def try_wait(self):
        if not self.in_async:
            return None
        caught = code("log($0, error);", "log($0, error)", self.name("c"))
        return code(
            "try {\n$0\n} catch (error) {\n$1\n} finally {\n$2\n}",
            "try:\n$0\nexcept Exception as error:\n$1\nfinally:\n$2",
            Block((self.wait(), *self.statements())),
            Block((caught,)),
            Block(tuple(self.statements())),
        )
