// Consuming async iterables: `for await` and `Array.fromAsync`.
// The generators here are parts of an async function's body: see coroutines.js.

const { apply, defineItem, isConstructor, isObject } = require("./intrinsics");
const { awaitValue, pending, resolvePromise, settle } = require("./promise");

const { asyncIterator: ASYNC_ITERATOR, iterator: ITERATOR } = Symbol;
const { MAX_SAFE_INTEGER } = Number;
const { min, max, trunc } = Math;

function checked(result) {
  if (isObject(result)) return result;
  throw new TypeError(`Iterator result ${String(result)} is not an object`);
}

// GetMethod: a function, or undefined.
function methodOf(owner, key) {
  const method = owner[key] ?? undefined;
  if (method === undefined || typeof method === "function") return method;
  throw new TypeError(`${String(key)} is not a function`);
}

function* closeIterator(iterator, where) {
  const close = methodOf(iterator, "return");
  if (close !== undefined) checked(yield [apply(close, iterator, []), where]);
}

function closeNow(iterator) {
  const close = methodOf(iterator, "return");
  if (close !== undefined) checked(apply(close, iterator, []));
}

function opened(iterable, method) {
  const iterator = apply(method, iterable, []);
  if (!isObject(iterator)) throw new TypeError("The iterator that was returned is not an object");
  return { iterator, next: iterator.next };
}

// CreateAsyncFromSyncIterator
function asAsync({ iterator, next }) {
  function take(promise, name, args) {
    const step = name === "next" ? next : methodOf(iterator, name);
    if (name === "return" && step === undefined) {
      return resolvePromise(promise, { value: args.length ? args[0] : undefined, done: true });
    }
    if (name === "throw" && step === undefined) {
      closeNow(iterator);
      throw new TypeError("The iterator does not provide a 'throw' method");
    }
    const { done, value } = checked(apply(step, iterator, args));
    const fail = (error) => {
      try {
        if (!done && name !== "return") closeNow(iterator);
      } catch {
        // The rejection outranks a failure to close.
      }
      settle(promise, true, error);
    };
    const unwrap = (item) => resolvePromise(promise, { value: item, done: !!done });
    try {
      awaitValue(value, unwrap, fail, "iterator");
    } catch (error) {
      fail(error);
    }
  }
  const forward =
    (name) =>
    (...args) => {
      const promise = pending();
      try {
        take(promise, name, args);
      } catch (error) {
        settle(promise, true, error);
      }
      return promise;
    };
  return {
    iterator: { return: forward("return"), throw: forward("throw") },
    next: forward("next"),
  };
}

// A function that gives the iterator with its `next` method; null if the value is not iterable.
function tryAsyncIterator(iterable) {
  const asyncMethod = methodOf(iterable, ASYNC_ITERATOR);
  if (asyncMethod !== undefined) return () => opened(iterable, asyncMethod);
  const method = methodOf(iterable, ITERATOR);
  return method === undefined ? null : () => asAsync(opened(iterable, method));
}

function asyncIteratorOf(iterable) {
  const open = iterable === undefined || iterable === null ? null : tryAsyncIterator(iterable);
  if (open) return open();
  throw new TypeError(`${require("./inspect").inspect(iterable)} is not async iterable`);
}

// One `for await` statement. Each round is an ordinary for-of over this object, which then has one
// value. So labels, bindings and destructuring stay as they were written.
class ForAwait {
  going = true;
  opened = null;
  #source = null;
  #mustClose = false;
  #round = null;
  #where;

  constructor(where) {
    this.#where = where;
  }

  open(iterable) {
    this.#source = asyncIteratorOf(iterable);
    this.opened = this;
    return this;
  }

  ask() {
    this.#mustClose = false;
    return apply(this.#source.next, this.#source.iterator, []);
  }

  round(result) {
    this.going = false;
    this.#round = checked(result).done ? null : { value: result.value, done: false };
    this.#mustClose = this.#round !== null;
    return this;
  }

  [ITERATOR]() {
    return this;
  }

  // The second call of a round doesn't come after `break`, `return` or `throw`.
  next() {
    const round = this.#round;
    this.#round = null;
    this.going = round === null && this.#mustClose;
    return round ?? { value: undefined, done: true };
  }

  *close() {
    if (!this.#mustClose) return;
    this.#mustClose = false;
    yield* closeIterator(this.#source.iterator, this.#where);
  }

  *abandon() {
    try {
      yield* this.close();
    } catch {
      // The error that ended the loop outranks a failure to close.
    }
  }
}

function* fromAsync(items, map, self) {
  if (map !== undefined && typeof map !== "function") {
    throw new TypeError("The mapping given to Array.fromAsync is not a function");
  }
  const open = tryAsyncIterator(items);
  const Maker = isConstructor(this) ? this : Array;
  let results;
  let count = 0;
  function* add(item) {
    defineItem(results, count, map ? yield [apply(map, self, [item, count]), ""] : item);
    count++;
  }
  if (open) {
    results = new Maker();
    const { iterator, next } = open();
    for (;;) {
      const result = checked(yield [apply(next, iterator, []), ""]);
      if (result.done) break;
      const { value } = result;
      try {
        yield* add(value);
      } catch (error) {
        try {
          yield* closeIterator(iterator, "");
        } catch {
          // The first error outranks a failure to close.
        }
        throw error;
      }
    }
  } else {
    const list = Object(items);
    const length = min(max(trunc(+list.length) || 0, 0), MAX_SAFE_INTEGER);
    results = new Maker(length);
    while (count < length) yield* add(yield [list[count], ""]);
  }
  results.length = count;
  return results;
}

module.exports = { ForAwait, asyncIteratorOf, checked, closeIterator, fromAsync, methodOf };
