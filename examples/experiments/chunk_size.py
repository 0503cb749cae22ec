"""How does the size of a chunk trade the frame rate against the total time?

A simulated page works through 20,000 items of 0.05 ms each, with a timer between chunks, and
updates a progress line as it goes.
"""

import matplotlib.pyplot as plt

import loopglass as lg

ITEMS = 20_000
ITEM_MS = 0.05


def measure(chunk):
    async def page(loop):
        for done in range(0, ITEMS, chunk):
            loop.block(min(chunk, ITEMS - done) * ITEM_MS)
            loop.document.body.text_content = f"{done + chunk} done"
            await loop.sleep(0)

    stats = lg.simulate(page, host="browser", stack=False).stats
    return {
        "frames a second": 1000 * stats.frames_drawn / stats.duration,
        "total time (ms)": stats.duration,
    }


rows = lg.sweep(measure, chunk=[10, 30, 100, 300, 1000, 3000, 10_000])
print(rows)
rows.plot()
plt.savefig("chunk_size.png")
plt.show()
