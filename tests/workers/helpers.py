import os
import time
from pathlib import Path


def watch(worker, events=("message", "error", "exit")):
    log = []
    for event in events:
        worker.on(event, lambda value, event=event: log.append((event, value)))
    return log


def is_running(pid):
    try:
        os.kill(pid, 0)
        # In a container, nothing may reap an orphan.
        stat = Path(f"/proc/{pid}/stat")
        return not (stat.exists() and stat.read_text().rpartition(") ")[2].startswith("Z"))
    except (ProcessLookupError, FileNotFoundError):
        return False


def wait_until_gone(*pids):
    deadline = time.monotonic() + 30
    while any(map(is_running, pids)):
        assert time.monotonic() < deadline, f"one of {pids} is still there"
        time.sleep(0.01)
