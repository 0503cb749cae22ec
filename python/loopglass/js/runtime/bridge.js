// Calls on the Python package's objects. _messages.py is the other half.
//
// Each argument or result is a token: a number, boolean, null or promise as it is, or else a string
// that starts with its kind: "s" and text, "b" and bytes in base64, "o" and an object's handle, or
// "j" and JSON.
// In the JSON, anything but a primitive is a list that starts with its kind.

const { native, undisturbed } = require("./boot");
const { isNode } = require("./host");
const { apply, newField } = require("./intrinsics");
const { fileAt } = require("./places");
const { resolution } = require("./thenables");
const { attach, frontOf, nameOf, sweepIfDue, thrown, unwire, wire } = require("./values");

const Handle = newField();
const handleOf = Handle.of;
const asFront = (front, handle) => new Handle(front, attach(front, handle));

// The number lets Python recognise a listener that is being removed.
const Numbered = newField();
let lastNumber = 0;

const makers = new Map(); // of fronts, by the name of the Python class
const arrived = { __proto__: null }; // values that Python sent ahead of the JSON that mentions them
let arrivals = 0;
let buffers; // their prototype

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

function encodeCallback(callback) {
  if (!Numbered.of(callback)) new Numbered(callback, ++lastNumber);
  const { fileName, lineNumber } = callback;
  const [number, file] = [Numbered.of(callback), fileAt(fileName)];
  return ["callback", native.send(callback), number, nameOf(callback), file, lineNumber];
}

function encode(value) {
  if (typeof value === "function") return encodeCallback(value);
  if (typeof value === "number" && !Number.isFinite(value)) return ["number", `${value}`];
  if (typeof value !== "object" || value === null) return value ?? null;
  if (value instanceof Tagged) return value.encode();
  if (handleOf(value) >= 0) return ["object", handleOf(value)];
  if (value instanceof Uint8Array) return ["bytes", value.toBase64()];
  if (Array.isArray(value)) return ["list", ...value.map(encode)];
  const entries = Object.entries(value).filter(([, item]) => item !== undefined);
  return ["dict", ...entries.map(([key, item]) => [key, encode(item)])];
}

// Makes `front` stand for the Python object behind `plain`, a front that `call` returned.
const adopt = (front, plain) => asFront(front, handleOf(plain));

// The text is a handle, and the names of the object's class and its ancestors.
function objectFor(text) {
  const handle = Number.parseInt(text, 10) | 0;
  const known = frontOf(handle);
  if (known) return known;
  const names = text.split(" ");
  for (let index = 1; index < names.length; index++) {
    if (makers.has(names[index])) return asFront(makers.get(names[index])(), handle);
  }
  return asFront({}, handle);
}

function errorFrom(name, message, properties) {
  const Known = { Error, RangeError, ReferenceError, SyntaxError, TypeError }[name];
  const error = Known ? new Known(message) : new DOMException(message, name);
  return Object.assign(error, decode(properties));
}

const DECODERS = {
  bytes(base64) {
    const bytes = Uint8Array.fromBase64(base64);
    if (!isNode) return bytes;
    buffers ??= require("./buffer").Buffer.prototype;
    return Object.setPrototypeOf(bytes, buffers);
  },
  error: errorFrom,
  number: Number,
  object: objectFor,
  throw(error) {
    throw decode(error);
  },
  value(number) {
    const value = arrived[number];
    delete arrived[number];
    return value;
  },
};

function decode(item) {
  if (!Array.isArray(item)) return item ?? undefined;
  const [kind, ...parts] = item;
  if (kind === "list") return parts.map(decode);
  if (kind === "dict") return Object.fromEntries(parts.map(([key, one]) => [key, decode(one)]));
  return DECODERS[kind](...parts);
}

function tokenOf(value) {
  if (typeof value === "string") {
    if (value.isWellFormed() && !value.includes("\0")) return `s${value}`;
  } else if (typeof value === "number") {
    return Object.is(value | 0, value) ? value | 0 : value; // a whole float would stay a float
  } else if (Object(value) !== value) {
    return value;
  } else if (handleOf(value) >= 0) {
    return `o${handleOf(value)}`;
  } else if (value instanceof Uint8Array) {
    return `b${value.toBase64()}`;
  }
  return `j${JSON.stringify(undisturbed(encode, value))}`;
}

function receive(token) {
  if (typeof token !== "string") return token ?? undefined;
  const text = token.slice(1);
  if (token[0] === "s") return text;
  if (token[0] === "b") return DECODERS.bytes(text);
  if (token[0] === "o") return objectFor(text);
  return undisturbed(decode, JSON.parse(text));
}

function request(action, target, name, args) {
  const handle = handleOf(Object(target));
  if (handle === undefined) throw new TypeError("Illegal invocation");
  sweepIfDue();
  const tokens = [handle, name];
  for (let index = 0; index < args.length; index++) tokens[index + 2] = tokenOf(args[index]);
  return receive(apply(action, undefined, tokens));
}

const call = (target, method, ...args) => request(native.call, target, method, args);
const get = (target, name) => request(native.get, target, name, []);
const set = (target, name, value) => call(target, "__setattr__", name, value);

// Entries for Python.

function arrive(wired) {
  arrivals = (arrivals + 1) | 0;
  arrived[arrivals] = unwire(wired);
  return arrivals;
}

const build = (token) => wire(receive(token));

// Several arguments come as one list.
function invoke(callback, count, token) {
  try {
    const input = receive(token);
    return resolution(count === 1 ? callback(input) : apply(callback, undefined, input ?? []));
  } catch (error) {
    return thrown(error);
  }
}

function notify(listener, event, token) {
  try {
    listener(event, receive(token));
  } catch (error) {
    return thrown(error);
  }
}

const [loop, helpers, loader] = receive(native.roots());

module.exports = {
  adopt,
  arrive,
  build,
  call,
  get,
  handleOf,
  helpers,
  invoke,
  keywords,
  loader,
  loop,
  makers,
  named,
  notify,
  reason,
  receive,
  set,
};
