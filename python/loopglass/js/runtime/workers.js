// `Worker` on both hosts, and Node's `worker_threads`: fronts on `loop.Worker`.

const { adopt, call, get, helpers, loader, loop, named } = require("./bridge");
const { pack, unpack } = require("./clone");
const { EventEmitter, WATCHED } = require("./emitter");
const { Event, EventTarget, defineHandlers } = require("./events");
const { passThrough } = require("./fronts");
const { isNode, settings, unsupported, withNamedGaps } = require("./host");
const { nextTick } = require("./jobs");
const { Relay, messageEvent } = require("./ports");
const { unwire } = require("./values");

const LACKING_OPTIONS = ["argv", "env", "execArgv", "resourceLimits", "stderr", "stdin", "stdout"];
const [workerData, threadId] = settings.isWorker ? unpack(settings.workerData) : [null, 0];
let lastThreadId = threadId * 1000; // Loops share no counter, so each has a range of its own.

function spawn(script, { eval: isCode = false, type } = {}, data = pack([null, 0])) {
  const blob = script?.protocol === "blob:" || /^blob:/.test(script);
  const text = blob ? require("./blob").textAt(`${script}`) : `${script}`;
  const file = script?.protocol === "file:" ? require("./file-urls").pathOfUrl(script) : text;
  try {
    return call(helpers, "spawn", file, isCode || blob, type === "module" || null, data);
  } catch (error) {
    // It is the worker that loads its script, so it is the worker that fails.
    const isMissing = error.code === "ENOENT";
    if (!isMissing && !(error instanceof SyntaxError)) throw error;
    const message = JSON.stringify(isMissing ? `Cannot find module '${file}'` : error.message);
    const made = isMissing
      ? `Object.assign(new Error(${message}), { code: "MODULE_NOT_FOUND" })`
      : `new SyntaxError(${message})`;
    return call(helpers, "spawn", `throw ${made}`, true, null, data);
  }
}

// Unlike a message, an error that ends a worker keeps its own properties, such as `code`.
function packError(wired) {
  const error = unwire(wired);
  const attempt = (value) => {
    try {
      return pack(value);
    } catch {
      return pack(require("./inspect").inspect(value));
    }
  };
  const own = error instanceof Error ? Object.entries({ ...error, name: error.name }) : [];
  return JSON.stringify([attempt(error), own.map(([key, value]) => [key, attempt(value)])]);
}

function errorOf(heard) {
  if (!heard.clone) return heard;
  const [whole, own] = JSON.parse(heard.clone);
  const error = unpack(whole);
  for (const [key, text] of own) if (error[key] !== unpack(text)) error[key] = unpack(text);
  return error;
}

// Node does all of these things in a port's listener, and what that throws comes from a tick.
function throwingLater(action) {
  try {
    action();
  } catch (error) {
    nextTick(function uncaught() {
      throw error;
    });
  }
}

// Node sends a worker its script as a message. So the script runs in the poll phase, and its
// immediates come before its timers and its first message.
function runAsMessage(runScript) {
  const { port1, port2 } = new (require("./ports").MessageChannel)();
  port1.once(
    "message",
    named("worker's script", () => throwingLater(runScript)),
  );
  port2.postMessage(null);
}

// Node's Worker hears every event, whether or not the program does. So a message that nobody
// listens to is dropped.
class NodeWorker extends EventEmitter {
  #handlers = new Map();
  #isOnline = false;
  // If the worker ends while this loop is too busy to hear its events, Node emits all that are
  // left in the step of the exit, messages first. They wait here.
  #missed = null;

  constructor(script, options = {}) {
    super();
    const lacking = LACKING_OPTIONS.find((name) => options[name]);
    if (lacking) throw unsupported(`A Worker's '${lacking}' option`);
    this.threadId = ++lastThreadId;
    this.threadName = options.name ?? "";
    const data = pack([options.workerData, this.threadId], options.transferList);
    adopt(this, spawn(script, options, data));
    for (const event of ["online", "message", "error", "exit"]) this[WATCHED](event, null);
  }

  // A step takes its name from the event's first listener.
  [WATCHED](event, listener) {
    if (!/^(online|message|error|exit)$/.test(String(event)) || this.threadId < 0) return;
    const handler = named(listener ?? `worker ${event}`, (heard) => void this.#hear(event, heard));
    if (event === "online") return call(this, "when_online", handler);
    if (this.#handlers.has(event)) call(this, "off", event, this.#handlers.get(event));
    this.#handlers.set(event, handler);
    call(this, "on", event, handler);
  }

  #hear(event, heard) {
    if (event === "exit") return this.#exit(heard);
    this.#isOnline ||= event === "online";
    const mayBeMissed = !this.#missed && (settings.isSimulated || event === "online");
    if (mayBeMissed && call(this, "exit_overtakes", event === "online")) {
      this.#missed = { message: [], online: [], error: [] };
    }
    const args = event === "online" ? [] : [event === "message" ? unpack(heard) : errorOf(heard)];
    if (this.#missed) return this.#missed[event].push(args);
    return throwingLater(() => this.emit(event, ...args));
  }

  #exit(code) {
    for (const [event, missed] of Object.entries(this.#missed ?? {})) {
      if (event === "error") call(this, "show_held");
      for (const args of missed) throwingLater(() => this.emit(event, ...args));
    }
    this.threadId = -1;
    for (const [event, handler] of this.#handlers) call(this, "off", event, handler);
    this.emit("exit", this.#isOnline ? code : 0);
    this.removeAllListeners();
  }

  postMessage(value, transfer) {
    call(this, "post_message", pack(value, transfer));
  }

  terminate() {
    if (this.threadId < 0) return Promise.resolve();
    call(this, "terminate");
    return new Promise((resolve) => this.once("exit", resolve));
  }
}
passThrough(NodeWorker, { methods: "ref unref" });

class ParentPort extends EventEmitter {
  #handler;
  #isClosed = false;

  // Python hears of a listener only while there is one, because that keeps the worker alive.
  [WATCHED](event, listener) {
    if (event !== "message" || this.#isClosed) return;
    const hear = (text) => throwingLater(() => this.emit(event, unpack(text)));
    if (listener) this.#handler = named(listener, hear);
    call(this, listener ? "on" : "off", event, this.#handler);
  }

  postMessage(value, transfer) {
    if (!this.#isClosed) call(this, "post_message", pack(value, transfer));
  }

  close() {
    if (this.#isClosed) return;
    this.#isClosed = true;
    call(this, "close");
    // A port of this loop's own closes in the same phase as the real one would.
    const { port1 } = new (require("./ports").MessageChannel)();
    port1.once("close", () => this.emit("close"));
    port1.close();
  }
}
passThrough(ParentPort, { methods: "hasRef ref unref" });

// A page's worker, or the page as its worker sees it.
class PageEndpoint extends EventTarget {
  #other;
  #heard = new Set();
  #relay = new Relay((text) => call(this.#other, "post_message", text));

  constructor(other) {
    super();
    this.#other = other;
  }

  addEventListener(type, listener, options) {
    super.addEventListener(type, listener, options);
    if (listener && /^(message|error)$/.test(type)) this.#listen(type, listener);
  }

  #listen(type, model) {
    if (this.#heard.has(type)) return;
    this.#heard.add(type);
    const dispatch = (heard) => {
      if (type === "error") {
        this.dispatchEvent(Object.assign(new Event(type), { message: `Uncaught ${heard}` }));
      } else if (!this.#relay.passOn(heard)) {
        this.dispatchEvent(messageEvent(this.#relay.unpack(heard)));
      }
    };
    call(this.#other, "on", type, named(model, dispatch));
  }

  postMessage(value, transfer) {
    call(this.#other, "post_message", this.#relay.pack(value, transfer));
    if (this.#relay.hasPorts) this.#listen("message", "message");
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
  threadId,
  workerData,
});

function importScripts(...urls) {
  for (const url of urls) {
    const [file, text] = ["file_for", "read_from_site"].map((way) => call(helpers, way, `${url}`));
    if (!file) throw new DOMException(`The script at '${url}' failed to load.`, "NetworkError");
    require("./scripts").runScript(call(loader, "load_text", text, file, "script", 0));
  }
}

module.exports = {
  importScripts,
  Worker,
  close: () => call(parent, "close"),
  packError,
  page,
  postMessage: (value, transfer) => page.postMessage(value, transfer),
  runAsMessage,
  workerThreads,
};
