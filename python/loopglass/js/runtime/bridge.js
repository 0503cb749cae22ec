// Calls on the Python package's objects. Arguments and results cross as JSON, in which anything
// but a primitive is a list that starts with its kind. _messages.py is the other half.

const { native } = require("./boot");
const { isNode } = require("./host");
const { fileAt } = require("./places");
const { promiseFor, resolution } = require("./promise");
const { attach, frontOf, nameOf, sweepIfDue, thrown, unwire, wire } = require("./values");

const handles = new WeakMap();
const numbers = new WeakMap();
let lastNumber = 0;
const makers = new Map(); // of fronts, by the name of the Python class
const arrived = []; // values that Python sent ahead of the JSON that mentions them

class Tagged {
  constructor(encode) {
    this.encode = encode;
  }
}

// A value that Python is to reject with or throw, and keyword arguments for the end of a call.
const reason = (value) => new Tagged(() => ["reason", native.send(wire(value))]);
const keywords = (options) => new Tagged(() => ["keywords", ...encode(options).slice(1)]);

// A callback that runs on behalf of one of the program's, whose name its step takes.
function named(model, callback) {
  if (typeof model === "string") return Object.defineProperty(callback, "name", { value: model });
  return Object.defineProperties(callback, {
    name: { value: nameOf(model) },
    fileName: { value: model.fileName },
    lineNumber: { value: model.lineNumber },
  });
}

// The number lets Python recognise a listener that is being removed.
function encodeCallback(callback) {
  if (!numbers.has(callback)) numbers.set(callback, ++lastNumber);
  const place = [fileAt(callback.fileName, callback.lineNumber), callback.lineNumber];
  return ["callback", native.send(callback), numbers.get(callback), nameOf(callback), ...place];
}

function encode(value) {
  if (typeof value === "function") return encodeCallback(value);
  if (typeof value === "number" && !Number.isFinite(value)) return ["number", `${value}`];
  if (typeof value !== "object" || value === null) return value ?? null;
  if (value instanceof Tagged) return value.encode();
  if (handles.has(value)) return ["object", handles.get(value)];
  if (value instanceof Uint8Array) return ["bytes", value.toBase64()];
  if (Array.isArray(value)) return ["list", ...value.map(encode)];
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return ["dict", ...entries.map(([key, item]) => [key, encode(item)])];
}

// Makes `front` stand for the Python object behind `plain`, a front that `call` returned.
function adopt(front, plain) {
  if (handles.has(front)) throw new TypeError("This object is in use already");
  handles.set(front, attach(front, handles.get(plain)));
  return front;
}

function objectFor(handle, ...classNames) {
  let front = frontOf(handle);
  if (!front) {
    front = makers.get(classNames.find((name) => makers.has(name)))?.() ?? {};
    handles.set(front, attach(front, handle));
  }
  return front;
}

function errorFrom(name, message, properties) {
  const Known = { Error, RangeError, ReferenceError, SyntaxError, TypeError }[name];
  const error = Known ? new Known(message) : new DOMException(message, name);
  return Object.assign(error, decode(properties));
}

const DECODERS = {
  aggregate: (errors) => new AggregateError(decode(errors), "All promises were rejected"),
  bytes(base64) {
    const bytes = Uint8Array.fromBase64(base64);
    return isNode ? Object.setPrototypeOf(bytes, require("./buffer").Buffer.prototype) : bytes;
  },
  error: errorFrom,
  number: Number,
  object: objectFor,
  promise: promiseFor,
  throw(error) {
    throw decode(error);
  },
  value: (index) => arrived[index],
};

function decode(item) {
  if (!Array.isArray(item)) return item ?? undefined;
  const [kind, ...parts] = item;
  if (kind === "list") return parts.map(decode);
  if (kind === "dict") return Object.fromEntries(parts.map(([key, one]) => [key, decode(one)]));
  return DECODERS[kind](...parts);
}

function receive(text) {
  try {
    return decode(JSON.parse(text));
  } finally {
    arrived.length = 0;
  }
}

const request = (...parts) => {
  sweepIfDue();
  return receive(native.request(JSON.stringify(encode(parts))));
};
const call = (target, method, ...args) => request("call", target, method, args);
const get = (target, name) => request("get", target, name, []);
const set = (target, name, value) => request("set", target, name, [value]);

// Entries for Python.

const arrive = (wired) => arrived.push(unwire(wired)) - 1;
const build = (text) => wire(receive(text));

function invoke(callback, text) {
  try {
    return resolution(callback(...receive(text)));
  } catch (error) {
    return thrown(error);
  }
}

const [loop, helpers] = receive(native.roots());

module.exports = {
  adopt,
  arrive,
  build,
  call,
  get,
  helpers,
  invoke,
  keywords,
  loop,
  makers,
  named,
  reason,
  set,
};
