// Async generators and `for await`, with the tick counts that the language specifies.

const { Coroutine } = require("./coroutines");
const { awaitValue, capability } = require("./promise");

// A third item in what a body yields says that the value is not to be awaited:
const OUTPUT = "output"; // it is for the consumer
const REQUEST = "request"; // it is a request that the body must be resumed with

function checked(result) {
  if (Object(result) !== result) {
    throw new TypeError(`Iterator result ${String(result)} is not an object`);
  }
  return result;
}

class AsyncGenerator {
  #requests = [];
  #first = 0;
  #state = "new";
  #coroutine;

  constructor(body, self, args) {
    const coroutine = new Coroutine(body);
    const suspendForAwait = coroutine.suspend.bind(coroutine);
    coroutine.body = body.apply(self, args);
    coroutine.finish = (value) => this.#answer("resolve", { value, done: true }, "done");
    coroutine.fail = (error) => this.#answer("reject", error, "done");
    coroutine.suspend = (step) => {
      const [value, , purpose] = step;
      if (purpose === OUTPUT) this.#answer("resolve", { value, done: false }, "suspended");
      else if (purpose === REQUEST) coroutine.resume(value.method, value.value);
      else suspendForAwait(step);
    };
    this.#coroutine = coroutine;
  }

  next(value) {
    return this.#ask("next", value);
  }

  return(value) {
    return this.#ask("return", value);
  }

  throw(error) {
    return this.#ask("throw", error);
  }

  #ask(method, value) {
    const request = { method, value, ...capability() };
    this.#requests.push(request);
    this.#serve();
    return request.promise;
  }

  #settle(outcome, result) {
    const request = this.#requests[this.#first++];
    if (this.#first === this.#requests.length) this.#requests.length = this.#first = 0;
    request[outcome](result);
  }

  #answer(outcome, result, state) {
    this.#settle(outcome, result);
    this.#state = state;
    this.#serve();
  }

  #serve() {
    while (this.#state !== "running" && this.#requests.length) {
      const request = this.#requests[this.#first];
      const { method, value } = request;
      const { name, finish, fail } = this.#coroutine;
      const live = this.#state === "suspended" || (this.#state === "new" && method === "next");
      this.#state = live || method === "return" ? "running" : "done";
      if (live) this.#coroutine.resume("next", request);
      else if (method === "return") awaitValue(value, finish, fail, name);
      else if (method === "throw") this.#settle("reject", value);
      else this.#settle("resolve", { value: undefined, done: true });
    }
  }

  [Symbol.asyncIterator]() {
    return this;
  }
}
delete AsyncGenerator.prototype.constructor;
AsyncGenerator.prototype[Symbol.toStringTag] = "AsyncGenerator";

// Gives a value to the consumer and returns its next request.
function* handOver(line, value) {
  const request = yield [value, line, OUTPUT];
  if (request.method !== "return") return request;
  try {
    return { method: "return", value: yield [request.value, line] };
  } catch (error) {
    return { method: "throw", value: error };
  }
}

// `yield value`
function* emit(line, value) {
  return yield [yield* handOver(line, yield [value, line]), line, REQUEST];
}

// `yield* iterable`
function* delegate(line, iterable) {
  const iterator = asyncIteratorOf(iterable);
  let request = { method: "next" };
  for (;;) {
    const { method, value } = request;
    if (method === "return" && iterator.return == null) {
      return yield [{ method, value: yield [value, line] }, line, REQUEST];
    }
    if (method === "throw" && iterator.throw == null) {
      yield* closeIterator(iterator, line);
      throw new TypeError("The iterator does not provide a 'throw' method");
    }
    const result = checked(yield [iterator[method](value), line]);
    if (result.done && method !== "return") return result.value;
    if (result.done) return yield [{ method, value: result.value }, line, REQUEST];
    request = yield* handOver(line, result.value);
  }
}

function* closeIterator(iterator, line) {
  if (iterator.return != null) checked(yield [iterator.return(), line]);
}

function asyncIteratorOf(iterable) {
  if (iterable?.[Symbol.asyncIterator] != null) return iterable[Symbol.asyncIterator]();
  if (iterable?.[Symbol.iterator] == null) {
    throw new TypeError(`${require("./inspect").inspect(iterable)} is not async iterable`);
  }
  const iterator = iterable[Symbol.iterator]();
  const forward = (method) => (input) => {
    const { promise, resolve, reject } = capability();
    try {
      if (method === "return" && iterator.return == null) {
        resolve({ value: input, done: true });
        return promise;
      }
      if (method === "throw" && iterator.throw == null) {
        iterator.return?.();
        throw new TypeError("The iterator does not provide a 'throw' method");
      }
      const { done, value } = checked(iterator[method](input));
      const fail = (error) => {
        try {
          if (!done && method !== "return") iterator.return?.();
        } catch {
          // The rejection outranks a failure to close.
        }
        reject(error);
      };
      awaitValue(value, (item) => resolve({ value: item, done: !!done }), fail, "iterator");
    } catch (error) {
      reject(error);
    }
    return promise;
  };
  return { next: forward("next"), return: forward("return"), throw: forward("throw") };
}

// One `for await` statement. Each round is an ordinary for-of over `yield* loop.step()`.
class ForAwait {
  going = true;
  opened = null;
  #iterator = null;
  #mustClose = false;
  #line;

  constructor(line) {
    this.#line = line;
  }

  open(iterable) {
    this.#iterator = asyncIteratorOf(iterable);
    this.opened = this;
    return this;
  }

  *step() {
    this.#mustClose = false;
    const result = checked(yield [this.#iterator.next(), this.#line]);
    this.going = false;
    if (result.done) return [];
    const { value } = result;
    this.#mustClose = true;
    return this.#round(value);
  }

  *#round(value) {
    yield value;
    this.going = true; // not reached after `break`, `return` or `throw`
  }

  *close() {
    if (!this.#mustClose) return;
    this.#mustClose = false;
    yield* closeIterator(this.#iterator, this.#line);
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
  const line = 0;
  const iterable = items[Symbol.asyncIterator] ?? items[Symbol.iterator];
  const results = [];
  const add = function* (item) {
    results.push(map ? yield [map.call(self, item, results.length), line] : item);
  };
  if (!iterable) {
    for (const item of Array.from(items)) yield* add(yield [item, line]);
    return results;
  }
  const loop = new ForAwait(line).open(items);
  try {
    while (loop.going) for (const item of yield* loop.step()) yield* add(item);
  } finally {
    yield* loop.abandon();
  }
  return results;
}

module.exports = { AsyncGenerator, ForAwait, delegate, emit, fromAsync };
