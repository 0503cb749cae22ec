// Node's `net`. The package's sockets and servers carry the bytes; their lives are Node's.

const { checkSignal, checkType, coded, refuseOptions, wrongValue } = require("./arguments");
const { native } = require("./boot");
const { call, get, handleOf, keywords, loop, named, receive } = require("./bridge");
const { EventEmitter, WATCHED, stepName } = require("./emitter");
const { settings, unsupported, withNamedGaps } = require("./host");
const { inContext } = require("./jobs");
const { accessor } = require("./members");
const { LIFE, Stream, destroyOnAbort, forward, stopForwarding, tickFor } = require("./stream-base");
const { Input, makeReadable } = require("./stream-input");
const { Output, makeWritable, writeArguments } = require("./stream-output");
const { nextTick, timers } = require("./timers");
const { nameOf } = require("./values");

const ATTACH = Symbol("attach");
const OPEN = Symbol("open");
const STOP = Symbol("stop");
const LISTENER = Symbol("listener");
const LOOPBACK = "127.0.0.1"; // unlike in Node, a server's default host too
// The package's socket is never to end its side by itself.
const HALF_OPEN = keywords({ allow_half_open: true });
const EVENTS = ["connect", "data", "end", "drain", "error", "close"]; // as in _sockets.py
const KEEP_ALIVE = "keepAlive keepAliveInitialDelay blockList";

// From `(port, host, callback)` or `(options, callback)`.
function addressIn(args) {
  const callback = typeof args.at(-1) === "function" ? args.pop() : null;
  const [first, second] = args;
  const host = typeof second === "string" ? second : undefined;
  const options = Object(first) === first ? { ...first } : { port: first, host };
  if (options.path || (typeof first === "string" && !(Number(first) >= 0))) {
    throw unsupported("A socket with a path");
  }
  const port = Number(options.port ?? 0);
  if (!(Number.isInteger(port) && port >= 0 && port <= 65535)) {
    const message = `Port should be >= 0 and < 65536. Received ${options.port}.`;
    throw coded(RangeError, "ERR_SOCKET_BAD_PORT", message);
  }
  return [{ ...options, port }, callback];
}

const described = ([address, port]) => ({
  address,
  family: address.includes(":") ? "IPv6" : "IPv4",
  port,
});

// Words an error of the package's as Node would.
function socketError(error, syscall, { host, port } = {}) {
  if (!error.errno) return error;
  const words = syscall === "listen" ? error.message.replace(/, '.*/, "") : error.code;
  delete error.path;
  error.message = `${syscall} ${words}${host ? ` ${host}:${port}` : ""}`;
  return Object.assign(error, { syscall }, host && { address: host, port });
}

// Node learns of a shutdown after the poll phase, and of the nearest queues this one is next.
const afterPoll = (name, action) => timers.setImmediate(named(name, action));

class Socket extends Stream {
  connecting = false;
  bytesRead = 0;
  bytesWritten = 0;
  #handle = null;
  #addresses = {};
  #target;
  #isHeld = true; // by `ref`
  #isReading = true;
  #isHandleClosed = false;
  #whenClosed = null;
  #whenConnected = null;
  #whenSent = null;
  #released = null;
  #idleTimer = null;

  constructor(options = {}) {
    super({ emitClose: false });
    refuseOptions("a socket", options, `${KEEP_ALIVE} fd objectMode onread`, {
      keepAliveInitialDelay: 0,
    });
    const { highWaterMark, readableHighWaterMark, writableHighWaterMark, encoding } = options;
    const life = this[LIFE];
    life.input = new Input(life, {
      highWaterMark: highWaterMark ?? readableHighWaterMark,
      encoding,
    });
    life.output = new Output(life, { highWaterMark: highWaterMark ?? writableHighWaterMark });
    this.allowHalfOpen = Boolean(options.allowHalfOpen);
    destroyOnAbort(this, options.signal);
  }

  connect(...args) {
    const [options, callback] = addressIn(args);
    refuseOptions("net.connect", options, "family hints localAddress localPort lookup");
    if (this.#handle) throw unsupported("Connecting a socket for a second time");
    if (this.destroyed) return this;
    if (callback) this.once("connect", callback);
    const { host, port } = options;
    this.#target = { host: host || LOOPBACK, port };
    this.connecting = true;
    this[ATTACH](call(get(loop, "net"), "create_connection", this.#target.host, port, HALF_OPEN));
    return this;
  }

  // `released` is called when the socket is destroyed.
  [ATTACH](handle, released = null) {
    this.#handle = handle;
    this.#released = released;
    const hear = inContext((event, heard) => this.#heard(event, heard));
    const names = settings.records ? EVENTS.map((event) => this.#nameOfSteps(event)) : [];
    native.watchSocket(handleOf(handle), hear, ...names);
    if (!this.#isHeld) this.unref();
    if (this.connecting) return;
    this.#noteAddresses();
    if (this.isPaused()) this.#setReading(false);
    else this.read(0);
  }

  // In a trace, the steps for each event are named after its first listener.
  [WATCHED](event) {
    if (!settings.records || !this.#handle || this.#isHandleClosed || !EVENTS.includes(event))
      return;
    native.nameSteps(handleOf(this.#handle), event, this.#nameOfSteps(event));
  }

  #nameOfSteps(event) {
    const model = stepName(this, event, `socket ${event}`);
    return typeof model === "string" ? model : nameOf(model);
  }

  #heard(event, heard) {
    const { input } = this[LIFE];
    if (event === "data") {
      this.bytesRead += heard.length;
      this.#idleTimer?.refresh();
      if (!input.receive(heard, true)) this.#setReading(false);
    } else if (event === "connect") {
      this.connecting = false;
      this.#noteAddresses();
      this.#idleTimer?.refresh();
      this.emit("connect");
      this.emit("ready");
      if (!this.isPaused()) input.read(0);
    } else if (event === "end") {
      input.receiveEnd();
      input.read(0);
    } else if (event === "drain") {
      this.#answer(null);
    } else if (event === "close") {
      this.#isHandleClosed = true;
      stopForwarding(this.#handle);
      this.#whenClosed?.();
    } else if (this.connecting) {
      this.destroy(socketError(heard, "connect", this.#target));
    } else if (this.#whenSent) {
      this.#answer(socketError(heard, "write"));
    } else {
      this.destroy(socketError(heard, "read"));
    }
  }

  #noteAddresses() {
    const [local, remote] = ["local", "remote"].map((end) => get(this.#handle, `${end}_address`));
    this.#addresses = { local: local && described(local), remote: remote && described(remote) };
  }

  #answer(error) {
    const done = this.#whenSent;
    this.#whenSent = null;
    done?.(error);
  }

  // What waits for the connection takes its place among the listeners, as in Node.
  #onceConnected(action, cancel = null) {
    this.#whenConnected = cancel;
    this.once("connect", () => {
      this.#whenConnected = null;
      action();
    });
  }

  #setReading(isReading) {
    if (this.#handle && isReading !== this.#isReading) {
      call(this.#handle, isReading ? "resume" : "pause");
      this.#isReading = isReading;
    }
  }

  _fetch() {
    this.#setReading(true);
  }

  _send(bytes, done) {
    if (this.connecting) return this.#onceConnected(() => this._send(bytes, done), done);
    if (!this.#handle || this.destroyed)
      return done(coded(Error, "ERR_SOCKET_CLOSED", "Socket is closed"));
    this.bytesWritten += bytes.length;
    this.#idleTimer?.refresh();
    if (receive(native.sendBytes(handleOf(this.#handle), bytes.toBase64()))) return done(null);
    this.#whenSent = done;
    return undefined;
  }

  _shut(done) {
    if (this.connecting) return this.#onceConnected(() => this._shut(done));
    if (!this.#handle || this.destroyed) return done();
    call(this.#handle, "end");
    call(this.#handle, "flush");
    return afterPoll("socket shutdown", done);
  }

  _close(error, done) {
    const closed = (...hadError) => {
      const early = "Socket closed before the connection was established";
      this.#whenConnected?.(coded(Error, "ERR_SOCKET_CLOSED_BEFORE_CONNECTION", early));
      this.#answer(coded(Error, "ECANCELED", "write ECANCELED", { syscall: "write" }));
      this.emit("close", ...hadError);
    };
    this.connecting = false;
    this.#idleTimer?.close();
    this.#whenClosed = () => closed(error !== null);
    // The package closes its socket once both sides have ended, even if there is more to read.
    if (this.#isHandleClosed) afterPoll(stepName(this, "close", "socket close"), this.#whenClosed);
    else if (this.#handle) call(this.#handle, "destroy");
    done(error);
    if (!this.#handle) tickFor(this, "close", closed);
    this.#released?.();
  }

  setTimeout(ms, callback) {
    if (!(checkType(ms, "number", "msecs") >= 0)) throw wrongValue("msecs", ms);
    if (this.destroyed) return this;
    this.timeout = ms;
    this.#idleTimer?.close();
    const expire = named(callback ?? "socket timeout", () => void this.emit("timeout"));
    this.#idleTimer = ms ? timers.setTimeout(expire, ms).unref() : null;
    return callback ? this[ms ? "once" : "off"]("timeout", callback) : this;
  }

  // The package's sockets never delay a write, so there is nothing to turn off.
  setNoDelay(noDelay = true) {
    if (!noDelay) throw unsupported("socket.setNoDelay(false)");
    return this;
  }

  destroySoon() {
    if (this.writable) this.end();
    if (this.writableFinished) this.destroy();
    else this.once("finish", () => this.destroy());
  }

  ref() {
    this.#isHeld = true;
    if (this.#handle) call(this.#handle, "ref");
    return this;
  }

  unref() {
    this.#isHeld = false;
    if (this.#handle) call(this.#handle, "unref");
    return this;
  }

  address() {
    return { ...this.#addresses.local };
  }

  get pending() {
    return !this.#handle || this.destroyed || this.connecting;
  }

  get readyState() {
    if (this.connecting) return "opening";
    if (this.readable) return this.writable ? "open" : "readOnly";
    return this.writable ? "writeOnly" : "closed";
  }

  static {
    for (const end of ["local", "remote"]) {
      for (const part of ["Address", "Family", "Port"]) {
        accessor(Socket, end + part, (socket) => socket.#addresses[end]?.[part.toLowerCase()]);
      }
    }
  }
}
makeWritable(makeReadable(Socket));

// A socket that has ended only because its peer did says so.
const { write } = Socket.prototype;
Socket.prototype.write = function (...args) {
  if (this.allowHalfOpen || !this.readableEnded || !this.writableEnded)
    return write.apply(this, args);
  const error = coded(Error, "EPIPE", "This socket has been ended by the other party");
  const callback = writeArguments(args)[2];
  if (callback) nextTick(callback, error);
  this.destroy(error);
  return false;
};

// What TCP and HTTP servers share. A subclass has `[OPEN](host, port, reusePort)`, which gives
// the package's server, and `[STOP]()`, which sees to it that "close" is emitted.
class Listener extends EventEmitter {
  #attempt = null;
  #isHeld = true;
  #isListening = false;

  get listening() {
    return this.#isListening;
  }

  listen(...args) {
    const [options, callback] = addressIn(args);
    options.backlog ??= args.slice(1).find(Number.isInteger);
    refuseOptions("server.listen", options, "backlog fd handle ipv6Only readableAll writableAll");
    if (this.#isListening) {
      const message = "Listen method has been called more than once without closing.";
      throw coded(Error, "ERR_SERVER_ALREADY_LISTEN", message);
    }
    if (callback) this.once("listening", callback);
    const { host, port, reusePort = false, signal } = options;
    if (checkSignal(signal)?.aborted) nextTick(() => this.close());
    else signal?.addEventListener("abort", () => this.close());
    const attempt = named("listen", () => {
      if (this.#attempt === attempt) this.#bind(host || LOOPBACK, port, reusePort);
    });
    this.#attempt = attempt;
    // Node looks a host up first, which takes a tick even for an address.
    if (host) nextTick(attempt);
    else attempt();
    return this;
  }

  #bind(host, port, reusePort) {
    try {
      Object.defineProperty(this, LISTENER, {
        value: this[OPEN](host, port, reusePort),
        configurable: true,
      });
    } catch (error) {
      tickFor(this, "error", () =>
        this.emit("error", socketError(error, "listen", { host, port })),
      );
      return;
    }
    forward(this[LISTENER], "error", "server error", (error) =>
      this.emit("error", socketError(error, "accept")),
    );
    this.#isListening = true;
    if (!this.#isHeld) this.unref();
    tickFor(this, "listening", () => this.#isListening && this.emit("listening"));
  }

  address() {
    if (!this.#isListening) return null;
    return described([get(this[LISTENER], "host"), get(this[LISTENER], "port")]);
  }

  close(callback) {
    const wasListening = this.#isListening;
    const notRunning = () =>
      callback(coded(Error, "ERR_SERVER_NOT_RUNNING", "Server is not running."));
    if (typeof callback === "function") this.once("close", wasListening ? callback : notRunning);
    this.#attempt = null;
    this.#isListening = false;
    if (wasListening) call(this[LISTENER], "close");
    this[STOP](wasListening);
    return this;
  }

  ref() {
    this.#isHeld = true;
    if (this.#isListening) call(this[LISTENER], "ref");
    return this;
  }

  unref() {
    this.#isHeld = false;
    if (this.#isListening) call(this[LISTENER], "unref");
    return this;
  }
}

class Server extends Listener {
  #options;
  #connections = 0;

  constructor(...args) {
    super();
    if (typeof args.at(-1) === "function") this.on("connection", args.pop());
    this.#options = checkType(args[0] ?? {}, "object", "options");
    refuseOptions("net.createServer", this.#options, KEEP_ALIVE, { keepAliveInitialDelay: 0 });
  }

  [OPEN](host, port, reusePort) {
    const accept = named(
      stepName(this, "connection", "connection"),
      inContext((handle) => this.#accept(handle)),
    );
    const options = keywords({ allow_half_open: true, reuse_port: reusePort });
    return call(get(loop, "net"), "listen", accept, host, port, options);
  }

  #accept(handle) {
    if (this.#connections >= (this.maxConnections ?? Infinity)) {
      this.emit("drop");
      call(handle, "destroy");
      return;
    }
    const { allowHalfOpen, highWaterMark, pauseOnConnect } = this.#options;
    const socket = new Socket({ allowHalfOpen, highWaterMark });
    this.#connections++;
    socket.server = this;
    if (pauseOnConnect) socket.pause();
    socket[ATTACH](handle, () => {
      this.#connections--;
      this[STOP]();
    });
    this.emit("connection", socket);
  }

  [STOP]() {
    if (!this.listening && !this.#connections) tickFor(this, "close", () => this.emit("close"));
  }

  getConnections(callback) {
    nextTick(callback, null, this.#connections);
    return this;
  }
}

function connect(...args) {
  const [options] = addressIn(args.slice());
  const socket = new Socket(options);
  if (options.timeout) socket.setTimeout(options.timeout);
  return socket.connect(...args);
}

const createServer = (...args) => new Server(...args);
const net = withNamedGaps("net", {
  Server,
  Socket,
  connect,
  createConnection: connect,
  createServer,
});

module.exports = { LISTENER, Listener, OPEN, STOP, addressIn, described, net };
