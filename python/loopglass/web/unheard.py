"""Keeps a client's fault from ending the program through a `then` chain with no `catch`."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from .._hooks import exception_of
from ..errors import ClientError

if TYPE_CHECKING:
    from ..loop import Loop
    from .connection import Connection
    from .request import Request


def excuse(error: ClientError, connection: Connection, request: Request) -> ClientError:
    """For an error that a promise is about to be rejected with."""
    error._answer = partial(connection.answer_error, request)
    loop = connection.loop
    if not loop._excuses_clients:
        loop._excuses_clients = True
        loop.on("unhandled_rejection", partial(_hear, loop), label="client error")
    return error


def _hear(loop: Loop, reason: object, _: object) -> None:
    if isinstance(reason, ClientError) and reason._answer:
        reason._answer(reason)
    elif sum(event == "unhandled_rejection" for event, *_ in loop._listeners) == 1:
        raise exception_of(reason)  # as if there were no listener
