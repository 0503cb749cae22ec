"""The server on every back end, seen through a plain socket."""

import contextvars
from socket import create_connection

import pytest

import loopglass as lg
from tests.web.support import (
    GET,
    connect,
    echo,
    event,
    exchange,
    hello,
    on_loop,
    read_all,
    read_until,
    statuses,
)

POST = b"POST / HTTP/1.1\r\nHost: x\r\n"


@on_loop
async def test_a_connection_carries_many_requests(loop):
    server = loop.http.listen(hello)
    socket = await connect(loop, server)
    for _ in range(3):
        socket.write(GET)
        answer = await read_until(socket, b"hello")
        assert answer.startswith(b"HTTP/1.1 200 OK\r\n")
        assert b"content-type: text/plain; charset=utf-8\r\n" in answer
        assert answer.endswith(b"content-length: 5\r\n\r\nhello")
    assert (server.host, server.connections) == ("127.0.0.1", 1)


@on_loop
async def test_a_request_may_come_a_byte_at_a_time(loop):
    seen = []

    async def handler(request, response):
        seen.extend([request.method, request.path, request.query, dict(request.headers)])
        response.end(await request.text())

    socket = await connect(loop, loop.http.listen(handler))
    head = b"PUT /a%20b?q=%C3%A9 HTTP/1.1\r\nHost: x\r\nA: 1\r\na: 2\r\nTransfer-Encoding: chunked"
    for byte in head + b"\r\n\r\n2\r\n\xc3\xa9\r\n0\r\nLate: 1\r\n\r\n":
        socket.write(bytes([byte]))
        await loop.Promise(loop.set_immediate)
    await read_until(socket, "\r\n\r\né".encode())
    headers = {"host": "x", "a": "1, 2", "transfer-encoding": "chunked"}
    assert seen == ["PUT", "/a b", {"q": "é"}, headers]


@on_loop
async def test_pipelined_requests_are_answered_in_order_and_share_no_variables(loop):
    user = contextvars.ContextVar("user", default="nobody")

    async def slow(request, response):
        await loop.sleep(2)
        response.end(f"<{request.url}>")

    def handler(request, response):
        assert user.get() == "nobody"
        user.set("somebody")
        return slow(request, response) if "1" in request.url else response.end(f"<{request.url}>")

    requests = b"".join(GET.replace(b"/", b"/%d" % n, 1) for n in range(30))
    answer = await exchange(loop, loop.http.listen(handler), requests)
    assert [int(part.split(b">")[0]) for part in answer.split(b"</")[1:]] == list(range(30))


@pytest.mark.parametrize(
    ("request_bytes", "status"),
    [
        (b"nonsense\r\n\r\n", 400),
        (b"GET / HTTP/1.1\r\n\r\n", 400),
        (b"GET / HTTP/1.1\r\nHost", 400),
        (POST + b"Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 400),
        (POST + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\nab", 400),
        (POST + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n", 400),
        (POST + b"Content-Length: 5\r\n\r\nab", 400),
        (POST + b"Content-Length: 101\r\n\r\n", 413),
        (POST + b"Transfer-Encoding: chunked\r\n\r\n65\r\n" + b"a" * 101 + b"\r\n", 413),
        (POST + b"A: " + b"a" * 20_000 + b"\r\n\r\n", 431),
        (POST + b"A: " + b"a" * 300_000, 431),
        (b"CONNECT x:1 HTTP/1.1\r\nHost: x\r\n\r\n", 501),
    ],
    ids=lambda value: str(value)[-40:],
)
@on_loop
async def test_a_bad_request_gets_its_status_after_the_good_one(loop, request_bytes, status):
    server = loop.http.listen(echo, max_body_bytes=100)
    assert statuses(await exchange(loop, server, GET + request_bytes)) == [200, status]
    assert statuses(await exchange(loop, server, GET)) == [200]


@on_loop
async def test_bad_json_is_the_clients_fault(loop):
    async def handler(request, response):
        response.end(str(await request.json()))

    def chained(request, response):
        return request.json().then(lambda value: response.end(str(value)))

    def forgotten(request, response):
        chained(request, response)

    for server in map(loop.http.listen, (handler, chained, forgotten)):
        for body in (b"{", b"[" * 100_000):
            request = POST + b"Content-Length: %d\r\n\r\n%b" % (len(body), body)
            assert statuses(await exchange(loop, server, request)) == [400]


@pytest.mark.parametrize("host", ["node", "browser"])
def test_a_client_that_leaves_ends_no_program_but_other_rejections_still_do(host):
    def handler(request, response):
        request.text().then(response.end)

    async def main(loop):
        print(statuses(await exchange(loop, loop.http.listen(handler), cut)))
        loop.Promise.reject(KeyError("ours"))

    cut = POST + b"Content-Length: 9\r\n\r\nabc"
    with pytest.raises(lg.ProgramError, match="ours") as raised:
        lg.simulate(main, host=host, inline=True)
    assert raised.value.trace.output == ["[400]"]


@on_loop
async def test_a_last_answer_that_is_never_taken_does_not_hold_the_server(loop):
    server = loop.http.listen(
        lambda _, r: (r.end(bytes(30_000_000)), server.close()), stall_timeout=30
    )
    socket = (await connect(loop, server, GET)).pause()
    await server.wait_closed()
    socket.destroy()


def test_an_answer_does_not_wait_for_the_work_that_follows_it(real_loop):
    def handler(request, response):
        response.end("early")
        received.append(client.recv(1000))
        server.close()

    server, received = real_loop.http.listen(handler), []
    with create_connection(("127.0.0.1", server.port), timeout=10) as client:
        client.sendall(GET)
        real_loop.run()
    assert received[0].endswith(b"early")


@pytest.mark.parametrize("is_async", [False, True])
@on_loop
async def test_a_handlers_error_gives_500_and_is_not_swallowed(loop, is_async):
    def fail():
        raise KeyError("private")

    async def fail_later():
        await loop.sleep(1)
        fail()

    errors = []
    loop.on("uncaught_exception", errors.append)
    answer = await exchange(loop, loop.http.listen(fail_later if is_async else fail), GET)
    assert statuses(answer) == [500]
    assert b"private" not in answer
    assert [type(error) for error in errors] == [KeyError]


@on_loop
async def test_nothing_can_be_injected_into_the_head(loop):
    def handler(request, response):
        for name, value in [("a", "1\r\nb: 2"), ("a", ["1", "\n"]), ("a", "\0"), ("a\n", "1")]:
            with pytest.raises(ValueError, match=r"can't"):
                response.set_header(name, value)
            with pytest.raises(ValueError, match=r"can't"):
                response.write_head(200, {name: value})
        response.status_message = "OK\r\nb: 2"
        with pytest.raises(ValueError, match="status_message"):
            response.end()
        response.status_message = None
        response.write_head(201, {"Set-Cookie": ["a=1", "b=2"]}).end()
        with pytest.raises(RuntimeError, match="have been sent"):
            response.set_header("late", 1)

    answer = await exchange(loop, loop.http.listen(handler), GET)
    assert answer.startswith(b"HTTP/1.1 201 Created\r\nset-cookie: a=1\r\nset-cookie: b=2\r\n")


@on_loop
async def test_a_declared_length_is_kept(loop):
    def handler(request, response):
        response.set_header("Content-Length", 3)
        for wrong in (lambda: response.end("ab"), lambda: response.write("abcd")):
            with pytest.raises(ValueError, match="content-length"):
                wrong()
        response.write("ab")
        for wrong in (response.end, lambda: response.write("cd")):
            with pytest.raises(ValueError, match="content-length"):
                wrong()
        response.end("c")

    answer = await exchange(loop, loop.http.listen(handler), GET)
    assert answer.endswith(b"\r\n\r\nabc")
    assert answer.count(b"content-length") == 1


@pytest.mark.parametrize(
    ("start", "ending"),
    [
        (b"GET / HTTP/1.1", b"chunked\r\n\r\n1\r\na\r\n2\r\nbc\r\n0\r\n\r\n"),
        (b"GET / HTTP/1.0", b"connection: close\r\n\r\nabc"),
        (b"HEAD / HTTP/1.1", b"\r\n\r\n"),
        (b"GET /204 HTTP/1.1", b"\r\n\r\n"),
    ],
)
@on_loop
async def test_a_streamed_body_is_framed_for_its_client(loop, start, ending):
    def handler(request, response):
        response.status = 204 if "204" in request.url else 200
        response.write("a")
        response.write("")
        response.end("bc")

    answer = await exchange(loop, loop.http.listen(handler), start + b"\r\nHost: x\r\n\r\n")
    assert answer.endswith(ending)
    assert answer.count(b"\r\n\r\n") == ending.count(b"\r\n\r\n")


@on_loop
async def test_continue_is_sent_and_an_upgrade_declined(loop):
    head = b"Expect: 100-continue\r\nConnection: Upgrade\r\nUpgrade: h2c\r\nContent-Length: 4"
    socket = await connect(loop, loop.http.listen(echo), POST + head + b"\r\n\r\n")
    assert await socket.read() == b"HTTP/1.1 100 Continue\r\n\r\n"
    socket.write(b"body")
    await read_until(socket, b"\r\n\r\nbody")


@on_loop
async def test_a_body_comes_as_events_and_an_unread_one_is_skipped(loop):
    def handler(request, response):
        if request.method == "POST":
            return response.end("skipped")
        chunks = []
        request.on("data", chunks.append)
        return request.on("end", lambda: response.end(f"<{len(b''.join(chunks))}>"))

    large = b"Content-Length: 900000\r\n\r\n" + bytes(900_000)
    requests = POST + large + POST.replace(b"POST", b"PUT") + large + GET
    answer = await exchange(loop, loop.http.listen(handler), requests)
    assert answer.index(b"skipped") < answer.index(b"<900000>") < answer.index(b"<0>")


@pytest.mark.parametrize(
    ("sent", "limit", "expected"),
    [
        (b"", "headers_timeout", [408]),
        (GET + b"GET / HT", "headers_timeout", [200, 408]),
        (POST + b"Content-Length: 5\r\n\r\nab", "stall_timeout", [408]),
        (GET, "keep_alive_timeout", [200]),
    ],
)
@on_loop
async def test_a_stalled_client_is_let_go(loop, sent, limit, expected):
    server = loop.http.listen(echo, **{"keep_alive_timeout": 60_000, limit: 30})
    socket = loop.net.create_connection("127.0.0.1", server.port)
    socket.write(sent)
    assert statuses(await read_all(socket)) == expected


@on_loop
async def test_a_head_that_trickles_gets_no_more_time(loop):
    socket = await connect(loop, loop.http.listen(hello, headers_timeout=30), POST + b"A: ")
    loop.set_interval(socket.write, 5, b"a")
    assert statuses(await socket.read()) == [408]


@on_loop
async def test_a_writer_waits_for_a_slow_reader_and_hears_when_it_is_dropped(loop):
    sent, (outcome, settle, _) = [], loop.Promise.with_resolvers()

    async def endless(request, response):
        try:
            while len(sent) < 2000:
                sent.append(response.write(bytes(65536)))
                await response.drain()
        except lg.ClientError as error:
            settle(error)
        settle(None)

    server = loop.http.listen(endless, stall_timeout=30)
    (await connect(loop, server, GET)).pause()
    assert "has gone" in str(await outcome)
    assert False in sent


@on_loop
async def test_an_upload_waits_for_its_reader(loop):
    arrived, arrive, _ = loop.Promise.with_resolvers()
    size = 40_000_000
    server = loop.http.listen(lambda *pair: arrive(pair))
    socket = await connect(loop, server, POST + b"Content-Length: %d\r\n\r\n" % size + bytes(size))
    request, response = await arrived
    await loop.sleep(30)
    assert socket.unsent > size // 4
    assert sum([len(chunk) async for chunk in request]) == size
    response.end("done")
    await read_until(socket, b"done")


@on_loop
async def test_a_client_that_never_reads_cannot_pile_up_answers(loop):
    served = []
    server = loop.http.listen(lambda _, response: served.append(response.end(bytes(1_000_000))))
    socket = (await connect(loop, server, GET * 200)).pause()
    while not served:
        await loop.sleep(1)
    await loop.sleep(20)
    assert len(served) < 50
    socket.destroy()


@on_loop
async def test_a_handler_hears_of_a_client_that_has_gone(loop):
    arrived, arrive, _ = loop.Promise.with_resolvers()
    socket = await connect(loop, loop.http.listen(lambda _, response: arrive(response)), GET)
    response = await arrived
    closed = event(loop, response, "close")
    socket.destroy()
    await closed
    assert not response.ended
    assert response.write("late") is False


@on_loop
async def test_close_drops_idle_connections_and_finishes_the_busy_ones(loop):
    arrived, arrive, _ = loop.Promise.with_resolvers()
    server = loop.http.listen(lambda request, r: arrive(r) if "slow" in request.url else r.end("!"))
    idle = await connect(loop, server, GET)
    await read_until(idle, b"!")
    busy = await connect(loop, server, GET.replace(b"/", b"/slow", 1))
    response, heard = await arrived, []
    server.close(lambda: heard.append("close"))
    assert await idle.read() == b""
    assert heard == []
    response.end("finished")
    assert (await read_all(busy)).endswith(b"connection: close\r\n\r\nfinished")
    busy.end()
    await server.wait_closed()
    assert (heard, server.connections) == (["close"], 0)
