"""Where a fetch's answer comes from: a data: URL, `routes=`, a page's folder, or a server."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from json import dumps
from types import CoroutineType
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from ..binding import Promise, call_trimmed
from ..binding.checks import as_bytes
from ..binding.hooks import exception_of
from .headers import Headers
from .message import TEXT_TYPE
from .reply import PHRASES, status_line
from .response import Response
from .target import is_data_url

if TYPE_CHECKING:
    from .fetch import Fetch

_Answer = tuple[int, Headers, bytes]


def checked_routes(routes: object) -> dict[str, Any]:
    if not isinstance(routes, Mapping) or not all(isinstance(url, str) for url in routes):
        raise TypeError(f"routes= needs a mapping from URLs or paths to answers, not {routes!r}")
    for url, route in routes.items():
        try:
            if not (callable(route) or isinstance(route, Exception)):
                _answer_of(route)
        except (TypeError, ValueError) as error:
            raise type(error)(f"in the route {url!r}: {error}") from None
    return dict(routes)


def send(fetch: Fetch) -> None:
    loop, url = fetch.loop, fetch.target.url
    if is_data_url(url):
        respond = partial(_respond, fetch, _data_answer(url))
        if not loop.traits.fetches_in_tasks:
            return loop.queue_microtask(respond, label=fetch.label)
        return fetch.after(None, respond)
    site = loop.served_folder
    url = site.resolve(url) if site else url
    from_folder = None
    if site and site.has(url):
        from_folder = partial(_serve, fetch, lambda: site.answer(fetch.target.method, url))
    if fetch.client.is_real:
        return fetch.after(None, from_folder) if from_folder else fetch.send()
    spellings = zip(_names_of(fetch.target.written_url), _names_of(url), strict=True)
    names = list(dict.fromkeys(name for pair in spellings for name in pair))
    latency = next(filter(None, map(loop.latency_for, names)), None)
    # A stated latency covers the body too; with none, explore() may hold that back for any time.
    fetch.body_latency = 0 if latency else None
    for name in names:
        if name in loop.routes:
            return fetch.after(latency, partial(_serve, fetch, loop.routes[name]))
    if from_folder:
        return fetch.after(latency, from_folder)
    if not urlsplit(url).scheme:
        raise ValueError(f"{url!r} is not in routes=, and doesn't start with http:// or https://")
    if latency and isinstance(loop.latency, Mapping):
        return fetch.after(latency, fetch.send)
    return fetch.send()  # one latency for everything is the sockets' business


def _names_of(url: str) -> list[str]:
    """The keys that stand for a URL, the most exact first."""
    parts = urlsplit(url)
    origin = f"{parts.scheme}://{parts.netloc}" if parts.netloc else ""
    path, query = parts.path or "/", f"?{parts.query}" if parts.query else ""
    bare = origin if origin and path == "/" else origin + path
    return [url, origin + path + query, origin + path, bare, path + query, path]


def _data_answer(url: str) -> _Answer:
    from urllib.request import DataHandler, Request

    if "," not in url:
        raise ValueError(f"a data: URL needs a comma before its contents: {url!r}")
    with DataHandler().data_open(Request(url)) as opened:
        return 200, Headers({"content-type": opened.headers["content-type"]}), opened.read()


def _answer_of(route: Any) -> _Answer:
    if isinstance(route, int):
        route = (route, b"")
    if not isinstance(route, tuple):
        route = (200, route)
    if len(route) not in (2, 3):
        raise TypeError(f"expected (status, body) or (status, body, headers), not {route!r}")
    status, body, headers = route[0], route[1], Headers(*route[2:])
    status_line(status)
    if isinstance(body, dict | list):
        body = dumps(body)
        headers.setdefault("content-type", "application/json")
    elif isinstance(body, str):
        headers.setdefault("content-type", TEXT_TYPE)
    return status, headers, as_bytes("a body", body)


def _serve(fetch: Fetch, route: Any) -> None:
    """What a route's function raises is what the fetch rejects with."""
    try:
        if callable(route):
            route = call_trimmed(route, fetch.target)
        if isinstance(route, CoroutineType):
            route = fetch.loop.spawn(route)
        if isinstance(route, Promise):
            route.then(lambda value: _serve(fetch, value), fetch.fail, label=fetch.label)
            return
        if isinstance(route, Exception):
            raise exception_of(route).with_traceback(None)
        answer = _answer_of(route)
    except Exception as error:
        fetch.fail(error)
    else:
        _respond(fetch, answer)


def _respond(fetch: Fetch, answer: _Answer) -> None:
    status, headers, body = answer
    fields = [
        (name.encode(), value.encode("latin-1"))
        for name in headers
        for value in headers.get_all(name)
    ]
    response = Response(fetch, status, PHRASES.get(status, ""), fields)
    if body and fetch.target.method != "HEAD":
        response._receive(body)
    response._complete = True
    fetch.let_go()
    fetch.progress(response)
