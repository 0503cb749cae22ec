"""A ported program gets JavaScript's order or an error, never another answer."""

import subprocess
import warnings
from collections import Counter
from contextlib import asynccontextmanager

import pytest

import loopglass as lg
from tests.oracle.real_node import find_node
from tests.trace.coroutine_programs import verdict

QUIZ = """
async function async1() { console.log("async1 start"); await async2(); console.log("async1 end"); }
async function async2() { console.log("async2"); }
console.log("script start");
setTimeout(() => console.log("timeout"), 0);
async1();
new Promise((resolve) => { console.log("promise1"); resolve(); })
  .then(() => console.log("promise2"));
console.log("script end");
"""
NODE_ORDER = [
    *("script start", "async1 start", "async2", "promise1", "script end"),
    *("async1 end", "promise2", "timeout"),
]


def quiz(marks_first, marks_second, spawns, say=print):
    def main(loop):
        async def async1():
            say("async1 start")
            await async2()
            say("async1 end")

        async def async2():
            say("async2")

        async1 = loop.async_function(async1) if marks_first else async1
        async2 = loop.async_function(async2) if marks_second else async2
        say("script start")
        loop.set_timeout(lambda: say("timeout"), 0)
        loop.Promise.resolve(async1()) if spawns else async1()
        loop.Promise(lambda resolve: (say("promise1"), resolve())).then(lambda _: say("promise2"))
        say("script end")

    return main


@pytest.mark.node
def test_the_quizs_answer_is_nodes():
    printed = subprocess.check_output([find_node(), "-e", QUIZ], text=True)
    assert printed.splitlines() == NODE_ORDER


@pytest.mark.parametrize("stack", [True, False, 3])
@pytest.mark.parametrize("host", ["node", "browser"])
@pytest.mark.parametrize(("marks_first", "spawns"), [(True, False), (False, True), (False, False)])
@pytest.mark.parametrize("marks_second", [True, False])
def test_the_quiz_gives_nodes_order_or_the_error(marks_first, marks_second, spawns, host, stack):
    log = []
    main = quiz(marks_first, marks_second, spawns, log.append)
    if marks_second and (marks_first or spawns):
        lg.simulate(main, host=host, stack=stack)
        assert log == NODE_ORDER
    else:
        with pytest.raises(lg.CoroutineOrderError, match=r"@loop\.async_function"):
            lg.simulate(main, host=host, stack=stack)


def test_the_error_gives_the_line_and_the_trace_so_far():
    with pytest.raises(lg.ProgramError) as caught:
        lg.simulate(quiz(True, False, False))
    line = quiz.__code__.co_firstlineno + 4
    assert str(caught.value).startswith(f"test_coroutine_check.py:{line}: ")
    assert "\n    await async2()\n" in str(caught.value)
    assert "`async def async2`" in str(caught.value)
    assert caught.value.trace.order == ["script"]


def test_inline_accepts_pythons_meaning():
    output = lg.simulate(quiz(True, False, False), inline=True).output
    assert output[:4] == ["script start", "async1 start", "async2", "async1 end"]
    with pytest.warns(RuntimeWarning, match="never awaited"):
        assert "async2" not in lg.simulate(quiz(False, False, False), inline=True).output


def test_explore_stops_too():
    with pytest.raises(lg.CoroutineOrderError, match="async2"):
        lg.explore(quiz(True, False, False))
    with pytest.raises(lg.CoroutineOrderError, match="never started"):
        lg.explore(quiz(False, False, False))
    assert len(lg.explore(quiz(True, False, False), inline=True).outcomes) == 1
    assert [one.output for one in lg.explore(quiz(True, True, False)).outcomes] == [NODE_ORDER]


async def greet(name="hello"):
    print(name)


KEPT = []


def keeps_it_for_ever(loop):
    KEPT[:] = [greet()]


async def starts_it_late(loop):
    greeting = greet()
    print("between")
    await greeting


async def starts_it_in_a_later_step(loop):
    greeting = greet()
    await loop.sleep(5)
    await greeting


async def collects_them_while_printing(loop):
    greetings = []
    for name in "ab":
        print("making", name)
        greetings.append(greet(name))
    await loop.Promise.all(greetings)


async def collects_them_over_steps(loop):
    greetings = []
    for name in "ab":
        await loop.sleep(5)
        greetings.append(greet(name))
    await loop.Promise.all(greetings)


async def loses_a_tie(loop):
    print(await loop.Promise.race([wait(loop, 5, "first"), loop.sleep(5, "second")]))


def hands_on_late(loop):
    async def hand_on():
        return greet()

    greeting = hand_on()
    print("between")
    loop.spawn(greeting)


def takes_it_for_a_promise(loop):
    greet().then(print)


async def returns_a_promise(loop):
    async def later():
        return loop.sleep(5, "value")

    print(await later())


async def queues_a_tick_and_a_microtask(loop):
    await greet()
    loop.next_tick(print, "tick")
    loop.queue_microtask(print, "microtask")


async def catches_an_error_early(loop):
    async def fail():
        raise ValueError

    loop.queue_microtask(print, "microtask")
    try:
        await fail()
    except ValueError:
        print("caught")


async def iterates(loop):
    async def numbers():
        yield 1

    loop.queue_microtask(print, "microtask")
    async for number in numbers():
        print(number)


def nests_two_chains(loop):
    async def inner():
        await greet("inner")

    async def outer():
        await greet("outer")
        print("early")
        loop.spawn(inner())

    loop.spawn(outer())
    print("script")


@pytest.mark.parametrize(
    ("main", "words"),
    [
        (keeps_it_for_ever, "never started"),
        (starts_it_late, "after other code has run"),
        (starts_it_in_a_later_step, "after other code has run"),
        (collects_them_while_printing, "after other code has run"),
        (collects_them_over_steps, "after other code has run"),
        (loses_a_tie, "after other code has run"),
        (hands_on_late, "after other code has run"),
        (takes_it_for_a_promise, "has no `then`"),
        (returns_a_promise, "returns a promise"),
        (queues_a_tick_and_a_microtask, "takes a tick"),
        (catches_an_error_early, "takes a tick"),
        (iterates, "takes a tick"),
        (nests_two_chains, "takes a tick"),
    ],
)
def test_each_way_to_get_another_order_is_caught(main, words):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(lg.CoroutineOrderError, match=words):
            lg.simulate(main)


def test_the_check_outlasts_the_recording_of_the_stack():
    async def main(loop):
        for _ in range(200):
            await loop.sleep(1)
        await catches_an_error_early(loop)

    with pytest.raises(lg.CoroutineOrderError, match="fail"):
        lg.simulate(main, stack=50)


def test_another_error_is_not_hidden():
    def main(loop):
        loop.set_timeout(greet(), 0)

    with pytest.raises(lg.ProgramError, match="needs a function") as caught:
        lg.simulate(main)
    assert "never started" in caught.value.trace.notes[0]


async def double(number):
    return 2 * number


async def wait(loop, ms, value=None):
    await loop.sleep(ms)
    return value


async def sequential(loop):
    async def both(number):
        return await double(await wait(loop, 10, number))

    loop.set_timeout(print, 15, "timer")
    loop.set_immediate(print, "immediate")
    for number in range(2):
        print(await both(number), await double(number))


async def concurrent(loop):
    async def work(ms):
        delay = await double(ms)
        value = await wait(loop, delay, ms)
        print(await double(value))

    await loop.Promise.all([work(ms) for ms in (2, 1, 1)])
    first = work(3)
    second = work(4)
    await loop.Promise.all([first, second])


async def in_batches(loop):
    for batch in ("ab", "cd"):
        print("batch")
        greetings = []
        for name in batch:
            greetings.append(greet(name))
        await loop.Promise.all(greetings)
        await loop.Promise.all(
            [
                greet("e"),
                loop.sleep(1),
                greet("f"),
            ]
        )


async def with_a_time_limit(loop):
    async def within(ms, work):
        return await loop.Promise.race([work, loop.sleep(ms, "late")])

    print(await within(20, wait(loop, 10, "early")), await within(5, wait(loop, 10, "early")))


def from_a_plain_main(loop):
    async def work(number):
        return await double(number)

    loop.set_timeout(lambda: greet(), 1)
    loop.spawn(work(1)).then(print)


async def spawned_and_awaited(loop):
    async def work(number):
        print(await double(number))

    promise = loop.spawn(work(await wait(loop, 1, 4)))
    await promise


async def in_a_context(loop):
    @asynccontextmanager
    async def opened():
        yield await wait(loop, 1, "open")
        print("closed")

    async with opened() as state:
        print(state)


async def mixed_on_one_line(loop):
    started = loop.async_function(greet)
    await loop.Promise.all([started("a"), loop.spawn(greet("b")), started(), loop.spawn(greet())])
    await loop.Promise.all([started("c"), greet(str(4)), greet("e"), "f"])
    print(await loop.Promise.race([loop.sleep(5, "first"), wait(loop, 5, "second")]))


async def ends_with_a_helper(loop):
    async def start():
        loop.queue_microtask(print, "microtask")

    await start()


@pytest.mark.parametrize(
    "main",
    [
        sequential,
        concurrent,
        in_batches,
        with_a_time_limit,
        from_a_plain_main,
        spawned_and_awaited,
        in_a_context,
        mixed_on_one_line,
        ends_with_a_helper,
    ],
)
def test_plain_helpers_just_work(main):
    assert lg.simulate(main).output == lg.simulate(main, inline=True).output != []


def test_a_combinator_sees_its_coroutines_only_once_all_have_started():
    def program(mark):
        def main(loop):
            @mark(loop)
            async def slow():
                await loop.Promise.resolve()
                print("slow")

            first = loop.Promise.resolve()
            loop.Promise.race([first, slow()]).then(lambda _: print("race"))
            loop.queue_microtask(lambda: loop.queue_microtask(print, "later"))

        return lg.simulate(main)

    plain = program(lambda _: lambda function: function)
    assert plain.order == program(lambda loop: loop.async_function).order


def test_no_random_program_silently_gets_another_answer():
    verdicts = Counter(verdict(seed) for seed in range(400))
    assert verdicts["missed"] == 0
    assert verdicts["agrees"] > 150
    assert verdicts["caught"] > 40
