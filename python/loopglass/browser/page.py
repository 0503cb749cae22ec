"""The page that a browser loop serves, and the user in front of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from ..binding import Label, check, checks, lib
from ..events.target import Event, EventTarget, Listener, continue_after_checkpoint, continue_dispatch
from . import BrowserLoop
from .dom import Document, Node
from .observers import Observers
from .requests import Requests


class Page:
    """What a browser loop has beside its queues."""

    def __init__(self, loop: BrowserLoop, wanted: str) -> None:
        if not loop.traits.has_page:
            check(lib.LG_EHOST, wanted)
        self.loop = loop
        self.core = loop.core
        self.requests = Requests(loop)
        self.observers = Observers(loop)
        self.window: EventTarget | None = None  # only JavaScript programs have one
        self.document = Document(self)
        self.user = User(self)

    def change(self, visible: bool) -> None:
        """Accounts for a change that adds no node, before it is made."""
        if status := lib.lg_page_change(self.core, visible, 0):
            check(status)

    def fire(self, target: EventTarget, event: Event, then: Callable[[], object]) -> None:
        """Dispatches an event of the browser's own in this task, and calls `then` afterwards.

        No script is on the stack, so microtasks run after each listener.
        """

        def listeners() -> Iterator[Listener]:
            yield from target._dispatch(event, trusted_at=self.loop.now)
            then()

        continue_after_checkpoint(self.loop, listeners(), event)

    def alert(self, text: str, ms: float) -> None:
        checks.duration_ns("alert()'s ms", ms)
        self.loop.block(ms)


class User:
    """The person in front of the page, `loop.user`.

    Their input arrives at its time, waits for the running task, and goes before all other tasks.
    Microtasks run after each of its listeners, which they don't for `element.click()`.
    """

    def __init__(self, page: Page) -> None:
        self._page = page

    def click(self, element: Node, at: float | None = None, *, label: Label = None) -> None:
        """Clicks the element when the loop's clock reads `at` ms; by default now."""
        self.dispatch_event(element, Event("click", bubbles=True, cancelable=True), at, label=label)

    def dispatch_event(
        self, element: Node, event: Event, at: float | None = None, *, label: Label = None
    ) -> None:
        """Any other input, such as `loop.Event("keydown", bubbles=True)`."""
        loop = self._page.loop
        if not isinstance(element, Node) or element._page is not self._page:
            raise TypeError(f"the user needs an element of this loop's document, not {element!r}")
        if not isinstance(event, Event):
            raise TypeError(f"the user needs an event from loop.Event(), not {event!r}")
        at = loop.now if at is None else at
        checks.duration_ns("at", at)

        def arrive() -> None:
            continue_dispatch(loop, element._dispatch(event, trusted_at=at), event)

        callback = loop.callback(arrive, label=label or f"{event.type} on {element!r}")
        check(lib.lg_user_input(loop.core, float(at), callback))
