"""Hypothesis drives a World. To see the steps before a crash: -s --hypothesis-verbosity=verbose"""

import gc
import os
import random

import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

import loopglass as lg
from tests.io.backends import new_loop
from tests.stress import acts, usage, world  # noqa: F401 (importing acts registers them)
from tests.stress.asyncio_world import AsyncioWorld

EXAMPLES = int(os.environ.get("STRESS_EXAMPLES", "10"))
SEED = int(os.environ.get("STRESS_SEED", "0"))
seeds = st.integers(0, 2**32)


class Machine(RuleBasedStateMachine):
    def __init__(self, host, backend, folder):
        super().__init__()
        self.host, self.backend, self.folder = host, backend, folder
        self.world = None
        gc.freeze()  # so that collecting looks only at what this example makes

    @initialize(record=st.booleans(), taste=seeds, ending=st.sampled_from(["run", "close", "drop"]))
    def open(self, record, taste, ending):
        self.descriptors = usage.descriptors()
        kind = AsyncioWorld if self.host == "asyncio" else world.World
        self.world = kind(self.host, self.backend, record, taste, self.folder)
        self.ending = ending
        world.counts["loops"] += 1

    @rule(seed=seeds, times=st.integers(1, 6))
    def act(self, seed, times):
        self.world.fuel = 30
        chance = random.Random(seed)
        for _ in range(times):
            self.world.do_any(chance)

    @rule(ms=st.sampled_from([0, 1, 2.5]))
    def advance(self, ms):
        self.world.fuel = 50
        self.world.attempt(self.world.advance, ms)

    @rule()
    def step(self):
        self.world.fuel = 10
        self.world.attempt(self.world.step)

    @invariant()
    def has_no_fault(self):
        assert not self.world.faults, self.world.faults[0]

    def check_trace(self):
        if (trace := self.world.loop.trace) is not None:
            trace.save(self.folder / "trace.json")
            assert str(lg.Trace.load(self.folder / "trace.json")) == str(trace)

    def teardown(self):
        if not self.world:
            return
        if self.ending == "run":
            self.world.finish()
        self.world.fuel = 0
        self.world.wind_down()
        self.check_trace()
        self.world.fuel = 20
        self.world.is_dropped = self.ending == "drop"
        if not self.world.is_dropped:
            self.world.attempt(self.world.close)
        faults, self.world = self.world.faults, None
        assert world.is_all_collected()
        assert not faults, faults[0]
        assert usage.descriptors() <= self.descriptors


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.filterwarnings("ignore::ResourceWarning")  # A record of one would keep its loop.
@pytest.mark.parametrize("host", ["node", "browser", "asyncio"])
@pytest.mark.parametrize("backend", ["simulated", "io_uring", "epoll", "poll"])
def test_random_use_of_the_whole_api(host, backend, tmp_path):
    new_loop(backend).close()

    world.counts.clear()
    options = settings(
        max_examples=EXAMPLES,
        stateful_step_count=25,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    machine = seed(f"{SEED} {host} {backend}")(lambda: Machine(host, backend, tmp_path))
    try:
        run_state_machine_as_test(machine, settings=options)
    finally:
        gc.unfreeze()
    print(dict(world.counts))
    assert world.counts["callbacks"]
