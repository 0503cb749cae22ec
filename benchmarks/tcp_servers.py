"""python -m benchmarks.tcp_servers LOOP STYLE prints a port, and serves until it is ended."""

import sys

CHUNK = bytes(65536)
CHUNKS_PER_GIB = 16384


def serve_with_loopglass(backend, style):
    import loopglass as lg

    def callbacks(socket):
        socket.on("data", lambda data: socket.write(data))

    async def awaits(socket):
        while data := await socket.read():
            if not socket.write(data):
                await socket.drain()
        socket.end()

    async def source(socket):
        for _ in range(CHUNKS_PER_GIB):
            if not socket.write(CHUNK):
                await socket.drain()
        socket.end()

    handler = {"callbacks": callbacks, "await": awaits, "source": source}[style]
    lg.run(lambda loop: print(loop.net.listen(handler).port, flush=True), backend=backend)


def serve_with_asyncio(name, style):
    import asyncio

    import uvloop

    class Echo(asyncio.Protocol):
        def connection_made(self, transport):
            self.transport = transport

        def data_received(self, data):
            self.transport.write(data)

    async def awaits(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()
        writer.close()

    async def source(_, writer):
        for _ in range(CHUNKS_PER_GIB):
            writer.write(CHUNK)
            await writer.drain()
        writer.close()

    async def main():
        where = {"host": "127.0.0.1", "port": 0, "backlog": 4096}
        if style == "callbacks":
            server = await asyncio.get_running_loop().create_server(Echo, **where)
        else:
            server = await asyncio.start_server(awaits if style == "await" else source, **where)
        print(server.sockets[0].getsockname()[1], flush=True)
        await server.serve_forever()

    (uvloop if name == "uvloop" else asyncio).run(main())


if __name__ == "__main__":
    loop_name, server_style = sys.argv[1:]
    serve = serve_with_asyncio if loop_name in ("uvloop", "asyncio") else serve_with_loopglass
    serve(loop_name, server_style)
