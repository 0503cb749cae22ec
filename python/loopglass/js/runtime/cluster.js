// Node's `cluster` in the primary. Each worker is one of the loop's, which runs the program again.
//
// As in Node, the primary listens and hands out connections in turn. A message in either direction
// is a list that starts with its kind. cluster-worker.js is the other half.

const { coded } = require("./arguments");
const { get } = require("./bridge");
const { Tunnels } = require("./cluster-tunnels");
const { EventEmitter } = require("./emitter");
const { settings, unsupported, withNamedGaps } = require("./host");
const { net } = require("./net");
const { process } = require("./process");
const { nextTick } = require("./timers");
const { Worker: Thread } = require("./workers");

const ports = new Map(); // SharedPorts, by what the workers asked to listen on
let lastWorkerId = 0;
let lastConnection = 0;

class SharedPort {
  #key;
  #members = []; // functions that take a connection. The first is next.
  #server = net.createServer({ allowHalfOpen: true }, (socket) => {
    this.#members.push(this.#members.shift());
    this.#members.at(-1)(socket);
  });

  constructor(key, address) {
    this.#key = key;
    this.#server.setMaxListeners(0).listen(address);
  }

  join(member, answer) {
    this.#members.push(member);
    const tellAddress = () => answer(null, this.#server.address());
    if (this.#server.listening) return tellAddress();
    return this.#server.once("listening", tellAddress).once("error", (error) => {
      ports.delete(this.#key);
      answer({ ...error, message: error.message });
    });
  }

  leave(member) {
    this.#members = this.#members.filter((one) => one !== member);
    if (this.#members.length) return;
    ports.delete(this.#key);
    this.#server.close();
  }
}

class Worker extends EventEmitter {
  id = ++lastWorkerId;
  state = "none";
  exitedAfterDisconnect = undefined;
  #thread;
  #isConnected = true;
  #signal = null;
  #signalsHeard = new Set();
  #members = new Map(); // by the port's key
  #tunnels = new Tunnels((...message) => this.#thread.postMessage(message));

  constructor(env) {
    super();
    const pid = settings.pid + this.id; // A simulated worker has none of its own.
    const start = { id: this.id, pid, env: { ...process.env, ...env }, argv: process.argv };
    this.#thread = new Thread(settings.filename, { workerData: { loopglassCluster: start } });
    const kill = (signal) => this.kill(signal);
    this.process = withNamedGaps("worker.process", {
      pid: get(this.#thread, "pid") ?? pid,
      kill,
      exitCode: null,
    });
    this.#thread.on("online", () => this.#announce("online"));
    const workerMessage = ([kind, ...details]) => this.#hear(kind, ...details);
    const workerError = (error) => require("./console").console.error(error);
    const workerExit = (code) => this.#exit(code);
    this.#thread.on("message", workerMessage).on("error", workerError).on("exit", workerExit);
  }

  #announce(event, ...args) {
    if (event !== "message")
      this.state = { disconnect: "disconnected", exit: "dead" }[event] ?? event;
    this.emit(event, ...args);
    cluster.emit(event, this, ...args);
  }

  #hear(kind, first, ...rest) {
    if (kind === "message") this.#announce("message", JSON.parse(first));
    else if (kind === "tunnel") this.#tunnels.hear(first, ...rest);
    else if (kind === "listen") this.#listen(first, ...rest);
    else if (kind === "listening") this.#announce("listening", first);
    else if (kind === "close") this.#leave(first);
    else if (kind === "signal") this.#signalsHeard[rest[0] ? "add" : "delete"](first);
    else this.#disconnected(first);
  }

  #listen(key, address) {
    const member = (socket) => {
      this.#thread.postMessage(["connection", key, ++lastConnection]);
      this.#tunnels.add(lastConnection, socket);
    };
    this.#members.set(key, member);
    if (!ports.has(key)) ports.set(key, new SharedPort(key, address));
    ports
      .get(key)
      .join(member, (...answer) => this.#thread.postMessage(["listened", key, ...answer]));
  }

  #leave(key) {
    ports.get(key)?.leave(this.#members.get(key));
    this.#members.delete(key);
  }

  #disconnected(isOnPurpose) {
    if (!this.#isConnected) return;
    this.#isConnected = false;
    this.exitedAfterDisconnect ||= isOnPurpose;
    for (const key of this.#members.keys()) this.#leave(key);
    this.#tunnels.closeAll();
    this.#announce("disconnect");
  }

  #exit(code) {
    this.#disconnected(false);
    delete cluster.workers[this.id];
    Object.assign(this.process, { exitCode: this.#signal ? null : code, signalCode: this.#signal });
    this.#announce("exit", this.process.exitCode, this.#signal);
  }

  send(message, callback) {
    if (callback && typeof callback !== "function") throw unsupported("Sending a handle");
    const error = this.#isConnected
      ? null
      : coded(Error, "ERR_IPC_CHANNEL_CLOSED", "Channel closed");
    if (!error) this.#thread.postMessage(["message", JSON.stringify(message)]);
    if (callback) nextTick(callback, error);
    else if (error) nextTick(() => this.emit("error", error));
    return !error;
  }

  kill(signal = "SIGTERM") {
    if (this.#signalsHeard.has(signal)) return this.#thread.postMessage(["signal", signal]);
    if (!/^SIG(HUP|INT|KILL|QUIT|TERM)$/.test(signal)) throw unsupported(`The signal ${signal}`);
    this.#signal ??= signal;
    return void this.#thread.terminate();
  }

  destroy(signal) {
    this.kill(signal);
  }

  disconnect() {
    this.exitedAfterDisconnect = true;
    for (const key of this.#members.keys()) this.#leave(key);
    this.#thread.postMessage(["disconnect"]);
    return this;
  }

  isConnected() {
    return this.#isConnected;
  }

  isDead() {
    return this.state === "dead";
  }
}

function fork(env) {
  const worker = new Worker(env);
  cluster.workers[worker.id] = worker;
  nextTick(() => cluster.emit("fork", worker));
  return worker;
}

function disconnect(callback = () => {}) {
  const connected = Object.values(cluster.workers).filter((worker) => worker.isConnected());
  let left = connected.length;
  for (const worker of connected)
    worker.disconnect().once("disconnect", () => --left || callback());
  if (!left) nextTick(callback);
}

const roles = { isPrimary: true, isMaster: true, isWorker: false };
const cluster = Object.assign(new EventEmitter(), roles, { Worker, disconnect, fork, workers: {} });
Object.defineProperty(cluster, "schedulingPolicy", {
  get: () => 2,
  set(policy) {
    if (policy !== 2) throw unsupported("A schedulingPolicy other than SCHED_RR");
  },
});

module.exports = withNamedGaps("cluster", Object.assign(cluster, { SCHED_NONE: 1, SCHED_RR: 2 }));
