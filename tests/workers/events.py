"""Random programs of one worker's events, against Node: python -m tests.workers.events [COUNT]

Node runs each several times on its own clock. Its usual order should be the default one, and
`explore` should find every order that it gives.
"""

import json
import random
import subprocess
import sys
from collections import Counter

import loopglass as lg
import loopglass.js
from tests.oracle.real_node import find_node

RUNS, USUAL = 5, 4
ACTIONS = ["parentPort.postMessage(#)"] * 3 + ["console.log('out #')"] * 2
ACTIONS += ["process.on('exit', () => parentPort.postMessage(#))", "process.exitCode = 2"]
WRAPPERS = ["@"] * 5 + ["process.nextTick(() => { @ })", "setImmediate(() => { @ })"]
WRAPPERS += ["setTimeout(() => { @ }, 40)", "parentPort.once('message', () => { @ })"]
ENDINGS = ["", "", "", "process.exit(3)", "throw new Error('boom')", "throw 7"]
ENDINGS += ["parentPort.close()", "Promise.reject(new RangeError('late'))"]
REACTIONS = ["", "", "", "process.nextTick(console.log, 'tick')"]
REACTIONS += ["Promise.resolve('then').then(console.log)"]


def program(seed):
    pick = random.Random(seed).choice
    lines = [pick(ACTIONS).replace("#", str(n)) for n in range(pick([1, 2, 3]))] + [pick(ENDINGS)]
    inner = ";".join(pick(WRAPPERS).replace("@", line) for line in lines)
    inner = f"const {{ parentPort }} = require('worker_threads');{inner}"
    outer = [
        "const { Worker } = require('worker_threads')",
        f"const worker = new Worker({json.dumps(inner)}, {{ eval: true }})",
        "worker.postMessage(0)",
    ]
    for event in "online", "message", "error", "exit":
        if event == "error" or pick([True, True, True, False]):
            said = f"console.log('{event}', `${{value?.message ?? value}}`)"
            outer.append(f"worker.on('{event}', (value) => {{ {said}; {pick(REACTIONS)} }})")
    stop = "worker.terminate().then((code) => console.log('terminated', code))"
    outer.append(pick([""] * 7 + [stop, f"worker.once('exit', () => {stop})"]))
    return ";\n".join(outer)


def on_node(source):
    ran = subprocess.run([find_node(), "-e", source], capture_output=True, text=True, timeout=60)
    return tuple(ran.stdout.splitlines())


def main(count, first=0):
    score = Counter()
    for seed in range(first, first + count):
        orders = Counter(on_node(program(seed)) for _ in range(RUNS))
        loaded = lg.js.program(program(seed))
        ours = tuple(lg.simulate(loaded).output)
        usual, times = orders.most_common(1)[0]
        if times >= USUAL:
            score.update(steady=1, same=usual == ours)
            if usual != ours:
                print(f"{seed}: Node's usual order is {usual}, and ours {ours}")
        found = {ours}
        if set(orders) != found:
            found = {tuple(outcome.output) for outcome in lg.explore(loaded).outcomes}
        score.update(orders=len(orders), found=len(found & set(orders)))
        for order in set(orders) - found:
            print(f"{seed}: explore misses {order} ({orders[order]} times); ours is {ours}")
    print("usual order: {same} of {steady}; found: {found} of {orders}".format_map(score))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:] or ["100"]))
