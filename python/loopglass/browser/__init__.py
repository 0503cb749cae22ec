"""The page, with its elements, observers and frames; and message ports, which Node has too."""

from __future__ import annotations

from ..binding import Label, check, checks, ffi, lib
from ..loop import BaseLoop
from ..loop.listeners import report_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..events import target
    from . import observers, ports
    from .dom import Document
    from .page import Page, User


class BrowserLoop(BaseLoop):
    _opened_page: Page | None = None

    @property
    def page_notes(self) -> list[str]:
        """For the trace: what a browser would have done and this run did not."""
        return list(self._opened_page.notes) if self._opened_page else []

    def page(self, name: str) -> Page:
        """The page, for the call of this name."""
        if self._opened_page is None:
            from .page import Page

            self._opened_page = Page(self, name)
        return self._opened_page

    def _configure_page(self, refresh_rate: Any, **costs: Any) -> None:
        given = {name: cost for name, cost in costs.items() if cost is not None}
        options = ffi.new("lg_page_options *", lib.lg_page_defaults())
        for name, cost in given.items():
            if checks.duration_ns(name, cost) > lib.LG_MAX_COST_MS * lib.LG_NS_PER_MS:
                raise ValueError(f"{name} must be at most {lib.LG_MAX_COST_MS:,} ms, not {cost!r}")
            setattr(options, f"{name}_ms", float(cost))
        if refresh_rate is not None:
            least, most = lib.LG_MIN_REFRESH_RATE, lib.LG_MAX_REFRESH_RATE
            if not (hasattr(refresh_rate, "__float__") and least <= refresh_rate <= most):
                raise ValueError(
                    f"refresh_rate must be {least} to {most} frames a second, not {refresh_rate!r}"
                )
            options.refresh_rate = float(refresh_rate)
        check(lib.lg_page_configure(self.core, options), next(iter(given), "refresh_rate"))

    @property
    def document(self) -> Document:
        """Browser only: the page's tree, with `body` and `create_element`."""
        return (self._opened_page or self.page("document")).document

    @property
    def user(self) -> User:
        """Browser only: the person in front of the page. `loop.user.click(element, at=ms)`."""
        return self.page("user").user

    def request_animation_frame(self, fn: Callable[..., object], /, *, label: Label = None) -> int:
        """Browser only: calls fn(timestamp) just before the next frame is drawn. Gives an id."""
        return self.page("request_animation_frame").requests.animation_frame(fn, label)

    def cancel_animation_frame(self, id: int | None, /) -> None:
        """Cancels the request. Harmless on None or one that is done."""
        name = "cancel_animation_frame"
        self.page(name).requests.cancel(name, id)

    def request_idle_callback(
        self, fn: Callable[..., object], /, timeout: float = 0, *, label: Label = None
    ) -> int:
        """Browser only: calls fn(deadline) when no task is waiting. Gives an id.

        `deadline.time_remaining()` is what is left of the idle period. After `timeout` ms the call
        becomes an ordinary task, and `deadline.did_timeout` is true.
        """
        return self.page("request_idle_callback").requests.idle_callback(fn, timeout, label)

    def cancel_idle_callback(self, id: int | None, /) -> None:
        """Cancels the request. Harmless on None or one that is done."""
        name = "cancel_idle_callback"
        self.page(name).requests.cancel(name, id)

    def alert(self, text: object = "", ms: float = 1000) -> None:
        """Browser only: blocks the page for the `ms` that the user takes to dismiss the dialog.

        Like a dialog, it is no part of the program's output.
        """
        self.page("alert")
        checks.duration_ns("alert()'s ms", ms)
        self.block(ms)

    def report_error(self, error: object) -> None:
        """Browser only: calls the uncaught_exception listeners now, as if `error` was raised."""
        self.page("report_error")
        report_error(self, error)

    def Event(
        self, type: str, *, bubbles: bool = False, cancelable: bool = False, detail: Any = None
    ) -> target.Event:
        """An event for `dispatch_event`. `detail` is any value for its listeners."""
        from ..events.target import Event

        return Event(type, bubbles=bubbles, cancelable=cancelable, detail=detail)

    def MutationObserver(
        self, fn: Callable[..., object], /, *, label: Label = None
    ) -> observers.MutationObserver:
        """Browser only: calls fn(records) in a microtask after changes to what it observes."""
        return self.page("MutationObserver").observers.new(fn, label)

    def MessageChannel(self) -> ports.MessageChannel:
        """Two ports, `port1` and `port2`. What is posted on one arrives at the other, later."""
        from .ports import MessageChannel

        return MessageChannel(self)

    def _post_abortable_task(self, fn: Callable[[], object], *options: Any) -> Any:
        return self.page("post_task").requests.abortable_task(fn, *options)
