"""Programs with a planted race, for bench_races.py."""
