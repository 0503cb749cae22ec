"""How many threads does a pool need before jobs stop waiting?

A simulated server gets 100 requests a second at random moments, each needing 30 ms on the pool.
On average that keeps three threads busy.
"""

import random
from statistics import median, quantiles

import matplotlib.pyplot as plt

import loopglass as lg

REQUESTS = 500


def measure(threads, repeat):
    latencies = []

    def server(loop):
        async def request():
            arrived_at = loop.now
            await loop.queue_work(loop.block, 30)
            latencies.append(loop.now - arrived_at)

        arrivals, at = random.Random(repeat), 0
        for _ in range(REQUESTS):
            at += arrivals.expovariate(1 / 10)
            loop.set_timeout(request, at)

    lg.simulate(server, pool_size=threads, stack=False)
    return {
        "median latency (ms)": median(latencies),
        "99th percentile (ms)": quantiles(latencies, n=100)[-1],
    }


rows = lg.sweep(measure, threads=[3, 4, 5, 6, 8, 12], repeats=5)
print(rows)
rows.plot()
plt.savefig("pool_size.png")
plt.show()
