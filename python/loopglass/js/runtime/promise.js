// `Promise`, by the steps of ECMA-262. The state is here; each job goes to the core.
//
// A reaction is a job (see jobs.js) that waits for a promise. When that is settled, the reaction's
// `value` is set, and `failed` if that is a reason, and it is queued.
// Until then `next` links it to the one before it.

const { native } = require("./boot");
const { CONTENTS, settings } = require("./host");
const { apply, defineMembers, defineProperty, isConstructor, isObject } = require("./intrinsics");
const {
  ROLES,
  ambient,
  enqueue,
  inheritance,
  keepShapes,
  resumedInheritance,
  settledLoseInheritance,
} = require("./jobs");
const { currentPlace, placeOfCall } = require("./places");
const { wire } = require("./values");

const { records } = settings;
const { fulfilled: ON_VALUE, rejected: ON_REASON, pass: PASS } = ROLES;
const SPECIES = Symbol.species;
// As an executor, it makes a promise that only this runtime can settle.
const INTERNAL = () => {};
// A rejection that nothing handles yet has a negative state: the number by which the core tracks it.
const PENDING = 0;
const FULFILLED = 1;
const REJECTED = 2;

let lastUnhandled = 0;
let isPromise;
let settle;
let subscribe;
let contentsOf;

class Promise {
  #state = PENDING;
  #value = null; // while it is pending, the newest reaction

  constructor(executor) {
    if (executor !== INTERNAL) start(this, executor);
  }

  static {
    isPromise = (value) => typeof value === "object" && value !== null && #state in value;

    settle = (promise, failed, value) => {
      let reaction = promise.#value;
      promise.#value = value;
      promise.#state = failed ? REJECTED : FULFILLED;
      if (reaction === null) {
        if (!failed) return;
        promise.#state = --lastUnhandled;
        native.trackRejection(lastUnhandled, promise, wire(value));
        return;
      }
      if (reaction.next !== null) reaction = reversed(reaction);
      do {
        const { next } = reaction;
        reaction.next = null;
        trigger(reaction, failed, value);
        reaction = next;
      } while (reaction !== null);
    };

    subscribe = (promise, reaction, isResumed) => {
      const state = promise.#state;
      if (state === PENDING) {
        reaction.next = promise.#value;
        promise.#value = reaction;
        return;
      }
      if (state < 0) {
        promise.#state = REJECTED;
        native.trackHandled(state, promise);
      }
      if (settledLoseInheritance) {
        reaction.inheritance = isResumed && state === FULFILLED ? resumedInheritance() : 0;
      }
      trigger(reaction, state !== FULFILLED, promise.#value);
    };

    contentsOf = (promise, show) => {
      if (promise.#state === PENDING) return ["<pending>"];
      const shown = show(promise.#value);
      return [promise.#state === FULFILLED ? shown : `<rejected> ${shown}`];
    };
  }
}

// A run that records nothing pays nothing for the two that matter most.
const marks = settings.marks && require("./promise-marks");
if (marks) {
  settle = marks.settling(settle);
  subscribe = marks.subscribing(subscribe, isPromise);
}

const pending = () => new Promise(INTERNAL);
const shown = (value) => (isObject(value) ? "#<Object>" : String(value));

function reversed(newest) {
  let oldest = null;
  for (let reaction = newest; reaction !== null; ) {
    const { next } = reaction;
    reaction.next = oldest;
    oldest = reaction;
    reaction = next;
  }
  return oldest;
}

// A reaction of the program's own `then` shows as the handler that it turns out to call.
function trigger(reaction, failed, value) {
  if (failed) reaction.failed = true;
  reaction.value = value;
  if (reaction.role === ON_VALUE) {
    reaction.subject = failed ? reaction.onRejected : reaction.onFulfilled;
    if (reaction.subject === undefined) reaction.role = PASS;
    else if (failed) reaction.role = ON_REASON;
  }
  enqueue(reaction);
}

// ---- Resolving ----

function start(promise, executor) {
  if (typeof executor !== "function") {
    throw new TypeError(`Promise resolver ${shown(executor)} is not a function`);
  }
  const functions = resolvingFunctions(promise);
  if (marks) marks.started(promise, functions);
  try {
    executor(functions[0], functions[1]);
  } catch (error) {
    functions[1](error);
  }
}

// In a list, the two get no name, as the language requires.
function resolvingFunctions(promise) {
  let isResolved = false;
  return [
    (value) => {
      if (isResolved) return;
      isResolved = true;
      resolvePromise(promise, value);
    },
    (reason) => {
      if (isResolved) return;
      isResolved = true;
      settle(promise, true, reason);
    },
  ];
}

// `place` is where to show the job that subscribes to a thenable: by default, the running line.
function resolvePromise(promise, value, place) {
  if (typeof value === "object" ? value === null : typeof value !== "function") {
    return settle(promise, false, value);
  }
  if (value === promise) {
    return settle(promise, true, new TypeError("Chaining cycle detected for promise #<Promise>"));
  }
  let method;
  try {
    method = value.then;
  } catch (error) {
    return settle(promise, true, error);
  }
  if (typeof method !== "function") return settle(promise, false, value);
  enqueue({
    run: followThenable,
    role: method === plainThen ? ROLES.adopt : ROLES.thenable,
    subject: "then",
    place: records && (place ?? currentPlace()),
    context: ambient.context,
    inheritance: inheritance ? inheritance() : 0,
    promise,
    thenable: value,
    method,
  });
}

function followThenable() {
  const functions = resolvingFunctions(this.promise);
  if (marks) marks.follow(this.promise);
  try {
    if (this.method !== plainThen) apply(this.method, this.thenable, functions);
    else thenAs(PASS, undefined, this.place, this.thenable, functions[0], functions[1]);
  } catch (error) {
    functions[1](error);
  }
}

// A promise, with the functions that settle it.
function capability() {
  const promise = new Promise(INTERNAL);
  const functions = resolvingFunctions(promise);
  return { promise, resolve: functions[0], reject: functions[1] };
}

function foreignCapability(Maker) {
  if (!isConstructor(Maker)) throw new TypeError(`${shown(Maker)} is not a constructor`);
  let resolve;
  let reject;
  const promise = new Maker((first, second) => {
    if (resolve !== undefined || reject !== undefined) {
      throw new TypeError("Promise executor has already been invoked with non-undefined arguments");
    }
    resolve = first;
    reject = second;
  });
  if (typeof resolve !== "function" || typeof reject !== "function") {
    throw new TypeError("Promise resolve or reject function is not callable");
  }
  return { promise, resolve, reject };
}

// NewPromiseCapability, for a class that the program gave as `this`.
const capabilityOf = (Maker) => (Maker === Promise ? capability() : foreignCapability(Maker));

// PromiseResolve: a promise of this very class stands for itself.
function coerce(Maker, value) {
  if (isPromise(value) && value.constructor === Maker) return value;
  if (Maker === Promise) {
    const promise = new Promise(INTERNAL);
    resolvePromise(promise, value);
    return promise;
  }
  const { promise, resolve } = foreignCapability(Maker);
  resolve(value);
  return promise;
}

function rejected(reason) {
  const promise = pending();
  settle(promise, true, reason);
  return promise;
}

// ---- Reacting ----

function speciesOf(promise) {
  const Maker = promise.constructor;
  if (Maker === undefined) return Promise;
  if (Maker !== Promise && !isObject(Maker)) {
    throw new TypeError("The .constructor property is not an object");
  }
  const Species = Maker[SPECIES] ?? Promise;
  if (Species === Promise || isConstructor(Species)) return Species;
  throw new TypeError("object.constructor[Symbol.species] is not a constructor");
}

// `derived` is a promise of ours, another class's capability, or null if nobody wants the result.
function react() {
  let failed = this.failed === true;
  let value = this.value;
  const derived = this.derived;
  const handler = failed ? this.onRejected : this.onFulfilled;
  if (handler !== undefined) {
    try {
      value = handler(value);
      failed = false;
    } catch (error) {
      if (derived === null) throw error;
      value = error;
      failed = true;
    }
  }
  if (isPromise(derived)) {
    if (failed) settle(derived, true, value);
    else resolvePromise(derived, value, this.place);
  } else if (derived !== null) {
    (failed ? derived.reject : derived.resolve)(value);
  }
}

// Each property takes time, so those that are seldom needed are there only when they are.
function reactionOf(role, subject, place, onFulfilled, onRejected, derived) {
  const reaction = {
    run: react,
    role,
    subject,
    next: null,
    value: undefined,
    onFulfilled,
    derived,
  };
  if (records) reaction.place = place;
  if (inheritance) reaction.inheritance = inheritance();
  if (onRejected !== undefined) reaction.onRejected = onRejected;
  if (ambient.context !== undefined) reaction.context = ambient.context;
  return reaction;
}
keepShapes(reactionOf());

// The steps of `then`, for a job that shows with this role, subject and place.
function thenAs(role, subject, place, promise, onFulfilled, onRejected) {
  if (!isPromise(promise)) {
    const method = "Method Promise.prototype.then";
    throw new TypeError(`${method} called on incompatible receiver ${shown(promise)}`);
  }
  const Maker = speciesOf(promise);
  const derived = Maker === Promise ? new Promise(INTERNAL) : foreignCapability(Maker);
  const fulfil = typeof onFulfilled === "function" ? onFulfilled : undefined;
  const fail = typeof onRejected === "function" ? onRejected : undefined;
  subscribe(promise, reactionOf(role, subject, place, fulfil, fail, derived));
  return Maker === Promise ? derived : derived.promise;
}

// `thenable.then(...)`, where the handlers are the runtime's and would mean nothing as names.
function invokeThen(role, subject, place, thenable, ...handlers) {
  const method = thenable.then;
  if (method !== plainThen) return apply(method, thenable, handlers);
  return thenAs(role, subject, place, thenable, handlers[0], handlers[1]);
}

// `promise.then(...)` for built-ins, which goes on working when the program replaces `then`.
function chain(promise, onFulfilled, onRejected) {
  const derived = pending();
  const place = records && currentPlace();
  subscribe(promise, reactionOf(ON_VALUE, undefined, place, onFulfilled, onRejected, derived));
  return derived;
}

// What `await` does, for code that has two handlers in place of a body.
function awaitValue(value, onFulfilled, onRejected, name, place = records && currentPlace()) {
  const promise = coerce(Promise, value);
  subscribe(promise, reactionOf(ROLES.await, name, place, onFulfilled, onRejected, null));
}

defineMembers(Promise.prototype, {
  // biome-ignore lint/suspicious/noThenProperty: this is a promise
  then(onFulfilled, onRejected) {
    const place = records && placeOfCall(onFulfilled ?? onRejected);
    return thenAs(ON_VALUE, undefined, place, this, onFulfilled, onRejected);
  },

  catch(onRejected) {
    return this.then(undefined, onRejected);
  },

  finally(onFinally) {
    if (!isObject(this)) throw new TypeError("Promise.prototype.finally called on a non-object");
    const Maker = speciesOf(this);
    if (typeof onFinally !== "function") return this.then(onFinally, onFinally);
    const place = records && placeOfCall(onFinally);
    const after = (restore) =>
      invokeThen(ROLES.restore, undefined, place, coerce(Maker, onFinally()), restore);
    return invokeThen(
      ROLES.finally,
      onFinally,
      place,
      this,
      (value) => after(() => value),
      (reason) =>
        after(() => {
          throw reason;
        }),
    );
  },

  [CONTENTS](show) {
    return isPromise(this) ? contentsOf(this, show) : [];
  },
});
defineProperty(Promise.prototype, Symbol.toStringTag, { value: "Promise", configurable: true });
const plainThen = Promise.prototype.then;

const combine = (name, Maker, iterable) => require("./combinators").combine(name, Maker, iterable);

defineMembers(Promise, {
  resolve(value) {
    if (!isObject(this)) throw new TypeError("PromiseResolve called on non-object");
    return coerce(this, value);
  },
  reject(reason) {
    const { promise, reject } = capabilityOf(this);
    reject(reason);
    return promise;
  },
  all(iterable) {
    return combine("all", this, iterable);
  },
  allSettled(iterable) {
    return combine("allSettled", this, iterable);
  },
  any(iterable) {
    return combine("any", this, iterable);
  },
  race(iterable) {
    return combine("race", this, iterable);
  },
  try(callback, ...args) {
    const { promise, resolve, reject } = capabilityOf(this);
    let result;
    try {
      result = apply(callback, undefined, args);
    } catch (error) {
      reject(error);
      return promise;
    }
    resolve(result);
    return promise;
  },
  withResolvers() {
    const made = capabilityOf(this);
    if (marks && this === Promise) marks.made(made.promise);
    return made;
  },
  get [SPECIES]() {
    return this;
  },
});

module.exports = {
  Promise,
  awaitValue,
  capability,
  capabilityOf,
  chain,
  coerce,
  invokeThen,
  marks,
  pending,
  rejected,
  resolvePromise,
  resolved: (value) => coerce(Promise, value),
  settle,
  subscribe,
};
