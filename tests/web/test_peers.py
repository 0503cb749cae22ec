"""Real peers on loopback: curl, wrk and Node against our server, our fetch against theirs."""

import functools
import http.server
import json
import random
import re
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import loopglass as lg
from tests.oracle.real_node import find_node
from tests.web.support import echo, hello, on_loop

BODY = random.Random(1).randbytes(1_500_000)


def output_of(loop, *command, stdin=b""):
    run = functools.partial(subprocess.run, input=stdin, capture_output=True, timeout=60)
    return loop.queue_work(run, [str(word) for word in command]).then(lambda done: done.stdout)


@pytest.mark.skipif(not shutil.which("curl"), reason="this test needs curl")
@on_loop
async def test_curl(real_loop, authority, server_context):
    curl = functools.partial(output_of, real_loop, "curl", "-q", "--silent", "--noproxy", "*")
    url = real_loop.http.listen(echo).url
    assert await curl("--write-out", "%{http_code}:%{num_connects} ", url, url) == b"200:1 200:0 "
    assert await curl("--http2", "--data-binary", "@-", url, stdin=BODY) == BODY
    assert await curl("--upload-file", "-", url, stdin=BODY) == BODY
    secure = real_loop.http.listen(echo, ssl=server_context).url
    with authority.cert_pem.tempfile() as trusted:
        assert await curl("--cacert", trusted, "--data-binary", "@-", secure, stdin=BODY) == BODY


@pytest.mark.wrk
@pytest.mark.parametrize("real_loop", ["io_uring", "epoll"], indirect=True)
@on_loop
async def test_wrk(real_loop):
    server = real_loop.http.listen(hello)
    report = (await output_of(real_loop, "wrk", "-t1", "-c32", "-d1s", server.url)).decode()
    assert int(re.search(r"(\d+) requests in", report)[1]) > 0
    assert "Socket errors" not in report
    assert "Non-2xx" not in report
    server.close()
    await server.wait_closed()


@pytest.mark.parametrize("scheme", ["http", "https"])
@on_loop
async def test_fetch_from_pythons_server(
    real_loop, scheme, tmp_path, server_context, client_context
):
    (tmp_path / "café").mkdir()
    (tmp_path / "café" / "index.html").write_bytes(BODY)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        if scheme == "https":
            server.socket = server_context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"{scheme}://127.0.0.1:{server.server_port}"
        try:
            response = await real_loop.fetch(f"{url}/café", ssl=client_context)
            assert (response.url, await response.bytes()) == (f"{url}/caf%C3%A9/", BODY)
            assert (await real_loop.fetch(f"{url}/none", ssl=client_context)).status == 404
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def node_port():
    command = [find_node(), Path(__file__).with_name("peer_server.cjs")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as node:
        yield int(node.stdout.readline())


@pytest.mark.node
@on_loop
async def test_fetch_from_nodes_server(real_loop, node_port):
    url = f"http://localhost:{node_port}"
    ports = [await (await real_loop.fetch(f"{url}/port")).text() for _ in range(2)]
    assert ports[0] == ports[1]
    response = await real_loop.fetch(f"{url}/moved", method="POST", body=BODY)
    assert await response.bytes() == BODY


NODE_HANDLER = """
const lines = [];
const server = require("http").createServer((request, response) => {
  request.on("data", () => lines.push("data"));
  request.on("end", () => {
    lines.push("end");
    response.on("finish", () => lines.push("finish")).on("close", () => lines.push("close"));
    response.end();
    later("ended");
  });
  later("handler");
});
function later(name) {
  setImmediate(() => lines.push(name + " immediate"));
  queueMicrotask(() => lines.push(name + " microtask"));
  process.nextTick(() => lines.push(name + " tick"));
  lines.push(name);
}
server.listen(0, "127.0.0.1", () => {
  const socket = require("net").connect(server.address().port, "127.0.0.1").resume();
  socket.on("end", () => server.close()).write(REQUEST);
});
process.on("exit", () => console.log(JSON.stringify(lines)));
"""


@pytest.mark.node
@pytest.mark.parametrize("body", ["", "abc"])
def test_a_requests_events_fall_where_nodes_do(body):
    sent = f"PUT / HTTP/1.1\r\nHost: x\r\nConnection: close\r\nContent-Length: {len(body)}\r\n\r\n"
    script = NODE_HANDLER.replace("REQUEST", json.dumps(sent + body))
    expected = json.loads(subprocess.check_output([find_node(), "-e", script], timeout=60))

    def main(loop):
        def later(name):
            loop.set_immediate(print, f"{name} immediate")
            loop.queue_microtask(print, f"{name} microtask")
            loop.next_tick(print, f"{name} tick")
            print(name)

        def handler(request, response):
            def on_end():
                print("end")
                response.on("finish", lambda: print("finish")).on("close", lambda: print("close"))
                response.end()
                later("ended")

            request.on("data", lambda: print("data")).on("end", on_end)
            later("handler")

        loop.net.create_connection("127.0.0.1", loop.http.listen(handler).port).write(sent + body)

    assert lg.simulate(main).output == expected


NODE_FETCH = """
async function when(promise) {
  let settled = false;
  promise.then(() => { settled = true; });
  for (const name of ["microtasks", "a tick"]) {
    for (let i = 0; i < 50; i++) await 0;
    if (settled) return name;
    await new Promise((resolve) => process.nextTick(resolve));
  }
  return "a task";
}
const server = require("http").createServer((request, response) => response.end("hello"));
server.listen(0, "127.0.0.1", async () => {
  for (const url of ["data:,hello", "http://127.0.0.1:" + server.address().port]) {
    const fetching = fetch(url);
    console.log(await when(fetching));
    console.log(await when((await fetching).text()));
  }
  server.close();
});
"""


@pytest.mark.node
def test_a_fetch_settles_in_the_same_queue_as_nodes():
    expected = subprocess.check_output([find_node(), "-e", NODE_FETCH], text=True, timeout=60)

    async def main(loop):
        @loop.async_function
        async def when(promise):
            for name in ["microtasks", "a tick"]:
                for _ in range(50):
                    await loop.Promise.resolve()
                if promise.state == "fulfilled":
                    return name
                await loop.Promise(loop.next_tick)
            return "a task"

        for url in ["data:,hello", loop.http.listen(hello).url]:
            fetching = loop.fetch(url)
            print(await when(fetching))
            print(await when((await fetching).text()))

    assert lg.simulate(main).output == expected.splitlines()


NO_DESCRIPTORS = """
import os, resource, socket, loopglass as lg

async def main(loop):
    server = loop.http.listen(lambda request, response: response.end("served"))
    await loop.fetch(server.url, headers={"connection": "close"})
    while server.connections:
        await loop.sleep(1)
    client, hoard = socket.socket(), []
    try:
        while True:
            hoard.append(os.dup(0))
    except OSError:
        client.connect(("127.0.0.1", server.port))
        client.sendall(b"GET / HTTP/1.0\\r\\n\\r\\n")
    await loop.fetch(server.url).catch(lambda error: print(error.strerror))
    await loop.sleep(30)
    for fd in hoard:
        os.close(fd)
    print((await loop.queue_work(client.recv, 1000))[-6:].decode())
    client.close()
    server.close()

resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
lg.run(main)
"""


def test_the_server_outlasts_a_shortage_of_descriptors():
    command = [sys.executable, "-c", NO_DESCRIPTORS]
    output = subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True, timeout=60)
    assert output.splitlines() == ["Too many open files", "served"]
