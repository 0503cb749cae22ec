"""The exceptions that loopglass raises."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .api.trace import Trace


class LoopError(RuntimeError):
    """The loop can't do this now: it is closed, running, or another thread's or process's."""


class HostError(LoopError, AttributeError):
    """The name belongs to another host, as `next_tick` does to Node and `document` to a page."""


class PolicyError(LoopError):
    """A policy raised, or chose nothing that is ready. No job was lost: the loop can go on."""


class Rejection(Exception):
    """Carries a rejection's `reason` that is no exception.

    Awaiting such a promise raises it, and `raise Rejection(x)` is JavaScript's `throw x`.
    """

    def __init__(self, reason: object = None) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return str(self.reason) or repr(self.reason)


class DataCloneError(TypeError):
    """A worker's function, or a message, holds a value that can't be copied."""


class AggregateError(Exception):
    """Every input of Promise.any was rejected. `errors` has their reasons, in order."""

    def __init__(self, errors: list[object]) -> None:
        super().__init__(errors)
        self.errors = errors

    def __str__(self) -> str:
        return "All promises were rejected"


class AbortError(Exception):
    """The reason of a signal that was aborted without one."""


class FetchError(ConnectionError):
    """A fetch got no usable response: it was malformed, cut short, or redirected without end."""


class ClientError(Exception):
    """A server's client sent a bad body, stalled or left. `status` is the answer that it gets.

    When it leaves a handler, it ends that request and not the program.
    """

    _answer: Callable[[ClientError], None] | None = None

    def __init__(self, status: int, message: str = "") -> None:
        super().__init__(status, message)
        self.status = status

    def __str__(self) -> str:
        return f"{self.args[1]} (status {self.status})".lstrip()


class ProgramError(Exception):
    """A simulation stopped early. `__cause__` is why, and `trace` has the steps up to there."""

    trace: Trace


class Runaway(ProgramError):
    """It would never end: it is past `max_steps` or `timeout`, or awaits what can't happen."""

    timed_out = False  # That depends on the machine, so a search can't make it an outcome.


class Nondeterministic(RuntimeError):
    """The program went two ways under one schedule, so its schedules can't be searched."""


class CoroutineOrderError(ProgramError):
    """A plain coroutine gives the program another order than JavaScript's async function would.

    Put `@loop.async_function` on it, or pass `inline=True` to accept Python's meaning.
    """


class TraceFileError(ValueError):
    """The file is no saved trace, is damaged, or was saved by a newer loopglass."""


class Exit(SystemExit):
    """JavaScript's process.exit(): it ends the program, and not the Python that runs it."""
