"""I/O and close callbacks against real Node."""

import functools
import json
from pathlib import Path

import pytest

from tests.io.backends import run
from tests.oracle import compare_node
from tests.oracle.real_node import run_on_node

EXPECTED = json.loads((Path(__file__).parents[1] / "cases/expected.json").read_text())
KINDS = ["files", "ports", "sockets"]


@pytest.mark.parametrize("kind", KINDS)
def test_recorded_random_programs(kind):
    recorded = list(compare_node.recorded(kind))
    differing = {seed: compare_node.difference(program, node) for seed, program, node in recorded}
    assert len(recorded) >= 50
    assert not {seed: difference for seed, difference in differing.items() if difference}


@pytest.mark.node
@pytest.mark.parametrize("kind", KINDS)
def test_fresh_random_programs(kind):
    assert compare_node.compare(kind, range(10_000, 10_025))


def test_the_phase_walk(loop):
    output = []
    say = output.append

    def check_1():
        say("check 1")
        loop.set_immediate(say, "next check")
        loop.queue_microtask(say, "micro from check 1")

    def poll():
        say("poll")
        loop.set_timeout(say, 1, "timer from poll")
        loop.set_immediate(check_1)
        loop.set_immediate(say, "check 2")
        loop.block(4)

    def main(loop):
        loop.set_immediate(lambda: (say("first check"), loop.fs.stat(".", callback=poll)))
        loop.set_timeout(say, 1, "timer before the loop")
        loop.block(4)

    run(loop, main)
    assert output in EXPECTED["phase-walk.js"]["outputs"]


# What the server does with a socket, and the client with its own. Each line is valid in both
# languages, given the helpers below.
CONVERSATIONS = {
    "server ends": ("s.end('bye')", "s.resume()"),
    "client ends": ("s.resume()", "s.end('hi')"),
    "both end at once": ("s.end()", "s.end()"),
    "server destroys": ("s.destroy()", "s.resume()"),
    "client writes and destroys": ("s.resume()", "s.write('hi'); s.destroy()"),
    "destroyed with an error": ("s.destroy(Error('no'))", "s.resume()"),
    "paused for a while": ("s.pause(); later(s, 'resume')", "s.end('hi')"),
}
WATCH_ON_NODE = """
const net = require("net");
const heard = { server: [], client: [] };
const later = (s, method) => setTimeout(() => s[method](), 5);
function watch(s, side) {
  for (const event of ["data", "end", "error", "close"]) {
    s.on(event, (value) => {
      heard[side].push(event === "data" || event === "close" ? `${event} ${value}` : event);
      if (event === "end") queueMicrotask(() => heard[side].push("microtask"));
    });
  }
}
const server = net.createServer((s) => { server.close(); watch(s, "server"); SERVER; });
server.listen(0, "127.0.0.1", () => {
  const s = net.connect(server.address().port, "127.0.0.1", () => { watch(s, "client"); CLIENT; });
});
process.on("exit", () => console.log(JSON.stringify(heard)));
"""


@functools.cache
def conversations_on_node():
    sources = [
        WATCH_ON_NODE.replace("SERVER", server).replace("CLIENT", client)
        for server, client in CONVERSATIONS.values()
    ]
    return [json.loads(result.output[0]) for result in run_on_node(sources)]


def converse(loop, on_server, on_client):
    heard = {"server": [], "client": []}

    def hear(side, event, value=None):
        shown = value.decode() if event == "data" else str(value).lower()
        heard[side].append(f"{event} {shown}" if event in ("data", "close") else event)
        if event == "end":
            loop.queue_microtask(heard[side].append, "microtask")

    def play(socket, side, source):
        for event in "data", "end", "error", "close":
            socket.on(event, functools.partial(hear, side, event))
        exec(source, {"s": socket, "Error": RuntimeError, "later": later})

    def later(socket, method):
        loop.set_timeout(getattr(socket, method), 5)

    def serve(socket):
        server.close()
        play(socket, "server", on_server)

    server = loop.net.listen(serve, allow_half_open=False)
    client = loop.net.create_connection("127.0.0.1", server.port, allow_half_open=False)
    client.on("connect", lambda: play(client, "client", on_client))
    loop.run()
    return heard


@pytest.mark.node
def test_a_sockets_events_are_nodes(loop):
    ours = [converse(loop, *conversation) for conversation in CONVERSATIONS.values()]
    assert ours == conversations_on_node()
