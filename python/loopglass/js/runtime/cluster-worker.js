// Node's `cluster` in a worker. cluster.js is the other half.
//
// A server here listens on a private port, to which the primary's connections are carried.

const { call, helpers } = require("./bridge");
const { Tunnels } = require("./cluster-tunnels");
const { EventEmitter } = require("./emitter");
const { settings, unsupported, withNamedGaps } = require("./host");
const { Listener, addressIn, net } = require("./net");
const { process } = require("./process");
const { nextTick } = require("./timers");
const { workerThreads } = require("./workers");

const { parentPort, workerData } = workerThreads;
const { id, pid, env, argv } = workerData.loopglassCluster;
const post = (...message) => parentPort.postMessage(message);
const tunnels = new Tunnels(post);
const servers = new Map(); // by a key on which all workers agree
const { address: ownAddress, close, listen } = Listener.prototype;
const keyOf = (server) => Array.from(servers).find(([, one]) => one.server === server)?.[0];

Object.assign(Listener.prototype, {
  listen(...args) {
    const [{ host, port, ...options }, callback] = addressIn(args);
    if (options.exclusive)
      return listen.call(this, { host, port, ...options }, callback ?? (() => {}));
    if (callback) this.once("listening", callback);
    let index = 0;
    while (servers.has(`${host} ${port} ${index}`)) index++;
    servers.set(`${host} ${port} ${index}`, { server: this, host, options });
    post("listen", keyOf(this), { host, port });
    return this;
  },
  address() {
    return servers.get(keyOf(this))?.address ?? ownAddress.call(this);
  },
  close(callback) {
    const key = keyOf(this);
    if (servers.delete(key)) post("close", key);
    return close.call(this, callback);
  },
});

function listened(key, error, address) {
  if (!servers.has(key)) return;
  const { server, host, options } = Object.assign(servers.get(key), { address });
  if (error) {
    servers.delete(key);
    server.emit("error", Object.assign(new Error(), error));
    return;
  }
  const told = {
    addressType: address.family === "IPv6" ? 6 : 4,
    address: host ?? null,
    port: address.port,
  };
  listen.call(server, { ...options, port: 0 }, () => post("listening", { ...told, fd: undefined }));
}

function connection(key, number) {
  const port = servers.has(key) && ownAddress.call(servers.get(key).server)?.port;
  if (port) tunnels.add(number, net.connect({ port, allowHalfOpen: true }));
  else post("tunnel", number, "error");
}

function send(message, callback) {
  if (callback && typeof callback !== "function") throw unsupported("Sending a handle");
  if (process.connected) post("message", JSON.stringify(message));
  else throw Object.assign(new Error("Channel closed"), { code: "ERR_IPC_CHANNEL_CLOSED" });
  if (callback) nextTick(callback, null);
  return true;
}

function hangUp() {
  if (!process.connected) return;
  process.connected = false;
  post("disconnect", worker.exitedAfterDisconnect ?? false);
  parentPort.close();
  nextTick(() => {
    worker.emit("disconnect");
    process.emit("disconnect");
    if (!worker.exitedAfterDisconnect) process.exit(0);
  });
}

// The channel stays open until the servers have finished with their clients.
function disconnect() {
  worker.exitedAfterDisconnect = true;
  let left = servers.size;
  for (const { server } of servers.values()) server.close(() => --left || hangUp());
  if (!left) hangUp();
  return worker;
}

const HANDLERS = {
  connection,
  disconnect,
  listened,
  message(text) {
    const message = JSON.parse(text);
    worker.emit("message", message);
    process.emit("message", message);
  },
  signal: (name) => process.emit(name, name),
  tunnel: (...details) => tunnels.hear(...details),
};

function kill() {
  worker.once("disconnect", () => process.exit(0));
  disconnect();
}

const worker = Object.assign(new EventEmitter(), {
  id,
  process,
  send,
  disconnect,
  kill,
  destroy: kill,
});
worker.isConnected = () => process.connected;

call(helpers, "print_directly");
Object.assign(workerThreads, {
  isMainThread: true,
  parentPort: null,
  threadId: 0,
  workerData: null,
});
Object.assign(
  process,
  { argv, connected: true, disconnect: hangUp, send },
  settings.isSimulated && { pid },
);
Object.assign(process.env, env);
parentPort.on("message", function primaryMessage([kind, ...details]) {
  HANDLERS[kind](...details);
});
const isSignal = (event) => /^SIG[A-Z\d]+$/.test(String(event));
process.on("newListener", (event) => isSignal(event) && post("signal", event, true));
process.on(
  "removeListener",
  (event) => isSignal(event) && post("signal", event, process.listenerCount(event) > 0),
);

const roles = { isPrimary: false, isMaster: false, isWorker: true };

module.exports = withNamedGaps("cluster", Object.assign(new EventEmitter(), roles, { worker }));
