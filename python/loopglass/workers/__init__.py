"""Workers: processes on the real clock, and simulated on the virtual one."""

from __future__ import annotations

from ..binding import lib
from ..io import IoLoop
from ..trace import TraceLoop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .endpoint import Endpoint, Parent
    from .worker import Worker


class WorkerLoop(IoLoop, TraceLoop):
    parent: Parent | None = None
    """Inside a worker, the way to whoever started it. None on any other loop."""

    endpoints: dict[Endpoint, None] | None = None
    # A simulated worker's. The core calls them, through python/native/workers.c.
    resume_stack: Callable[[], None]
    pause_stack: Callable[[], None]

    def Worker(
        self, fn: Callable[..., object], /, *args: object, name: str | None = None
    ) -> Worker:
        """Runs fn(its_own_loop, *args) beside this loop, with copies of all that they use.

        On the real clock it is a process. On the virtual clock it is simulated, with its own time.
        """
        from .worker import Worker

        return Worker(self, fn, args, name)

    def close(self) -> None:
        if self.endpoints and not self._running:
            status = lib.lg_loop_check(self.core)
            for endpoint in list(self.endpoints) if status != lib.LG_ETHREAD else ():
                endpoint._loop_closing(is_forked=status == lib.LG_EFORKED)
        super().close()
