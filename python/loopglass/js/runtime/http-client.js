// Node's `http.request` and `http.get`, and those of `https`.
//
// A request has a socket of its own. Where that can't serve, for HTTPS or a simulation's routes,
// `fetch` carries the request whole.

const { checkType, coded, refuseOptions } = require("./arguments");
const { call, helpers, named } = require("./bridge");
const { Buffer } = require("./buffer");
const { WATCHED, stepName } = require("./emitter");
const { define, settings, unsupported, unsupportedMembers } = require("./host");
const { FIELDS, checkToken, giveHeaders } = require("./http-headers");
const { net } = require("./net");
const { pythonPart } = require("./pool");
const { LIFE, Stream, destroyOnAbort, tickFor } = require("./stream-base");
const { Input, makeReadable } = require("./stream-input");
const { Output, makeWritable, writeArguments } = require("./stream-output");
const { timers } = require("./timers");

const PORTS = { "http:": 80, "https:": 443 };
const WITHOUT_BODY = /^(GET|HEAD|DELETE|OPTIONS|TRACE)$/; // unless the program writes one
const LACKING_OPTIONS = `agent ca cert checkServerIdentity createConnection defaultPort family hints
  insecureHTTPParser joinDuplicateHeaders key localAddress localPort lookup maxHeaderSize pfx
  servername setDefaultHeaders setHost socketPath uniqueHeaders`;
const LACKING_EVENTS = /^(connect|continue|information|socket|upgrade)$/;

const hasFraming = ({ headers, statusCode }) =>
  headers["content-length"] ||
  headers["transfer-encoding"] ||
  statusCode === 204 ||
  statusCode === 304;
const reset = (message) => coded(Error, "ECONNRESET", message);

class IncomingMessage extends Stream {
  complete = false;
  aborted = false;
  headers = {};
  #request;
  #socket;

  constructor(request, socket, [statusCode, statusMessage, httpVersion, rawHeaders]) {
    super();
    Object.assign(this, { statusCode, statusMessage, httpVersion, rawHeaders, req: request });
    this.#request = request;
    this.#socket = socket;
    this[LIFE].input = new Input(this[LIFE], {});
    for (let at = 0; at < rawHeaders.length; at += 2) {
      const [name, value] = [rawHeaders[at].toLowerCase(), rawHeaders[at + 1]];
      const earlier = Object.hasOwn(this.headers, name) ? [this.headers[name]].flat() : [];
      this.headers[name] =
        name === "set-cookie" ? [...earlier, value] : [...earlier, value].join(", ");
    }
  }

  _fetch() {
    this.#socket?.resume();
  }

  _close(error, done) {
    if (!this.complete || !this.readableEnded) {
      this.aborted = true;
      this.emit("aborted");
      this.#request.destroy();
    }
    this[LIFE].tick("closing", () => done(this.listenerCount("error") ? error : null));
  }
}
makeReadable(IncomingMessage);
unsupportedMembers(IncomingMessage.prototype, "response.", "connection setTimeout socket trailers");

// From `(url, options)`, of which either may be missing.
function optionsFrom(protocol, args) {
  const hasUrl = typeof args[0] === "string" || args[0]?.searchParams;
  const url = hasUrl ? new URL(args.shift()) : null;
  const auth = url?.username ? decodeURIComponent(`${url.username}:${url.password}`) : undefined;
  const ofUrl = url && {
    protocol: url.protocol,
    hostname: url.hostname,
    port: url.port,
    path: url.pathname + url.search,
    auth,
  };
  const options = { protocol, ...ofUrl, ...args[0] };
  refuseOptions("http.request", options, LACKING_OPTIONS, {
    setDefaultHeaders: true,
    setHost: true,
  });
  if (options.rejectUnauthorized === false) throw unsupported("The option 'rejectUnauthorized'");
  if (Array.isArray(options.headers)) throw unsupported("An array as the option 'headers'");
  if (options.protocol !== protocol) {
    const message = `Protocol "${options.protocol}" not supported. Expected "${protocol}"`;
    throw coded(TypeError, "ERR_INVALID_PROTOCOL", message);
  }
  if (/[^\x21-\xff]/.test(options.path ?? "")) {
    throw coded(
      TypeError,
      "ERR_UNESCAPED_CHARACTERS",
      "Request path contains unescaped characters",
    );
  }
  return options;
}

class ClientRequest extends Stream {
  headersSent = false;
  res = null;
  #origin;
  #connection; // what Node would ask for
  #socket = null;
  #head = null; // until it has been sent
  #isChunked = false;
  #body = []; // for `fetch`
  #fetching = new AbortController();
  #idleTimer = null;

  constructor(protocol, ...args) {
    super({ autoDestroy: false });
    define(this, FIELDS, new Map());
    if (typeof args.at(-1) === "function") this.once("response", args.pop());
    const { agent, method, path, hostname, host, port, headers, auth, signal, timeout } =
      optionsFrom(protocol, args);
    Object.assign(this, {
      protocol,
      method: checkToken(method || "GET", "Method").toUpperCase(),
      path: path || "/",
    });
    this.host = checkType(hostname || host || "localhost", "string", "options.host").replace(
      /^\[(.*)\]$/,
      "$1",
    );
    const number = Number(port || PORTS[protocol]);
    const authority =
      (this.host.includes(":") ? `[${this.host}]` : this.host) +
      (number === PORTS[protocol] ? "" : `:${number}`);
    this.#connection = agent === false ? "close" : "keep-alive";
    this.#origin = `${protocol}//${authority}`;
    for (const [name, value] of Object.entries(headers ?? {})) this.setHeader(name, value);
    if (!this.hasHeader("host")) this.setHeader("Host", authority);
    if (auth && !this.hasHeader("authorization"))
      this.setHeader("Authorization", `Basic ${Buffer.from(auth).toBase64()}`);
    this[LIFE].output = new Output(this[LIFE], {});
    const hasRoutes = settings.isSimulated && call(helpers, "has_routes");
    if (protocol === "http:" && !hasRoutes) this.#connect(number);
    if (timeout) this.setTimeout(timeout);
    destroyOnAbort(this, signal);
  }

  [WATCHED](event, listener) {
    if (!listener || !LACKING_EVENTS.test(String(event))) return;
    this.off(event, listener);
    throw unsupported(`A request's '${event}' event`);
  }

  #connect(port) {
    const reader = pythonPart("responses", "ResponseReader");
    const receive = (bytes) => {
      this.#idleTimer?.refresh();
      for (const [kind, ...details] of call(reader, "feed", bytes)) this.#hear(kind, details);
    };
    this.#socket = net.connect({ host: this.host, port });
    this.#socket.on("data", named(stepName(this, "response", "http response"), receive));
    this.#socket.on("error", (error) => this.res?.complete || this.destroy(error));
    this.#socket.on("end", () => this.#hangUp());
  }

  // A body with no stated length ends with the connection.
  #hangUp() {
    if (this.res && !hasFraming(this.res)) this.#hear("end");
    else if (!this.res?.complete) this.destroy();
  }

  #hear(kind, details) {
    if (this.destroyed || this.res?.complete) return;
    if (kind === "head") {
      this.res = new IncomingMessage(this, this.#socket, details);
      // Where Node can't keep the socket, the request closes only once the socket has.
      const isKept = hasFraming(this.res) && !/close/i.test(this.res.headers.connection);
      const close = named("request close", () => this.destroy());
      this.res.on("end", () => (isKept ? close() : timers.setImmediate(close)));
      if (!this.emit("response", this.res)) this.res.resume();
      if (this.method === "HEAD") this.#hear("end");
    } else if (kind === "data") {
      if (!this.res[LIFE].input.receive(details[0])) this.#socket?.pause();
    } else if (kind === "end") {
      this.res.complete = true;
      this.res[LIFE].input.receiveEnd();
    } else {
      this.destroy(coded(Error, "HPE_INVALID_CONSTANT", `Parse Error: ${details[0]}`));
    }
  }

  async #fetchWhole() {
    const fields = this.#fields().filter(
      ([name]) => !/^(host|connection|content-length|transfer-encoding)$/i.test(name),
    );
    const headers = this.hasHeader("accept-encoding")
      ? fields
      : [...fields, ["accept-encoding", "identity"]];
    const body = this.#body.length ? Buffer.concat(this.#body) : undefined;
    const options = {
      method: this.method,
      headers,
      body,
      redirect: "manual",
      signal: this.#fetching.signal,
    };
    const answer = await require("./fetch").fetch(this.#origin + this.path, options);
    const bytes = Buffer.from(await answer.arrayBuffer());
    // The body has been decompressed, so the field that says how no longer holds.
    const raw = Array.from(answer.headers)
      .filter(([name]) => name !== "content-encoding")
      .flat();
    return [["head", [answer.status, answer.statusText, "1.1", raw]], ["data", [bytes]], ["end"]];
  }

  #fields() {
    return Array.from(this[FIELDS].values()).flatMap(([name, value]) =>
      [value].flat().map((one) => [name, `${one}`]),
    );
  }

  // `length` is that of the whole body, where it is known.
  #fixHead(length) {
    if (this.headersSent) return;
    const fields = this.#fields();
    if (!this.hasHeader("connection")) fields.push(["Connection", this.#connection]);
    const isFramed = this.hasHeader("content-length") || this.hasHeader("transfer-encoding");
    if (!isFramed && !(length === 0 && WITHOUT_BODY.test(this.method))) {
      fields.push(
        length === undefined ? ["Transfer-Encoding", "chunked"] : ["Content-Length", length],
      );
    }
    this.#isChunked = fields.some((field) => /^transfer-encoding,.*chunked/i.test(field));
    const lines = [
      `${this.method} ${this.path} HTTP/1.1`,
      ...fields.map((field) => field.join(": ")),
    ];
    this.#head = Buffer.from(`${lines.join("\r\n")}\r\n\r\n`, "latin1");
    this.headersSent = true;
  }

  #put(parts, done) {
    const bytes = Buffer.concat([this.#head ?? "", ...parts].map((part) => Buffer.from(part)));
    this.#head = null;
    this.#idleTimer?.refresh();
    this.#socket.write(bytes, (error) => error || done()); // An error reaches the socket's listener.
  }

  _send(bytes, done) {
    if (this.#socket) {
      const isFramed = this.#isChunked && bytes.length;
      this.#put(isFramed ? [`${bytes.length.toString(16)}\r\n`, bytes, "\r\n"] : [bytes], done);
    } else {
      if (bytes.length) this.#body.push(bytes);
      done();
    }
  }

  _shut(done) {
    if (this.#socket) return this.#put(this.#isChunked ? ["0\r\n\r\n"] : [], done);
    // In a tick, so that what a listener throws is an uncaught exception, as with a socket.
    const deliver = (notes) =>
      tickFor(this, "response", () => notes.map((note) => this.#hear(...note)));
    this.#fetchWhole().then(deliver, (error) => this.destroy(error.cause ?? error));
    return done();
  }

  _close(error, done) {
    this.#idleTimer?.close();
    this.#socket?.destroy();
    this.#fetching.abort();
    if (this.res && !this.res.complete) this.res.destroy(reset("aborted"));
    done(error ?? (this.res ? null : reset("socket hang up")));
  }

  setTimeout(ms, callback) {
    if (callback) this.once("timeout", callback);
    this.#idleTimer?.close();
    const expire = named(
      stepName(this, "timeout", "request timeout"),
      () => void this.emit("timeout"),
    );
    this.#idleTimer = checkType(ms, "number", "msecs")
      ? timers.setTimeout(expire, ms).unref()
      : null;
    return this;
  }

  abort() {
    this.aborted = true;
    tickFor(this, "abort", () => this.emit("abort"));
    this.destroy();
  }

  // The head is final from the first write on.
  static {
    const { write, end } = makeWritable(ClientRequest).prototype;
    ClientRequest.prototype.write = function (...args) {
      this.#fixHead();
      return write.apply(this, args);
    };
    ClientRequest.prototype.end = function (...args) {
      const [data, encoding] = writeArguments(args);
      this.#fixHead(data ? Buffer.byteLength(data, encoding) : 0);
      return end.apply(this, args);
    };
  }
}
giveHeaders(ClientRequest);
unsupportedMembers(ClientRequest.prototype, "request.", "reusedSocket setNoDelay socket");

const callsFor = (protocol) => ({
  get: (...args) => new ClientRequest(protocol, ...args).end(),
  request: (...args) => new ClientRequest(protocol, ...args),
});

module.exports = { callsFor };
