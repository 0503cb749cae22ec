// Node's `events`. Emitting is an ordinary synchronous call, in which the loop has no part.

const { checkCallback, unsupportedMembers } = require("./host");
const { capability } = require("./promise");

const LISTENERS = Symbol("listeners");
// A method under this key hears when an event gains its first listener or loses its last.
const WATCHED = Symbol("watched");

// Made on first use, because code from before classes inherits without calling the constructor.
function tableOf(emitter) {
  if (!Object.hasOwn(emitter, LISTENERS)) {
    Object.defineProperty(emitter, LISTENERS, { value: new Map() });
  }
  return emitter[LISTENERS];
}

const listenersOf = (emitter, event) => tableOf(emitter).get(event) ?? [];
const unwrapped = (listener) => listener.listener ?? listener;

function add(emitter, event, listener, { once = false, first = false }) {
  checkCallback(listener, "listener");
  emitter.emit("newListener", event, listener);
  let entry = listener;
  if (once) {
    let fired = false;
    entry = (...args) => {
      if (fired) return undefined;
      fired = true;
      emitter.off(event, entry);
      return listener.apply(emitter, args);
    };
    entry.listener = listener;
  }
  const listeners = listenersOf(emitter, event);
  listeners.splice(first ? 0 : listeners.length, 0, entry);
  tableOf(emitter).set(event, listeners);
  if (listeners.length === 1) emitter[WATCHED]?.(event, listener);
  return emitter;
}

function EventEmitter() {}

const methods = {
  on(event, listener) {
    return add(this, event, listener, {});
  },
  once(event, listener) {
    return add(this, event, listener, { once: true });
  },
  prependListener(event, listener) {
    return add(this, event, listener, { first: true });
  },
  prependOnceListener(event, listener) {
    return add(this, event, listener, { once: true, first: true });
  },
  off(event, listener) {
    const listeners = listenersOf(this, event);
    const index = listeners.findLastIndex((one) => one === listener || one.listener === listener);
    if (index < 0) return this;
    const [removed] = listeners.splice(index, 1);
    if (!listeners.length) {
      tableOf(this).delete(event);
      this[WATCHED]?.(event, null);
    }
    this.emit("removeListener", event, unwrapped(removed));
    return this;
  },
  removeAllListeners(...events) {
    for (const event of events.length ? events : this.eventNames()) {
      for (const listener of this.rawListeners(event).reverse()) this.off(event, listener);
    }
    return this;
  },
  emit(event, ...args) {
    const listeners = this.rawListeners(event);
    if (event === "error" && !listeners.length) {
      if (args[0] instanceof Error) throw args[0];
      const message = `Unhandled error. (${require("./inspect").inspect(args[0])})`;
      throw Object.assign(new Error(message), { code: "ERR_UNHANDLED_ERROR", context: args[0] });
    }
    for (const listener of listeners) listener.apply(this, args);
    return listeners.length > 0;
  },
  rawListeners(event) {
    return [...listenersOf(this, event)];
  },
  listeners(event) {
    return listenersOf(this, event).map(unwrapped);
  },
  listenerCount(event) {
    return listenersOf(this, event).length;
  },
  eventNames() {
    return [...tableOf(this).keys()];
  },
  setMaxListeners() {
    return this; // the limit only ever causes a warning
  },
};
Object.assign(EventEmitter.prototype, methods, {
  addListener: methods.on,
  removeListener: methods.off,
});

EventEmitter.EventEmitter = EventEmitter;
// An async function in Node, hence the wrapping and its extra ticks.
EventEmitter.once = (emitter, event) =>
  require("./coroutines").runAsync(function* once() {
    const { promise, resolve, reject } = capability();
    if (!emitter.once) {
      emitter.addEventListener(event, (...args) => resolve(args), { once: true });
      return promise;
    }
    const fail = (error) => {
      emitter.off(event, succeed);
      reject(error);
    };
    const succeed = (...args) => {
      emitter.off("error", fail);
      resolve(args);
    };
    emitter.once(event, succeed);
    if (event !== "error") emitter.once("error", fail);
    return promise;
  });
unsupportedMembers(EventEmitter, "events.", "on getEventListeners addAbortListener");

module.exports = { EventEmitter, WATCHED };
