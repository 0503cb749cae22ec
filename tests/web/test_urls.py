"""URLs follow the WHATWG standard. The expected requests are those of Node 26's fetch."""

from random import Random
from string import punctuation

import pytest
from pywhatwgurl import URL

import loopglass as lg
from loopglass.web import target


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


def test_a_plain_url_skips_the_parser_and_comes_out_the_same():
    random = Random(0)
    origins = [
        "http://a.B:80",
        "https://[::1]:8",
        "http://0x7f.1",
        "http://a_b",
        "http://1.2.3.999",
    ]
    pieces = ["/", "/", "?", ".", "..", "%2e", "%2E", "%", "ab", "é", *punctuation, " "]
    plain = 0
    for _ in range(1500):
        url = f"{random.choice(origins)}/{''.join(random.choices(pieces, k=random.randrange(5)))}"
        plain += bool(target._split_plain(url))
        parsed = URL.parse(url)
        expected = (parsed.href if parsed else url.strip()).partition("#")[0]
        assert target.normalised(url) == expected
        if parsed:
            address = target.Address.of(expected)
            assert (address.origin + address.resource, address.authority) == (expected, parsed.host)
    assert 300 < plain < 1200
