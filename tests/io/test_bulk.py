"""After a large chunk, a socket's bytes wait in the kernel until their step receives them."""

import socket
import struct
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
