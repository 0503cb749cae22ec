"""fetch on every back end, against our own server and against scripted bytes."""

import gzip
import random
import ssl

import pytest

import loopglass as lg
from tests.web.support import echo, event, hello, on_loop, read_until

OK = b"HTTP/1.1 200 OK\r\n"


def scripted(loop, answer):
    """The URL of a server that sends these bytes, and ends."""

    async def serve(socket):
        socket.on("error", lambda: None)
        await read_until(socket, b"\r\n\r\n")
        socket.end(answer)

    return f"http://127.0.0.1:{loop.net.listen(serve).port}/"


@on_loop
async def test_a_round_trip(loop):
    async def handler(request, response):
        response.write_head(201, {"X-Kind": request.headers["Content-Type"], "A": ["1", "2"]})
        response.end(f'["{request.url}", {await request.text()}]')

    server = loop.http.listen(handler)
    response = await loop.fetch(f"{server.url}/é x?a=b#c", method="post", json={"k": "é"})
    assert (response.status, response.status_text, response.ok) == (201, "Created", True)
    assert response.headers["x-kind"] == "application/json"
    assert response.headers.get_all("a") == ["1", "2"]
    assert await response.json() == ["/%C3%A9%20x?a=b", {"k": "é"}]
    with pytest.raises(TypeError, match="only once"):
        await response.text()


@on_loop
async def test_concurrent_large_bodies_stay_apart_and_connections_are_used_again(loop):
    server = loop.http.listen(echo)
    bodies = [random.Random(n).randbytes(n * 150_000) for n in range(6)]
    for _ in range(2):
        fetches = [loop.fetch(server.url, method="PUT", body=body) for body in bodies]
        assert await loop.Promise.all(f.then(lambda r: r.bytes()) for f in fetches) == bodies
        assert await (await loop.fetch(server.url, method="HEAD")).text() == ""
    assert server.connections == 6


@pytest.mark.parametrize(
    "answer",
    [
        OK + b"\r\n\xef\xbb\xbfbody",
        b"HTTP/1.0 200 OK\r\n\r\nbody",
        b"HTTP/1.1 103 Hints\r\nA: 1\r\n\r\n" + OK + b"Content-Length: 4\r\n\r\nbody",
        OK + b"Transfer-Encoding: chunked\r\n\r\n1\r\nb\r\n3\r\nody\r\n0\r\nA: 1\r\n\r\n",
        OK + b"Content-Length: 4\r\n\r\nbody" + OK + b"Content-Length: 1\r\n\r\n!junk",
        OK + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(b"bo") + gzip.compress(b"dy"),
    ],
    ids=["to the end", "1.0", "informational", "chunked", "excess", "gzip"],
)
@on_loop
async def test_each_framing_gives_the_same_body(loop, answer):
    response = await loop.fetch(scripted(loop, answer))
    assert (response.status, await response.text()) == (200, "body")
    assert "a" not in response.headers


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (b"", "closed before"),
        (b"SSH-2.0\r\n", "malformed"),
        (b"HTTP/1.1 101 Go\r\nUpgrade: x\r\nConnection: upgrade\r\n\r\n", "another protocol"),
        (OK + b"A: " + b"a" * 200_000, "head is over"),
        (OK + b"Content-Length: 5\r\n\r\nab", "closed before"),
        (OK + b"Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n", "closed before"),
        (OK + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(b"body")[:-3], "cut short"),
        (OK + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(bytes(10**6)), "max_body_bytes"),
        (b"HTTP/1.1 302 Found\r\nLocation: /\r\n\r\n", "after 20"),
        (b"HTTP/1.1 302 Found\r\nLocation: file:///none\r\n\r\n", "starts with http"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@on_loop
async def test_a_bad_response_rejects(loop, answer, message):
    with pytest.raises(lg.FetchError, match=message):
        await (await loop.fetch(scripted(loop, answer), max_body_bytes=1000)).text()


@on_loop
async def test_a_refused_connection_rejects(loop):
    server = loop.http.listen(hello)
    server.close()
    await server.wait_closed()
    with pytest.raises(ConnectionRefusedError, match=str(server.port)):
        await loop.fetch(server.url)


@pytest.mark.parametrize(
    ("status", "expected"), [(301, "GET "), (303, "GET "), (307, "POST data"), (308, "POST data")]
)
@on_loop
async def test_redirects_keep_secrets_within_their_origin(loop, status, expected):
    async def handler(request, response):
        if "to" in request.query:
            return response.write_head(status, {"location": request.query["to"]}).end("moved")
        secret = request.headers.get("authorization")
        return response.end(f"{secret} {request.method} {await request.text()}")

    first, second = loop.http.listen(handler), loop.http.listen(handler)
    options = {"method": "POST", "body": "data", "headers": {"Authorization": "key"}}
    same = await loop.fetch(f"{first.url}/a/b?to=c", **options)
    assert (same.url, same.redirected) == (f"{first.url}/a/c", True)
    assert await same.text() == f"key {expected}"
    other = await loop.fetch(f"{first.url}/?to={second.url}", **options)
    assert await other.text() == f"None {expected}"
    assert (await loop.fetch(f"{first.url}/?to=c", redirect="manual")).status == status
    with pytest.raises(lg.FetchError, match="redirect='error'"):
        await loop.fetch(f"{first.url}/?to=c", redirect="error")


@pytest.mark.parametrize("started", [False, True])
@on_loop
async def test_abort_rejects_and_frees_the_connection(loop, started):
    controller, (gone, resolve, _) = loop.AbortController(), loop.Promise.with_resolvers()

    def handler(request, response):
        resolve(event(loop, response, "close"))
        return response.write("part") if started else controller.abort()

    with pytest.raises(lg.AbortError):
        response = await loop.fetch(loop.http.listen(handler).url, signal=controller.signal)
        loop.set_timeout(controller.abort)
        await response.text()
    await gone


@on_loop
async def test_a_download_waits_for_its_reader(loop):
    written = []

    async def handler(request, response):
        for _ in range(600):
            written.append(response.write(bytes(65536)))
            await response.drain()
        response.end()

    response = await loop.fetch(loop.http.listen(handler).url)
    await loop.sleep(30)
    assert len(written) < 450
    assert sum([len(chunk) async for chunk in response]) == 600 * 65536


@on_loop
async def test_only_a_repeatable_request_is_sent_again_after_a_stale_connection(loop):
    async def answers_once(socket):
        await read_until(socket, b"\r\n\r\n")
        socket.write(OK + b"Content-Length: 0\r\n\r\n")
        await socket.read()
        socket.destroy()

    url = f"http://127.0.0.1:{loop.net.listen(answers_once).port}"
    assert [(await loop.fetch(url)).status for _ in range(2)] == [200, 200]
    with pytest.raises(ConnectionError):
        await loop.fetch(url, method="POST")


@on_loop
async def test_https_verifies_the_authority_and_the_name(real_loop, server_context, client_context):
    server = real_loop.http.listen(echo, ssl=server_context)
    with pytest.raises(ssl.SSLCertVerificationError, match="issuer"):
        await real_loop.fetch(server.url)
    with pytest.raises(ssl.SSLCertVerificationError, match="mismatch"):
        await real_loop.fetch(f"https://localhost:{server.port}", ssl=client_context)
    with pytest.raises(ConnectionError):
        await real_loop.fetch(f"http://127.0.0.1:{server.port}")
    for body in (b"small", random.Random(0).randbytes(3_000_000)):
        response = await real_loop.fetch(server.url, method="PUT", body=body, ssl=client_context)
        assert await response.bytes() == body


@pytest.mark.parametrize("host", ["node", "browser"])
def test_idle_connections_do_not_keep_the_loop_alive(host):
    async def main(loop):
        with loop.http.listen(hello) as server:
            return await (await loop.fetch(server.url)).text()

    assert lg.run(main, host=host) == "hello"
