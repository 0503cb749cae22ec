// The structured clone algorithm, by way of text, so that a copy can cross to another process.

const ERRORS = { Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };
const UNCOPYABLE = /^(Promise|Weak\w+|Symbol|\w*Generator|MessagePort|URL|SharedArrayBuffer)$/;
const NO_PORTS = new Map();

function refuse(value, kind) {
  const what = typeof value === "object" ? `#<${kind}>` : String(value);
  return new DOMException(`${what} could not be cloned.`, "DataCloneError");
}

// An object becomes [kind, seed, items]: `seed` makes the empty object and `items` fill it.
function describe(value, kind, encode) {
  if (ArrayBuffer.isView(value)) {
    return [kind, [encode(value.buffer), value.byteOffset, value.length ?? value.byteLength], []];
  }
  if (Array.isArray(value)) return ["Array", value.length, Object.entries(value).flat()];
  if (value instanceof Map) return ["Map", null, [...value].flat()];
  if (value instanceof Set) return ["Set", null, [...value]];
  if (value instanceof DOMException) return ["DOMException", [value.message, value.name], []];
  if (value instanceof Error) {
    const keys = ["stack", "cause"].filter((key) => key in value);
    return ["Error", [value.name, value.message], keys.flatMap((key) => [key, value[key]])];
  }
  if (kind === "ArrayBuffer") return [kind, new Uint8Array(value).toBase64(), []];
  if (kind === "Date") return [kind, `${value.getTime()}`, []];
  if (kind === "RegExp") return [kind, [value.source, value.flags], []];
  if (/^(BigInt|Boolean|Number|String)$/.test(kind)) return ["Boxed", encode(value.valueOf()), []];
  return ["Object", null, Object.entries(value).flat()];
}

// A table of objects, the first of which holds the value, so depth and cycles need no recursion.
// The transferred ports follow the value there. `ports` has the number that stands for each.
function serialize(root, ports) {
  const isPlain = typeof root === "string" || (Number.isInteger(root) && !Object.is(root, -0));
  if (isPlain && !ports.size) return JSON.stringify(root);
  const numbers = new Map([[[root, ...ports.keys()], 0]]);
  const encode = (value) => {
    if (typeof value === "function" || typeof value === "symbol") throw refuse(value);
    if (typeof value === "object" && value !== null) {
      if (!numbers.has(value)) numbers.set(value, numbers.size);
      return [numbers.get(value)];
    }
    if (value === undefined) return ["undefined"];
    if (typeof value === "bigint") return ["bigint", `${value}`];
    if (Object.is(value, -0)) return ["number", "-0"];
    return typeof value === "number" && !Number.isFinite(value) ? ["number", `${value}`] : value;
  };
  const table = [];
  for (const value of numbers.keys()) {
    const tag = Object.prototype.toString.call(value).slice(8, -1);
    if (ports.has(value)) {
      table.push(["Port", ports.get(value), []]);
      continue;
    }
    if (UNCOPYABLE.test(tag)) throw refuse(value, tag);
    const [kind, seed, items] = describe(value, tag, encode);
    table.push([kind, seed, items.map(encode)]);
  }
  return JSON.stringify(table);
}

const MAKERS = {
  Object: () => ({}),
  Array: (length) => new Array(length),
  Map: () => new Map(),
  Set: () => new Set(),
  Error: ([name, message]) => new (Object.hasOwn(ERRORS, name) ? ERRORS[name] : Error)(message),
  Date: (time) => new Date(Number(time)),
  RegExp: ([source, flags]) => new RegExp(source, flags),
  Boxed: (primitive, decode) => Object(decode(primitive)),
  DOMException: ([message, name]) => new DOMException(message, name),
  ArrayBuffer: (base64) => Uint8Array.fromBase64(base64).buffer,
};

// The value, followed by the transferred ports. `portWith` gives the port for a number.
function unpackWithPorts(text, portWith) {
  const table = JSON.parse(text);
  if (!Array.isArray(table)) return [table];
  const decode = (item) => {
    if (!Array.isArray(item)) return item;
    if (item[0] === "bigint") return BigInt(item[1]);
    return item[0] === "number" ? Number(item[1]) : objects[item[0]];
  };
  const objects = [];
  // A view comes after the others, one of which is its buffer.
  for (const [index, [kind, seed]] of table.entries()) {
    objects[index] = kind === "Port" ? portWith(seed) : MAKERS[kind]?.(seed, decode);
  }
  for (const [index, [kind, seed]] of table.entries()) {
    objects[index] ??= new globalThis[kind](decode(seed[0]), seed[1], seed[2]);
  }
  for (const [index, [kind, , encoded]] of table.entries()) {
    const [target, items] = [objects[index], encoded.map(decode)];
    for (let at = 0; at < items.length; at += kind === "Set" ? 1 : 2) {
      const [key, value] = [items[at], items[at + 1]];
      const shown = { value, enumerable: kind !== "Error", writable: true, configurable: true };
      if (kind === "Set") target.add(key);
      else if (kind === "Map") target.set(key, value);
      else Object.defineProperty(target, key, shown);
    }
  }
  return objects[0];
}

const deserialize = (text) => unpackWithPorts(text)[0];

// The text of a message. Transferred buffers are copied like the rest, and then emptied.
// Ports can be transferred where the caller has a way to number them.
function pack(value, options, numberOf) {
  if (options === undefined) return serialize(value, NO_PORTS);
  const listed = Array.from(options?.[Symbol.iterator] ? options : (options?.transfer ?? []));
  const isPort = (item) => numberOf && item?.[Symbol.toStringTag] === "MessagePort";
  const transfer = listed.filter((item) => !isPort(item));
  if (!transfer.every((item) => item instanceof ArrayBuffer)) {
    throw new TypeError(
      "Transferring anything but an ArrayBuffer is not supported by loopglass here",
    );
  }
  if (new Set(transfer).size < transfer.length || transfer.some((buffer) => buffer.detached)) {
    throw new DOMException("An ArrayBuffer can be transferred only once.", "DataCloneError");
  }
  const text = serialize(
    value,
    new Map(listed.filter(isPort).map((port) => [port, numberOf(port)])),
  );
  for (const buffer of transfer) buffer.transfer();
  return text;
}

function structuredClone(...args) {
  if (!args.length) throw new TypeError('The "value" argument must be specified');
  return deserialize(pack(args[0], args[1]));
}

module.exports = { pack, structuredClone, unpack: deserialize, unpackWithPorts };
