"""URLs follow the WHATWG standard. The expected requests are those of Node 26's fetch."""

import pytest

import loopglass as lg


def handler(request, response):
    if location := request.headers.get("x-to") if request.path == "/from" else None:
        response.write_head(302, {"location": location})
    response.end(request.url)


@pytest.mark.parametrize(
    ("path", "location", "sent"),
    [
        ("/a/../echo", "", "/echo"),
        ("/echo?q={a}", "", "/echo?q={a}"),
        ("/echo?a=b c'#end", "", "/echo?a=b%20c%27"),
        ("\\é", "", "/%C3%A9"),
        ("/from", "/echo?q={a}`b\\c", "/echo?q={a}`b\\c"),
        ("/from", "./echo//a//b", "/echo//a//b"),
        ("/from", "/echo?", "/echo?"),
    ],
)
def test_what_a_server_is_asked_for(path, location, sent):
    async def main(loop):
        with loop.http.listen(handler) as server:
            response = await loop.fetch(server.url + path, headers={"x-to": location})
            print(await response.text(), response.url.removeprefix(server.url))

    assert lg.simulate(main).output == [f"{sent} {sent}"]


@pytest.mark.parametrize("key", ["HTTPS://Example.com:443/é", "https://example.com/%C3%A9", "/é"])
def test_a_route_is_found_by_either_spelling(key):
    async def main(loop):
        print(await (await loop.fetch("HTTPS://Example.com:443/é")).text())

    assert lg.simulate(main, routes={key: "found"}).output == ["found"]
