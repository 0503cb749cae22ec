"""HTTP: `loop.fetch`, `loop.http` and their simulation."""
