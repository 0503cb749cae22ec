"""Computing takes virtual time, from a count of loop turns and calls."""

import pytest

import loopglass as lg
from loopglass import js

LOOPS = {
    "for": "for (let n = 0; n < N; n++);",
    "nested": "for (let a = 0; a < N / 10; a++) for (let b = 0; b < 9; b++);",
    "left early": "(() => { for (let n = 1; ; n++) if (n === N) return })()",
    "thrown out of": "try { let n = 0; while (true) if (++n === N) throw 0 } catch {}",
    "in a generator": "[...(function* () { for (let n = 0; n < N; n++) if (!n) yield })()]",
    "in eval": "eval('let n = N; do n--; while (n)')",
}


def cost(work, **options):
    source = f"const N = 300_000, start = performance.now(); {work};"
    source += "console.log(performance.now() - start)"
    return float(lg.simulate(js.program(source), **{"stack": False, **options}).output[0])


@pytest.mark.parametrize("loop", LOOPS)
def test_every_kind_of_loop_costs_the_same(loop):
    assert cost(LOOPS[loop]) == pytest.approx(cost(LOOPS["for"]), rel=0.2)
    assert cost(LOOPS[loop]) > 0.1


def test_the_cost_does_not_depend_on_what_is_recorded():
    assert cost(LOOPS["nested"], stack=1000) == cost(LOOPS["nested"])


def test_calls_cost_time_unless_costs_are_off():
    work = "(function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) })(23)"
    assert cost(work) > 0.2
    assert cost(work, costs=False) < 0.01
