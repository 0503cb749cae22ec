"""The JavaScript event loop as a C library that you can see into.

A program is a function of the loop:

    def main(loop):
        loop.set_timeout(lambda: print("timeout"), 0)
        loop.Promise.resolve().then(lambda _: print("promise"))
        print("script")

`run(main)` uses the real clock and real I/O. `simulate(main)` uses a virtual clock and returns a
`Trace` of every step. `explore(main)` finds every order that a real engine may produce.
"""

from .api import Loop, run
from .binding import Promise, Timer
from .errors import (
    AbortError,
    AggregateError,
    ClientError,
    CoroutineOrderError,
    DataCloneError,
    FetchError,
    HostError,
    LoopError,
    Nondeterministic,
    PolicyError,
    ProgramError,
    Rejection,
    Runaway,
    TraceFileError,
)

TYPE_CHECKING = False  # importing `typing` alone would double the time to import loopglass
if TYPE_CHECKING:
    from . import asyncio as asyncio
    from . import js as js
    from .api.cluster import cluster
    from .api.simulation import simulate
    from .api.trace import Trace
    from .binding.rules import Rules
    from .binding.settlement import Settlement
    from .events.abort import AbortController, AbortSignal
    from .events.emitter import EventEmitter
    from .experiments.comparison import Comparison, compare
    from .experiments.exploration import Exploration, Outcome, explore
    from .experiments.prediction import Verdict, check_prediction
    from .experiments.sweeps import Sweep, sweep
    from .stats import Stats
    from .trace.entries import Entry, Queues
    from .trace.steps import Step
    from .workers.worker import Worker

__version__ = "0.1.0"
__all__ = [
    "AbortController", "AbortError", "AbortSignal", "AggregateError", "ClientError", "Comparison",
    "CoroutineOrderError", "DataCloneError", "Entry", "EventEmitter", "Exploration", "FetchError",
    "HostError", "Loop", "LoopError", "Nondeterministic", "Outcome", "PolicyError", "ProgramError",
    "Promise", "Queues", "Rejection", "Rules", "Runaway", "Settlement", "Stats", "Step", "Sweep",
    "Timer", "Trace", "TraceFileError", "Verdict", "Worker", "check_prediction", "cluster",
    "compare", "explore", "run", "simulate", "sweep",
]  # fmt: skip

# Each module is imported at the first use of one of its names.
_LAZY = {
    ".api.cluster": ["cluster"],
    ".api.simulation": ["simulate"],
    ".api.trace": ["Trace"],
    ".binding.rules": ["Rules"],
    ".binding.settlement": ["Settlement"],
    ".events.abort": ["AbortController", "AbortSignal"],
    ".events.emitter": ["EventEmitter"],
    ".experiments.comparison": ["Comparison", "compare"],
    ".experiments.exploration": ["Exploration", "Outcome", "explore"],
    ".experiments.prediction": ["Verdict", "check_prediction"],
    ".experiments.sweeps": ["Sweep", "sweep"],
    ".stats": ["Stats"],
    ".trace.entries": ["Entry", "Queues"],
    ".trace.steps": ["Step"],
    ".workers.worker": ["Worker"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name in ("js", "asyncio"):
            return import_module(f".{name}", __name__)
        for module, names in _LAZY.items():
            if name in names:
                return globals().setdefault(name, getattr(import_module(module, __name__), name))
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def load_ipython_extension(shell: object) -> None:
    """What `%load_ext loopglass` calls: adds the `%%loopglass` cell magic."""
    from .cli.magic import register

    register(shell)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
