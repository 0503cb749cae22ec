"""Streams under seeded random calls, from callbacks and between them."""

import os
import random

import pytest

from tests.io.backends import EVERY, new_loop, pattern

SEEDS = int(os.environ.get("LOOPGLASS_IO_SEEDS", "3"))
DATA = pattern(4_000_000)


class End:
    """One end of a connection, which checks all that it receives."""

    def __init__(self, socket, chance):
        self.socket, self.chance = socket, chance
        self.sent = self.received = self.closes = 0
        self.ended = self.saw_end = self.broken = False
        socket.on("data", self.receive).on("end", self.see_end).on("drain", self.act)
        socket.on("error", self.fail).on("close", self.close)

    def receive(self, data):
        assert data == DATA[self.received : self.received + len(data)] and not self.saw_end
        self.received += len(data)
        self.act()

    def see_end(self):
        self.saw_end = True

    def fail(self, error):
        assert isinstance(error, ConnectionError)
        self.broken = True

    def close(self):
        self.closes += 1

    def write(self):
        size = self.chance.choice([0, 1, 500, 20_000, 300_000])
        if not self.ended and self.sent + size <= len(DATA):
            self.socket.write(DATA[self.sent : self.sent + size])
            self.sent += size

    def end(self):
        self.ended = True
        self.socket.end()

    def destroy(self):
        self.broken = self.ended = True
        self.socket.destroy()

    def act(self):
        socket = self.socket
        calls = [self.write, socket.pause, socket.resume, socket.flush, self.end, self.destroy, int]
        self.chance.choices(calls, [20, 8, 12, 3, 1, 0.3, 20])[0]()


@pytest.mark.parametrize("host", ["node", "browser"])
@pytest.mark.parametrize("name", EVERY)
def test_no_byte_is_lost_and_every_socket_closes_once(name, host):
    for seed in range(SEEDS):
        with new_loop(name, host) as loop:
            play(loop, random.Random(seed))


def play(loop, chance):
    pairs = []
    for _ in range(4):
        accepted = []
        with loop.net.listen(accepted.append, allow_half_open=True) as server:
            client = loop.net.create_connection("127.0.0.1", server.port, allow_half_open=True)
            while not accepted:
                loop.step()
        pairs.append((End(client, chance), End(accepted[0], chance)))
    ends = [end for pair in pairs for end in pair]
    for _ in range(150):
        chance.choice(ends).act()
        if chance.random() < 0.5:
            loop.advance(0)
    if chance.random() < 0.2:
        return  # closing in the middle must be safe too
    for end in ends:
        end.end()
    while not all(end.closes for end in ends):
        for end in ends:
            end.socket.resume()
        loop.advance(0.1)
    for first, second in pairs:
        assert first.closes == second.closes == 1
        if not (first.broken or second.broken):
            assert (first.received, second.received) == (second.sent, first.sent)
