// `Worker` on both hosts, and Node's `worker_threads`: fronts on `loop.Worker`.

const { adopt, call, get, helpers, loop, named } = require("./bridge");
const { pack, unpack } = require("./clone");
const { Event, EventTarget, defineHandlers } = require("./events");
const { passThrough } = require("./fronts");
const { isNode, settings, withNamedGaps } = require("./host");
const { Relay } = require("./relay");

function spawn(script, { workerData, eval: isCode = false, type } = {}) {
  const blob = script?.protocol === "blob:" || /^blob:/.test(script);
  const text = blob ? require("./url").textAt(`${script}`) : `${script}`;
  const file = script?.protocol === "file:" ? decodeURIComponent(script.pathname) : text;
  return call(helpers, "spawn", file, isCode || blob, type === "module" || null, pack(workerData));
}

class NodeEndpoint extends Relay {
  static relayed = ["error", "exit", "message"];

  relay(event, heard) {
    this.emit(event, event === "message" ? unpack(heard) : heard);
  }

  postMessage(value, transfer) {
    call(this, "post_message", pack(value, transfer));
  }
}
passThrough(NodeEndpoint, { methods: "ref unref" });

class NodeWorker extends NodeEndpoint {
  static missing = ["online"];

  constructor(script, options) {
    super();
    adopt(this, spawn(script, options));
  }
}
passThrough(NodeWorker, { methods: "terminate" });

class ParentPort extends NodeEndpoint {
  static relayed = ["message"];
}
passThrough(ParentPort, { methods: "close" });

// A page's worker, or the page as its worker sees it.
class PageEndpoint extends EventTarget {
  #other;
  #heard = new Set();

  constructor(other) {
    super();
    this.#other = other;
  }

  addEventListener(type, listener, options) {
    super.addEventListener(type, listener, options);
    if (this.#heard.has(type) || !listener || !/^(message|error)$/.test(type)) return;
    this.#heard.add(type);
    const dispatch = (heard) => {
      const details = type === "error" ? { message: `Uncaught ${heard}` } : { data: unpack(heard) };
      this.dispatchEvent(Object.assign(new Event(type), details));
    };
    call(this.#other, "on", type, named(listener, dispatch));
  }

  postMessage(value, transfer) {
    call(this.#other, "post_message", pack(value, transfer));
  }

  terminate() {
    call(this.#other, "terminate");
  }
}
defineHandlers(PageEndpoint.prototype, "error message");

class PageWorker extends PageEndpoint {
  constructor(script, options) {
    super(spawn(script, { type: options?.type }));
  }
}

const Worker = Object.defineProperty(isNode ? NodeWorker : PageWorker, "name", { value: "Worker" });
const parent = settings.isWorker ? get(loop, "parent") : null;
const page = parent && !isNode ? new PageEndpoint(parent) : null;

const workerThreads = withNamedGaps("worker_threads", {
  MessageChannel: require("./ports").MessageChannel,
  Worker,
  isMainThread: !parent,
  parentPort: parent && isNode ? adopt(new ParentPort(), parent) : null,
  workerData: parent ? unpack(settings.workerData) : null,
});

module.exports = {
  Worker,
  close: () => call(parent, "close"),
  page,
  postMessage: (value, transfer) => page.postMessage(value, transfer),
  workerThreads,
};
