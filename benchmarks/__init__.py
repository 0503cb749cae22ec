"""Each bench_*.py times one area beside its peers. `make bench` runs them all."""
