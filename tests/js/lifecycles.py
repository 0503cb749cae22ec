"""Random programs on the lives of file streams, servers and sockets, compared with real Node.

python -m tests.js.lifecycles 500 [--kind files] [--first 0]

Every event is logged, and so are a tick and a microtask that its listener queues. File programs
must give Node's whole order. Which socket the kernel reports first is no rule of Node's, so there
each object's lines are compared apart from the others'.
"""

import argparse
import difflib
import sys
from random import Random

from tests.oracle.real_node import run_on_node

from .compare import result_of

PRELUDE = """\
const fs = require("fs"), http = require("http"), net = require("net");
const shown = (value) => value instanceof Error ? value.code ?? value.message : `${value ?? ""}`;
const log = (who, what) => console.log(`${who} ${what}`);
function note(who, what) {
  log(who, what);
  process.nextTick(() => log(who, `  tick after ${what}`));
  queueMicrotask(() => log(who, `  microtask after ${what}`));
}
const noting = (who, what) => (value) => note(who, `${what} ${shown(value)}`);
function watch(who, emitter, events) {
  for (const event of events) {
    const isPlain = /^(open|connection|request|pipe|unpipe)$/.test(event);
    emitter.on(event, isPlain ? () => note(who, event) : noting(who, event));
  }
  return emitter;
}
async function consume(who, stream, most) {
  try {
    for await (const chunk of stream) {
      note(who, `chunk ${chunk}`);
      if (!--most) break;
    }
    note(who, "iterated");
  } catch (error) { note(who, `threw ${shown(error)}`) }
}
"""
READING = "open ready end close pause resume"
WRITING = "open ready drain finish close pipe unpipe"


class Generator:
    def __init__(self, seed):
        self.random = Random(seed)
        self.pick = self.random.choice

    def watch(self, who, events, always="error"):
        chosen = [event for event in events.split() if self.random.random() < 0.7]
        return f"watch('{who}', {who}, {[*always.split(), *chosen]});"

    def sometime(self, who, events, action):
        """The action now, from one of the queues, or from a listener."""
        event = self.pick(events.split())
        return self.pick(
            [
                f"{action};",
                f"process.nextTick(() => {{ {action} }});",
                f"setImmediate(() => {{ {action} }});",
                f"setTimeout(() => {{ {action} }}, 5);",
                *[f"{who}.once('{event}', () => {{ {action} }});"] * 3,
            ]
        )

    def reader(self, who):
        return self.pick(
            [
                *[f"{who}.on('data', noting('{who}', 'data'))"] * 3,
                f"{who}.resume()",
                f"consume('{who}', {who}, {self.pick([1, 2, 99, 99])})",
                f"{who}.on('readable', () => note('{who}', `read ${{{who}.read()}}`))",
            ]
        )

    def writer(self, who):
        write = f"log('{who}', {who}.write('{self.pick(['a', 'bcdefg'])}'"
        return self.pick(
            [
                f"{write}))",
                f"{write}, noting('{who}', 'written')))",
                f"{who}.end()",
                f"{who}.end('z', noting('{who}', 'ended'))",
            ]
        )

    def destroyer(self, who):
        return self.pick([f"{who}.destroy()", f"{who}.destroy(new Error('boom'))"])


class Files(Generator):
    def read_stream(self, who):
        path = self.pick(["/etc/passwd"] * 6 + ["/no/such/file", "/etc"])
        options = {"highWaterMark": self.pick([2, 3, 64]), "end": self.pick([0, 3, 3])}
        options |= self.pick([{}, {}, {"encoding": "hex"}, {"start": 0}])
        yield f"const {who} = fs.createReadStream('{path}', {options});"
        yield self.watch(who, READING)
        yield self.sometime(who, "open ready", self.reader(who))
        for _ in range(self.random.randrange(3)):
            close = f"{who}.close(noting('{who}', 'closed'))"
            action = self.pick([f"{who}.pause()", f"{who}.resume()", self.destroyer(who), close])
            yield self.sometime(who, f"{READING} data", action)

    def write_stream(self, who):
        path = self.pick(["/dev/null"] * 6 + ["/etc"])
        options = self.pick([{}, {"highWaterMark": 2}, {"flags": "a"}])
        yield f"const {who} = fs.createWriteStream('{path}', {options});"
        yield self.watch(who, WRITING)
        for _ in range(self.random.randrange(5)):
            others = [self.destroyer(who), f"{who}.close(noting('{who}', 'closed'))"]
            others += [f"{who}.cork()", f"{who}.uncork()"]
            action = self.writer(who) if self.random.random() < 0.75 else self.pick(others)
            yield self.sometime(who, WRITING, action)

    def statements(self):
        kind = self.pick(["read", "write", "both", "pipe"])
        if kind != "write":
            yield from self.read_stream("source")
        if kind != "read":
            yield from self.write_stream("sink")
        if kind == "pipe":
            yield "source.pipe(sink);"
        yield "(function turn(n) { log('turn', n); if (n < 8) setImmediate(turn, n + 1) })(0);"


class Servers(Generator):
    """Listening and closing, with no client."""

    def statements(self):
        yield f"const server = {self.pick(['net', 'http'])}.createServer();"
        yield self.watch("server", "listening close")
        listen = self.pick(["0", "0, '127.0.0.1'"])
        yield f"server.listen({listen}, () => note('server', `port ${{!!server.address()}}`));"
        yield "log('server', server.listening);"
        for _ in range(self.random.randint(1, 2)):
            close = self.pick(["server.close()", "server.close(noting('server', 'closed'))"])
            yield self.sometime("server", "listening", close)
        yield "setImmediate(() => log('server', 'immediate')); server.unref();"


class Sockets(Generator):
    """Two ends that take turns, 10 ms apart, so that no two packets race."""

    def end(self, who, offset):
        yield self.watch(who, "connect ready end finish", always="error close")
        if self.random.random() < 0.85:
            yield f"{self.reader(who).replace(', 1)', ', 9)').replace(', 2)', ', 9)')};"
        for turn in range(self.random.randrange(4)):
            others = [f"{who}.pause()", f"{who}.resume()", self.destroyer(who)]
            action = self.writer(who) if self.random.random() < 0.75 else self.pick(others)
            # A write to a peer that is gone fails at a time of the kernel's choosing.
            action = f"if (!peers.some((one) => one.destroyed && one !== {who})) {action}"
            yield f"setTimeout(() => {{ {action} }}, {offset + 20 * turn});"
        yield f"peers.push({who}); setTimeout(() => {who}.destroy(), {offset + 100});"

    def statements(self):
        half_open = [f"allowHalfOpen: {self.pick(['true', 'false'])}" for _ in range(2)]
        yield f"const peers = [], server = net.createServer({{ {half_open[0]} }}, (peer) => {{"
        yield from self.end("peer", 20)
        yield "server.close(noting('peer', 'server closed')) }).listen(0, '127.0.0.1', () => {"
        yield "const { port } = server.address();"
        yield f"const client = net.connect({{ port, host: '127.0.0.1', {half_open[1]} }});"
        yield from self.end("client", 10)
        yield self.pick(["", f"{self.writer('client')};"])
        yield "});"


class Requests(Generator):
    """One request to an HTTP server, from a plain socket."""

    def statements(self):
        yield "const server = http.createServer((request, response) => {"
        yield "const who = 'handler'; note(who, request.method);"
        yield "const events = (emitter, name, list) => list.forEach((event) =>"
        yield "  emitter.on(event, noting(who, `${name} ${event}`)));"
        yield "events(request, 'request', ['end', 'close', 'aborted']);"
        yield "events(response, 'response', ['finish', 'close', 'error']);"
        reads = self.pick([True, False])
        if reads:
            yield "request.on('data', noting(who, 'data'));"
        answer = self.pick(["", "response.writeHead(201);", "response.write('a');"])
        answer += self.pick(["response.end()", "response.end('z', noting(who, 'ended'))"])
        whens = ["setTimeout(answer, 5)", "setImmediate(answer)", "answer()"]
        yield f"const answer = () => {{ {answer}; log(who, response.headersSent) }};"
        yield f"{self.pick(whens + ['request.on(`end`, answer)'] * reads)};"
        yield "}).listen(0, '127.0.0.1', () => {"
        yield "const client = net.connect(server.address().port, '127.0.0.1').resume();"
        body = self.pick(["\\r\\n", "content-length: 2\\r\\n\\r\\nhi"])
        yield f"client.write('POST / HTTP/1.1\\r\\nhost: a\\r\\n{body}');"
        yield "setTimeout(() => { client.end(); server.close(noting('server', 'closed')) }, 20) });"


KINDS = {"files": Files, "servers": Servers, "sockets": Sockets, "http": Requests}


def program(kind, seed):
    return "\n".join(KINDS[kind](seed).statements())


def comparable(kind, result):
    lines = result.output
    if kind in ("sockets", "http"):
        lines = sorted(lines, key=lambda line: line.split()[0])
    return [*lines, "ended by an error" if result.status else "ended normally"]


def differences(kind, seeds):
    """The text of each program that differs from Node, with the difference."""
    programs = [program(kind, seed) for seed in seeds]
    results = run_on_node(PRELUDE + one for one in programs)
    for seed, one, theirs in zip(seeds, programs, results, strict=True):
        sides = [comparable(kind, result) for result in (theirs, result_of(PRELUDE + one, "node"))]
        if lines := list(difflib.unified_diff(*sides, "Node", "loopglass", lineterm="")):
            yield "\n".join([f"// {kind} {seed}", one, *lines])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, help="programs of each kind")
    parser.add_argument("--kind", choices=KINDS)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    failed = False
    for kind in [options.kind] if options.kind else KINDS:
        found = list(differences(kind, range(options.first, options.first + options.count)))
        print(*sorted(found, key=len)[:3], sep="\n\n")
        print(f"{kind}: {options.count - len(found)} of {options.count} programs print the same")
        failed |= bool(found)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
