// Node's `http.createServer`. `loop.http` speaks the protocol.

const { checkType, coded, refuseOptions } = require("./arguments");
const { call, get, helpers, keywords, loop, named, set } = require("./bridge");
const { EventEmitter, WATCHED, stepName } = require("./emitter");
const { define, defineLazily, unsupported, unsupportedMembers, withNamedGaps } = require("./host");
const { FIELDS, checkOpenHead, giveHeaders } = require("./http-headers");
const { inContext } = require("./jobs");
const { LISTENER, Listener, OPEN, STOP, described } = require("./net");
const { LIFE, Stream, forward, stopForwarding, tickFor } = require("./stream-base");
const { Input, makeReadable } = require("./stream-input");
const { afterEnd, chunkOf, writeArguments } = require("./stream-output");
const { nextTick } = require("./timers");

const ANNOUNCE = Symbol("announce");
const AWAIT_END = Symbol("await end");
const ABANDON = Symbol("abandon");

const pairsOf = (fields) => (Array.isArray(fields) ? fields : Object.entries(fields));

class IncomingMessage extends Stream {
  complete = false;
  aborted = false;
  #request;
  #response;
  #hasBody = false;
  #isReading = true;

  constructor(request, response) {
    super();
    this.#request = request;
    this.#response = response;
    this[LIFE].input = new Input(this[LIFE], {});
    const [method, url, httpVersion, headers] = JSON.parse(call(helpers, "head_of", request));
    Object.assign(this, { method, url, httpVersion, headers });
    if (this.headers["set-cookie"]) this.headers["set-cookie"] = [this.headers["set-cookie"]];
  }

  // Only the client's address: the connection itself is the package's.
  get socket() {
    const remote = get(this.#request, "remote_address");
    const { address, family, port } = remote ? described(remote) : {};
    const socket = { remoteAddress: address, remoteFamily: family, remotePort: port };
    return withNamedGaps("request.socket", socket);
  }

  // The body is taken in whether or not the program reads it, until the buffer is full.
  [ANNOUNCE](emitRequest) {
    const hasBody = Number(this.headers["content-length"]) > 0 || this.headers["transfer-encoding"];
    if (hasBody) {
      forward(this.#request, "end", "request end", () => this.#receiveEnd());
      forward(this.#request, "error", "request error", () => this[ABANDON]());
      this.#hasBody = true;
      this[WATCHED]("data");
    }
    try {
      emitRequest();
    } finally {
      if (!hasBody) this.#receiveEnd();
    }
  }

  [WATCHED](event) {
    if (event !== "data" || !this.#hasBody) return;
    const receive = (bytes) => this.#setReading(this[LIFE].input.receive(bytes) || this.destroyed);
    forward(this.#request, event, stepName(this, event, "request data"), inContext(receive));
  }

  #setReading(isReading) {
    if (isReading !== this.#isReading) call(this.#request, isReading ? "resume" : "pause");
    this.#isReading = isReading;
  }

  #receiveEnd() {
    if (this.#hasBody) stopForwarding(this.#request);
    this.#hasBody = false;
    this.complete = true;
    this[LIFE].input.receiveEnd();
  }

  _fetch() {
    this.#setReading(true);
  }

  [ABANDON]() {
    this.destroy(coded(Error, "ECONNRESET", "aborted"));
  }

  _close(error, done) {
    if (!this.readableEnded || !this.complete) {
      this.aborted = true;
      this.emit("aborted");
      call(this.#response, "destroy");
    }
    if (error) this[LIFE].tick("closing", () => done(this.listenerCount("error") ? error : null));
    else done(null);
  }
}
makeReadable(IncomingMessage);
unsupportedMembers(
  IncomingMessage.prototype,
  "request.",
  "connection rawHeaders setTimeout trailers",
);

class ServerResponse extends EventEmitter {
  statusCode = 200;
  statusMessage = undefined;
  headersSent = false;
  writableEnded = false;
  writableFinished = false;
  writableNeedDrain = false;
  destroyed = false;
  closed = false;
  #response;

  constructor(response, request) {
    super();
    define(this, FIELDS, new Map());
    this.#response = response;
    this.req = request;
  }

  get finished() {
    return this.writableEnded;
  }

  get writable() {
    return true; // as in Node, whatever has happened
  }

  // A response that is not ended at once may outlast its client.
  [AWAIT_END]() {
    if (this.writableEnded) return;
    forward(this.#response, "close", stepName(this, "close", "response close"), () => {
      stopForwarding(this.#response);
      if (this.writableEnded) return;
      this.req[ABANDON]();
      this.#emitClose();
    });
  }

  #emitClose() {
    this.destroyed = this.closed = true;
    this.emit("close");
  }

  writeHead(status, ...rest) {
    checkOpenHead(this, "write");
    if (typeof rest[0] === "string") this.statusMessage = rest[0];
    const given = (typeof rest[0] === "string" ? rest[1] : (rest[1] ?? rest[0])) ?? {};
    const fields = Array.isArray(given) && !Array.isArray(given[0]) ? given : pairsOf(given).flat();
    for (let at = 0; at < fields.length; at += 2) this.removeHeader(fields[at]);
    for (let at = 0; at < fields.length; at += 2) this.appendHeader(fields[at], fields[at + 1]);
    this.statusCode = status;
    this.#fixHead();
    // The head is final now, and the body's length is not known yet.
    if (!this.hasHeader("content-length") && !this.hasHeader("transfer-encoding")) {
      call(this.#response, "set_header", "transfer-encoding", "chunked");
    }
    return this;
  }

  #fixHead() {
    if (this.headersSent) return;
    const status = this.statusCode | 0;
    if (status < 100 || status > 999) {
      const message = `Invalid status code: ${this.statusCode}`;
      throw coded(RangeError, "ERR_HTTP_INVALID_STATUS_CODE", message);
    }
    if (status !== 200) set(this.#response, "status_code", status);
    if (this.statusMessage) set(this.#response, "status_message", `${this.statusMessage}`);
    else this.statusMessage = http.STATUS_CODES[status] ?? "unknown";
    for (const [name, value] of this[FIELDS].values()) {
      const texts = Array.isArray(value) ? value.map(String) : `${value}`;
      call(this.#response, "set_header", name, texts);
    }
    this.headersSent = true;
  }

  #refuseLateWrite(callback) {
    const error = afterEnd();
    tickFor(this, "error", () => {
      callback?.(error);
      if (!this.destroyed) this.emit("error", error);
    });
  }

  write(...args) {
    const [data, encoding, callback] = writeArguments(args);
    const bytes = chunkOf(data, encoding);
    if (this.writableEnded) {
      this.#refuseLateWrite(callback);
      return false;
    }
    this.#fixHead();
    const hasRoom = call(this.#response, "write", bytes);
    if (!hasRoom && !this.closed && !this.writableNeedDrain) {
      this.writableNeedDrain = true;
      const drain = () => {
        this.writableNeedDrain = false;
        this.emit("drain");
      };
      const model = stepName(this, "drain", "response drain");
      call(this.#response, "once", "drain", named(model, inContext(drain)));
    }
    if (callback) nextTick(callback, null);
    return hasRoom;
  }

  end(...args) {
    const [data, encoding, callback] = writeArguments(args);
    if (this.writableEnded) {
      if (data) this.#refuseLateWrite(callback);
      else if (callback) this.writableFinished ? nextTick(callback) : this.once("finish", callback);
      return this;
    }
    const bytes = data ? chunkOf(data, encoding) : null;
    this.#fixHead();
    this.writableEnded = true;
    if (!this.closed) tickFor(this, "finish", () => this.#finish(callback));
    call(this.#response, "end", bytes);
    return this;
  }

  // What nobody has begun to read of the request is thrown away, so that it ends too.
  #finish(callback) {
    this.writableFinished = true;
    callback?.(null);
    if (this.req.readableFlowing === null) this.req.resume().read(0);
    tickFor(this, "close", () => this.#emitClose());
    this.emit("finish");
  }

  destroy() {
    this.destroyed = true;
    this[AWAIT_END]();
    call(this.#response, "destroy");
    return this;
  }
}
giveHeaders(ServerResponse);
unsupportedMembers(
  ServerResponse.prototype,
  "response.",
  "addTrailers cork sendDate setTimeout socket writeContinue writeEarlyHints",
);

const LIMITS = {
  headersTimeout: "headers_timeout",
  keepAliveTimeout: "keep_alive_timeout",
  maxHeaderSize: "max_header_bytes",
};
const LACKING_OPTIONS = `IncomingMessage ServerResponse connectionsCheckingInterval highWaterMark
  insecureHTTPParser joinDuplicateHeaders keepAlive rejectNonStandardBodyWrites requestTimeout
  shouldUpgradeCallback uniqueHeaders`;
const LACKING_EVENTS = /^(check(Continue|Expectation)|clientError|connect(ion)?|timeout|upgrade)$/;

class Server extends Listener {
  constructor(...args) {
    super();
    if (typeof args.at(-1) === "function") this.on("request", args.pop());
    const options = checkType(args[0] ?? {}, "object", "options");
    refuseOptions("http.createServer", options, `${LACKING_OPTIONS} requireHostHeader`, {
      requireHostHeader: true,
    });
    for (const name of Object.keys(LIMITS)) this[name] = options[name];
  }

  [WATCHED](event, listener) {
    if (!listener || !LACKING_EVENTS.test(String(event))) return;
    this.off(event, listener);
    throw unsupported(`The '${event}' event`);
  }

  [OPEN](host, port, reusePort) {
    refuseOptions(
      "an HTTP server",
      { reusePort, maxConnections: this.maxConnections },
      "maxConnections reusePort",
    );
    const serve = inContext((request, response) => {
      const message = new IncomingMessage(request, response);
      const answer = new ServerResponse(response, message);
      try {
        message[ANNOUNCE](() => this.emit("request", message, answer));
      } finally {
        answer[AWAIT_END]();
      }
    });
    const limits = Object.entries(LIMITS).map(([name, keyword]) => [
      keyword,
      this[name] === 0 ? Infinity : this[name],
    ]);
    const handler = named(stepName(this, "request", "request"), serve);
    const options = keywords(Object.fromEntries(limits));
    const server = call(get(loop, "http"), "listen", handler, host, port, options);
    forward(server, "close", stepName(this, "close", "server close"), () => this.emit("close"));
    return server;
  }

  [STOP](wasListening) {
    if (!wasListening) tickFor(this, "close", () => this.emit("close"));
  }

  closeAllConnections() {
    if (this[LISTENER]) call(this[LISTENER], "close_all_connections");
  }
}
unsupportedMembers(
  Server.prototype,
  "server.",
  "closeIdleConnections requestTimeout setTimeout timeout",
);

const http = withNamedGaps("http", { Server, createServer: (...args) => new Server(...args) });
for (const name of ["get", "request"]) {
  http[name] = (...args) =>
    require("./http-client")
      .callsFor("http:")
      [name](...args);
}
defineLazily(http, "STATUS_CODES", () => call(helpers, "status_phrases"));

module.exports = { http };
