"""Random numbers in a simulation."""

import pickle
import random

import pytest

import loopglass as lg

LATENCY = "for (const q of ['old', 'new']) setTimeout(() => console.log(q), Math.random() * 50);"


def latency(loop):
    for word in "old", "new":
        loop.set_timeout(print, loop.random.randint(0, 50), word)


def draws(loop):
    print([loop.random.random() for _ in range(40)], loop.random.getrandbits(70))


JS_DRAWS = "console.log(Array.from({ length: 40 }, Math.random).join())"


@pytest.mark.parametrize("main", [latency, lg.js.program(LATENCY)])
def test_a_race_of_random_delays_is_found_and_replays(main):
    result = lg.explore(main, max_runs=60)
    assert sorted(outcome.output for outcome in result.outcomes) == [["new", "old"], ["old", "new"]]
    for outcome in result.outcomes:
        assert lg.simulate(main, schedule=outcome.schedule).output == outcome.output
        assert lg.check_prediction(main, outcome.output)
    assert not result.complete and "random numbers" in repr(result)
    assert main is not latency or not lg.check_prediction(main, ["old", "old"]).certain


def test_numbers_past_the_first_few_are_varied_too():
    def main(loop):
        numbers = [loop.random.random() for _ in range(30)]
        print(int(numbers[-1] * 4))

    result = lg.explore(main)
    assert len(result.outcomes) == 4
    assert all(outcome.trace.output == outcome.output for outcome in result.outcomes)


@pytest.mark.parametrize("main", [draws, lg.js.program(JS_DRAWS)])
def test_they_follow_the_seed(main):
    assert lg.simulate(main).output == lg.simulate(main).output
    first, again, other = (lg.simulate(main, seed=seed) for seed in (1, 1, 2))
    assert first.output == again.output != other.output
    assert lg.simulate(main, schedule=other.schedule).output == other.output


def test_math_random_is_even():
    source = """const counts = Array(10).fill(0);
    for (let i = 0; i < 20000; i++) counts[Math.floor(Math.random() * 10)]++;
    console.log(counts.join(" "))"""
    counts = lg.simulate(lg.js.program(source), stack=False).output[0].split()
    assert len(counts) == 10 and all(1850 < int(count) < 2150 for count in counts)


def test_each_worker_has_numbers_of_its_own():
    def main(loop):
        for _ in range(2):
            loop.Worker(draws)
        draws(loop)

    first, other = lg.simulate(main), lg.simulate(main, seed=1)
    assert len({*first.output, *other.output}) == 6
    assert lg.simulate(main, schedule=other.schedule).output == other.output


def test_it_is_an_ordinary_generator():
    with lg.Loop(clock="virtual") as loop:
        twin = pickle.loads(pickle.dumps(loop.random))
        assert isinstance(loop.random, random.Random) and twin.random() == loop.random.random()
    with lg.Loop(clock="virtual") as loop:
        loop.random.seed(5)
        assert loop.random.sample(range(99), 9) == random.Random(5).sample(range(99), 9)
    assert lg.run(lambda loop: loop.random.random()) != lg.run(lambda loop: loop.random.random())


def test_pythons_own_is_held_steady_and_left_as_it_was():
    def main(loop):
        loop.set_timeout(print, 0, random.random())
        loop.set_immediate(print, random.random())

    state = random.getstate()
    result = lg.explore(main)
    assert len(result.outcomes) == 2
    for outcome in result.outcomes:
        assert outcome.trace.output == outcome.output
        assert lg.simulate(main, schedule=outcome.schedule).output == outcome.output
        assert lg.check_prediction(main, outcome.output)
    assert random.getstate() == state


def test_pythons_random_is_steady_on_a_thread_pool():
    from concurrent.futures import ThreadPoolExecutor
    from threading import Event

    def main(loop):
        for name in "abc":
            loop.queue_work(lambda: None, label=name)
        first = random.random()
        Event().wait(0.002)  # Another thread's run may begin meanwhile.
        print(first, random.random())

    with ThreadPoolExecutor(4) as pool:
        result = lg.explore(main, executor=pool, only="last-line", max_runs=20)
    expected = random.Random(0)
    assert result.runs > 4
    assert [one.output for one in result.outcomes] == [[f"{expected.random()} {expected.random()}"]]
