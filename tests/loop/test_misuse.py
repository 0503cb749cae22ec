import os
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

import loopglass as lg

SCHEDULERS = ["queue_microtask", "next_tick", "set_immediate", "set_timeout", "set_interval"]
CALLS = {
    **{name: lambda loop, name=name: getattr(loop, name)(print) for name in SCHEDULERS},
    "sleep": lambda loop: loop.sleep(1),
    "Promise": lambda loop: loop.Promise(print),
    "resolve": lambda loop: loop.Promise.resolve(),
    "all": lambda loop: loop.Promise.all([]),
    "on": lambda loop: loop.on("exit", print),
    "block": lambda loop: loop.block(1),
    "run": lambda loop: loop.run(),
    "step": lambda loop: loop.step(),
    "advance": lambda loop: loop.advance(1),
}


@pytest.mark.parametrize("name", SCHEDULERS)
def test_calling_the_callback_by_mistake_is_explained(loop, name):
    with pytest.raises(TypeError, match=f"{name}.. needs a function, but got None. Pass"):
        getattr(loop, name)(None)
    with pytest.raises(TypeError, match="label"):
        getattr(loop, name)(print, label=3)
    with pytest.raises(TypeError, match="lable"):
        getattr(loop, name)(print, lable="x")
    assert loop.step() is None


@pytest.mark.parametrize("name", CALLS)
def test_a_closed_loop_says_so(loop, name):
    loop.close()
    with pytest.raises(lg.LoopError, match="closed"):
        CALLS[name](loop)


@pytest.mark.parametrize("name", [*CALLS, "close", "queues"])
def test_another_thread_is_told_what_to_use(loop, name):
    call = CALLS.get(name) or getattr(lg.Loop, name)
    with ThreadPoolExecutor(1) as pool, pytest.raises(lg.LoopError, match="call_threadsafe"):
        pool.submit(call, loop).result()
    assert loop.step() is None


@pytest.mark.parametrize("name", CALLS)
def test_a_loop_that_was_never_opened_raises(name):
    with pytest.raises((RuntimeError, AttributeError)):
        CALLS[name](lg.Loop.__new__(lg.Loop))


@pytest.mark.parametrize("name", ["run", "step", "close"])
def test_a_callback_cannot_run_or_close_its_loop(loop, name):
    seen = []
    loop.on("uncaught_exception", seen.append)
    loop.next_tick(getattr(loop, name))
    loop.set_timeout(seen.append, 1, "still sound")
    loop.run()
    assert isinstance(seen[0], lg.LoopError)
    assert "running" in str(seen[0])
    assert seen[1:] == ["still sound"]


def test_a_forked_child_cannot_use_the_loop():
    with lg.Loop() as loop, warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # pytest has threads
        result = loop.sleep(5, "the parent's")
        if not (child := os.fork()):
            try:
                loop.run()
            except lg.LoopError as error:
                loop.close()
                os._exit("fork" in str(error) and lg.run(lambda own: own.sleep(1, 7)))
            finally:
                os._exit(1)
        loop.run()
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
    assert result.value == "the parent's"


def test_handles_outlive_their_loop(loop):
    timer, (promise, resolve, _) = loop.set_timeout(print, 1), loop.Promise.with_resolvers()
    loop.close()
    loop.clear_timeout(timer)
    for call in (timer.refresh, resolve, lambda: promise.then(print)):
        with pytest.raises(lg.LoopError, match="closed"):
            call()


def test_bad_options_name_the_choices():
    with pytest.raises(ValueError, match="'node', 'node10', 'browser'"):
        lg.Loop(host="deno")
    with pytest.raises(ValueError, match="until"):
        lg.simulate(print, until=-1)
    with pytest.raises(TypeError, match="needs a function"):
        lg.run(None)


@pytest.mark.parametrize(
    ("main", "host", "advice"),
    [
        (lambda loop: loop.setTimeout(print), "node", "it is spelt set_timeout"),
        (lambda loop: loop.document.createElement("p"), "browser", "it is spelt create_element"),
        (lambda loop: loop.set_timeout(100, print), "node", r"then the delay: set_timeout.f, 100"),
        (lambda loop: loop.http.listen(8080), "node", r"listen\(f, port=8080"),
        (lambda loop: loop.Worker("w.js"), "node", "and not a file"),
        ("console.log(1)", "node", r"loopglass\.js\.program"),
        (lambda loop: loop.set_immediate(print), "browser", "set_immediate exists only in Node"),
        (lambda loop: loop.request_animation_frame(print), "node", "exists only in a browser"),
    ],
)
def test_a_beginners_mistake_gets_its_own_advice(main, host, advice):
    with pytest.raises((TypeError, lg.ProgramError), match=advice):
        lg.simulate(main, host=host)
