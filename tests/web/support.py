import functools
import inspect
import re

GET = b"GET / HTTP/1.1\r\nHost: x\r\n\r\n"


def on_loop(test):
    """Runs an `async def` test on the loop that is its first argument, until it has ended."""

    @functools.wraps(test)
    def run(**arguments):
        loop = arguments[next(iter(inspect.signature(test).parameters))]
        started = []
        loop.set_timeout(lambda: started.append(loop.spawn(test(**arguments))))
        while not started or started[0].state == "pending":
            assert loop.step(), "the test waits for something that can't happen"
        if started[0].state == "rejected":
            raise started[0].reason

    return run


async def read_all(socket):
    return b"".join([chunk async for chunk in socket])


async def read_until(socket, ending):
    data = b""
    while ending not in data:
        chunk = await socket.read()
        assert chunk, data
        data += chunk
    return data


async def connect(loop, server, data=b""):
    socket = await loop.net.connect("127.0.0.1", server.port)
    socket.write(data)
    return socket


async def exchange(loop, server, data):
    """All that a server answers to these bytes."""
    return await read_all((await connect(loop, server, data)).end())


def statuses(answer):
    return [int(status) for status in re.findall(rb"HTTP/1\.1 (\d+) ", answer)]


def event(loop, emitter, name):
    return loop.Promise(lambda resolve: emitter.once(name, lambda: resolve()))


def hello(request, response):
    response.end("hello")


async def echo(request, response):
    response.end(await request.bytes())
