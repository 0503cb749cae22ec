"""How do io_uring and epoll compare as connections grow? Linux only.

Real sockets on loopback echo 64 bytes, with the clients and the server on one loop. CPU time is
measured, so other work on the machine matters little.
"""

import time

import matplotlib.pyplot as plt

import loopglass as lg

ROUND_TRIPS = 4096
MESSAGE = b"x" * 64


def measure(connections, backend):
    async def talk(socket):
        for _ in range(ROUND_TRIPS // connections):
            socket.write(MESSAGE)
            missing = len(MESSAGE)
            while missing:
                missing -= len(await socket.read())

    async def main(loop):
        with loop.net.listen(lambda socket: socket.pipe(socket)) as server:
            sockets = [await loop.net.connect(server.host, server.port) for _ in range(connections)]
            started = time.process_time()
            await loop.Promise.all([talk(socket) for socket in sockets])
            spent = time.process_time() - started
            for socket in sockets:
                socket.end()
        return {"CPU µs per round trip": 1e6 * spent / ROUND_TRIPS}

    return lg.run(main, backend=backend)


with lg.Loop() as loop:
    backends = ["epoll", "io_uring"] if loop.backend == "io_uring" else ["epoll"]
    if loop.backend_reason:
        print("Measuring epoll alone:", loop.backend_reason)

rows = lg.sweep(measure, connections=[1, 4, 16, 64, 256], backend=backends, repeats=3)
print(rows)
rows.plot(x="connections")
plt.savefig("backends.png")
plt.show()
