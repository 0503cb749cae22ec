// Node's `util`.

const { checkType, coded, refuseOptions, wrongValue } = require("./arguments");
const { withNamedGaps } = require("./host");
const { format, formatWithOptions, inspect } = require("./inspect");
const { COLOR_CODES, styled, withoutStyles } = require("./layout");
const { nextTick } = require("./timers");

const process = () => require("./process").process;

// A wrapper has the name and the properties of what it wraps.
function resembling(original, wrapper) {
  Object.setPrototypeOf(wrapper, Object.getPrototypeOf(original));
  return Object.defineProperties(wrapper, Object.getOwnPropertyDescriptors(original));
}

function promisify(original) {
  const custom = checkType(original, "function", "original")[promisify.custom];
  if (custom) return checkType(custom, "function", "util.promisify.custom");
  function promised(...args) {
    return new Promise((resolve, reject) => {
      original.call(this, ...args, (error, value) => (error ? reject(error) : resolve(value)));
    });
  }
  Object.defineProperty(promised, promisify.custom, { value: promised, configurable: true });
  return resembling(original, promised);
}
promisify.custom = Symbol.for("nodejs.util.promisify.custom");

function callbackify(original) {
  checkType(original, "function", "original");
  const asError = (reason) =>
    reason ||
    coded(Error, "ERR_FALSY_VALUE_REJECTION", "Promise was rejected with falsy value", { reason });
  return function (...args) {
    const callback = checkType(args.pop(), "function", "last argument").bind(this);
    original.apply(this, args).then(
      (value) => nextTick(callback, null, value),
      (reason) => nextTick(callback, asError(reason)),
    );
  };
}

function inherits(child, parent) {
  checkType(child, "function", "ctor");
  Object.setPrototypeOf(child.prototype, checkType(parent, "function", "superCtor").prototype);
  Object.defineProperty(child, "super_", { value: parent, writable: true, configurable: true });
}

const warned = new Set();

function deprecate(original, message, code) {
  function deprecated(...args) {
    if (!warned.has(code ?? deprecated)) process().emitWarning(message, "DeprecationWarning", code);
    warned.add(code ?? deprecated);
    return new.target ? Reflect.construct(original, args, new.target) : original.apply(this, args);
  }
  deprecated.prototype = original.prototype;
  return Object.setPrototypeOf(deprecated, original);
}

function debuglog(section, onFirstUse) {
  const escaped = (process().env.NODE_DEBUG ?? "").replace(/[^\w,*]/g, "\\$&");
  const pattern = new RegExp(`^(${escaped.replaceAll("*", ".*").replaceAll(",", "|")})$`, "i");
  let isNew = true;
  const log = (...values) => {
    if (isNew) {
      isNew = false;
      onFirstUse?.(log);
    }
    const line = () => `${section.toUpperCase()} ${process().pid}: ${format(...values)}\n`;
    if (log.enabled) process().stderr.write(line());
  };
  return Object.assign(log, { enabled: pattern.test(section) });
}

// No stream here is a terminal, so there is color only for a program that insists.
function styleText(formats, text, { validateStream = true } = {}) {
  let result = checkType(text, "string", "text");
  for (const name of [formats].flat().reverse()) {
    if (name !== "none" && !Object.hasOwn(COLOR_CODES, name)) throw wrongValue("format", name);
    if (!validateStream) result = styled(result, name);
  }
  return result;
}

const kindOf = (value) => Object.prototype.toString.call(value).slice(8, -1);
const types = {
  isAnyArrayBuffer: (value) => /^(Shared)?ArrayBuffer$/.test(kindOf(value)),
  isArrayBufferView: ArrayBuffer.isView,
  isAsyncFunction: (value) => /^Async(Generator)?Function$/.test(kindOf(value)),
  isGeneratorFunction: (value) => /^(Async)?GeneratorFunction$/.test(kindOf(value)),
  isNativeError: Error.isError,
  isTypedArray: (value) => ArrayBuffer.isView(value) && kindOf(value) !== "DataView",
};
const KINDS = "ArrayBuffer DataView Date Map Promise RegExp Set Uint8Array WeakMap WeakSet";
for (const kind of KINDS.split(" ")) types[`is${kind}`] = (value) => kindOf(value) === kind;

const util = {
  callbackify,
  debug: debuglog,
  debuglog,
  deprecate,
  format,
  formatWithOptions,
  inherits,
  inspect,
  isArray: Array.isArray,
  isDeepStrictEqual(a, b, skipPrototype) {
    refuseOptions("util.isDeepStrictEqual", { skipPrototype }, "skipPrototype");
    return require("./equality").deeplyStrictlyEqual(a, b);
  },
  promisify,
  stripVTControlCharacters: (text) => withoutStyles(checkType(text, "string", "str")),
  styleText,
  get TextDecoder() {
    return require("./text").TextDecoder;
  },
  get TextEncoder() {
    return require("./text").TextEncoder;
  },
  types: withNamedGaps("util.types", types),
};

module.exports = withNamedGaps("util", util);
