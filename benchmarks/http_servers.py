"""python http_servers.py NAME serves "Hello, world!" on loopback, and prints its port."""

import socket
import sys
from typing import Any

TEXT = "Hello, world!"
LARGE = bytes(1 << 20)


def serve_loopglass(backend: str, is_async: bool) -> None:
    import loopglass as lg

    def hello(request: Any, response: Any) -> None:
        if request.url == "/large":
            response.end(LARGE)
        elif request.url == "/headers":
            response.write_head(200, {"cache-control": "no-store", "x-to": request.headers["host"]})
            response.end(TEXT)
        else:
            response.end(TEXT)

    async def async_hello(request: Any, response: Any) -> None:
        hello(request, response)

    handler = async_hello if is_async else hello
    lg.run(lambda loop: print(loop.http.listen(handler).port, flush=True), backend=backend)


def serve_aiohttp() -> None:
    """Its low-level server, with no router and no access log, is the fastest that it has."""
    import uvloop
    from aiohttp import web

    async def hello(request: Any) -> Any:
        if request.raw_path == "/large":
            return web.Response(body=LARGE)
        if request.raw_path == "/headers":
            headers = {"cache-control": "no-store", "x-to": request.headers["host"]}
            return web.Response(text=TEXT, headers=headers)
        return web.Response(text=TEXT)

    async def main() -> None:
        import asyncio

        listener = socket.create_server(("127.0.0.1", 0))
        factory = web.Server(hello, access_log=None)
        server = await asyncio.get_running_loop().create_server(
            factory, sock=listener, backlog=4096
        )
        print(listener.getsockname()[1], flush=True)
        await server.serve_forever()

    uvloop.run(main())


if __name__ == "__main__":
    name = sys.argv[1]
    if name == "aiohttp":
        serve_aiohttp()
    else:
        serve_loopglass("epoll" if name == "epoll" else "auto", name == "async")
