"""The page that a browser loop serves, and the user in front of it."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from ..binding import Label, check, checks, lib
from ..events.target import (
    Event,
    EventTarget,
    Listener,
    continue_after_checkpoint,
    continue_dispatch,
)
from ..loop.listeners import label_of
from . import BrowserLoop
from .dom import Document, Node
from .index import Index
from .observers import Observers
from .requests import Requests

_note_change = lib.lg_page_change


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
        self.notes: dict[str, None] = {}
        self.index = Index()
        self.changes = 0  # so far. What is worked out from the tree holds until this moves.
        self.on_visible_change: Callable[[], object] | None = None  # called once
        self.document = Document(self)
        self.user = User(self)

    def change(self, visible: bool, added_nodes: int = 0) -> None:
        """Accounts for a change, before it is made."""
        if status := _note_change(self.core, visible, added_nodes):
            check(status)
        self.changes += 1
        if visible and self.on_visible_change:
            tell, self.on_visible_change = self.on_visible_change, None
            tell()

    def continue_task(self, fn: Callable[[], object], is_step: bool) -> None:
        """Calls fn() after the microtasks, and before any other task."""
        callback = self.loop.callback(fn, label=label_of(fn) if is_step else None)
        check(lib.lg_continue_task(self.core, callback, is_step))

    def before_drawing(self, fn: Callable[[], object]) -> None:
        """Calls fn() in the present or next frame, after the animation callbacks. It is no step."""
        check(lib.lg_before_drawing(self.core, self.loop.callback(fn)))

    def fire(
        self, target: EventTarget, event: Event, then: Callable[[], object], at: float | None = None
    ) -> None:
        """Dispatches an event of the browser's own in this task, and calls `then` afterwards.

        No script is on the stack, so microtasks run after each listener.
        """

        def listeners() -> Iterator[Listener]:
            yield from target._dispatch(event, trusted_at=self.loop.now if at is None else at)
            then()

        continue_after_checkpoint(self.loop, listeners(), event)

    def take_input(self, fn: Callable[[], object], at: float, label: Label) -> None:
        """Calls fn() as the task of an input that arrives when the clock reads `at`."""
        checks.duration_ns("at", at)
        check(lib.lg_user_input(self.core, float(at), self.loop.callback(fn, label=label)))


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
        time = loop.now if at is None else at

        def arrive() -> None:
            continue_dispatch(loop, element._dispatch(event, trusted_at=time), event)

        self._page.take_input(arrive, time, label or f"{event.type} on {element!r}")
