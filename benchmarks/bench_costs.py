"""What a simulation charges for printing, computing and hashing, beside what Node really takes."""

from statistics import median

import loopglass as lg
from tests.oracle.real_node import find_node

from .harness import BUILD, Report, output_of

SETUP = "const crypto = require('crypto'), fib = (n) => (n < 2 ? n : fib(n - 1) + fib(n - 2))"
WORK = {
    "The first print": "console.log('first')",
    "That and 1,000 more": "for (let n = 0; n <= 1000; n++) console.log(n)",
    "A loop of 5 million iterations": "let sum = 0; for (let n = 0; n < 5e6; n++) sum += n",
    "`fib(30)`": "fib(30)",
    "PBKDF2, 100,000 rounds of SHA-512": "crypto.pbkdf2Sync('a', 'b', 1e5, 64, 'sha512')",
    "The same with SHA-256": "crypto.pbkdf2Sync('a', 'b', 1e5, 32, 'sha256')",
    "The default `scrypt`": "crypto.scryptSync('a', 'b', 64)",
}


def run(report: Report) -> None:
    report.table("Costs, ms")
    node, script = find_node(), BUILD / "cost.cjs"
    BUILD.mkdir(parents=True, exist_ok=True)
    for name, work in WORK.items():
        timed = f"const start = performance.now(); {work}; const ms = performance.now() - start"
        source = f"(() => {{ {SETUP}; {timed}; console.log(String(ms)) }})()"
        charged = lg.simulate(lg.js.program(source), stack=False).output[-1]
        figures = {"Simulated": float(charged)}
        if node:
            script.write_text(source, encoding="utf-8")
            runs = (output_of(node, script).split()[-1] for _ in range(5))
            figures["Node, median of 5"] = median(map(float, runs))
        report.row(name, figures)
