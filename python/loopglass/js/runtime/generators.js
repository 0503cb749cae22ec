// Async generators, with the tick counts that the language specifies.
//
// A third item in what a body yields says that it is no `await`. 1 is `yield value`, and:
const HAND_OVER = 2; // gives the consumer a value as it is, and asks for its next request
const RETURN = 3; // makes the body return this value

const { coroutineOf, resume } = require("./coroutines");
const {
  AsyncGeneratorFunctionPrototype,
  apply,
  create,
  defineMembers,
  generatorNext,
  generatorReturn,
  generatorThrow,
  getPrototypeOf,
  isObject,
  newField,
} = require("./intrinsics");
const { asyncIteratorOf, checked, closeIterator, methodOf } = require("./iteration");
const { awaitValue, chain, pending, rejected, resolvePromise, resolved, settle } =
  require("./promise");

const AsyncGeneratorPrototype = AsyncGeneratorFunctionPrototype.prototype;
const STEPS = { next: generatorNext, return: generatorReturn, throw: generatorThrow };

// Answers a generator's requests, which are calls of `next`, `return` and `throw`, in order.
class Server {
  state = "new"; // then "running", "suspended" and "done"
  first = null;
  last = null;
  isDelegating = false;
  coroutine;

  constructor(body, generator) {
    const finish = (failed, value) => this.answer(failed, value, "done");
    this.coroutine = coroutineOf(body, generator, finish, this);
  }

  ask(method, value) {
    const request = { method, value, promise: pending(), next: null };
    if (this.first) this.last.next = request;
    else this.first = request;
    this.last = request;
    this.serve();
    return request.promise;
  }

  settleFirst(failed, value, done) {
    const { promise, next } = this.first;
    this.first = next;
    if (!next) this.last = null;
    if (failed) settle(promise, true, value);
    else resolvePromise(promise, { value, done });
  }

  answer(failed, value, state) {
    this.settleFirst(failed, value, state === "done");
    this.state = state;
    this.serve();
  }

  // Awaits a value, and calls `then(failed, result)`.
  wait(value, then) {
    const { subject, place } = this.coroutine;
    const fail = (error) => then(true, error);
    try {
      awaitValue(value, (result) => then(false, result), fail, subject, place || undefined);
    } catch (error) {
      fail(error);
    }
  }

  pause(purpose, value) {
    this.isDelegating = purpose === HAND_OVER;
    if (purpose === RETURN) return resume(this.coroutine, generatorReturn, value);
    if (purpose === HAND_OVER) return this.answer(false, value, "suspended");
    this.wait(value, (failed, result) => {
      if (failed) resume(this.coroutine, generatorThrow, result);
      else this.answer(false, result, "suspended");
    });
  }

  proceed(method, value) {
    if (this.isDelegating) resume(this.coroutine, generatorNext, { method, value });
    else resume(this.coroutine, STEPS[method], value);
  }

  serve() {
    while (this.state !== "running" && this.first) {
      const { method, value } = this.first;
      const isLive = this.state === "suspended" || (this.state === "new" && method === "next");
      this.state = "running";
      if (method === "return") {
        this.wait(value, (failed, result) => {
          if (isLive) this.proceed(failed ? "throw" : "return", result);
          else this.answer(failed, result, "done");
        });
      } else if (isLive) {
        this.proceed(method, value);
      } else {
        this.settleFirst(method === "throw", method === "throw" ? value : undefined, true);
        this.state = "done";
      }
    }
  }
}

const Served = newField();

function ask(object, method, value) {
  const server = isObject(object) && Served.of(object);
  if (server) return server.ask(method, value);
  return rejected(new TypeError(`${method} method called on incompatible receiver`));
}

function startGenerator(body, generator, prototype) {
  const object = create(isObject(prototype) ? prototype : AsyncGeneratorPrototype);
  return new Served(object, new Server(body, generator));
}

defineMembers(AsyncGeneratorPrototype, {
  next(value) {
    return ask(this, "next", value);
  },
  return(value) {
    return ask(this, "return", value);
  },
  throw(error) {
    return ask(this, "throw", error);
  },
});

defineMembers(getPrototypeOf(AsyncGeneratorPrototype), {
  [Symbol.asyncDispose]() {
    try {
      const close = methodOf(this, "return");
      if (close === undefined) return resolved(undefined);
      return chain(resolved(apply(close, this, [])), () => {});
    } catch (error) {
      return rejected(error);
    }
  },
});

// `yield* iterable`
function* delegate(where, iterable) {
  const { iterator, next } = asyncIteratorOf(iterable);
  let request = { method: "next", value: undefined };
  for (;;) {
    const { method, value } = request;
    const step = method === "next" ? next : methodOf(iterator, method);
    if (method === "return" && step === undefined) yield [yield [value, where], where, RETURN];
    if (method === "throw" && step === undefined) {
      yield* closeIterator(iterator, where);
      throw new TypeError("The iterator does not provide a 'throw' method");
    }
    const result = checked(yield [apply(step, iterator, [value]), where]);
    if (!result.done) request = yield [result.value, where, HAND_OVER];
    else if (method === "return") yield [result.value, where, RETURN];
    else return result.value;
  }
}

module.exports = { delegate, startGenerator };
