"""After a large chunk, a socket's bytes wait in the kernel until their step receives them."""

import socket
import struct
from contextlib import suppress
from random import Random

import pytest

from tests.io.backends import REAL, new_loop, pattern, run
from tests.io.test_sockets import pair

CHUNK = 65536
# 256 bytes are read ahead, and 32 KiB count as large.
SIZES = [1, 255, 256, 257, 32767, 32768, CHUNK - 1, CHUNK, CHUNK + 1, CHUNK + 256, 3 * CHUNK]


@pytest.mark.parametrize("host", ["node", "browser"])
@pytest.mark.parametrize("name", REAL)
def test_any_mix_of_sizes_and_pauses_keeps_every_byte_in_order(name, host):
    random = Random(1)
    sizes = random.choices(SIZES, k=60)
    data, chunks = pattern(sum(sizes)), []

    async def main(loop):
        client, accepted = await pair(loop)
        sent = received = 0

        def send_next():
            nonlocal sent
            if sizes:
                start, sent = sent, sent + sizes.pop()
                client.write(data[start:sent])
            else:
                client.end()

        def receive(chunk):
            nonlocal received
            chunks.append(chunk)
            received += len(chunk)
            if random.random() < 0.2:
                accepted.pause()
                loop.set_timeout(accepted.resume, 0) if received % 8 == 0 else accepted.resume()
            elif random.random() < 0.2:  # This pause finds the next read under way.
                loop.set_timeout(
                    lambda: (accepted.pause(), loop.set_timeout(accepted.resume, 0)), 0
                )
            if received == sent:
                send_next()

        accepted.on("data", receive)
        send_next()
        await accepted.wait_closed()

    with new_loop(name, host) as loop:
        run(loop, main)
    assert b"".join(chunks) == data
    assert min(map(len, chunks)) > 0 and max(map(len, chunks)) <= CHUNK


@pytest.mark.parametrize("last", [0, 256, 1000])
@pytest.mark.parametrize("resets", [False, True])
def test_an_end_or_a_reset_follows_the_last_bytes(real_loop, resets, last):
    data, chunks, events = pattern(40_000 + last), [], []

    def hang_up(peer):
        peer.sendall(data[40_000:])
        if resets:
            peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        peer.close()

    def main(loop):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            ours = socket.create_connection(listener.getsockname())
            peer = listener.accept()[0]

        def receive(chunk):
            chunks.append(chunk)
            if sum(map(len, chunks)) == 40_000:
                loop.set_timeout(hang_up, 2, peer)

        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        peer.sendall(data[:40_000])
        stream = loop.net.open(ours.detach()).on("data", receive)
        stream.on("end", lambda: (events.append("end"), stream.end()))
        stream.on("error", lambda error: events.append(type(error)))

    run(real_loop, main)
    assert b"".join(chunks) == data
    assert events == [ConnectionResetError if resets else "end"]


def test_bytes_that_another_reader_took_first_give_no_empty_chunk(real_loop):
    chunks = []

    def main(loop):
        ours, peer = socket.socketpair()
        bell, ringer = socket.socketpair()

        def receive(chunk):
            chunks.append(chunk)
            if len(chunks) == 1:
                loop.set_timeout(lambda: (ringer.send(b"!"), peer.send(bytes(1000))), 2)

        def take_first():
            with ours, peer, ringer, suppress(BlockingIOError):
                chunks.append(ours.recv(1000))

        with bell:
            loop.net.open(bell).on("data", take_first)
        peer.sendall(bytes(40_000))
        loop.net.open(ours).on("data", receive)

    run(real_loop, main)
    assert all(chunks) and sum(map(len, chunks)) == 41_000


def test_a_stream_that_is_paused_between_chunks_still_hears_of_a_reset(real_loop):
    received, errors = [], []

    async def main(loop):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            ours = socket.create_connection(listener.getsockname())
            peer = listener.accept()[0]
        with peer:
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            peer.sendall(bytes(40_000))
            stream = loop.net.open(ours.detach()).on("error", errors.append)
            stream.on("data", lambda chunk: received.append(len(chunk)))
            while sum(received) < 40_000:
                await loop.sleep(1)
            stream.pause()
            peer.sendall(bytes(1000))
            await loop.sleep(2)
            peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        while not errors:
            await loop.sleep(1)
        assert len(await stream.read()) > 0

    run(real_loop, main)
    assert list(map(type, errors)) == [ConnectionResetError]
