"""`loop.fetch`: a request from start to end, through its redirects."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any
from weakref import ref

from ..binding import Label, Promise, Resolver, Timer, checks
from ..errors import FetchError
from ..events.abort import AbortSignal, checked_signal
from . import WebLoop, routes
from .link import Link
from .response import Response
from .target import LABEL_LENGTH, Address, Target

if TYPE_CHECKING:
    from ssl import SSLContext

    from ..io import Latency

MAX_REDIRECTS = 20
STALL_TIMEOUT_MS = 300_000
_MAX_IDLE_LINKS = 128
_REDIRECTS = (301, 302, 303, 307, 308)


class Client:
    """What the fetches of one loop share."""

    def __init__(self, loop: WebLoop) -> None:
        self.loop = loop
        self.is_real = loop.clock == "real"
        self._idle: dict[Link, None] = {}

    @cached_property
    def default_context(self) -> SSLContext:
        from ssl import create_default_context

        return create_default_context()

    def fetch(
        self, url: str, method: str, headers: Any, body: object, json: object, *options: Any
    ) -> Promise[Response]:
        """`options` are those of a Fetch."""
        promise, resolve, reject = self.loop.Promise.with_resolvers()
        try:
            target = Target.of(url, method, headers, body, json)
            fetch = Fetch(self, target, resolve, reject, *options)
        except (TypeError, ValueError) as error:
            reject(error)
        else:
            fetch.start()
        return promise

    def later(
        self, fn: Callable[[], object], label: Label, latency: Latency | None = None
    ) -> Callable[[], None] | None:
        """Calls fn as I/O: in a poll phase, or as a page's task. May give a way to cancel."""
        if not self.is_real:
            return self.loop.simulate_io(fn, latency=latency, label=label)
        release = self.loop.keep_alive()
        self.loop.call_threadsafe(lambda: (release(), fn()), label=label)
        return None

    def keep(self, link: Link) -> None:
        link.idle_since = self.loop.now
        self._idle[link] = None
        if len(self._idle) > _MAX_IDLE_LINKS:
            next(iter(self._idle)).drop()

    def forget(self, link: Link) -> None:
        self._idle.pop(link, None)

    def take(self, key: object) -> Link | None:
        for link in reversed(self._idle):
            if link.key == key:
                break
        else:
            return None
        if self.loop.now - (link.idle_since or 0) >= link.max_idle_ms:
            link.drop()
            return None
        del self._idle[link]
        return link


class Fetch:
    def __init__(
        self,
        client: Client,
        target: Target,
        resolve: Resolver,
        reject: Resolver,
        redirect: str,
        signal: AbortSignal | None,
        ssl: SSLContext | None,
        max_body_bytes: int,
        label: Label,
    ) -> None:
        checks.one_of("redirect", redirect, ("follow", "manual", "error"))
        if ssl is not None:
            from .tls import check_context

            check_context(ssl)
        self.client, self.loop, self.target = client, client.loop, target
        self._label = label
        self.signal = None if signal is None else checked_signal(signal)
        self.max_body_bytes = checks.count("max_body_bytes", max_body_bytes, 2**62)
        self.redirects = 0
        self.body_latency: Latency | None = None
        self._settlers = resolve, reject
        self._redirect, self._ssl = redirect, ssl
        self._failed = False
        self._response: ref[Response] | None = None  # once the promise has it
        self._link: Link | None = None
        self._cancel_arrival: Callable[[], None] | None = None
        self._timer: Timer | None = None

    @property
    def label(self) -> Label:
        return self._label or f"fetch {self.target.url[:LABEL_LENGTH]}"

    def start(self) -> None:
        """Sends `target`: at first, and after each redirect."""
        if self.signal and self.signal.aborted:
            return self.fail(self.signal.reason)
        if self.signal:
            self.signal.add_event_listener("abort", self._abort)
        return self._attempt(routes.send, self)

    def after(self, latency: Latency | None, fn: Callable[[], object]) -> None:
        self._cancel_arrival = self.client.later(lambda: self._attempt(fn), self.label, latency)

    def _attempt(self, step: Callable[..., object], *args: object) -> None:
        try:
            if not self._failed:
                step(*args)
        except (ValueError, OSError) as error:
            self.fail(error)

    # ---- Over the network ----

    def send(self, reuse: bool = True) -> None:
        address = Address.of(self.target.url)
        key = (address.origin, self._ssl)
        self._link = (reuse and self.client.take(key)) or Link(
            self.client, key, self._dial(address)
        )
        self.watch(True)
        self._link.carry(self, self.target.message(address))

    def send_again(self) -> None:
        self._attempt(self.send, False)

    def _dial(self, address: Address) -> Any:
        socket = self.loop.net.create_connection(address.host, address.port)
        if not (address.is_secure and self.client.is_real):
            return socket
        from .tls import TlsSocket

        try:
            context = self._ssl or self.client.default_context
            return TlsSocket(self.loop, socket, context, address.host)
        except BaseException:
            socket.destroy()
            raise

    def watch(self, is_waiting: bool) -> None:
        """Times the server's silence, but only while it is the server that we wait for."""
        if not is_waiting:
            self.loop.clear_timeout(self._timer)
            self._timer = None
        elif self._timer:
            self._timer.refresh()
        elif self.client.is_real:
            self._timer = self.loop.set_timeout(
                self._stall, STALL_TIMEOUT_MS, label="fetch timeout"
            )
            self._timer.unref()

    def _stall(self) -> None:
        self.fail(TimeoutError(f"nothing came from {self.target.url} for {STALL_TIMEOUT_MS:,} ms"))

    # ---- The outcome ----

    def progress(self, response: Response | None) -> None:
        """Something has come: perhaps the head, or more of the body."""
        if self._timer:
            self._timer.refresh()
        if response is None or self._failed:
            return
        if self._response:
            response._deliver()
        elif response.status in _REDIRECTS and self._follows(response):
            self._follow(response)
        else:
            # From here on the response is the program's to keep or drop, so we let go of it.
            self._response = ref(response)
            self._settlers[0](response)
            del self._settlers
            response._deliver()

    def _follows(self, response: Response) -> bool:
        return self._redirect != "manual" and "location" in response.headers

    def _follow(self, response: Response) -> None:
        self._hang_up()
        url, location = self.target.url, response.headers.get_all("location")[0]
        self.redirects += 1
        if self._redirect == "error":
            return self.fail(FetchError(f"{url} redirects to {location}, and redirect='error'"))
        if self.redirects > MAX_REDIRECTS:
            return self.fail(FetchError(f"{url} is still redirecting after {MAX_REDIRECTS} times"))
        try:
            self.target = self.target.redirected(response.status, location)
        except ValueError as error:
            return self.fail(FetchError(f"{url} redirects to {location!r}: {error}"))
        return self.start()

    def let_go(self) -> None:
        """Nothing more will come, so nothing needs to be watched."""
        self.watch(False)
        self._link = self._cancel_arrival = None
        if self.signal:
            self.signal.remove_event_listener("abort", self._abort)

    def _hang_up(self) -> None:
        if self._link:
            self._link.drop()
        if self._cancel_arrival:
            self._cancel_arrival()
        self.let_go()

    def _abort(self) -> None:
        assert self.signal
        self.fail(self.signal.reason)

    def fail(self, error: object) -> None:
        if self._failed:
            return
        self._failed = True
        response = self._response() if self._response else None
        self._hang_up()
        if not self._response:
            self._settlers[1](error)
        elif response:
            response._fail(error)
            response._deliver()
