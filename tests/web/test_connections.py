"""When fetch keeps a connection, and when it gives one up."""

import pytest

from loopglass.web import fetch, link
from tests.web.support import event, exchange, on_loop, statuses

LARGE = bytes(20_000_000)
real = pytest.mark.parametrize("real_loop", ["io_uring", "poll"], indirect=True)
simulated = pytest.mark.parametrize("loop", ["simulated"], indirect=True)


@real
@pytest.mark.parametrize("size", [1, 200_000])
@on_loop
async def test_a_dropped_response_gives_up_its_socket(real_loop, size, monkeypatch):
    monkeypatch.setattr(link, "_UNREAD_MS", 1)
    closed = []

    def endless(request, response):
        closed.append(event(real_loop, response, "close"))
        response.write(bytes(size))

    with real_loop.http.listen(endless) as server:
        for _ in range(5):
            assert (await real_loop.fetch(server.url)).ok
        await real_loop.Promise.all(closed)


@real
@on_loop
async def test_a_slow_reader_is_no_stall_and_loses_nothing(real_loop, monkeypatch):
    monkeypatch.setattr(link, "_UNREAD_MS", 1)
    with real_loop.http.listen(lambda _, response: response.end(LARGE)) as server:
        response = await real_loop.fetch(server.url)
        while response._buffered < link.HIGH_WATER_BYTES:
            await real_loop.sleep(1)
        assert response._fetch._timer is None  # nothing times the server while we hold it back
        whole = response.bytes()
        del response
        assert await whole == LARGE


@real
@on_loop
async def test_a_server_that_stalls_after_a_pause_times_out(real_loop, monkeypatch):
    with real_loop.http.listen(lambda _, response: response.write(bytes(100_000))) as server:
        response = await real_loop.fetch(server.url)
        while response._buffered < link.HIGH_WATER_BYTES:
            await real_loop.sleep(1)
        monkeypatch.setattr(fetch, "STALL_TIMEOUT_MS", 20)
        with pytest.raises(TimeoutError):
            await response.bytes()


@simulated
@pytest.mark.parametrize(("idle_ms", "connections"), [(900, 1), (1100, 2)])
@on_loop
async def test_a_connection_is_not_used_near_the_servers_timeout(loop, idle_ms, connections):
    clients = set()

    def handler(request, response):
        clients.add(request.remote_address)
        response.set_header("Keep-Alive", "max=9, timeout=2").end("ok")

    with loop.http.listen(handler) as server:
        for _ in range(2):
            await (await loop.fetch(server.url, method="POST", body="x")).text()
            loop.block(idle_ms)
    assert len(clients) == connections


@simulated
@on_loop
async def test_the_longest_idle_connection_makes_room_for_a_new_one(loop, monkeypatch):
    monkeypatch.setattr(fetch, "_MAX_IDLE_LINKS", 2)

    def tell_address(request, response):
        response.end(str(request.remote_address))

    async def connection_to(server):
        return await (await loop.fetch(server.url)).text()

    with (
        loop.http.listen(tell_address) as oldest,
        loop.http.listen(tell_address) as middle,
        loop.http.listen(tell_address) as newest,
    ):
        first = {server: await connection_to(server) for server in (oldest, middle, newest)}
        assert await connection_to(middle) == first[middle]
        assert await connection_to(newest) == first[newest]
        assert await connection_to(oldest) != first[oldest]


@simulated
@on_loop
async def test_head_states_only_a_length_that_is_known(loop):
    head = b"HEAD /%b HTTP/1.1\r\nHost: x\r\n\r\n"
    with loop.http.listen(lambda request, response: response.end(request.path[1:])) as server:
        assert b"content-length" not in await exchange(loop, server, head % b"")
        assert b"content-length: 3\r\n" in await exchange(loop, server, head % b"abc")
        strange = b"POST / HTTP/1.1\r\nHost: x\r\nExpect: more\r\n\r\n"
        assert statuses(await exchange(loop, server, strange)) == [417]
