"""Looking inside a loop: its queues now, and the trace of what it did."""

from __future__ import annotations

from ..binding import ffi, lib
from ..loop import BaseLoop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .entries import Entry, Queues
    from .watch import Watcher


class TraceLoop(BaseLoop):
    watcher: Watcher | None = None
    # The program's simulated workers, in the order of their numbers. All its loops share the list.
    recorded_workers: list[TraceLoop] | None = None

    def step(self, entry: Entry | None = None) -> Entry | None:
        """Runs exactly one callback and returns its entry; None once there is nothing left.

        entry: a ready one from queues(), to run in place of the host's choice.
        """
        from .live import entries_of
        from .policy import stepper

        ran = ffi.new("lg_entries *")
        try:
            self._drive(lib.lg_loop_step if entry is None else stepper(self, entry), ran)
            return next(iter(entries_of(self, ran)), None)
        finally:
            lib.lg_entries_free(self.core, ran)

    def queues(self) -> Queues:
        """A snapshot: each queue's name, with its entries in the order in which they will run."""
        from .live import queues_of

        return queues_of(self)

    def _repr_html_(self) -> str:
        from .queue_table import loop_table

        return loop_table(self)
