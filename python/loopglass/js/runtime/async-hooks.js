// Node's `async_hooks`: values that follow a program from callback to callback.
// The context is a Map from each storage to its store, which is copied and never changed.

const { checkType } = require("./arguments");
const { withNamedGaps } = require("./host");
const { ambient, callIn, inContext } = require("./jobs");

const snapshot = () => inContext((action, ...args) => action(...args));

class AsyncLocalStorage {
  static bind = (callback) => inContext(checkType(callback, "function", "fn"));
  static snapshot = snapshot;
  #defaultValue;

  constructor(options = {}) {
    this.#defaultValue = checkType(options, "object", "options").defaultValue;
    this.name = `${options.name ?? ""}`;
  }

  #with(store) {
    return new Map(ambient.context).set(this, store);
  }

  getStore() {
    return ambient.context?.has(this) ? ambient.context.get(this) : this.#defaultValue;
  }

  run(store, callback, ...args) {
    return callIn(this.#with(store), callback, undefined, args);
  }

  exit(callback, ...args) {
    return this.run(undefined, callback, ...args);
  }

  enterWith(store) {
    ambient.context = this.#with(store);
  }

  disable() {
    ambient.context = new Map(ambient.context);
    ambient.context.delete(this);
  }
}

class AsyncResource {
  static bind = (callback, _type, self) => new AsyncResource("bound").bind(callback, self);
  #context = ambient.context;

  constructor(type) {
    checkType(type, "string", "type");
  }

  runInAsyncScope(callback, self, ...args) {
    return callIn(this.#context, callback, self, args);
  }

  bind(callback, self) {
    const context = this.#context;
    checkType(callback, "function", "fn");
    return function (...args) {
      return callIn(context, callback, self ?? this, args);
    };
  }

  // Only hooks would hear of it, and there is no `createHook`.
  emitDestroy() {
    return this;
  }
}

module.exports = withNamedGaps("async_hooks", { AsyncLocalStorage, AsyncResource });
