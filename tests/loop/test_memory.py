import gc
import tracemalloc
import weakref

import pytest

import loopglass as lg

MILLION = 1_000_000


class Witness:
    def method(self, *_):
        pass


@pytest.mark.parametrize("settle", [True, False])
def test_a_million_long_chain_overflows_no_stack(loop, settle):
    first, resolve, _ = loop.Promise.with_resolvers()
    last = first
    for _ in range(MILLION):
        last = last.then(abs)
    if settle:
        resolve(-1)
        loop.run()
        assert last.value == 1
    gone = weakref.ref(last)
    del first, resolve, last, _
    assert gone() is None


def test_long_chains_of_timers_and_coroutines_are_freed(loop):
    async def wait_for(promise):
        await promise

    witness = Witness()
    gone, timer = weakref.ref(witness), witness
    promise = loop.Promise(lambda: None)
    for _ in range(MILLION // 10):
        timer = loop.set_timeout(id, 1, timer)
        promise = loop.spawn(wait_for(promise))
    loop.run()
    del witness, timer, promise
    assert gone() is None


async def hold(loop, witness):
    await loop.sleep(10**6)


CYCLES = {
    "microtask": lambda loop, it: loop.queue_microtask(it.method),
    "timer": lambda loop, it: loop.set_timeout(it.method, 10**6),
    "fired timer": lambda loop, it: (loop.set_timeout(it.method, 1), loop.run()),
    "interval's argument": lambda loop, it: loop.set_interval(print, 1, it, it),
    "reaction": lambda loop, it: [p := loop.Promise.with_resolvers(), p[0].then(it.method)],
    "value": lambda loop, it: loop.Promise.resolve(it),
    "reason": lambda loop, it: loop.Promise.reject(it),
    "combinator": lambda loop, it: (loop.Promise.all([it, loop.Promise(lambda: None)]), loop.run()),
    "coroutine": lambda loop, it: loop.spawn(hold(loop, it)),
    "listener": lambda loop, it: loop.on("exit", it.method),
    "posted": lambda loop, it: loop.call_threadsafe(it.method),
}


@pytest.mark.parametrize("trace", [False, True])
@pytest.mark.parametrize("name", CYCLES)
def test_a_cycle_through_an_abandoned_loop_is_collected(name, trace):
    witness = Witness()
    witness.loop = lg.Loop(clock="virtual", trace=trace)
    witness.held = CYCLES[name](witness.loop, witness)
    kind = type("Marker", (), {})
    witness.marker = kind()
    del witness
    gc.collect()
    # A weak reference would be cleared even if the objects then leaked.
    assert not any(type(found) is kind for found in gc.get_objects())


def test_a_pending_timer_survives_the_collection_of_its_handle(loop):
    fired = []
    cycle = [loop.set_timeout(lambda: fired.append(True), 1)]
    cycle.append(cycle)
    del cycle
    gc.collect()
    loop.run()
    assert fired == [True]


def test_a_pending_timer_costs_at_most_200_bytes(loop):
    count = 20_000
    handles = [None] * count
    tracemalloc.start()
    for index in range(count):
        handles[index] = loop.set_timeout(print, 1000)
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert 0 < size / count <= 200
