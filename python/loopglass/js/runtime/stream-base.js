// The life that Node's files, sockets and HTTP messages share: opening, failing and closing.
// This is not Node's `stream` module: it has only what those need, with the same ticks.
//
// A stream has an `input` (stream-input.js), an `output` (stream-output.js) or both. A subclass
// supplies `_close(error, done)`, and calls `openWith` if it takes time to open.

const { abortError, checkSignal } = require("./arguments");
const { call, named } = require("./bridge");
const { EventEmitter, stepName } = require("./emitter");
const { define, settings } = require("./host");
const { accessor, mixInto } = require("./members");
const { nextTick } = require("./timers");

const LIFE = Symbol("life");
const HIGH_WATER_BYTES = 65536;

// A tick that will emit `event`. Its step takes the name of the first listener.
function tickFor(emitter, event, action) {
  if (settings.records)
    named(stepName(emitter, event, `${emitter.constructor.name} ${event}`), action);
  nextTick(action);
}

// Has one of the package's emitters call `action` at each `event`, in steps named after `model`.
// Doing so again only renames the steps.
const forwarded = new WeakMap();
function forward(source, event, model, action) {
  if (!forwarded.has(source)) forwarded.set(source, {});
  const listeners = forwarded.get(source);
  const earlier = listeners[event];
  listeners[event] = named(model, (...heard) => void action(...heard));
  call(source, "on", event, listeners[event]);
  if (earlier) call(source, "off", event, earlier);
}

// The listeners and their source hold each other across two languages, which is slow to collect.
function stopForwarding(source) {
  forwarded.delete(source);
  call(source, "remove_all_listeners");
}

class Life {
  input = null;
  output = null;
  isOpen = true;
  isDestroyed = false;
  isClosed = false;
  hasEmittedClose = false;
  hasEmittedError = false;
  error = null;

  constructor(stream, { autoDestroy = true, emitClose = true }) {
    Object.assign(this, { stream, autoDestroy, emitClose });
  }

  // As in Node, the opening starts in a tick, and counts from a tick after it is done.
  openWith(open) {
    const opened = (error) => {
      this.isOpen = true;
      if (this.isDestroyed) return this.close(this.error ?? error);
      if (error) return this.fail(error, true);
      this.input?.opened();
      return this.output?.opened();
    };
    this.isOpen = false;
    this.tick("open", () => open((error) => this.tick("opened", () => opened(error))));
  }

  tick(what, action) {
    nextTick(settings.records ? named(`${this.stream.constructor.name} ${what}`, action) : action);
  }

  fail(error, waitsForTick = false) {
    if (this.isDestroyed) return;
    if (this.autoDestroy) {
      this.stream.destroy(error);
      return;
    }
    this.error ??= error;
    if (waitsForTick) tickFor(this.stream, "error", () => this.emitError(error));
    else this.emitError(error);
  }

  emitError(error) {
    if (this.hasEmittedError) return;
    this.hasEmittedError = true;
    this.stream.emit("error", error);
  }

  // Called whenever one side is over.
  destroyIfDone() {
    const isDone = (this.input?.hasEmittedEnd ?? true) && (this.output?.isFinished ?? true);
    if (isDone && this.autoDestroy) this.stream.destroy();
  }

  destroy(error) {
    if (this.isDestroyed) return;
    this.output?.destroying();
    this.isDestroyed = true;
    this.error ??= error ?? null;
    if (this.isOpen) this.close(error);
  }

  close(cause) {
    this.stream._close(cause ?? null, (error) => {
      this.error ??= error ?? null;
      this.isClosed = true;
      tickFor(this.stream, error ? "error" : "close", () => {
        if (error) this.emitError(error);
        this.hasEmittedClose = true;
        if (this.emitClose) this.stream.emit("close");
      });
    });
  }
}

class Stream extends EventEmitter {
  constructor(options = {}) {
    super({ captureRejections: options.captureRejections });
    define(this, LIFE, new Life(this, options));
  }

  destroy(error) {
    this[LIFE].destroy(error);
    return this;
  }

  get destroyed() {
    return this[LIFE].isDestroyed;
  }

  get closed() {
    return this[LIFE].isClosed;
  }

  get errored() {
    return this[LIFE].error;
  }

  [EventEmitter.captureRejectionSymbol](error) {
    this.destroy(error);
  }
}

function destroyOnAbort(stream, signal) {
  if (!checkSignal(signal)) return;
  const abort = () => stream.destroy(abortError(signal));
  if (signal.aborted) return void abort();
  signal.addEventListener("abort", abort);
  stream.once("close", () => signal.removeEventListener("abort", abort));
}

// Gives a class the methods of another, and read-only properties from `readers`.
function mixIn(Target, Methods, readers) {
  mixInto(Target, Methods.prototype);
  for (const [name, read] of Object.entries(readers)) {
    accessor(Target, name, (stream) => read(stream[LIFE]));
  }
  return Target;
}

module.exports = {
  HIGH_WATER_BYTES,
  LIFE,
  Stream,
  destroyOnAbort,
  forward,
  mixIn,
  stopForwarding,
  tickFor,
};
