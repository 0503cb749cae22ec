"""First come first served, or shortest job first?

Jobs reach a simulated pool of two threads at random moments. Nine in ten take 5 ms, and the rest
100 ms. `load` is the share of the time for which the threads are busy.
"""

import random
from statistics import mean

import matplotlib.pyplot as plt

import loopglass as lg

JOBS = 1000
THREADS = 2
SHORT_MS, LONG_MS, LONG_SHARE = 5, 100, 0.1
MEAN_MS = SHORT_MS + LONG_SHARE * (LONG_MS - SHORT_MS)
POLICIES = {
    "first come": lambda ready: ready[0],
    "shortest first": lambda ready: min(ready, key=lambda entry: entry.duration),
}


def measure(load, policy, repeat):
    waits = {SHORT_MS: [], LONG_MS: []}

    def server(loop):
        async def job(duration):
            arrived_at = loop.now
            await loop.queue_work(int, duration=duration)
            waits[duration].append(loop.now - arrived_at - duration)

        chance, at = random.Random(repeat), 0  # Both policies get the same jobs.
        for _ in range(JOBS):
            at += chance.expovariate(load * THREADS / MEAN_MS)
            loop.set_timeout(job, at, LONG_MS if chance.random() < LONG_SHARE else SHORT_MS)

    lg.simulate(server, pool_size=THREADS, pool_policy=POLICIES[policy], stack=False)
    return {
        "mean wait (ms)": mean(waits[SHORT_MS] + waits[LONG_MS]),
        "long jobs' wait (ms)": mean(waits[LONG_MS]),
    }


rows = lg.sweep(measure, load=[0.3, 0.5, 0.7, 0.85], policy=list(POLICIES), repeats=5)
print(rows)
rows.plot(x="load")
plt.savefig("pool_policies.png")
plt.show()
