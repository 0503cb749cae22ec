// The functions of Node's `events` that take an emitter, or an `EventTarget`.

const { abortError, checkInteger, checkSignal, checkType, wrongType } = require("./arguments");
const { EventEmitter } = require("./emitter");
const { unsupported } = require("./host");
const { capability, rejected, resolved } = require("./promise");
const { queueMicrotask } = require("./timers");

const isEmitter = (source) => typeof source?.on === "function";

// Listeners on several sources, which are all removed together.
class Subscriptions {
  #removals = [];

  add(source, event, listener) {
    if (isEmitter(source)) {
      source.on(event, listener);
      this.#removals.push(() => source.removeListener(event, listener));
    } else if (typeof source?.addEventListener === "function") {
      source.addEventListener(event, listener);
      this.#removals.push(() => source.removeEventListener(event, listener));
    } else {
      throw wrongType("emitter", "an instance of EventEmitter", source);
    }
  }

  end() {
    for (const remove of this.#removals.splice(0)) remove();
  }
}

function signalOf(options) {
  const signal = checkSignal(checkType(options, "object", "options").signal);
  if (signal?.aborted) throw abortError(signal);
  return signal;
}

// It is an async function that returns a promise, as Node's is: that takes two more microtasks.
async function once(source, event, options = {}) {
  const signal = signalOf(options);
  const { promise, resolve, reject } = capability();
  const subscriptions = new Subscriptions();
  const finish = (settle, outcome) => {
    subscriptions.end();
    settle(outcome);
  };
  const { [event]: succeed } = { [event]: (...args) => finish(resolve, args) };
  subscriptions.add(source, event, succeed);
  if (event !== "error" && isEmitter(source)) {
    subscriptions.add(source, "error", (error) => finish(reject, error));
  }
  if (signal) subscriptions.add(signal, "abort", () => finish(reject, abortError(signal)));
  return promise;
}

// The events as an async iterator. A source that runs too far ahead is paused.
function on(source, event, options = {}) {
  const signal = signalOf(options);
  const most = checkInteger(
    options.highWaterMark ?? Number.MAX_SAFE_INTEGER,
    "options.highWaterMark",
    1,
  );
  const least = checkInteger(options.lowWaterMark ?? 1, "options.lowWaterMark", 1);
  const subscriptions = new Subscriptions();
  const [unread, readers] = [new Set(), new Set()]; // queues that are quick at both ends
  const take = (queue) => {
    const { value } = queue.values().next();
    queue.delete(value);
    return value;
  };
  let [isPaused, isOver, failure] = [false, false, null];

  function close() {
    subscriptions.end();
    isOver = true;
    while (readers.size) take(readers).resolve({ value: undefined, done: true });
    return resolved({ value: undefined, done: true });
  }
  function fail(error) {
    if (readers.size) take(readers).reject(error);
    else failure = { error };
    close();
  }
  function hear(...value) {
    if (readers.size) return take(readers).resolve({ value, done: false });
    if (unread.add(value).size <= most || isPaused) return undefined;
    isPaused = true;
    return void source.pause();
  }
  function next() {
    if (unread.size) {
      const value = take(unread);
      if (isPaused && unread.size < least) {
        isPaused = false;
        source.resume();
      }
      return resolved({ value, done: false });
    }
    if (failure) {
      const { error } = failure;
      failure = null;
      return rejected(error);
    }
    if (isOver) return close();
    const reader = capability();
    readers.add(reader);
    return reader.promise;
  }

  subscriptions.add(source, event, hear);
  if (event !== "error" && isEmitter(source)) subscriptions.add(source, "error", fail);
  for (const name of options.close ?? []) subscriptions.add(source, name, close);
  if (signal) subscriptions.add(signal, "abort", () => fail(abortError(signal)));
  const iterator = { next, return: close, throw: fail, [Symbol.asyncIterator]: () => iterator };
  return iterator;
}

function addAbortListener(signal, listener) {
  checkSignal(signal ?? null, "signal");
  checkType(listener, "function", "listener");
  if (signal.aborted) queueMicrotask(() => listener());
  else signal.addEventListener("abort", listener, { once: true });
  return { [Symbol.dispose]: () => signal.removeEventListener("abort", listener) };
}

function checkEmitter(source, name) {
  if (isEmitter(source)) return source;
  throw unsupported(`events.${name} of anything but an EventEmitter`);
}

module.exports = {
  addAbortListener,
  getEventListeners: (source, event) => checkEmitter(source, "getEventListeners").listeners(event),
  getMaxListeners: (source) => checkEmitter(source, "getMaxListeners").getMaxListeners(),
  listenerCount: (source, event) => checkEmitter(source, "listenerCount").listenerCount(event),
  on,
  once,
  // An `EventTarget` here has no limit, so there is none to raise.
  setMaxListeners(limit = EventEmitter.defaultMaxListeners, ...sources) {
    EventEmitter.prototype.setMaxListeners.call({}, limit);
    if (!sources.length) EventEmitter.defaultMaxListeners = limit;
    for (const source of sources) source.setMaxListeners?.(limit);
  },
};
