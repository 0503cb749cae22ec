"""Does a budget for microtasks keep frames alive?

A simulated page works through 20,000 items of 0.05 ms each, with an `await` after every one. No
real browser draws a frame until that chain ends. This one goes on with its loop after a budget.
"""

import matplotlib.pyplot as plt

import loopglass as lg

ITEMS = 20_000
ITEM_MS = 0.05


def measure(budget):
    async def page(loop):
        for done in range(ITEMS):
            loop.block(ITEM_MS)
            loop.document.body.text_content = f"{done + 1} done"
            await loop.Promise.resolve()

    rules = lg.Rules("browser", microtask_budget=budget)
    stats = lg.simulate(page, host=rules, frame_cost=4, stack=False).stats
    return {
        "frames a second": 1000 * stats.frames_drawn / stats.duration,
        "total time (ms)": stats.duration,
    }


print("With no budget:", measure(None))
rows = lg.sweep(measure, budget=[10, 30, 100, 300, 1000, 3000, 10_000])
print(rows)
rows.plot()
plt.savefig("microtask_budget.png")
plt.show()
