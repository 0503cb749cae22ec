"""A stream keeps its error for the program's next call. If none comes, it is still reported."""

import errno
import gc
import os
import socket
import struct
import sys

import pytest

import loopglass as lg
from tests.io.backends import new_loop, run

ABORT_ON_CLOSE = struct.pack("HH" if os.name == "nt" else "ii", 1, 0)
needs_dev_full = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")


async def greeted(loop):
    """A socket that has read a greeting, and a function that resets it from the other end."""
    if loop.clock == "real":
        with socket.create_server(("127.0.0.1", 0)) as listener:
            near = await loop.net.connect(*listener.getsockname())
            far = listener.accept()[0]
        far.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, ABORT_ON_CLOSE)
        far.sendall(b"hello")
        reset = far.close
    else:
        accepted, accept, _ = loop.Promise.with_resolvers()
        with loop.net.listen(accept) as server:
            near = await loop.net.connect("127.0.0.1", server.port)
            far = await accepted
        far.write("hello")

        def reset():  # Closing with bytes unread makes it a reset.
            near.write(bytes(1 << 16))
            far.destroy()

    assert await near.read() == b"hello"
    return near, reset


async def failed(loop):
    near, reset = await greeted(loop)
    reset()
    while not near.destroyed:
        await loop.sleep(1)
    return near


@pytest.mark.parametrize("how", ["end", "with", "pipe"])
def test_a_reset_after_one_read_is_raised(loop, how):
    async def main(loop):
        near, reset = await greeted(loop)
        reset()
        if how == "end":
            near.end(bytes(1 << 22))
        elif how == "with":
            with near:
                near.write(bytes(1 << 22))
        else:
            near.pipe(loop.fs.write_stream("copy"))

    with pytest.raises(ConnectionError):
        run(loop, main)


def test_with_reports_a_write_that_failed_at_once():
    async def main(loop):
        near, reset = await greeted(loop)
        reset()
        with near:
            near.write(bytes(1 << 20))

    with pytest.raises(ConnectionError):
        lg.run(main)


def test_an_error_that_was_taken_is_not_raised_again(loop):
    async def main(loop):
        near = await failed(loop)
        with pytest.raises(ConnectionError):
            await near.read()

    run(loop, main)


@pytest.mark.parametrize("ending", ["until", "exit"])
def test_however_the_run_ends(ending):
    async def main(loop):
        await failed(loop)
        loop.set_interval(sys.exit if ending == "exit" else int, 10)

    with pytest.raises(lg.ProgramError) as caught:
        lg.simulate(main, until=100)
    assert isinstance(caught.value.__cause__, ConnectionError)


@needs_dev_full
def test_a_full_disk_is_raised_when_until_ends_the_run():
    kept = []

    async def main(loop):
        kept.append(loop.fs.write_stream("/dev/full"))
        kept[0].write("x")
        await kept[0].drain()
        while not kept[0].destroyed:
            loop.block(1)
            await loop.sleep(0)
        loop.set_interval(int, 10)

    with lg.Loop() as loop:
        started = loop.spawn(main(loop))
        while started.state == "pending":
            loop.advance(1)
        with pytest.raises(OSError) as caught:
            loop.run_until(0)
    assert caught.value.errno == errno.ENOSPC


def test_closing_a_loop_that_was_only_advanced_raises_it():
    loop = new_loop("simulated")
    loop.spawn(failed(loop))
    loop.advance(100)
    with pytest.raises(ConnectionError):
        loop.close()
    assert loop.closed


def test_another_failure_tells_of_them_in_a_note():
    async def main(loop):
        await failed(loop), await failed(loop)
        raise KeyError

    with new_loop("simulated") as loop, pytest.raises(KeyError) as caught:
        run(loop, main)
    assert "2 more stream" in caught.value.__notes__[-1]


def test_a_run_that_never_ends_hears_once_the_stream_is_collected():
    async def main(loop):
        await failed(loop)
        loop.set_interval(gc.collect, 1)

    with pytest.raises(ConnectionError):
        lg.run(main)
