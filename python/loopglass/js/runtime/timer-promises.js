// Node's `timers/promises`.

const { abortError, checkSignal, checkType } = require("./arguments");
const { named } = require("./bridge");
const { withNamedGaps } = require("./host");
const { capability, chain, rejected } = require("./promise");
const { timers } = require("./timers");

function checked(delay, options) {
  if (delay !== undefined) checkType(delay, "number", "delay");
  const { signal, ref = true } = checkType(options, "object", "options");
  checkType(ref, "boolean", "options.ref");
  if (checkSignal(signal)?.aborted) throw abortError(signal);
  return { signal, ref };
}

function after(name, delay, value, options = {}) {
  let given;
  try {
    given = checked(delay, options);
  } catch (error) {
    return rejected(error);
  }
  const { signal, ref } = given;
  const { promise, resolve, reject } = capability();
  const wake = named(name, () => resolve(value));
  const timer = timers[name](wake, delay);
  if (!ref) timer.unref();
  if (!signal) return promise;
  const cancel = () => {
    timer.close();
    reject(abortError(signal));
  };
  signal.addEventListener("abort", cancel);
  const forget = () => signal.removeEventListener("abort", cancel);
  // Node cleans up through a promise of its own, which costs these ticks.
  return new Promise((settle, fail) => chain(promise.finally(forget), settle, fail));
}

async function* setInterval(delay, value, options = {}) {
  const { signal, ref } = checked(delay, options);
  let due = 0;
  let waiting = null;
  const beat = () => {
    due++;
    waiting?.resolve();
  };
  const timer = timers.setInterval(beat, delay);
  const cancel = () => {
    timer.close();
    waiting?.resolve(rejected(abortError(signal)));
  };
  if (!ref) timer.unref();
  signal?.addEventListener("abort", cancel);
  try {
    while (!signal?.aborted) {
      if (!due) {
        waiting = capability();
        await waiting.promise;
        waiting = null;
      }
      for (; due; due--) yield value;
    }
    throw abortError(signal);
  } finally {
    timer.close();
    signal?.removeEventListener("abort", cancel);
  }
}

const setTimeout = (delay, value, options) => after("setTimeout", delay, value, options);
const setImmediate = (value, options) => after("setImmediate", undefined, value, options);

module.exports = withNamedGaps("timers/promises", {
  setTimeout,
  setImmediate,
  setInterval,
  scheduler: {
    wait: (delay, options) => setTimeout(delay, undefined, options),
    yield: () => setImmediate(),
  },
});
