"""A chain of sleeps offers only its first slips, and loses no outcome by that."""

import loopglass as lg


def outputs(main, **options):
    return {tuple(outcome.output) for outcome in lg.explore(main, costs=False, **options).outcomes}


def sleeps(count, then):
    async def main(loop):
        for _ in range(count):
            await loop.sleep(1)
        then(loop)

    return main


def race(loop):
    loop.set_timeout(print, 2, "two")
    loop.set_timeout(print, 1, "one")
    loop.set_immediate(print, "immediate")


def test_the_runs_do_not_grow_with_the_chain():
    short, long = (lg.explore(sleeps(count, race)) for count in (20, 1000))
    assert long.complete and long.runs == short.runs


def test_a_race_after_the_chain_is_still_found():
    assert outputs(sleeps(30, race), jitter=2) == outputs(sleeps(1, race), jitter=2)
    assert len(outputs(sleeps(30, race))) > 1


def test_a_program_that_reads_the_clock_sees_every_slip():
    assert outputs(sleeps(30, lambda loop: print(round(loop.now)))) == {("30",), ("31",)}

    async def stamps(loop):
        for _ in range(12):
            await loop.sleep(1)
            print(round(loop.now))

    assert len(outputs(stamps)) == 13
