"""loopglass.asyncio.run() and a real loop's life, beside CPython's where it has the same."""

import asyncio
import inspect
import sys
import threading

import pytest

import loopglass as lg
import loopglass.asyncio

both_runs = pytest.mark.parametrize(
    "run", [asyncio.run, loopglass.asyncio.run], ids=["cpython", "loopglass"]
)


async def answer():
    return 42


def test_a_function_in_place_of_its_coroutine_is_refused():
    with pytest.raises(ValueError, match=r"a coroutine was expected, as in run\(main\(\)\)"):
        loopglass.asyncio.run(answer)


@pytest.mark.parametrize(
    ("options", "error", "name"),
    [({"tracing": True}, TypeError, "'tracing'"), ({"backend": "select"}, ValueError, "backend")],
)
def test_a_bad_option_is_named_and_the_coroutine_is_closed(options, error, name):
    coroutine = answer()
    with pytest.raises(error, match=name):
        loopglass.asyncio.run(coroutine, **options)
    assert inspect.getcoroutinestate(coroutine) == inspect.CORO_CLOSED


def test_a_platform_without_a_real_loop_is_named(monkeypatch):
    loopglass.asyncio.run(answer())  # Its modules are imported for the true platform.
    with monkeypatch.context() as patch, pytest.raises(lg.LoopError, match="on wasi, asyncio can"):
        patch.setattr(sys, "platform", "wasi")
        loopglass.asyncio.new_event_loop()


@both_runs
def test_a_running_loop_refuses_another_run_and_a_close_and_goes_on(run):
    async def main():
        inner = answer()
        with pytest.raises(RuntimeError, match="cannot be called from a running event loop"):
            run(inner)
        inner.close()
        with pytest.raises(RuntimeError, match="Cannot close a running event loop"):
            asyncio.get_running_loop().close()
        return await asyncio.create_task(answer())

    assert run(main()) == 42


def test_an_exception_has_the_trace_if_one_was_asked_for():
    async def main():
        print("before")
        raise KeyError("lost")

    with pytest.raises(KeyError) as raised:
        loopglass.asyncio.run(main(), trace=True)
    assert raised.value.trace.output == ["before"]
    with pytest.raises(KeyError) as raised:
        loopglass.asyncio.run(main())
    assert not hasattr(raised.value, "trace")


@both_runs
def test_debug_mode_names_slow_callbacks_and_refuses_misuse(run, caplog):
    def slow():
        pass

    async def main():
        loop = asyncio.get_running_loop()
        with pytest.raises(TypeError, match=r"coroutines cannot be used with call_soon_threadsafe"):
            loop.call_soon_threadsafe(answer)
        with pytest.raises(RuntimeError, match="Non-thread-safe operation"):
            await asyncio.to_thread(loop.call_soon, slow)
        loop.slow_callback_duration = 0
        loop.call_soon(slow)
        await asyncio.sleep(0)

    run(main(), debug=True)
    assert sum("slow() at" in one and " took " in one for one in caplog.messages) == 1


@both_runs
def test_a_callbacks_exception_is_logged_and_the_loop_goes_on(run, caplog):
    async def main():
        asyncio.get_running_loop().call_soon(int, "x")
        return await asyncio.create_task(answer())

    assert run(main()) == 42
    (record,) = caplog.records
    assert record.message.startswith("Exception in callback int(")
    assert record.exc_info[0] is ValueError


def test_a_loop_names_its_backend():
    loop = loopglass.asyncio.new_event_loop(backend="poll")
    try:
        assert loop.backend == "poll"
    finally:
        loop.close()


def test_programs_on_two_threads_each_keep_their_own_loops():
    entered, may_end, results = threading.Lock(), threading.Lock(), []

    def waits():
        entered.release()
        may_end.acquire()
        return asyncio.run(asyncio.sleep(3600, "late"))

    def other():
        results.append(lg.run(waits, host="asyncio", clock="virtual"))

    entered.acquire(), may_end.acquire()
    (thread := threading.Thread(target=other)).start()
    try:
        entered.acquire()
        results.append(lg.run(answer, host="asyncio", clock="virtual"))
        usual = asyncio.new_event_loop()
        usual.close()
    finally:
        may_end.release()
        thread.join()
    assert results == [42, "late"]
    assert type(usual).__module__.startswith("asyncio.")
