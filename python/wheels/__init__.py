"""Builds the wheels for every platform on one Linux machine. `make wheels` runs it."""
