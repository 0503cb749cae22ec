// `Promise`: a front on the core's promises, which hold the state and queue the jobs.

const { native } = require("./boot");
const { unsupported } = require("./host");
const { attach, frontOf, nameOf, sweepIfDue, thrown, unwire, wire, withParcel } =
  require("./values");

const EXISTING = Symbol();
const CONTENTS = Symbol.for("loopglass.contents");
let handleOf;

const isObject = (value) =>
  typeof value === "object" ? value !== null : typeof value === "function";
const orNothing = (handler) => (typeof handler === "function" ? handler : undefined);
const isPlain = (value) => isObject(value) && handleOf(value) >= 0 && value.constructor === Promise;

// What a promise that is resolved with this value must do, as an instruction for Python.
function resolution(value) {
  if (!isObject(value)) return wire(value);
  try {
    const then = value.then;
    if (typeof then !== "function") return value;
    if (then === plainThen && isPlain(value)) return `${handleOf(value)}`;
    return withParcel("thenable", (promise) => subscribe(promise, value, then));
  } catch (error) {
    return thrown(error);
  }
}

// As `resolution`, where a promise stands for itself whatever its `then` is.
const coerced = (value) => (isPlain(value) ? `${handleOf(value)}` : resolution(value));

// `owner` is the front of a handle through which Python settles a promise.
function resolvers(owner, handle) {
  let unused = owner;
  return {
    resolve(value) {
      const keptAlive = unused;
      unused = null;
      if (keptAlive) native.resolve(handle, resolution(value));
    },
    reject(reason) {
      const keptAlive = unused;
      unused = null;
      if (keptAlive) native.reject(handle, wire(reason));
    },
  };
}

function subscribe(handle, thenable, then) {
  const owner = {};
  const { resolve, reject } = resolvers(owner, attach(owner, handle));
  try {
    Reflect.apply(then, thenable, [resolve, reject]);
  } catch (error) {
    reject(error);
  }
}

function frontFor(handle) {
  const promise = new Promise(EXISTING, handle);
  sweepIfDue();
  return promise;
}

function capability(Maker = Promise) {
  if (Maker === Promise) {
    const handle = native.create();
    const promise = frontFor(handle);
    const { resolve, reject } = resolvers(promise, handle);
    return { promise, resolve, reject };
  }
  const made = { promise: null };
  made.promise = new Maker((resolve, reject) => Object.assign(made, { resolve, reject }));
  return made;
}

// A subclass makes its own promises, so the core has none to derive.
function thenFor(Maker, handle, onFulfilled, onRejected, name) {
  const { promise, resolve, reject } = capability(Maker);
  const through = (handler) => (input) => {
    try {
      resolve(handler(input));
    } catch (error) {
      reject(error);
    }
  };
  const fulfilled = onFulfilled ? through(onFulfilled) : resolve;
  native.wait(`${handle}`, fulfilled, onRejected ? through(onRejected) : reject, name, null, 0);
  return promise;
}

function speciesOf(promise) {
  return promise.constructor === Promise
    ? Promise
    : (promise.constructor?.[Symbol.species] ?? Promise);
}

// For a promise with a `then` of its own, which has to be called.
function finallyThrough(promise, onFinally) {
  const after = (handler) => speciesOf(promise).resolve(onFinally()).then(handler);
  const rethrow = (reason) => {
    throw reason;
  };
  return promise.then(
    (value) => after(() => value),
    (reason) => after(() => rethrow(reason)),
  );
}

function gather(Maker, combinator, iterable) {
  const inputs = [];
  try {
    if (iterable?.[Symbol.iterator] == null) {
      throw new TypeError(
        `${typeof iterable} is not iterable (Promise.${combinator} needs a list)`,
      );
    }
    for (const input of iterable) inputs.push(input);
  } catch (error) {
    return Maker.reject(error);
  }
  // The core would not call it, and going through it would add a tick.
  if (inputs.some((input) => isPlain(input) && input.then !== plainThen)) {
    throw unsupported(`Promise.${combinator} of a promise whose then() was replaced`);
  }
  const handle = native.gather(combinator, inputs.length, (index) => coerced(inputs[index]));
  return Object.setPrototypeOf(frontFor(handle), Maker.prototype);
}

class Promise {
  #handle;

  constructor(executor, handle = undefined) {
    if (executor !== EXISTING && typeof executor !== "function") {
      throw new TypeError(`Promise resolver ${String(executor)} is not a function`);
    }
    this.#handle = attach(this, executor === EXISTING ? handle : native.create());
    if (executor === EXISTING) return;
    sweepIfDue();
    const { resolve, reject } = resolvers(this, this.#handle);
    try {
      executor(resolve, reject);
    } catch (error) {
      reject(error);
    }
  }

  // biome-ignore lint/suspicious/noThenProperty: this is a promise
  then(onFulfilled, onRejected) {
    const [fulfilled, rejected] = [orNothing(onFulfilled), orNothing(onRejected)];
    let name = fulfilled || rejected ? nameOf(fulfilled ?? rejected) : "then";
    const Maker = speciesOf(this);
    if (Maker !== Promise) return thenFor(Maker, this.#handle, fulfilled, rejected, name);
    if (fulfilled && rejected) name += `\n${nameOf(rejected)}`;
    return frontFor(native.derive(this.#handle, fulfilled, rejected, name));
  }

  catch(onRejected) {
    return this.then(undefined, onRejected);
  }

  finally(onFinally) {
    if (typeof onFinally !== "function") return this.then();
    if (this.then !== plainThen) return finallyThrough(this, onFinally);
    const handle = native.conclude(this.#handle, () => onFinally(), nameOf(onFinally));
    return Object.setPrototypeOf(frontFor(handle), speciesOf(this).prototype);
  }

  [CONTENTS](show) {
    const state = native.state(this.#handle);
    if (state === "pending") return ["<pending>"];
    const shown = show(unwire(native.outcome(this.#handle)));
    return [state === "rejected" ? `<rejected> ${shown}` : shown];
  }

  static {
    handleOf = (value) => (#handle in value ? value.#handle : -1);
  }
}
const plainThen = Promise.prototype.then;

const statics = {
  resolve(value) {
    if (isObject(value) && handleOf(value) >= 0 && value.constructor === this) return value;
    if (this === Promise) return frontFor(native.resolved(resolution(value)));
    const { promise, resolve } = capability(this);
    resolve(value);
    return promise;
  },
  reject(reason) {
    const { promise, reject } = capability(this);
    reject(reason);
    return promise;
  },
  all(inputs) {
    return gather(this, "all", inputs);
  },
  allSettled(inputs) {
    return gather(this, "allSettled", inputs);
  },
  any(inputs) {
    return gather(this, "any", inputs);
  },
  race(inputs) {
    return gather(this, "race", inputs);
  },
  try(callback, ...args) {
    return new this((resolve) => resolve(callback(...args)));
  },
  withResolvers() {
    return capability(this);
  },
};
for (const [name, value] of Object.entries(statics)) {
  Object.defineProperty(Promise, name, { value, writable: true, configurable: true });
}
Object.defineProperty(Promise, Symbol.species, {
  get() {
    return this;
  },
});
Object.defineProperty(Promise.prototype, Symbol.toStringTag, { value: "Promise" });

// What `await` does. The handlers must not throw.
function awaitValue(value, onFulfilled, onRejected, name, file = null, line = 0) {
  native.wait(coerced(value), onFulfilled, onRejected, name, file, line);
}

// Runs a handler whose result resolves a promise.
function react(handler, input) {
  try {
    return resolution(handler(unwire(input)));
  } catch (error) {
    return thrown(error);
  }
}

// Python takes nothing but an integer as a handle.
const promiseFor = (handle) => frontOf(handle) ?? new Promise(EXISTING, handle | 0);

module.exports = { Promise, awaitValue, capability, promiseFor, react, resolution };
