"""Random programs for Node's poll and close phases: files, message ports and sockets."""

from .generator import statement
from .node_programs import NodeGenerator
from .program import Code, code

FILE_HELPERS = Code(
    """\
const fs = require("fs");
const outcome = (error) => (error ? error.code : "ok");""",
    """\
def outcome(error):
    return "ENOENT" if isinstance(error, FileNotFoundError) else error or "ok\"""",
)
PORT_HELPERS = Code(
    """\
const ports = [0, 1].map(() => new MessageChannel())\
.flatMap(({ port1, port2 }) => [port1, port2]);""",
    """\
channels = [loop.MessageChannel() for _ in range(2)]
ports = [port for channel in channels for port in (channel.port1, channel.port2)]""",
)
SOCKET_HELPERS = Code(
    """\
const net = require("net");
const server = net.createServer((socket) => socket.on("error", () => {}).unref());
// Given an address and not a handle, Node would have the port only in a tick.
server.listen(net._createServerHandle("127.0.0.1", 0, 4)).unref();
const sockets = [0, 1, 2, 3].map(() => net.connect(server.address().port, "127.0.0.1"));""",
    """\
server = loop.net.listen(lambda socket: socket.unref(), allow_half_open=False).unref()
sockets = [loop.net.create_connection("127.0.0.1", server.port) for _ in range(4)]""",
)


class FileGenerator(NodeGenerator):
    """Adds file operations. Each completes in the next poll phase, in the order asked."""

    prelude = (*NodeGenerator.prelude, FILE_HELPERS)

    def file_operation(self):
        """Its name in each language, and the path."""
        js, py, path = self.random.choice(
            [("stat", "stat", "/"), ("stat", "stat", "/"), ("readFile", "read_file", "/etc/passwd")]
        )
        return js, py, "/no/such/file" if self.chance(0.2) else path

    @statement(weight=10)
    def file_callback(self):
        js, py, path = self.file_operation()
        return code(
            f"fs.{js}($0, (error) => ($1)(outcome(error)));",
            f"loop.fs.{py}($0, callback=lambda error, _, done=$1: done(outcome(error)))",
            path,
            self.function(["result"]),
        )

    @statement(weight=3)
    def file_promise(self):
        js, py, path = self.file_operation()
        return code(
            f"new Promise((resolve, reject) => fs.{js}($0, "
            "(error) => error ? reject(error) : resolve()))"
            '.then(() => "ok", outcome).then($1);',
            f'loop.fs.{py}($0).then(lambda _: "ok", outcome).then($1)',
            path,
            self.callback(["result"]),
        )


class PortGenerator(FileGenerator):
    """Adds two message channels, whose ports also give close callbacks."""

    prelude = (*FileGenerator.prelude, PORT_HELPERS)

    def port(self):
        return code("ports[$0]", "ports[$0]", self.random.randrange(4))

    def opening(self):
        script = super().opening()
        with self.inside(budget=self.budget // 2, depth=self.max_depth - 2):
            script += [self.listen_to_port() for _ in range(self.random.randint(2, 7))]
        # A port with a listener keeps the loop alive until it is closed.
        js = "setTimeout(() => ports.forEach((port) => port.close()), 100);"
        py = "loop.set_timeout(lambda: [port.close() for port in ports], 100)"
        return [*script, code(js, py)]

    @statement(weight=2)
    def listen_to_port(self):
        event, parameters = ("message", ["message"]) if self.chance(0.6) else ("close", [])
        template = f'$0.on("{event}", $1)'
        return code(f"{template};", template, self.port(), self.listener(parameters))

    @statement(weight=12)
    def post(self):
        return code("$0.postMessage($1);", "$0.post_message($1)", self.port(), self.name("m"))

    @statement(weight=3)
    def close_port(self):
        return code("$0.close();", "$0.close()", self.port())


class SocketGenerator(NodeGenerator):
    """Adds sockets, connecting or connected, that are destroyed and give close callbacks.

    It has no files, throws or unref'd handles: what follows those depends on the turn in which
    the kernel reports each socket.
    """

    prelude = (*NodeGenerator.prelude, SOCKET_HELPERS)

    def __init__(self, seed, **options):
        super().__init__(seed, without=["change_ref"], throws=False, **options)

    def keep(self, table, handle):
        return code(f"{table}[$0] = $1;", f"{table}[$0] = $1", self.slot(), handle)

    def socket(self):
        return code("sockets[$0]", "sockets[$0]", self.random.randrange(4))

    def opening(self):
        script = super().opening()
        with self.inside(budget=self.budget // 2, depth=self.max_depth - 2):
            script += [self.listen_for_close() for _ in range(self.random.randint(2, 7))]
        js = "setTimeout(() => sockets.forEach((socket) => socket.destroy()), 100);"
        py = "loop.set_timeout(lambda: [socket.destroy() for socket in sockets], 100)"
        return [*script, code(js, py)]

    @statement(weight=2)
    def listen_for_close(self):
        template = '$0.on("close", $1)'
        return code(f"{template};", template, self.socket(), self.listener([]))

    @statement(weight=8)
    def destroy_socket(self):
        return code("$0.destroy();", "$0.destroy()", self.socket())
