"""Random statements about MessageChannel, for both hosts."""

from tests.oracle.generator import statement
from tests.oracle.node_programs import NodeGenerator
from tests.oracle.program import Code, code

PORTS = Code(
    """\
const ports = [0, 1].flatMap(() => {
  const { port1, port2 } = new MessageChannel();
  return [port1, port2];
});""",
    """\
channels = [loop.MessageChannel() for _ in range(2)]
ports = [port for channel in channels for port in (channel.port1, channel.port2)]""",
)


class PortStatements:
    """For a Generator whose prelude has PORTS."""

    def port(self):
        return code("ports[$0]", "ports[$0]", self.random.randrange(4))

    def listen_on(self, port):
        return code(
            "$0.onmessage = ({ data }) => ($1)(data);",
            "$0.onmessage = lambda event: $1(event.data)",
            port,
            self.listener(["value"]),
        )

    def port_listeners(self):
        ports = [code("ports[$0]", "ports[$0]", index) for index in range(4) if self.chance(0.7)]
        return [self.listen_on(port) for port in ports]

    @statement(weight=7)
    def post_message(self):
        return code("$0.postMessage($1);", "$0.post_message($1)", self.port(), self.name("m"))

    @statement(weight=1)
    def start_listening(self):
        return self.listen_on(self.port())

    @statement(weight=0.5)
    def close_port(self):
        return code("$0.close();", "$0.close()", self.port())


class NodePortGenerator(PortStatements, NodeGenerator):
    """Node programs with ports. A last timer closes them, or the process would never end."""

    prelude = (*NodeGenerator.prelude, PORTS)

    def opening(self):
        with self.inside(budget=self.budget // 2, depth=self.max_depth - 2):
            listeners = self.port_listeners()
        ending = code(
            "setTimeout(() => ports.forEach((port) => port.close()), 500);",
            "loop.set_timeout(lambda: [port.close() for port in ports], 500)",
        )
        return [*super().opening(), *listeners, ending]

    @statement(weight=2)
    def on_message(self):
        listener = self.listener(["value"])
        return code('$0.on("message", $1);', '$0.on("message", $1)', self.port(), listener)

    @statement(weight=2)
    def on_close(self):
        listener = self.listener()
        return code('$0.on("close", $1);', '$0.on("close", $1)', self.port(), listener)

    @statement(weight=0.5)
    def change_port_ref(self):
        call = self.random.choice(["$0.ref()", "$0.unref()"])
        return code(f"{call};", call, self.port())
