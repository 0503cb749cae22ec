// `await using` and `AsyncDisposableStack`.
// The generators here are parts of an async function's body: see coroutines.js.

const { runAsync } = require("./coroutines");
const { apply, defineMembers, defineProperty, isObject } = require("./intrinsics");
const { methodOf } = require("./iteration");
const { rejected, resolved } = require("./promise");

const { asyncDispose: ASYNC_DISPOSE, dispose: DISPOSE } = Symbol;
const { ReferenceError, SuppressedError } = globalThis;

// What a plain disposer returns is not awaited, and what it throws comes a tick later.
function asAsync(dispose) {
  return function () {
    try {
      apply(dispose, this, []);
    } catch (error) {
      return rejected(error);
    }
    return resolved(undefined);
  };
}

function disposerOf(value, isAsync) {
  if (!isObject(value)) throw new TypeError("An object is expected with `using` declarations");
  const asyncMethod = isAsync ? methodOf(value, ASYNC_DISPOSE) : undefined;
  if (asyncMethod !== undefined) return asyncMethod;
  const method = methodOf(value, DISPOSE);
  if (method !== undefined) return isAsync ? asAsync(method) : method;
  throw new TypeError(`${String(isAsync ? ASYNC_DISPOSE : DISPOSE)} is not a function`);
}

// The resources of one block, newest first.
class Resources {
  #newest = null;
  #failed = false;
  #error;

  add(value, method, isAsync, where) {
    this.#newest = { value, method, isAsync, where, next: this.#newest };
    return value;
  }

  use(isAsync, where, value) {
    const isAbsent = value === undefined || value === null;
    return this.add(value, isAbsent ? undefined : disposerOf(value, isAsync), isAsync, where);
  }

  fail(error) {
    const message = "An error was suppressed during disposal";
    this.#error = this.#failed ? new SuppressedError(error, this.#error, message) : error;
    this.#failed = true;
  }

  // `await using x = null` costs a tick only if nothing else in the block is awaited.
  *dispose() {
    let owed = null;
    let hasAwaited = false;
    for (let resource = this.#newest; resource; resource = resource.next) {
      const { value, method, isAsync, where } = resource;
      if (!isAsync && owed && !hasAwaited && method) {
        yield [undefined, owed.where];
        owed = null;
      }
      try {
        if (method) {
          const result = apply(method, value, []);
          hasAwaited ||= isAsync;
          if (isAsync) yield [result, where];
        } else if (isAsync) {
          owed = resource;
        }
      } catch (error) {
        this.fail(error);
      }
    }
    if (owed && !hasAwaited) yield [undefined, owed.where];
    if (this.#failed) throw this.#error;
  }
}

function checkedCallback(callback) {
  if (typeof callback !== "function") throw new TypeError("The disposer is not a function");
  return callback;
}

class AsyncDisposableStack {
  #resources = new Resources();

  get #open() {
    if (this.#resources) return this.#resources;
    throw new ReferenceError("This AsyncDisposableStack is already disposed");
  }

  get disposed() {
    return !this.#resources;
  }

  use(value) {
    return this.#open.use(true, "", value);
  }

  adopt(value, onDispose) {
    const resources = this.#open;
    checkedCallback(onDispose);
    resources.add(undefined, () => onDispose(value), true, "");
    return value;
  }

  defer(onDispose) {
    this.#open.add(undefined, checkedCallback(onDispose), true, "");
  }

  move() {
    const moved = new AsyncDisposableStack();
    moved.#resources = this.#open;
    this.#resources = null;
    return moved;
  }

  disposeAsync() {
    if (!isObject(this) || !(#resources in this)) {
      return rejected(new TypeError("disposeAsync called on incompatible receiver"));
    }
    const resources = this.#resources;
    this.#resources = null;
    return resources ? runAsync(resources.dispose, resources, []) : resolved(undefined);
  }
}
const { prototype } = AsyncDisposableStack;
defineMembers(prototype, { [ASYNC_DISPOSE]: prototype.disposeAsync });
defineProperty(prototype, Symbol.toStringTag, {
  value: "AsyncDisposableStack",
  configurable: true,
});

module.exports = { AsyncDisposableStack, Resources };
