"""The less travelled parts of the server and of fetch."""

import ssl

import pytest

import loopglass as lg
from tests.web.support import GET, connect, event, exchange, hello, on_loop, read_all, statuses

pytestmark = pytest.mark.parametrize("loop", ["poll", "simulated"], indirect=True)


@on_loop
async def test_an_ended_response_refuses_changes(loop):
    def handler(request, response):
        response.set_header("x-kept", 1)
        with pytest.raises(ValueError, match="200 to 999"):
            response.write_head(99)
        with pytest.raises(TypeError, match="text or a number"):
            response.set_header("x-bad", None)
        response.end("once")
        response.end()
        response.destroy()
        for late in response.write, response.end:
            with pytest.raises(RuntimeError, match="has been ended"):
                late("again")
        with pytest.raises(RuntimeError, match="too late"):
            response.write_head(500)
        with pytest.raises(RuntimeError, match="can't be removed"):
            del response.headers["x-kept"]

    with loop.http.listen(handler) as server:
        answer = await exchange(loop, server, GET * 2)
    assert statuses(answer) == [200, 200] and answer.endswith(b"\r\n\r\nonce")


@on_loop
async def test_a_handler_chooses_the_framing(loop):
    def handler(request, response):
        for name, value in ("transfer-encoding", "gzip"), ("content-length", "many"):
            response.set_header(name, value)
            with pytest.raises(ValueError, match=name):
                response.end("no")
            del response.headers[name]
        response.write_head(200, {"transfer-encoding": "chunked", "connection": "Close"})
        response.end(request.path)

    with loop.http.listen(handler) as server:
        proxied = b"GET http://x/a%20b?c HTTP/1.1\r\nHost: x\r\n\r\n"
        answer = await read_all(await connect(loop, server, proxied + GET))
    assert statuses(answer) == [200]
    assert answer.endswith(b"connection: close\r\n\r\n4\r\n/a b\r\n0\r\n\r\n")


@pytest.mark.parametrize("how", ["destroy", "close_all_connections", "raise"])
@on_loop
async def test_a_response_that_is_cut_is_seen_to_be_incomplete(loop, how):
    begun, finish, _ = loop.Promise.with_resolvers()
    responses, errors = [], []

    async def handler(request, response):
        responses.append(response)
        response.write("half")
        await begun
        if how == "raise":
            raise lg.ClientError(403)
        response.destroy() if how == "destroy" else server.close_all_connections()

    with loop.http.listen(handler) as server:
        response = await loop.fetch(server.url)
        response.on("error", errors.append).resume()
        finish()
        await event(loop, response, "error")
        await loop.sleep(1)
    assert [type(error) for error in errors] == [lg.FetchError]
    with pytest.raises(lg.ClientError, match="has gone"):
        await responses[0].drain()
    responses[0].end("dropped")
    assert responses[0].ended


@on_loop
async def test_ending_a_response_releases_all_who_wait_for_room(loop):
    waits = []

    def handler(request, response):
        while response.write(bytes(1 << 18)):
            pass
        waits.extend([response.drain(), response.drain()])
        response.end()

    with loop.http.listen(handler) as server:
        assert not any(await (await loop.fetch(server.url)).bytes())
    assert [wait.state for wait in waits] == ["fulfilled"] * 2


@on_loop
async def test_a_pipelined_request_is_answered_after_a_handler_raises(loop):
    errors = []
    loop.on("uncaught_exception", errors.append)
    handlers = [hello, lambda request, response: (response.end(), 1 / 0)]
    with loop.http.listen(lambda *both: handlers.pop()(*both)) as server:
        assert statuses(await exchange(loop, server, GET * 2)) == [200, 200]
    assert [type(error) for error in errors] == [ZeroDivisionError]


@on_loop
async def test_closing_a_closed_server_still_calls_back(loop):
    server = loop.http.listen(hello, headers_timeout=float("inf"))
    await loop.Promise(lambda resolve: server.close(lambda: resolve()))
    assert await loop.Promise(lambda resolve: server.close(lambda: resolve("again"))) == "again"


@on_loop
async def test_a_body_is_read_in_one_way_only(loop):
    with loop.http.listen(hello) as server:
        response = await loop.fetch(server.url)
        text = response.text()
        with pytest.raises(TypeError, match="text"):
            await response.read()
        with pytest.raises(TypeError, match="already being read"):
            response.resume()
        assert await text == "hello"


@on_loop
async def test_a_body_is_not_read_after_an_abort(loop):
    controller = loop.AbortController()
    response = await loop.fetch("data:,hello", signal=controller.signal)
    controller.abort()
    with pytest.raises(lg.AbortError):
        await response.text()
    assert await (await loop.fetch("data:,hello")).text() == "hello"


@on_loop
async def test_fetch_keeps_the_case_of_an_unusual_method(loop):
    def answer(socket):
        socket.once("data", lambda data: socket.end(b"HTTP/1.0 200 OK\r\n\r\n" + data[:5]))

    with loop.net.listen(answer) as server:
        response = await loop.fetch(f"http://127.0.0.1:{server.port}", method="purge")
        assert await response.text() == "purge"


@on_loop
async def test_fetch_drops_a_connection_that_talks_out_of_turn(loop):
    sockets = []

    def answer(socket):
        sockets.append(socket.on("error", lambda: None))
        socket.once("data", lambda: socket.write(b"HTTP/1.1 204 OK\r\n\r\n"))

    with loop.net.listen(answer) as server:
        await loop.fetch(f"http://127.0.0.1:{server.port}")
        sockets[0].write(b"HTTP/1.1 500 Unasked\r\n\r\n")
        assert await read_all(sockets[0]) == b""
        assert (await loop.fetch(f"http://127.0.0.1:{server.port}")).status == 204
    assert len(sockets) == 2


@on_loop
async def test_bad_arguments_are_named(loop):
    with pytest.raises(TypeError, match="listen"):
        loop.http.listen("handler")
    with pytest.raises(TypeError, match="SSLContext"):
        loop.http.listen(hello, ssl=ssl.PROTOCOL_TLS_SERVER)
    with pytest.raises(TypeError, match="not both"):
        await loop.fetch("data:,", method="POST", body="a", json=1)
    with pytest.raises(TypeError, match="routes= needs a mapping"):
        lg.Loop(clock="virtual", routes=["/a"])
    with pytest.raises(TypeError, match="status, body"):
        lg.Loop(clock="virtual", routes={"/a": (200,)})
