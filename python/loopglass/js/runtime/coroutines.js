// Async functions. Each is rewritten into a generator, its body, which yields `[value, where]` for
// `await value`. What the program sees is a shell around that body, with the right shape.

const { settings } = require("./host");
const {
  AsyncFunctionPrototype,
  AsyncGeneratorFunctionPrototype,
  GeneratorFunctionPrototype,
  apply,
  defineMembers,
  defineProperty,
  functionText,
  generatorNext,
  generatorThrow,
  getOwnPropertyDescriptor,
  getPrototypeOf,
  matchOf,
  newField,
  ownKeys,
  setPrototypeOf,
} = require("./intrinsics");
const {
  ROLES,
  ambient,
  enqueue,
  inheritance,
  keepShapes,
  resumedInheritance,
  settledLoseInheritance,
} = require("./jobs");
const { enterAt, leave, placeAt, placeOfFunction } = require("./places");
const { Promise, coerce, marks, pending, resolvePromise, settle, subscribe } = require("./promise");
const { nameOf } = require("./values");

const { records, wrapsAwaited } = settings;
const AWAIT = ROLES.await;
const ASYNC_ORIGIN = /\/\*@lgAsync(Generator)? [-\d ]+\*\/}$/;

// One call of a body. It waits for one promise at a time, so it serves as its own reaction.
// `owner` is the promise of an async function's call, or whatever `finish` needs instead.
function coroutineOf(body, generator, finish, owner) {
  // The rest is added at its first `await`, which many calls never reach.
  const subject = body.name || ($lgMarking ? nameOf(body) : "(anonymous)");
  return { finish, owner, generator, subject, place: $lgMarking && placeOfFunction(body) };
}

function makeReaction(coroutine) {
  coroutine.run = wake;
  coroutine.role = AWAIT;
  coroutine.next = null;
  coroutine.failed = false;
  coroutine.value = undefined;
  coroutine.context = undefined;
  return coroutine;
}
keepShapes(makeReaction(coroutineOf(wake)));

function wake() {
  const step = this.failed ? generatorThrow : generatorNext;
  const value = this.value;
  this.failed = false;
  this.value = undefined;
  resume(this, step, value, true);
}

// Runs the body up to its next `await`, and arranges the step after that.
function resume(coroutine, step, input, isResumed) {
  const isMarked = $lgMarking && enterAt(coroutine.place, coroutine.subject);
  let result;
  try {
    result = step(coroutine.generator, input);
  } catch (error) {
    if (isMarked) leave();
    return coroutine.finish(true, error);
  }
  if (isMarked) leave();
  const signal = result.value;
  if (result.done) return coroutine.finish(false, signal);
  if (records) coroutine.place = placeAt(signal[1]);
  if (signal.length > 2) return coroutine.owner.pause(signal[2], signal[0]);
  const value = signal[0];
  if (coroutine.run !== wake) makeReaction(coroutine);
  coroutine.context = ambient.context;
  if (inheritance) coroutine.inheritance = inheritance();
  if (typeof value !== "object" && typeof value !== "function") {
    coroutine.value = value;
    if (settledLoseInheritance) coroutine.inheritance = isResumed ? resumedInheritance() : 0;
    return enqueue(coroutine);
  }
  let promise;
  try {
    // Until 2019, `await` wrapped even a promise in a new one, which takes two more ticks.
    promise = wrapsAwaited ? pending() : coerce(Promise, value);
    if (wrapsAwaited) resolvePromise(promise, value, coroutine.place || undefined);
  } catch (error) {
    return resume(coroutine, generatorThrow, error, isResumed);
  }
  subscribe(promise, coroutine, isResumed);
}

function settleCall(failed, value) {
  if (failed) settle(this.owner, true, value);
  else resolvePromise(this.owner, value, this.place || undefined);
}

function runAsync(body, self, args = []) {
  const promise = pending();
  if (marks) marks.made(promise, body.name || "async");
  let generator;
  try {
    generator = apply(body, self, args);
  } catch (error) {
    settle(promise, true, error);
    return promise;
  }
  resume(coroutineOf(body, generator, settleCall, promise), generatorNext, undefined);
  return promise;
}

// ---- Shells ----

const Body = newField();
const bodyOf = (value) => (typeof value === "function" ? Body.of(value) : undefined);
// Each case of a `switch` wraps the functions declared in it, or whatever has taken their place.
const needsNoShell = (body) => typeof body !== "function" || Body.of(body);

function shaped(shell, body, prototype, name = body.name) {
  defineProperty(shell, "length", { __proto__: null, value: body.length });
  defineProperty(shell, "name", { __proto__: null, value: name });
  return new Body(setPrototypeOf(shell, prototype), body);
}

// An arrow function has `thisOf`, which gives the `this` of the code around it.
function asyncFunction(body, thisOf, name) {
  if (needsNoShell(body)) return body;
  const { shell } = {
    shell(...args) {
      return runAsync(body, thisOf ? thisOf() : this, args);
    },
  };
  return shaped(shell, body, AsyncFunctionPrototype, name);
}

function asyncGeneratorFunction(body, _, name) {
  if (needsNoShell(body)) return body;
  const { startGenerator } = require("./generators");
  const { shell } = {
    shell(...args) {
      return startGenerator(body, apply(body, this, args), shell.prototype);
    },
  };
  const prototype = { __proto__: AsyncGeneratorFunctionPrototype.prototype };
  defineProperty(shell, "prototype", { __proto__: null, value: prototype, writable: true });
  return shaped(shell, body, AsyncGeneratorFunctionPrototype, name);
}

// Async methods are defined as their bodies, so that `super` works. This puts shells in their place.
function wrapMethods(owner) {
  const keys = ownKeys(owner);
  for (let index = 0; index < keys.length; index++) {
    const { value } = getOwnPropertyDescriptor(owner, keys[index]);
    if (typeof value !== "function" || getPrototypeOf(value) !== GeneratorFunctionPrototype)
      continue;
    const origin = matchOf(ASYNC_ORIGIN, functionText(value));
    if (origin) owner[keys[index]] = (origin[1] ? asyncGeneratorFunction : asyncFunction)(value);
  }
  return owner;
}

// The engine says where a function was written through these, and a shell was written here.
for (const prototype of [AsyncFunctionPrototype, AsyncGeneratorFunctionPrototype]) {
  defineMembers(prototype, {
    get fileName() {
      return bodyOf(this)?.fileName;
    },
    get lineNumber() {
      return bodyOf(this)?.lineNumber;
    },
  });
}

// A prototype through which a body reaches the `super` of the code around it.
function home(read, assign) {
  return new Proxy(
    {},
    { get: (_, key) => read(key), set: (_, key, value) => [assign(key, value)] },
  );
}

module.exports = {
  asyncFunction,
  asyncGeneratorFunction,
  bodyOf,
  coroutineOf,
  home,
  resume,
  runAsync,
  wrapMethods,
};
