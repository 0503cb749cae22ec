"""Damaged and oddly split traffic: the server never raises, and the split never matters."""

import os
import random

from tests.web.support import GET, echo, on_loop, read_all

COUNT = int(os.environ.get("LOOPGLASS_HTTP_CASES", "40"))
POST = b"POST /a?b HTTP/1.1\r\nHost: x\r\n"
REQUESTS = [
    GET,
    b"HEAD / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n",
    POST + b"Content-Length: 3\r\n\r\nabc",
    POST + b"Connection: close\r\nContent-Length: 1\r\n\r\nz",
    POST + b"Transfer-Encoding: chunked\r\n\r\n2;e=1\r\nde\r\n0\r\nT: 1\r\n\r\n",
    POST + b"Connection: upgrade\r\nUpgrade: x\r\nContent-Length: 2\r\n\r\nfg",
]


def damaged_requests(chance):
    data = bytearray(b"".join(chance.choices(REQUESTS, k=3)))
    for _ in range(chance.randrange(3)):
        at = chance.randrange(len(data))
        data[at : at + chance.randrange(3)] = chance.choice(
            [b"", b"\r\n", b"\xff", b" ", b"9", b":"]
        )
    return bytes(data)


@on_loop
async def test_the_answer_does_not_depend_on_how_requests_are_split(loop):
    server = loop.http.listen(echo)

    async def answer_to(pieces):
        socket = await loop.net.connect("127.0.0.1", server.port)
        for piece in pieces:
            socket.write(piece)
            await loop.Promise(loop.set_immediate)
        lines = (await read_all(socket.end())).split(b"\r\n")
        return [line for line in lines if not line.startswith(b"date: ")]

    for seed in range(COUNT):
        chance = random.Random(seed)
        data = damaged_requests(chance)
        cuts = sorted(chance.sample(range(len(data)), 8))
        pieces = [data[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        assert await answer_to(pieces) == await answer_to([data]), pieces
    server.close()
    await server.wait_closed()
