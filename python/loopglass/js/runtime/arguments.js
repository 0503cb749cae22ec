// Checks of arguments, and the errors that Node gives for them.

const { unsupported } = require("./host");

const shown = (value, options) => require("./inspect").inspect(value, options);

const coded = (Kind, code, message, details) => Object.assign(new Kind(message), { code }, details);

function received(value) {
  if (value == null) return `${value}`;
  if (typeof value === "function") return `function ${value.name}`;
  if (typeof value === "object") {
    const name = value.constructor?.name;
    return name ? `an instance of ${name}` : shown(value, { depth: -1 });
  }
  const isLong = typeof value === "string" && value.length > 28;
  return `type ${typeof value} (${shown(isLong ? `${value.slice(0, 25)}...` : value)})`;
}

// `wanted` follows "must be", as in "of type string".
function wrongType(name, wanted, value) {
  const subject = `"${name}" ${name.includes(".") ? "property" : "argument"}`;
  const message = `The ${subject} must be ${wanted}. Received ${received(value)}`;
  return coded(TypeError, "ERR_INVALID_ARG_TYPE", message);
}

function wrongValue(name, value, fault = "is invalid") {
  const message = `The argument '${name}' ${fault}. Received ${shown(value)}`;
  return coded(TypeError, "ERR_INVALID_ARG_VALUE", message);
}

function outOfRange(name, wanted, value) {
  const message = `The value of "${name}" is out of range. It must be ${wanted}.`;
  return coded(RangeError, "ERR_OUT_OF_RANGE", `${message} Received ${shown(value)}`);
}

function checkType(value, type, name) {
  const fits = typeof value === type && value !== null && !Array.isArray(value);
  if (fits) return value;
  throw wrongType(name, `of type ${type}`, value);
}

function checkInteger(value, name, least = 0, most = Number.MAX_SAFE_INTEGER) {
  if (!Number.isInteger(checkType(value, "number", name))) {
    throw outOfRange(name, "an integer", value);
  }
  if (value < least || value > most) throw outOfRange(name, `>= ${least} and <= ${most}`, value);
  return value;
}

function checkSignal(signal, name = "options.signal") {
  if (signal === undefined || (Object(signal) === signal && "aborted" in signal)) return signal;
  throw wrongType(name, "an instance of AbortSignal", signal);
}

// Refuses options that the real function has and ours lacks. `names` has spaces between them.
// An option that is off, or has the value in `usual`, asks for nothing.
function refuseOptions(owner, options, names, usual = {}) {
  for (const name in options) {
    const value = options[name];
    if (value == null || value === (usual[name] ?? false) || !names.includes(name)) continue;
    if (names.split(/\s+/).includes(name)) throw unsupported(`The option '${name}' of ${owner}`);
  }
}

// What Node's own functions reject with, whatever the signal's reason is.
function abortError(signal) {
  const error = new Error("The operation was aborted", signal && { cause: signal.reason });
  return Object.assign(error, { code: "ABORT_ERR", name: "AbortError" });
}

module.exports = {
  abortError,
  checkInteger,
  checkSignal,
  checkType,
  coded,
  outOfRange,
  received,
  refuseOptions,
  wrongType,
  wrongValue,
};
