// Node's `timers/promises`.

const { named } = require("./bridge");
const { withNamedGaps } = require("./host");
const { Promise, capability } = require("./promise");
const { timers } = require("./timers");

function abortError(signal) {
  const error = new Error("The operation was aborted", { cause: signal.reason });
  return Object.assign(error, { name: "AbortError", code: "ABORT_ERR" });
}

function after(name, start, value, { signal, ref = true } = {}) {
  if (signal?.aborted) return Promise.reject(abortError(signal));
  const { promise, resolve, reject } = capability();
  const timer = start(named(name, () => resolve(value)));
  if (!ref) timer.unref();
  if (!signal) return promise;
  const cancel = () => {
    timer.close();
    reject(abortError(signal));
  };
  signal.addEventListener("abort", cancel);
  const forget = () => signal.removeEventListener("abort", cancel);
  // Node cleans up through a promise of its own, which costs these ticks.
  return new Promise((settle, fail) => promise.finally(forget).then(settle, fail));
}

async function* beats(delay, value, { signal, ref = true } = {}) {
  let due = 0;
  let waiting = null;
  const beat = () => {
    due++;
    waiting?.resolve();
  };
  const timer = timers.setInterval(beat, delay);
  const cancel = () => {
    timer.close();
    waiting?.resolve(Promise.reject(abortError(signal)));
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

const setTimeout = (delay, value, options) =>
  after("setTimeout", (wake) => timers.setTimeout(wake, delay), value, options);
const setImmediate = (value, options) => after("setImmediate", timers.setImmediate, value, options);

module.exports = withNamedGaps("timers/promises", {
  setTimeout,
  setImmediate,
  setInterval: beats,
  scheduler: {
    wait: (delay, options) => setTimeout(delay, undefined, options),
    yield: () => setImmediate(),
  },
});
