"""The loop's names for workers. What they need is imported at first use."""

from __future__ import annotations

from .._core import LoopBase, lib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..loop import Loop
    from .endpoint import Endpoint, Parent
    from .worker import Worker


class WorkerNames(LoopBase):
    parent: Parent | None = None
    """Inside a worker, the way to whoever started it. None on any other loop."""

    _c: Any
    _running: bool
    _keywords: dict[str, Any]
    _endpoints: dict[Endpoint, None] | None = None
    # A recorded program's simulated workers, in the order of their numbers. Its loops share it.
    _workers: list[Loop] | None = None
    _worker_name: str | None = None
    _max_steps = 0

    def __new__(cls, *args: object, **keywords: object) -> Any:
        self = super().__new__(cls)
        # A worker's loop is made like its parent's.
        self._keywords = {"backend": args[3], **keywords} if len(args) > 3 else keywords
        return self

    def Worker(
        self: Any, fn: Callable[..., object], /, *args: object, name: str | None = None
    ) -> Worker:
        """Runs fn(its_own_loop, *args) beside this loop, with copies of all that they use.

        On the real clock it is a process. On the virtual clock it is simulated, with its own time.
        """
        from .worker import Worker

        return Worker(self, fn, args, name)

    def _close_endpoints(self) -> None:
        status = lib.lg_loop_check(self._c)
        if not self._running and status != lib.LG_ETHREAD:
            for endpoint in list(self._endpoints or ()):
                endpoint._loop_closing(is_forked=status == lib.LG_EFORKED)
