// Node's `EventEmitter`. Emitting is an ordinary synchronous call, in which the loop has no part.

const { checkCallback, defineLazily } = require("./host");

const { apply } = Reflect;
const TABLE = Symbol("listeners");
const CAPTURES = Symbol("captures rejections");
const errorMonitor = Symbol("events.errorMonitor");
const captureRejectionSymbol = Symbol.for("nodejs.rejection");
// A method under this key hears when an event gains its first listener or loses its last.
const WATCHED = Symbol("watched");
const checks = () => require("./arguments");

// One event's listeners. Adding one, or removing one, takes no search.
class Listeners {
  #entries = new Set(); // each is { raw }: a listener, or the wrapper that `once` made for it
  #byFunction = new Map(); // entries in order, under both the listener and its wrapper
  #list = null;
  hasWarned = false;

  get size() {
    return this.#entries.size;
  }

  // It is never changed, so an emit that is under way can keep it.
  list() {
    if (!this.#list) {
      const list = [];
      this.#entries.forEach((entry) => {
        list[list.length] = entry.raw;
      });
      this.#list = list;
    }
    return this.#list;
  }

  add(raw, isFirst) {
    const entry = { raw, keys: raw.listener ? [raw, raw.listener] : [raw] };
    if (isFirst) this.#entries = new Set([entry]).union(this.#entries);
    else this.#entries.add(entry);
    entry.keys.forEach((key) => {
      const known = this.#byFunction.get(key) ?? new Set();
      this.#byFunction.set(key, isFirst ? new Set([entry]).union(known) : known.add(entry));
    });
    this.#list = null;
  }

  // Removes the last listener that is this function, and gives it.
  remove(listener) {
    let entry;
    this.#byFunction.get(listener)?.forEach((one) => {
      entry = one;
    });
    entry?.keys.forEach((key) => {
      const known = this.#byFunction.get(key);
      if (known.delete(entry) && !known.size) this.#byFunction.delete(key);
    });
    this.#entries.delete(entry);
    this.#list = null;
    return entry?.raw;
  }
}

// Made on first use, because code from before classes inherits without calling the constructor.
function tableOf(emitter) {
  if (!Object.hasOwn(emitter, TABLE)) {
    Object.defineProperty(emitter, TABLE, { value: Object.create(null) });
  }
  return emitter[TABLE];
}

const listOf = (emitter, event) => tableOf(emitter)[event]?.list() ?? [];
const unwrapped = (listener) => listener.listener ?? listener;

function warnOfLeak(emitter, event, count, limit) {
  const shown = require("./inspect").inspect(emitter, { depth: -1 });
  const message =
    `Possible EventEmitter memory leak detected. ${count} ${String(event)} listeners added to ` +
    `${shown}. MaxListeners is ${limit}. Use emitter.setMaxListeners() to increase limit`;
  const details = { name: "MaxListenersExceededWarning", emitter, type: event, count };
  require("./process").process.emitWarning(Object.assign(new Error(message), details));
}

function add(emitter, event, listener, isFirst) {
  checkCallback(listener, "listener");
  const table = tableOf(emitter);
  if (table.newListener) emitter.emit("newListener", event, unwrapped(listener));
  table[event] ??= new Listeners();
  const listeners = table[event];
  listeners.add(listener, isFirst);
  const limit = emitter._maxListeners ?? EventEmitter.defaultMaxListeners;
  if (listeners.size === 1) {
    emitter[WATCHED]?.(event, unwrapped(listener));
  } else if (limit > 0 && listeners.size > limit && !listeners.hasWarned) {
    listeners.hasWarned = true;
    warnOfLeak(emitter, event, listeners.size, limit);
  }
  return emitter;
}

function onlyOnce(emitter, event, listener) {
  let hasFired = false;
  const wrapper = (...args) => {
    if (hasFired) return undefined;
    hasFired = true;
    emitter.removeListener(event, wrapper);
    return apply(listener, emitter, args);
  };
  wrapper.listener = checkCallback(listener, "listener");
  return wrapper;
}

// `captureRejections`: an async listener's failure becomes an "error" event.
function capture(emitter, result, event, args) {
  const report = (error) => {
    if (typeof emitter[captureRejectionSymbol] === "function") {
      emitter[captureRejectionSymbol](error, event, ...args);
      return;
    }
    emitter[CAPTURES] = false; // or a failing "error" listener would be called for ever
    try {
      emitter.emit("error", error);
    } finally {
      emitter[CAPTURES] = true;
    }
  };
  const captureRejection = (error) => require("./timers").nextTick(report, error);
  if (typeof result?.then === "function") result.then(undefined, captureRejection);
}

function unheard(error) {
  if (error instanceof Error) return error;
  const message = `Unhandled error. (${require("./inspect").inspect(error)})`;
  return checks().coded(Error, "ERR_UNHANDLED_ERROR", message, { context: error });
}

function EventEmitter(options) {
  if (!options?.captureRejections && !EventEmitter.captureRejections) return;
  const value = checks().checkType(
    options?.captureRejections || true,
    "boolean",
    "options.captureRejections",
  );
  Object.defineProperty(this, CAPTURES, { value, writable: true });
}

const methods = {
  addListener(event, listener) {
    return add(this, event, listener, false);
  },
  once(event, listener) {
    this.on(event, onlyOnce(this, event, listener));
    return this;
  },
  prependListener(event, listener) {
    return add(this, event, listener, true);
  },
  prependOnceListener(event, listener) {
    this.prependListener(event, onlyOnce(this, event, listener));
    return this;
  },
  removeListener(event, listener) {
    checkCallback(listener, "listener");
    const table = tableOf(this);
    const removed = table[event]?.remove(listener);
    if (!removed) return this;
    if (!table[event].size) {
      delete table[event];
      this[WATCHED]?.(event, null);
    }
    if (table.removeListener) this.emit("removeListener", event, unwrapped(removed));
    return this;
  },
  removeAllListeners(...given) {
    const others = () => this.eventNames().filter((event) => event !== "removeListener");
    for (const event of given.length ? [given[0]] : [...others(), "removeListener"]) {
      for (const listener of listOf(this, event).toReversed()) this.removeListener(event, listener);
    }
    return this;
  },
  emit(event, ...args) {
    const table = tableOf(this);
    if (event === "error") {
      if (table[errorMonitor]) this.emit(errorMonitor, ...args);
      if (!table.error) throw unheard(args[0]);
    }
    const listeners = table[event]?.list();
    if (!listeners) return false;
    for (let index = 0; index < listeners.length; index++) {
      const result = apply(listeners[index], this, args);
      if (result != null && this[CAPTURES]) capture(this, result, event, args);
    }
    return true;
  },
  rawListeners(event) {
    return listOf(this, event).slice();
  },
  listeners(event) {
    return listOf(this, event).map(unwrapped);
  },
  listenerCount(event, listener) {
    if (listener == null) return tableOf(this)[event]?.size ?? 0;
    return listOf(this, event).filter((one) => one === listener || one.listener === listener)
      .length;
  },
  eventNames() {
    return Reflect.ownKeys(tableOf(this));
  },
  getMaxListeners() {
    return this._maxListeners ?? EventEmitter.defaultMaxListeners;
  },
  setMaxListeners(limit) {
    const { checkType, outOfRange } = checks();
    if (!(checkType(limit, "number", "setMaxListeners") >= 0)) {
      throw outOfRange("setMaxListeners", ">= 0", limit);
    }
    this._maxListeners = limit;
    return this;
  },
};
Object.assign(EventEmitter.prototype, methods, {
  on: methods.addListener,
  off: methods.removeListener,
});

// Packages look into Node's private table, so they get a copy in its shape.
Object.defineProperty(EventEmitter.prototype, "_events", {
  get() {
    const events = Object.create(null);
    for (const event of Reflect.ownKeys(tableOf(this))) {
      const listeners = listOf(this, event);
      events[event] = listeners.length > 1 ? listeners.slice() : listeners[0];
    }
    return events;
  },
  set(value) {
    Object.defineProperty(this, "_events", { value, writable: true, configurable: true });
  },
});

Object.assign(EventEmitter, {
  EventEmitter,
  captureRejectionSymbol,
  captureRejections: false,
  defaultMaxListeners: 10,
  errorMonitor,
});
const FUNCTIONS =
  "addAbortListener getEventListeners getMaxListeners listenerCount on once setMaxListeners";
for (const name of FUNCTIONS.split(" ")) {
  defineLazily(EventEmitter, name, () => require("./emitter-functions")[name]);
  Object.defineProperty(EventEmitter, name, { enumerable: true });
}

// The name for a step that will emit an event: its first listener's, or else `fallback`.
const stepName = (emitter, event, fallback) => {
  const first = listOf(emitter, event)[0];
  return first ? unwrapped(first) : fallback;
};

module.exports = { EventEmitter, WATCHED, stepName };
