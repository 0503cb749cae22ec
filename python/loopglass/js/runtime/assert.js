// Node's `assert`. A failure shows both values whole, where Node marks the lines that differ.

const { checkType, coded, wrongType } = require("./arguments");
const { deeplyEqual, deeplyStrictlyEqual, loosely } = require("./equality");
const { withNamedGaps } = require("./host");
const { format, inspect } = require("./inspect");

const NOTHING_THROWN = Symbol();
const shown = (value) => inspect(value, { depth: 1000, sorted: true });

class AssertionError extends Error {
  constructor(options) {
    const { message, actual, expected, operator } = checkType(options, "object", "options");
    super(message ?? `${shown(actual)} ${operator} ${shown(expected)}`);
    const generatedMessage = options.generatedMessage ?? message == null;
    Object.assign(this, { generatedMessage, code: "ERR_ASSERTION", actual, expected, operator });
  }

  toString() {
    return `${this.name} [${this.code}]: ${this.message}`;
  }
}
AssertionError.prototype.name = "AssertionError";

// `given` is what the program passed after the values: an error, a function, or a format.
function failWith(given, usualMessage, details) {
  const [first] = given;
  if (first instanceof Error) throw first;
  let message = first == null ? usualMessage : format(...given);
  if (typeof first === "function") message = first(details.actual, details.expected);
  throw new AssertionError({ ...details, message, generatedMessage: first == null });
}

function ok(...args) {
  if (args[0]) return;
  const usual = args.length
    ? `${inspect(args[0])} == true`
    : "No value argument passed to `assert.ok()`";
  failWith(args.slice(1), usual, { actual: args[0], expected: true, operator: "==" });
}

// Each is the test, the answer that passes, the operator and the usual message.
const unlike = (how) => (a, b) => `Expected values to be ${how}:\n\n${a} !== ${b}\n`;
const alike = (how) => (a) => `Expected "actual" not to be ${how} deep-equal to:\n\n${a}\n`;
const COMPARISONS = {
  equal: [loosely, true, "==", (a, b) => `${a} == ${b}`],
  notEqual: [loosely, false, "!=", (a, b) => `${a} != ${b}`],
  strictEqual: [Object.is, true, null, unlike("strictly equal")],
  notStrictEqual: [
    Object.is,
    false,
    null,
    (a) => `Expected "actual" to be strictly unequal to: ${a}`,
  ],
  deepEqual: [deeplyEqual, true, null, unlike("loosely deep-equal")],
  notDeepEqual: [deeplyEqual, false, null, alike("loosely")],
  deepStrictEqual: [deeplyStrictlyEqual, true, null, unlike("strictly deep-equal")],
  notDeepStrictEqual: [deeplyStrictlyEqual, false, null, alike("strictly")],
};

function fits(error, expected) {
  if (expected instanceof RegExp) return expected.test(String(error));
  if (typeof expected === "function") {
    if (expected.prototype !== undefined && error instanceof expected) return true;
    const isErrorClass = expected === Error || expected.prototype instanceof Error;
    return !isErrorClass && expected.call({}, error) === true;
  }
  if (typeof expected !== "object") throw wrongType("error", "a class, RegExp or object", expected);
  const keys = [
    ...Object.keys(expected),
    ...(expected instanceof Error ? ["name", "message"] : []),
  ];
  const agrees = (got, want) =>
    (typeof got === "string" && want instanceof RegExp && want.test(got)) ||
    deeplyStrictlyEqual(got, want);
  return (
    Object(error) === error &&
    keys.every((key) => key in error && agrees(error[key], expected[key]))
  );
}

const expectation = (args) => (typeof args[0] === "string" ? [undefined, ...args] : args);
const nounFor = (operator) => (/reject/i.test(operator) ? "rejection" : "exception");

function expectError(operator, actual, args) {
  const [expected, message] = expectation(args);
  const details = { actual, expected, operator };
  if (actual === NOTHING_THROWN) {
    const kind = expected?.name ? ` (${expected.name})` : "";
    const missing = `Missing expected ${nounFor(operator)}${kind}${message ? `: ${message}` : "."}`;
    failWith([missing], "", { ...details, actual: undefined });
  }
  if (expected == null || fits(actual, expected)) return;
  failWith([message], `Expected ${shown(expected)}, not ${shown(actual)}`, details);
}

function expectNoError(operator, actual, args) {
  const [expected, message] = expectation(args);
  if (actual === NOTHING_THROWN) return;
  if (expected && !fits(actual, expected)) throw actual;
  const start = `Got unwanted ${nounFor(operator)}${message ? `: ${message}` : "."}`;
  failWith([`${start}\nActual message: "${actual?.message}"`], "", { actual, expected, operator });
}

function thrownBy(action) {
  checkType(action, "function", "fn");
  try {
    action();
  } catch (error) {
    return error;
  }
  return NOTHING_THROWN;
}

async function rejectionOf(action) {
  const promise = typeof action === "function" ? action() : action;
  if (typeof promise?.then !== "function") throw wrongType("promiseFn", "a Promise", promise);
  try {
    await promise;
  } catch (error) {
    return error;
  }
  return NOTHING_THROWN;
}

// One async function inside another, as in Node, so that the microtasks are the same.
async function afterRejection(check, operator, action, args) {
  check(operator, await rejectionOf(action), args);
}

function matching(operator, wanted, complaint) {
  return (actual, expected, ...message) => {
    if (!(expected instanceof RegExp)) throw wrongType("regexp", "an instance of RegExp", expected);
    if (typeof actual === "string" && expected.test(actual) === wanted) return;
    const usual = `The input ${complaint} the regular expression ${expected}. Input:\n\n`;
    failWith(message, `${usual}${inspect(actual)}\n`, { actual, expected, operator });
  };
}

const members = {
  AssertionError,
  doesNotMatch: matching("doesNotMatch", false, "was expected to not match"),
  doesNotReject: (action, ...args) => afterRejection(expectNoError, "doesNotReject", action, args),
  doesNotThrow: (action, ...args) => expectNoError("doesNotThrow", thrownBy(action), args),
  fail: (...message) => failWith(message, "Failed", { operator: "fail" }),
  ifError(actual) {
    if (actual == null) return;
    const message = `ifError got unwanted exception: ${actual.message || inspect(actual)}`;
    failWith([message], "", { actual, expected: null, operator: "ifError" });
  },
  match: matching("match", true, "did not match"),
  ok,
  rejects: (action, ...args) => afterRejection(expectError, "rejects", action, args),
  throws: (action, ...args) => expectError("throws", thrownBy(action), args),
};
for (const [name, [compare, wanted, operator, describe]] of Object.entries(COMPARISONS)) {
  members[name] = (...args) => {
    if (args.length < 2) {
      const message = 'The "actual" and "expected" arguments must be specified';
      throw coded(TypeError, "ERR_MISSING_ARGS", message);
    }
    const [actual, expected, ...message] = args;
    if (compare(actual, expected) === wanted) return;
    const usual = describe(shown(actual), shown(expected));
    failWith(message, usual, { actual, expected, operator: operator ?? name });
  };
}

const assertWith = (changes) => Object.assign((...args) => ok(...args), members, changes);

members.strict = assertWith({
  equal: members.strictEqual,
  notEqual: members.notStrictEqual,
  deepEqual: members.deepStrictEqual,
  notDeepEqual: members.notDeepStrictEqual,
});
members.strict.strict = members.strict;

module.exports = withNamedGaps("assert", assertWith({}));
