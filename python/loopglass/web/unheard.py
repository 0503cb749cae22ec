"""Keeps a client's fault from ending the program through a `then` chain with no `catch`."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from ..binding.hooks import exception_of
from ..errors import ClientError
from . import WebLoop

if TYPE_CHECKING:
    from .connection import Connection
    from .request import Request


def excuse(error: ClientError, connection: Connection, request: Request) -> ClientError:
    """For an error that a promise is about to be rejected with."""
    error._answer = partial(connection.answer_error, request)
    loop = connection.loop
    if not loop.excuses_clients:
        loop.excuses_clients = True
        loop.on("unhandled_rejection", partial(_hear, loop), label="client error")
    return error


def _hear(loop: WebLoop, reason: object, _: object) -> None:
    if isinstance(reason, ClientError) and reason._answer:
        reason._answer(reason)
    elif loop.listener_count("unhandled_rejection") == 1:
        raise exception_of(reason)  # as if there were no listener
