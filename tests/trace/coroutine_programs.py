"""Random programs whose coroutines are either plain or made JavaScript's by a decorator.

python -m tests.trace.coroutine_programs COUNT compares the two forms of that many.
"""

import random
import sys
import warnings
from collections import Counter

import loopglass as lg

FUNCTIONS = 4


def _statement(rng, callable_names, is_async, host, say):
    """One statement, as lines."""
    call, other = (f"{rng.choice(callable_names)}()" if callable_names else None for _ in "ab")
    choices = [[say()]] * 3 + [
        [f"loop.queue_microtask(lambda: {say()})"],
        [f"loop.Promise.resolve().then(lambda _: 0).then(lambda _: {say()})"],
        [f"loop.set_timeout(lambda: {say()}, {rng.choice([0, 5])})"],
    ]
    if host == "node":
        choices += [[f"loop.next_tick(lambda: {say()})"]]
    if is_async:
        choices += [["await loop.Promise.resolve()"], [f"await loop.sleep({rng.choice([0, 5])})"]]
    if call:
        choices += [
            [f"loop.Promise.resolve({call})"],
            [f"loop.Promise.resolve({call}).then(lambda _: {say()})"],
            [f"loop.Promise.race([{call}, {other}, loop.sleep(5)]).then(lambda _: {say()})"],
            [f"loop.set_timeout(lambda: {call}, 5)"],
        ]
    if call and rng.random() < 0.3:
        choices += [[call], [f"kept = {call}", say(), "loop.Promise.resolve(kept)"]]
    if call and is_async:
        choices += [[f"await {call}"]] * 5 + [
            [f"await loop.Promise.all([{call}, {other}])"],
            [f"await loop.Promise.resolve({call})"],
            [f"a = {call}", f"b = {other}", "await a", "await b"],
            [f"a = {call}", f"b = {other}", "await loop.Promise.all([b, a])"],
            [f"return await {call}"],
            [f"return {call}"],
        ]
    return rng.choice(choices)


def source_of(seed):
    """The host and the text, with `@mark` on each async function."""
    rng = random.Random(seed)
    host = rng.choice(["node", "node", "browser"])
    speaker = rng.choice(["print", "log.append"])
    numbers = iter(range(1000))

    def body(names, is_async, indent):
        for _ in range(rng.randint(1, 3)):
            lines = _statement(rng, names, is_async, host, lambda: f"{speaker}({next(numbers)})")
            yield from (indent + line for line in lines)

    is_async = rng.random() < 0.6
    lines, names = ["async " * is_async + "def main(loop):"], []
    for number in range(FUNCTIONS):
        lines += ["    @mark(loop)", f"    async def f{number}():", *body(names, True, " " * 8)]
        names = [*names, f"f{number}"]
    return host, "\n".join([*lines, *body(names, is_async, " " * 4)]) + "\n"


def answer(host, source, mark, **options):
    names = {"log": [], "mark": mark}
    exec(source, names)
    return lg.simulate(names["main"], host=host, **options).output, names["log"]


def verdict(seed):
    """ "agrees", "caught", "refused" (though it would agree), or "missed"."""
    host, source = source_of(seed)
    expected = answer(host, source, lambda loop: loop.async_function)
    try:
        return "agrees" if answer(host, source, _plain) == expected else "missed"
    except lg.CoroutineOrderError:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return "refused" if answer(host, source, _plain, inline=True) == expected else "caught"


def _plain(_):
    return lambda function: function


if __name__ == "__main__":
    verdicts = {seed: verdict(seed) for seed in range(int(sys.argv[1]))}
    print(dict(Counter(verdicts.values())))
    missed = [source_of(seed) for seed, found in verdicts.items() if found == "missed"]
    for host, source in sorted(missed, key=lambda program: len(program[1]))[:3]:
        print(f"# {host}\n{source}")
    sys.exit(bool(missed))
