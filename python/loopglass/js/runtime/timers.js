// Timers, immediates, ticks and microtasks: fronts on the loop's own.

const { native } = require("./boot");
const { CONTENTS, checkCallback, isNode, withNamedGaps } = require("./host");
const { ambient, nextTick, queueMicrotask } = require("./jobs");
const { attach, frontOf, nameOf, sweepIfDue, thrown } = require("./values");

// By number. It keeps the fronts of pending timers alive. The engine's Map is slow with numbers.
const pending = Object.create(null);
let lastNumber = 0;
let fire;

class Timer {
  #callback;
  #args;
  #repeats;
  #handle;
  #context = isNode ? ambient.context : undefined; // a page's timer starts afresh
  #number = ++lastNumber;

  constructor(method, callback, delay, args) {
    this.#callback = checkCallback(callback);
    this.#args = args;
    this.#repeats = method === "set_interval";
    this.#handle = attach(this, native.startTimer(method, nameOf(callback), delay));
    pending[this.#number] = this;
    sweepIfDue();
  }

  close() {
    delete pending[this.#number];
    this.#callback = null;
    native.clearTimer(this.#handle);
    return this;
  }

  ref() {
    native.timer(this.#handle, "ref");
    return this;
  }

  unref() {
    native.timer(this.#handle, "unref");
    return this;
  }

  hasRef() {
    return native.timer(this.#handle, "has_ref");
  }

  refresh() {
    if (this.#callback) pending[this.#number] = this;
    native.timer(this.#handle, "refresh");
    return this;
  }

  [Symbol.toPrimitive]() {
    return this.#number;
  }

  [Symbol.dispose]() {
    this.close();
  }

  [CONTENTS]() {
    return [`id: ${this.#number}`];
  }

  static {
    fire = (handle) => {
      try {
        const timer = frontOf(handle);
        if (!timer.#repeats) delete pending[timer.#number];
        ambient.context = timer.#context;
        Reflect.apply(timer.#callback, isNode ? timer : globalThis, timer.#args);
      } catch (error) {
        return thrown(error);
      } finally {
        ambient.context = undefined;
      }
    };
  }
}

class Timeout extends Timer {}
class Immediate extends Timer {}

function start(method, callback, delay, args) {
  if (isNode) return new Timeout(method, callback, +delay, args);
  // A page takes anything else for code: hence no error from the classic `setTimeout(f(), 0)`.
  const code = typeof callback === "function" ? null : `${callback}`;
  const script = () => $lg.evaluate(require("./dynamic").rewritten(code));
  return +new Timeout(method, code === null ? callback : script, +delay, args);
}

function clear(handle, Kind) {
  const timer = handle instanceof Timer ? handle : pending[Number(handle)];
  if (timer instanceof Kind) timer.close();
}

const timers = {
  setTimeout: (callback, delay, ...args) => start("set_timeout", callback, delay, args),
  setInterval: (callback, delay, ...args) => start("set_interval", callback, delay, args),
  setImmediate: (callback, ...args) => new Immediate("set_immediate", callback, undefined, args),
  clearTimeout: (handle) => clear(handle, Timeout),
  clearInterval: (handle) => clear(handle, Timeout),
  clearImmediate: (handle) => clear(handle, Immediate),
  get promises() {
    return require("./timer-promises");
  },
};
for (const name of ["setTimeout", "setImmediate"]) {
  const get = () => timers.promises[name];
  Object.defineProperty(timers[name], Symbol.for("nodejs.util.promisify.custom"), { get });
}

module.exports = { fire, nextTick, queueMicrotask, timers: withNamedGaps("timers", timers) };
