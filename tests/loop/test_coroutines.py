import asyncio
import contextvars
import gc

import pytest

import loopglass as lg

user = contextvars.ContextVar("user", default="nobody")


def test_spawn_starts_at_once_and_gives_a_promise(loop):
    seen = []

    @loop.async_function
    async def double(number):
        seen.append("started")
        return 2 * await loop.sleep(5, number)

    promise = double(21)
    assert (seen, promise.state, double.__name__) == (["started"], "pending", "double")
    loop.run()
    assert promise.value == 42


@pytest.mark.parametrize("value", [None, (1, 2), StopIteration(3), KeyError()])
def test_any_value_comes_through_await(value):
    async def main(loop):
        return [await loop.Promise.resolve(value), await loop.sleep(1, value)]

    assert lg.run(main) == [value, value]


@pytest.mark.parametrize("reason", [None, "text", StopIteration(), KeyError])
def test_a_reason_that_is_no_exception_comes_and_goes_as_a_rejection(loop, reason):
    async def rethrow():
        try:
            await loop.Promise.reject(reason)
        except lg.Rejection as rejection:
            assert rejection.reason is reason
            raise

    caught = loop.spawn(rethrow()).catch(lambda heard: [heard])
    loop.run()
    assert caught.value == [reason]


def test_an_async_callback_is_spawned_wherever_it_is_passed(loop):
    seen = []

    async def callback(name):
        await loop.sleep(1)
        seen.append(name)
        return name

    loop.set_timeout(callback, 1, "timer")
    loop.queue_microtask(callback, "microtask")
    loop.Promise.resolve("then").then(callback).then(lambda name: seen.append(name.upper()))
    loop.run()
    assert sorted(seen) == ["THEN", "microtask", "then", "timer"]


def test_spawn_needs_a_coroutine(loop):
    async def work():
        pass

    with pytest.raises(TypeError, match=r"spawn\(work\(\)\)"):
        loop.spawn(work)


@pytest.mark.parametrize("seconds", [0, 1])
@pytest.mark.parametrize("inside_asyncio", [False, True])
def test_awaiting_asyncio_is_a_clear_error(seconds, inside_asyncio):
    async def main(loop):
        await asyncio.sleep(seconds)

    async def notebook():
        lg.run(main)

    with pytest.raises((TypeError, RuntimeError), match=r"use loop\.sleep"):
        asyncio.run(notebook()) if inside_asyncio else lg.run(main)


def test_a_coroutine_that_never_finishes_never_shows_its_finally(capsys):
    def main(loop):
        async def wait():
            try:
                await loop.Promise(lambda: None)
            finally:
                print("finally")
                loop.next_tick(print)

        loop.spawn(wait())
        loop.set_timeout(gc.collect, 1)

    assert lg.simulate(main).output == []
    assert capsys.readouterr() == ("", "")


def test_context_flows_from_the_scheduling_call_and_no_further(loop):
    seen = []

    def look(then_set=None):
        seen.append(user.get())
        if then_set:
            user.set(then_set)

    def schedule():
        loop.next_tick(look, "intruder")
        loop.next_tick(look)
        user.set("a")
        loop.set_timeout(look, 2)
        loop.sleep(3).then(lambda: look())
        user.set("b")
        loop.set_timeout(look, 1)

    contextvars.copy_context().run(schedule)
    loop.run()
    assert seen == ["nobody", "nobody", "b", "a", "a"]
    assert user.get() == "nobody"


def test_each_coroutine_keeps_its_own_context_across_await():
    async def main(loop):
        async def serve(name):
            await loop.sleep(1)
            token = user.set(name)
            await loop.sleep(1)
            during = user.get()
            user.reset(token)
            await loop.sleep(1)
            return during, user.get()

        user.set("main")
        return await loop.Promise.all([serve("a"), serve("b")]), user.get()

    assert lg.run(main) == ([("a", "main"), ("b", "main")], "main")
