// Node's `http.createServer`: a front on `loop.http`.

const { call, get, helpers, loop, named, set } = require("./bridge");
const { toBytes } = require("./buffer");
const { EventEmitter } = require("./emitter");
const { passThrough } = require("./fronts");
const { define, unsupportedMembers, withNamedGaps } = require("./host");
const { Readable, Relay, release } = require("./relay");
const { nextTick } = require("./timers");

class IncomingMessage extends Readable {
  get headers() {
    const fields = call(helpers, "items", get(this, "headers"));
    return define(this, "headers", Object.fromEntries(fields));
  }
}
passThrough(IncomingMessage, { python: "Request", properties: "httpVersion method url" });
unsupportedMembers(IncomingMessage.prototype, "request.", "connection rawHeaders socket");

class ServerResponse extends Relay {
  static relayed = ["close", "drain", "finish"];

  get statusCode() {
    return get(this, "status_code");
  }

  set statusCode(status) {
    set(this, "status_code", Number(status));
  }

  get writableEnded() {
    return get(this, "ended");
  }

  setHeader(name, value) {
    return call(this, "set_header", `${name}`, Array.isArray(value) ? value : `${value}`);
  }

  getHeader(name) {
    return call(get(this, "headers"), "get", `${name}`);
  }

  writeHead(status, ...rest) {
    if (typeof rest[0] === "string") this.statusMessage = rest.shift();
    return call(this, "write_head", Number(status), { ...rest[0] });
  }

  write(data, ...rest) {
    if (typeof rest.at(-1) === "function") nextTick(rest.pop());
    return call(this, "write", toBytes(data, rest[0]));
  }

  end(...args) {
    if (typeof args.at(-1) === "function") this.once("finish", args.pop());
    call(this, "end", args[0] == null ? null : toBytes(...args));
    return this;
  }
}
passThrough(ServerResponse, {
  python: "ServerResponse",
  methods: "destroy",
  properties: "headersSent",
  settable: "statusMessage",
});
unsupportedMembers(ServerResponse.prototype, "response.", "addTrailers flushHeaders socket");

function releaseWhenOver(request, response) {
  const over = () => {
    const isUnread = request.listenerCount("data") && !get(request, "_over");
    const releaseRequest = () => nextTick(release, request);
    if (isUnread) request.once("end", releaseRequest).once("error", releaseRequest);
    else release(request);
    release(response);
  };
  call(response, "once", "close", over);
}

class Server extends EventEmitter {
  listening = false;
  #server;

  // Only a port and a host. Unlike Node's, the default host is loopback.
  listen(...args) {
    if (typeof args.at(-1) === "function") this.once("listening", args.pop());
    const [first, second] = args;
    const { port = 0, host = "127.0.0.1" } =
      Object(first) === first ? first : { port: first, host: second };
    const handler = named(this.listeners("request")[0] ?? "request", (request, response) => {
      releaseWhenOver(request, response);
      this.emit("request", request, response);
    });
    try {
      this.#server = call(get(loop, "http"), "listen", handler, host, Number(port));
    } catch (error) {
      nextTick(named("error", () => this.emit("error", error)));
      return this;
    }
    for (const event of ["close", "error"]) {
      call(
        this.#server,
        "on",
        event,
        named(event, (...heard) => void this.emit(event, ...heard)),
      );
    }
    this.listening = true;
    nextTick(named(this.listeners("listening")[0] ?? "listening", () => this.emit("listening")));
    return this;
  }

  address() {
    if (!this.listening) return null;
    const address = get(this.#server, "host");
    return {
      address,
      family: address.includes(":") ? "IPv6" : "IPv4",
      port: get(this.#server, "port"),
    };
  }

  close(callback) {
    if (callback) this.once("close", callback);
    if (this.listening) call(this.#server, "close");
    this.listening = false;
    return this;
  }

  closeAllConnections() {
    if (this.#server) call(this.#server, "close_all_connections");
  }

  unref() {
    call(this.#server, "unref");
    return this;
  }
}

function createServer(...args) {
  const server = new Server();
  return typeof args.at(-1) === "function" ? server.on("request", args.at(-1)) : server;
}

module.exports = { http: withNamedGaps("http", { createServer }) };
