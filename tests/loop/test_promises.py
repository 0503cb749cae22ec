import pytest

import loopglass as lg


def outcome(loop, promise):
    promise.catch(lambda: None)
    loop.run()
    return promise.value if promise.state == "fulfilled" else promise.reason


def test_the_executor_runs_at_once_and_only_its_first_call_counts(loop):
    def executor(resolve, reject):
        resolve(1)
        reject(2)
        raise ValueError

    promise = loop.Promise(executor)
    assert (promise.state, promise.value, repr(promise)) == (
        "fulfilled",
        1,
        "<Promise fulfilled: 1>",
    )
    assert isinstance(promise, loop.Promise)
    assert isinstance(promise, lg.Promise)
    assert loop.Promise(lambda resolve: resolve()).value is None


def test_an_exception_rejects(loop):
    assert isinstance(outcome(loop, loop.Promise(lambda: 1 / 0)), ZeroDivisionError)
    assert isinstance(
        outcome(loop, loop.Promise.resolve(0).then(lambda x: 1 / x)), ZeroDivisionError
    )


def test_a_promise_resolved_with_itself_rejects(loop):
    promise, resolve, _ = loop.Promise.with_resolvers()
    resolve(promise)
    assert "itself" in str(outcome(loop, promise))
    assert isinstance(promise.reason, TypeError)


def test_any_object_with_then_is_adopted(loop):
    class Thenable:
        def then(self, resolve, reject):
            loop.set_timeout(resolve, 5, "adopted")

    class Broken:
        @property
        def then(self):
            raise KeyError

    assert outcome(loop, loop.Promise.resolve(Thenable())) == "adopted"
    assert outcome(loop, loop.Promise.resolve(Thenable)) is Thenable
    assert isinstance(outcome(loop, loop.Promise.resolve(Broken())), KeyError)


def test_combinators_give_their_values(loop):
    promise = loop.Promise
    assert outcome(loop, promise.all([loop.sleep(9, "a"), "b", loop.sleep(1, "c")])) == list("abc")
    assert outcome(loop, promise.race([loop.sleep(9, "a"), loop.sleep(1, "c")])) == "c"
    assert outcome(loop, promise.any(iter([promise.reject(1), loop.sleep(1, 2)]))) == 2
    assert outcome(loop, promise.any([promise.reject(1), promise.reject(2)])).errors == [1, 2]
    good, bad = outcome(loop, promise.all_settled([1, promise.reject(2)]))
    assert (good.status, good.value, bad.status, bad.reason) == ("fulfilled", 1, "rejected", 2)


def test_an_iterable_that_fails_rejects_the_combinator(loop):
    assert isinstance(outcome(loop, loop.Promise.all(1 / n for n in (1, 0))), ZeroDivisionError)
    with pytest.raises(TypeError, match="one list"):
        loop.Promise.all(loop.sleep(1), loop.sleep(2))


def test_a_promise_of_another_loop_is_refused(loop):
    async def wait():
        await foreign

    with lg.Loop() as other:
        foreign = other.Promise.resolve()
        for promise in [
            loop.Promise.resolve(foreign),
            loop.Promise.all([foreign]),
            loop.spawn(wait()),
        ]:
            promise.catch(lambda error: print(error))
            refused = promise
        loop.run()
    assert isinstance(refused.reason, lg.LoopError)
    assert "another loop" in str(refused.reason)


def test_a_handler_must_be_a_function(loop):
    for attach in ("then", "catch", "finally_"):
        with pytest.raises(TypeError, match=f"{attach}.. needs a function"):
            getattr(loop.Promise.resolve(), attach)(None)
    assert outcome(loop, loop.Promise.reject(1).then(None, lambda reason: reason + 1)) == 2


def test_an_unhandled_rejection_is_raised_from_run(loop):
    loop.Promise.reject("no exception")
    with pytest.raises(lg.Rejection) as raised:
        loop.run()
    assert raised.value.reason == "no exception"


def test_rejection_listeners(loop):
    heard = []
    promise = loop.Promise.reject(7)
    loop.on("unhandled_rejection", lambda *args: heard.append(args))
    loop.on("rejection_handled", heard.append)
    loop.set_timeout(promise.catch, 1, lambda: None)
    loop.run()
    assert heard == [(7, promise), promise]


def test_a_removed_listener_hears_nothing(loop):
    heard = []
    loop.on("uncaught_exception", heard.append)
    loop.off("uncaught_exception", heard.append)
    loop.next_tick(lambda: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        loop.run()
    assert heard == []
    with pytest.raises(ValueError, match="uncaught_exception"):
        loop.on("uncaughtException", print)
