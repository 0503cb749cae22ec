"""The command line that the seeded fuzzers share."""

import argparse
import itertools
import os
import sys
import time


def main(description, fault_of):
    """fault_of(seed) gives a text if that seed shows a fault."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--first", type=int, default=int(os.environ.get("STRESS_SEED", 0)) * 10**6)
    options = parser.parse_args()
    end, faults = time.monotonic() + options.seconds, 0
    for seed in itertools.count(options.first):
        if fault := fault_of(seed):
            faults += 1
            print(f"seed {seed}: {fault}", flush=True)
        if time.monotonic() >= end:
            sys.exit(print(f"{seed + 1 - options.first:,} seeds, {faults} faults") or faults > 0)
