"""Fetches on a page's behalf, which show none of the promises that a script's own would."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from ..binding import Promise
from . import WebLoop
from .fetch import Fetch
from .response import Response
from .target import Target

_MAX_BYTES = 2**30


def download(loop: WebLoop, url: str, finish: Callable[[bytes | None, str], object]) -> None:
    """In a later task, calls finish(body, "") or, if there is no body to use, finish(None, why)."""
    client, label = loop.fetch_client, f"load {url[:100]}"

    def fail(why: object = None, /) -> None:
        client.later(partial(finish, None, str(why)), label)

    def receive(response: Any = None, /) -> None:
        if not response.ok:
            response.cancel()
            finish(None, f"its status is {response.status}")
        elif response._complete and not response._unpacked:
            finish(response._take(), "")
        else:
            response.bytes().then(lambda body: finish(body, ""), fail, label=label)

    target = Target.of(url, "GET", None, None, None)
    Fetch(client, target, receive, fail, "follow", None, None, _MAX_BYTES, label).start()


def read_as(response: Response, name: str, convert: Callable[[bytes], object]) -> Promise[Any]:
    """As `response.bytes()`, in the same number of steps, for a promise of convert(body)."""
    return response._read_whole(f"{name}()", convert)
