// Node's `http.createServer`: a front on `loop.http`.

const { call, get, helpers, loop, named, set } = require("./bridge");
const { toBytes } = require("./text");
const { WATCHED } = require("./emitter");
const { passThrough } = require("./fronts");
const { define, unsupportedMembers, withNamedGaps } = require("./host");
const { LISTENER, OPEN, Server } = require("./net");
const { Readable, Relay, refuseMissing, release } = require("./relay");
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

class HttpServer extends Server {
  static missing = ["checkContinue", "clientError", "connect", "connection", "upgrade"];

  [WATCHED](event, listener) {
    refuseMissing(this, event, listener);
  }

  [OPEN](host, port) {
    const handler = named(this.listeners("request")[0] ?? "request", (request, response) => {
      releaseWhenOver(request, response);
      this.emit("request", request, response);
    });
    return call(get(loop, "http"), "listen", handler, host, port);
  }

  closeAllConnections() {
    if (this[LISTENER]) call(this[LISTENER], "close_all_connections");
  }
}

function createServer(...args) {
  const server = new HttpServer();
  return typeof args.at(-1) === "function" ? server.on("request", args.at(-1)) : server;
}

module.exports = { http: withNamedGaps("http", { createServer }) };
