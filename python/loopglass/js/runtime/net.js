// Node's `net`: a front on `loop.net`.

const { call, get, keywords, loop, named } = require("./bridge");
const { EventEmitter } = require("./emitter");
const { passThrough } = require("./fronts");
const { define, withNamedGaps } = require("./host");
const { Stream } = require("./relay");
const { nextTick } = require("./timers");

const LISTENER = Symbol("listener");
const OPEN = Symbol("open");
// As in Node, a socket ends its own side once the peer has ended.
const LIKE_NODE = keywords({ allow_half_open: false });

// From `(port, host)` or `({ port, host })`. Unlike Node's, a server's default host is loopback.
function addressOf([first, second]) {
  const given = Object(first) === first ? first : { port: first, host: second };
  return [typeof given.host === "string" ? given.host : "127.0.0.1", Number(given.port ?? 0)];
}

class Socket extends Stream {
  setNoDelay() {
    return this; // it is always set
  }
}
passThrough(Socket, { methods: "ref unref" });

class Server extends EventEmitter {
  listening = false;

  [OPEN](host, port) {
    const accept = named(this.listeners("connection")[0] ?? "connection", (socket) => {
      this.emit("connection", new Socket(socket));
    });
    return call(get(loop, "net"), "listen", accept, host, port, LIKE_NODE);
  }

  listen(...args) {
    if (typeof args.at(-1) === "function") this.once("listening", args.pop());
    const emitter = (event, ...given) =>
      named(this.listeners(event)[0] ?? event, (...heard) => {
        this.emit(event, ...given, ...heard);
      });
    try {
      define(this, LISTENER, this[OPEN](...addressOf(args)));
    } catch (error) {
      nextTick(emitter("error", error));
      return this;
    }
    for (const event of ["close", "error"]) call(this[LISTENER], "on", event, emitter(event));
    this.listening = true;
    nextTick(emitter("listening"));
    return this;
  }

  address() {
    if (!this.listening) return null;
    const [address, port] = [get(this[LISTENER], "host"), get(this[LISTENER], "port")];
    return { address, family: address.includes(":") ? "IPv6" : "IPv4", port };
  }

  close(callback) {
    if (callback) this.once("close", callback);
    if (this.listening) call(this[LISTENER], "close");
    this.listening = false;
    return this;
  }

  unref() {
    call(this[LISTENER], "unref");
    return this;
  }
}

function createServer(...args) {
  const server = new Server();
  return typeof args.at(-1) === "function" ? server.on("connection", args.at(-1)) : server;
}

function connect(...args) {
  const socket = new Socket(
    call(get(loop, "net"), "create_connection", ...addressOf(args), LIKE_NODE),
  );
  return typeof args.at(-1) === "function" ? socket.once("connect", args.at(-1)) : socket;
}

const net = withNamedGaps("net", { connect, createConnection: connect, createServer });

module.exports = { LISTENER, OPEN, Server, net };
