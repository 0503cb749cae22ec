"""A paced loopback soak: python -m tests.stress.soak [--seconds N] [--connections N] [BACKEND...]

Each back end gets a client and an echo server, in a process each. A frame carries the CRC of all
that its connection has sent so far, so a wrong, lost, doubled or swapped byte shows at both ends.
"""

import argparse
import gc
import json
import random
import resource
import socket as system
import struct
import subprocess
import sys
import zlib
from collections import Counter

import loopglass as lg
from tests.stress import usage

HEADER = struct.Struct("<II?")  # length, CRC so far, whether the server is to drop the connection
TICK_MS = 200
SIZES = {1: 300, 200: 500, 5_000: 170, 70_000: 28, 1_500_000: 0.5}  # at most, by weight
MAX_GROWTH_MIB = 2


class Checker:
    """Checks one direction of a connection."""

    def __init__(self):
        self.header = b""
        self.left = self.crc = self.expected = self.received = 0
        self.drop = False

    def feed(self, data):
        self.received += len(data)
        while data:
            if self.left:
                part, data = data[: self.left], data[self.left :]
                self.left -= len(part)
                self.crc = zlib.crc32(part, self.crc)
                assert self.left or self.crc == self.expected, "a wrong byte"
            else:
                wanted = HEADER.size - len(self.header)
                self.header, data = self.header + data[:wanted], data[wanted:]
                if len(self.header) == HEADER.size:
                    self.left, self.expected, self.drop = HEADER.unpack(self.header)
                    self.header = b""


class Connection:
    """The client's end. Only a connection that was reset on purpose may fail or lose bytes."""

    def __init__(self, client):
        self.client, self.checker = client, Checker()
        self.sent = self.crc = 0
        self.doomed = False
        self.is_rude = client.chance.random() < 0.5
        if self.is_rude:  # with no lingering, closing sends RST
            with system.create_connection(("127.0.0.1", client.port)) as plain:
                plain.setsockopt(system.SOL_SOCKET, system.SO_LINGER, struct.pack("ii", 1, 0))
                self.socket = client.loop.net.open(plain)
        else:
            self.socket = client.loop.net.create_connection("127.0.0.1", client.port)
        self.socket.on("data", self.checker.feed).on("error", self.fail).on("close", self.close)
        client.counts["connections"] += 1
        client.open += 1

    def send(self, drop=False):
        chance = self.client.chance
        size = chance.randint(1, chance.choices(list(SIZES), SIZES.values())[0])
        start = chance.randrange(len(self.client.noise) - size)
        payload = self.client.noise[start : start + size]
        self.crc = zlib.crc32(payload, self.crc)
        self.socket.write(HEADER.pack(size, self.crc, drop))
        self.socket.write(payload)
        self.sent += HEADER.size + size
        self.client.counts["frames"] += 1

    def leave(self, how):
        self.doomed = how != "ended"
        self.send(drop=how == "dropped by the server")
        if how == "ended":
            self.socket.end()
        elif how == "reset":
            self.client.loop.set_timeout(self.socket.destroy, self.client.chance.randrange(3))
        self.client.counts[how] += 1

    def fail(self, error):
        assert self.doomed and isinstance(error, ConnectionError), error

    def close(self):
        assert self.doomed or self.checker.received == self.sent, "lost bytes"
        self.client.counts["bytes echoed"] += self.checker.received
        self.client.open -= 1


class Client:
    def __init__(self, loop, port, seed):
        self.loop, self.port, self.chance = loop, port, random.Random(seed)
        self.noise = self.chance.randbytes(2 * max(SIZES))
        self.counts = Counter()
        self.open = 0

    async def run(self, count, seconds):
        chance, connections = self.chance, []
        while len(connections) < count:
            connections += [Connection(self) for _ in range(min(250, count - len(connections)))]
            for connection in connections[-250:]:
                connection.send()
            await self.loop.sleep(20)
        end = self.loop.now + seconds * 1000
        while self.loop.now < end:
            for connection in chance.choices(connections, k=100):
                connection.send()
            for index in chance.sample(range(count), 8):
                connections[index].leave(chance.choice(["ended", "reset", "dropped by the server"]))
                connections[index] = Connection(self)
            await self.loop.sleep(TICK_MS)
        for connection in connections:
            connection.socket.end()
        while self.open:
            await self.loop.sleep(20)
        return self.counts


async def serve(loop):
    counts = Counter()

    def accept(socket):
        checker = Checker()

        def check(data):
            checker.feed(data)
            if checker.drop:
                socket.destroy()

        def fail(error):
            assert isinstance(error, ConnectionError), error
            counts["resets seen"] += 1

        socket.pipe(socket).on("data", check).on("error", fail)
        counts["most open"] = max(counts["most open"], server.connections)

    with loop.net.listen(accept) as server:
        print(server.port, flush=True)
        await loop.net.open(sys.stdin).read()
    await server.wait_closed()
    return counts


def measured(main, backend, seconds):
    """Runs one end, and compares the second quarter of its samples with the last."""
    samples = []

    def sampled(loop):
        def sample():
            gc.collect()  # a closed socket is a cycle, and full collections are rare
            samples.append((usage.resident_mib(), usage.descriptors()))

        loop.set_interval(sample, seconds * 1000 / 40).unref()
        return loop.spawn(main(loop))

    before = usage.descriptors()
    counts = lg.run(sampled, backend=backend)
    assert usage.descriptors() == before, "descriptors were left open"
    quarter = max(1, len(samples) // 4)
    early, late = samples[quarter : 2 * quarter], samples[-quarter:]
    mib, fds = ([round(max(s[i] for s in part), 1) for part in (early, late)] for i in (0, 1))
    print(json.dumps({**counts, "MiB": mib, "descriptors": fds}), flush=True)


def soak(backends, connections, seconds, seed):
    """Runs all the back ends at once. Returns each end's counts."""
    ends = {}

    def start(backend, *role):
        options = [f"--connections={connections}", f"--seconds={seconds}", f"--seed={seed}"]
        command = [sys.executable, "-m", "tests.stress.soak", backend, *options, *role]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    try:
        for backend in backends:
            server = ends[backend, "server"] = start(backend, "--serve")
            ends[backend, "client"] = start(backend, f"--port={int(server.stdout.readline())}")
        reports = {}
        for name, process in reversed(ends.items()):  # a server stops when its input ends
            report = process.communicate(timeout=seconds + 200)[0]
            assert process.returncode == 0, name
            reports[name] = json.loads(report)
        return reports
    finally:
        for process in ends.values():
            process.kill()
            process.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backends", nargs="*", default=["io_uring", "epoll", "poll"])
    parser.add_argument("--connections", type=int, default=10_000)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("--port", type=int, help=argparse.SUPPRESS)
    args = parser.parse_args()
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

    def drive(loop):
        return Client(loop, args.port, args.seed).run(args.connections, args.seconds)

    if args.serve or args.port:
        measured(serve if args.serve else drive, args.backends[0], args.seconds)
        return
    reports = soak(args.backends, args.connections, args.seconds, args.seed)
    for name, report in reports.items():
        print(*name, report)
    for name, report in reports.items():
        assert report["MiB"][1] - report["MiB"][0] < MAX_GROWTH_MIB, name
        assert report["descriptors"][1] - report["descriptors"][0] < 50, name


if __name__ == "__main__":
    main()
