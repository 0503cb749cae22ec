// `Promise.all`, `allSettled`, `any` and `race`, by the steps of ECMA-262.

const { settings } = require("./host");
const { AggregateError, apply, defineProperty, setPrototypeOf } = require("./intrinsics");
const { ROLES } = require("./jobs");
const { currentPlace } = require("./places");
const { Promise, capabilityOf, invokeThen, marks } = require("./promise");

const ArrayPrototype = Array.prototype;
const ITERATOR = Symbol.iterator;
const NOTHING = { [ITERATOR]: () => ({ next: () => ({ done: true }) }) };

function allRejected(errors) {
  const error = new AggregateError(NOTHING, "All promises were rejected");
  return defineProperty(error, "errors", { __proto__: null, value: errors });
}

// For one input: its two handlers. `record(item)` stores that input's entry in the results.
const HANDLERS = {
  all: (record, { reject }) => [(value) => record(value), reject],
  allSettled: (record) => [
    (value) => record({ status: "fulfilled", value }),
    (reason) => record({ status: "rejected", reason }),
  ],
  any: (record, { resolve }) => [resolve, (reason) => record(reason)],
  race: (_, { resolve, reject }) => [resolve, reject],
};

// An iterable whose iterator is made now, so that a mistake gets a message of its own.
function opened(name, iterable) {
  const method = iterable?.[ITERATOR];
  if (typeof method !== "function") {
    throw new TypeError(`${typeof iterable} is not iterable (Promise.${name} needs a list)`);
  }
  return { [ITERATOR]: () => apply(method, iterable, []) };
}

function subscribeToEach(name, Maker, iterable, made) {
  const { resolve, reject } = made;
  const toPromise = Maker.resolve;
  if (typeof toPromise !== "function") throw new TypeError("Promise resolve is not a function");
  const place = settings.records && currentPlace();
  const subject = `Promise.${name}`;
  if (marks && Maker === Promise) marks.made(made.promise, subject, place);
  // With no prototype until it is handed out, the list meets none of the program's setters.
  const results = setPrototypeOf([], null);
  const finished = () => setPrototypeOf(results, ArrayPrototype);
  let missing = 1;
  for (const input of opened(name, iterable)) {
    const index = results.length;
    results[index] = undefined;
    const promise = apply(toPromise, Maker, [input]);
    let isRecorded = false;
    const record = (item) => {
      if (isRecorded) return;
      isRecorded = true;
      results[index] = item;
      if (--missing) return;
      return name === "any" ? reject(allRejected(finished())) : resolve(finished());
    };
    const handlers = HANDLERS[name](record, made);
    missing++;
    if (marks) marks.follow(made.promise);
    invokeThen(ROLES.gather, subject, place, promise, handlers[0], handlers[1]);
  }
  if (--missing || name === "race") return;
  if (name === "any") throw allRejected(finished());
  resolve(finished());
}

function combine(name, Maker, iterable) {
  const made = capabilityOf(Maker);
  try {
    subscribeToEach(name, Maker, iterable, made);
  } catch (error) {
    const { reject } = made;
    reject(error);
  }
  return made.promise;
}

module.exports = { combine };
