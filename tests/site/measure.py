"""Times the playground: python -m tests.site.measure [BROWSER...]"""

import statistics
import sys

from tests.site.browsers import BROWSERS, launch
from tests.site.playground import Playground
from tests.site.serving import serving

COLD_LOADS, RERUNS = 3, 9
# A result counts once the player has drawn it, by the browser's own clock.
DRAWN_AT = "return performance.timeOrigin + performance.getEntriesByName('drawn')[0].startTime"
RERUN = """
const done = arguments[0], began = performance.timeOrigin + performance.now();
new MutationObserver((_, observer) => {
  observer.disconnect();
  document.getElementById("player").onload = () => setTimeout(done, 300, began);
}).observe(document.getElementById("result"), { childList: true });
document.getElementById("run").click();
"""


def milliseconds_since(page, began):
    with page.player():
        return page.driver.execute_script(DRAWN_AT) - began


def rerun(page, number):
    """The text differs each time, so that nothing compiled for it is at hand."""
    page.driver.find_element("class name", "cm-content").click()
    page.keys(" " * number)
    return milliseconds_since(page, page.driver.execute_async_script(RERUN))


def summary(times):
    return f"median {statistics.median(times):,.0f} ms ({min(times):,.0f} to {max(times):,.0f})"


def measure(name):
    loads = []
    for attempt in range(COLD_LOADS + 1):
        with serving(compresses=True) as server, launch(name, server) as driver:
            page = Playground(driver, server).load()
            began = driver.execute_script("return performance.timeOrigin")
            loads.append(milliseconds_since(page, began))
            if attempt == COLD_LOADS:
                reruns = [rerun(page, number + 1) for number in range(RERUNS)]
                megabytes = sum(size for file, size in server.sent.items() if file) / 1e6
    # The first load also waited for the server to compress each file.
    print(f"{name}: cold {summary(loads[1:])}; rerun {summary(reruns)}; {megabytes:.1f} MB")


if __name__ == "__main__":
    for name in sys.argv[1:] or BROWSERS:
        measure(name)
