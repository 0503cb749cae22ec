"""Compressed responses, whose expected results are those of Node 26's fetch."""

import gzip
import random
import sys
import zlib

import brotli
import pytest

import loopglass as lg
from tests.web.support import on_loop

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

pytestmark = pytest.mark.parametrize("loop", ["poll", "simulated"], indirect=True)

BODY = random.Random(1).randbytes(3000) + b"a" * 300_000
PACKED = [
    ("gzip", gzip.compress(BODY)),
    ("X-Gzip", gzip.compress(BODY)),
    ("gzip", gzip.compress(BODY[:9]) + gzip.compress(BODY[9:]) + b"\0\0"),
    ("deflate", zlib.compress(BODY)),
    ("deflate", zlib.compress(BODY)[2:-4]),
    ("br", brotli.compress(BODY, quality=1)),
    ("zstd", zstd.compress(BODY[:70_000]) + zstd.compress(BODY[70_000:])),
    ("gzip, gzip", gzip.compress(gzip.compress(BODY))),
    ("zstd,identity, br", brotli.compress(zstd.compress(BODY), quality=1)),
]
each_coding = pytest.mark.parametrize(("coding", "packed"), PACKED, ids=[c for c, _ in PACKED])


def serve(loop, coding, packed, piece_bytes=1000):
    async def handler(request, response):
        response.set_header("content-encoding", coding)
        for start in range(0, len(packed), piece_bytes):
            response.write(packed[start : start + piece_bytes])
            await loop.Promise(loop.set_immediate)
        response.end()

    return loop.http.listen(handler)


@each_coding
@on_loop
async def test_a_body_is_unpacked_in_bounded_pieces(loop, coding, packed):
    with serve(loop, coding, packed) as server:
        assert await (await loop.fetch(server.url)).bytes() == BODY
        response, ends = await loop.fetch(server.url), []
        pieces = []
        response.on("end", lambda: ends.append(len(b"".join(pieces))))
        async for piece in response:
            pieces.append(piece)
        await loop.sleep(1)
    assert b"".join(pieces) == BODY and max(map(len, pieces)) < 2**17
    assert ends == [len(BODY)]


@each_coding
@on_loop
async def test_a_body_that_is_cut_short_is_an_error(loop, coding, packed):
    with serve(loop, coding, packed[:-5]) as server, pytest.raises(lg.FetchError, match="damaged"):
        await (await loop.fetch(server.url)).bytes()


@pytest.mark.parametrize("coding", ["gzip", "deflate", "br", "zstd"])
@on_loop
async def test_an_empty_body_is_empty_and_a_plain_one_is_damaged(loop, coding):
    with serve(loop, coding, b"") as server:
        assert await (await loop.fetch(server.url)).text() == ""
    with serve(loop, coding, b"not packed") as server, pytest.raises(lg.FetchError):
        await (await loop.fetch(server.url)).text()


@on_loop
async def test_an_unknown_coding_is_left_alone_and_a_tall_stack_is_refused(loop):
    with serve(loop, "utf-8", b"plain") as server:
        assert await (await loop.fetch(server.url)).text() == "plain"
    with serve(loop, "gzip," * 6, b"x") as server, pytest.raises(lg.FetchError, match="5 times"):
        await (await loop.fetch(server.url)).text()
