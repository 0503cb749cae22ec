"""Routes, latencies, and where a fetch falls among tasks."""

import pytest

import loopglass as lg
from tests.web.support import hello

URL = "https://shop.example/items"
HOSTS = ["node", "browser"]


@pytest.mark.parametrize("host", HOSTS)
def test_fetches_cost_their_sum_in_sequence_and_their_maximum_together(host):
    latency = {"/a": 100, "/b": 300, f"{URL}?page=2": 200}

    async def main(loop):
        for url in latency:
            await loop.fetch(url)
        print(round(loop.now))
        await loop.Promise.all(loop.fetch(url) for url in latency)
        print(round(loop.now))

    trace = lg.simulate(main, host=host, routes={"/a": "", "/b": "", URL: ""}, latency=latency)
    assert trace.output == ["600", "900"]
    assert "fetch /b" in trace.order


async def slowly(request):
    return 202, request.query["q"] + request.text()


@pytest.mark.parametrize(
    ("route", "expected"),
    [
        ("é", "200 text/plain; charset=utf-8 é"),
        (b"raw", "200 None raw"),
        ({"a": [1]}, '200 application/json {"a": [1]}'),
        (404, "404 None "),
        ((500, "no", {"Content-Type": "text/html"}), "500 text/html no"),
        ((302, "", {"Location": "/moved"}), "200 None here"),
        (lambda request: request.method.encode(), "200 None POST"),
        (slowly, "202 text/plain; charset=utf-8 1body"),
        (ConnectionResetError("cut"), "cut"),
    ],
)
def test_each_kind_of_route(route, expected):
    async def main(loop):
        try:
            response = await loop.fetch(f"{URL}?q=1", method="POST", body="body")
            print(response.status, response.headers.get("content-type"), await response.text())
        except ConnectionResetError as error:
            print(error)

    assert lg.simulate(main, routes={"/items": route, "/moved": b"here"}).output == [expected]


def test_a_url_with_no_route_says_so():
    with pytest.raises(lg.ProgramError, match=f"neither routes= nor a simulated server .* {URL}"):
        lg.simulate(lambda loop: loop.fetch(URL))


def test_bad_routes_are_refused_at_once():
    with pytest.raises(TypeError, match="route '/a'"):
        lg.simulate(print, routes={"/a": None})
    with pytest.raises(ValueError, match="routes= is for simulate"):
        lg.run(print, routes={})


@pytest.mark.parametrize(
    ("url", "options", "message"),
    [
        (None, {}, "URL as text"),
        ("shop.example", {}, "not in routes="),
        ("ftp://shop.example", {}, "starts with http"),
        ("http://me:secret@shop.example", {}, "password"),
        ("http://a b/", {}, "a valid URL"),
        ("data:nothing", {}, "comma"),
        (URL, {"headers": {"a": "1\r\nb: 2"}}, "line breaks"),
        (URL, {"method": "GET /x"}, "method"),
        (URL, {"body": "a"}, "can't have a body"),
        (URL, {"method": "PUT", "body": {}}, "bytes or text"),
        (URL, {"method": "PUT", "body": "a", "headers": {"content-length": 9}}, "frames"),
        (URL, {"signal": True}, "AbortSignal"),
    ],
)
def test_bad_arguments_reject(url, options, message):
    trace = lg.simulate(lambda loop: loop.fetch(url, **options).catch(print))
    assert message in trace.output[0]


@pytest.mark.parametrize("clock", ["real", "virtual"])
def test_in_a_page_the_response_and_its_body_each_need_a_task(clock):
    """The expected lines are Chromium's, for tests/cases/fetch-needs-tasks.js."""
    lines = []

    async def main(loop):
        async def via(name, promise):
            caught = promise.catch(lambda: None)
            for _ in range(50):
                await loop.Promise.resolve()
            when = "later task" if promise.state == "pending" else "same checkpoint"
            lines.append(f"{name}: {when}")
            return await caught

        via = loop.async_function(via)
        response = await via("headers", loop.fetch("data:,abc"))
        assert await via("body", response.text()) == "abc"
        await via("aborted", loop.fetch("data:,abc", signal=loop.AbortSignal.abort()))

    lg.run(main, host="browser", clock=clock)
    assert lines == ["headers: later task", "body: later task", "aborted: same checkpoint"]


@pytest.mark.parametrize("host", HOSTS)
def test_a_timeout_cancels_the_simulated_wait(host):
    def main(loop):
        fetch = loop.fetch(URL, signal=loop.AbortSignal.timeout(50))
        fetch.catch(lambda error: print(type(error).__name__, round(loop.now)))

    trace = lg.simulate(main, host=host, routes={URL: ""}, latency=9000)
    assert trace.output == ["TimeoutError 50"]
    assert trace.steps[-1].ended_at < 100


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize(("latency", "time"), [(None, 0), (10, 30), ({"/slow": 70}, 70)])
def test_fetch_reaches_a_simulated_server_and_the_idle_simulation_returns(host, latency, time):
    async def main(loop):
        loop.http.listen(hello, port=443)
        print(await (await loop.fetch("https://shop.example/slow")).text(), round(loop.now))

    trace = lg.simulate(main, host=host, latency=latency)
    assert trace.output == [f"hello {time}"]
    assert "hello" in trace.order


def test_explore_finds_both_orders_of_two_fetches():
    def main(loop):
        server = loop.http.listen(hello)
        loop.fetch("/route").then(lambda: print("route"))
        loop.fetch(server.url).then(lambda: print("server"))

    found = lg.explore(main, routes={"/route": ""})
    outputs = sorted(list(outcome.output) for outcome in found.outcomes)
    assert outputs == [["route", "server"], ["server", "route"]]


@pytest.mark.parametrize("latency", [80, (20, 200), {"/a": 80}])
def test_a_stated_latency_bounds_the_body_too(latency):
    async def main(loop):
        loop.set_timeout(print, 300, "timer")
        print(await (await loop.fetch("/a")).text())

    found = lg.explore(main, host="browser", routes={"/a": "body"}, latency=latency)
    assert [outcome.output for outcome in found.outcomes] == [["body", "timer"]]
