"""Files, streams, TCP and the thread pool, real or simulated."""
