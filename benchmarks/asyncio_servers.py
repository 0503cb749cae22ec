"""python -m benchmarks.asyncio_servers LOOP STYLE: an asyncio server that prints its port."""

import asyncio
import importlib
import sys


class Echo(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self.transport.write(data)


async def echo(reader, writer):
    while data := await reader.read(65536):
        writer.write(data)
        await writer.drain()
    writer.close()


async def serve(style):
    loop, where = asyncio.get_running_loop(), {"host": "127.0.0.1", "port": 0, "backlog": 4096}
    if style == "protocols":
        server = await loop.create_server(Echo, **where)
    elif style == "streams":
        server = await asyncio.start_server(echo, **where)
    else:
        from aiohttp import web

        async def hello(_):
            return web.Response(text="hello")

        app = web.Application()
        app.router.add_get("/", hello)
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        server = await loop.create_server(runner.server, **where)
    print(server.sockets[0].getsockname()[1], flush=True)
    await loop.create_future()


if __name__ == "__main__":
    module, style = sys.argv[1:]
    new_loop = importlib.import_module(module).new_event_loop
    new_loop().run_until_complete(serve(style))
