"""fetch and the HTTP server."""

from __future__ import annotations

from ..binding import Label, Promise
from ..io import IoLoop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from ssl import SSLContext
    from typing import Any, Literal

    from ..events.abort import AbortSignal
    from .fetch import Client
    from .headers import HeadersLike
    from .response import Response
    from .server import Http
    from .site import Site

_NO_ROUTES: Mapping[str, Any] = {}


class WebLoop(IoLoop):
    _fetch_client: Client | None = None
    excuses_clients = False
    routes = _NO_ROUTES
    route_note: str | None = None  # for the trace, since JavaScript's error can't say it
    served_folder: Site | None = None  # a JavaScript page's

    @property
    def http(self) -> Http:
        """An HTTP/1.1 server: listen(handler)."""
        from .server import Http

        return Http(self)

    def fetch(
        self,
        url: str,
        *,
        method: str = "GET",
        headers: HeadersLike | None = None,
        body: str | bytes | None = None,
        json: object = None,
        redirect: Literal["follow", "manual", "error"] = "follow",
        signal: AbortSignal | None = None,
        ssl: SSLContext | None = None,
        max_body_bytes: int = 2**30,
        label: Label = None,
    ) -> Promise[Response]:
        """A promise of the response, fulfilled when its head has come, whatever its status.

        url: http, https or data. A simulation asks `routes=`, then its own servers.
        body, json: what to send, as text or bytes, or as a value to encode.
        signal: aborting it rejects the fetch, or the reading of its body, with the reason.
        ssl: the context that verifies certificates; by default the system's authorities do.
        max_body_bytes: the most that response.text(), .json() and .bytes() read.

        As in JavaScript, bad arguments reject the promise too.
        """
        return self.fetch_client.fetch(
            url, method, headers, body, json, redirect, signal, ssl, max_body_bytes, label
        )

    @property
    def fetch_client(self) -> Client:
        if self._fetch_client is None:
            from .fetch import Client

            self._fetch_client = Client(self)
        return self._fetch_client

    def _configure_routes(self, routes: object) -> None:
        if self.clock == "real":
            raise ValueError("routes= is for simulate(), explore() or clock='virtual'")
        from .routes import checked_routes

        self.routes = checked_routes(routes)
