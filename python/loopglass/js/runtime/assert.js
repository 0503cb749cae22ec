// The common part of Node's `assert`.

const { withNamedGaps } = require("./host");
const { inspect } = require("./inspect");
const { Promise } = require("./promise");

class AssertionError extends Error {
  code = "ERR_ASSERTION";
}
AssertionError.prototype.name = "AssertionError";

function fail(message = "Failed") {
  throw message instanceof Error ? message : new AssertionError(message);
}

function deeplyEqual(a, b, same, ancestors = []) {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return same(a, b);
  if (ancestors.some(([x, y]) => x === a && y === b)) return true;
  const equal = (x, y) => deeplyEqual(x, y, same, [...ancestors, [a, b]]);
  const kind = Object.prototype.toString.call(a);
  if (kind !== Object.prototype.toString.call(b)) return false;
  if (same === Object.is && Object.getPrototypeOf(a) !== Object.getPrototypeOf(b)) return false;
  if (/Date|Number|String|Boolean/.test(kind) && !same(a.valueOf(), b.valueOf())) return false;
  if (/RegExp|Error/.test(kind) && String(a) !== String(b)) return false;
  if (Array.isArray(a) && a.length !== b.length) return false;
  if (a instanceof Map || a instanceof Set) {
    const unmatched = [...b];
    for (const item of a) {
      const index = unmatched.findIndex((other) => equal(item, other));
      if (index < 0) return false;
      unmatched.splice(index, 1);
    }
    if (unmatched.length) return false;
  }
  const keys = Object.keys(a);
  if (keys.length !== Object.keys(b).length) return false;
  return keys.every((key) => Object.hasOwn(b, key) && equal(a[key], b[key]));
}

// biome-ignore lint/suspicious/noDoubleEquals: this is what assert.equal means
const loosely = (a, b) => a == b || Object.is(a, b);
const COMPARISONS = {
  Equal: loosely,
  StrictEqual: Object.is,
  DeepEqual: (a, b) => deeplyEqual(a, b, loosely),
  DeepStrictEqual: (a, b) => deeplyEqual(a, b, Object.is),
};

function matches(error, expected) {
  if (expected === undefined || typeof expected === "string") return true;
  if (expected instanceof RegExp) return expected.test(String(error));
  if (typeof expected !== "function") {
    const fits = (want, got) =>
      want instanceof RegExp ? want.test(got) : COMPARISONS.DeepStrictEqual(want, got);
    return Object.entries(expected).every(([key, want]) => fits(want, error?.[key]));
  }
  const isClass = expected === Error || expected.prototype instanceof Error;
  return isClass ? error instanceof expected : expected(error) === true;
}

function expectError(error, expected) {
  if (!matches(error, expected)) fail(`Expected ${inspect(expected)}, not ${inspect(error)}`);
}

function ok(value, message) {
  if (!value) fail(message ?? `${inspect(value)} == true`);
}

const members = {
  AssertionError,
  fail,
  ok,
  throws(action, expected) {
    try {
      action();
    } catch (error) {
      return expectError(error, expected);
    }
    return fail("Missing expected exception.");
  },
  rejects: (action, expected) =>
    Promise.resolve(typeof action === "function" ? action() : action).then(
      () => fail("Missing expected rejection."),
      (error) => expectError(error, expected),
    ),
};
for (const [name, compare] of Object.entries(COMPARISONS)) {
  const positive = name[0].toLowerCase() + name.slice(1);
  for (const [method, wanted] of Object.entries({ [positive]: true, [`not${name}`]: false })) {
    members[method] = (actual, expected, message) => {
      if (compare(actual, expected) === wanted) return;
      fail(message ?? `${inspect(actual)} ${method} ${inspect(expected)}`);
    };
  }
}

const assertWith = (changes) =>
  withNamedGaps(
    "assert",
    Object.assign((...args) => ok(...args), members, changes),
  );

members.strict = assertWith({
  equal: members.strictEqual,
  notEqual: members.notStrictEqual,
  deepEqual: members.deepStrictEqual,
  notDeepEqual: members.notDeepStrictEqual,
});
module.exports = assertWith({});
