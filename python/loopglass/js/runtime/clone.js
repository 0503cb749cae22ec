// The structured clone algorithm, by way of text, so that a copy can cross to another process.

const ERRORS = { Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };
const UNCOPYABLE = /^(Promise|Weak\w+|Symbol|\w*Generator|MessagePort|SharedArrayBuffer)$/;

function refuse(value, kind) {
  const what = typeof value === "object" ? `#<${kind}>` : String(value);
  return new DOMException(`${what} could not be cloned.`, "DataCloneError");
}

// An object becomes [kind, seed, items]: `seed` makes the empty object and `items` fill it.
function describe(value, kind) {
  if (ArrayBuffer.isView(value)) {
    const bytes = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
    return [kind, bytes.toBase64(), []];
  }
  if (Array.isArray(value)) return ["Array", value.length, Object.entries(value).flat()];
  if (value instanceof Map) return ["Map", null, [...value].flat()];
  if (value instanceof Set) return ["Set", null, [...value]];
  if (value instanceof Error) {
    const keys = ["stack", "cause"].filter((key) => key in value);
    return ["Error", [value.name, value.message], keys.flatMap((key) => [key, value[key]])];
  }
  if (kind === "ArrayBuffer") return [kind, new Uint8Array(value).toBase64(), []];
  if (kind === "Date") return [kind, `${value.getTime()}`, []];
  if (kind === "RegExp") return [kind, [value.source, value.flags], []];
  if (/^(Number|String|Boolean)$/.test(kind)) return ["Boxed", value.valueOf(), []];
  return ["Object", null, Object.entries(value).flat()];
}

// A table of objects, the first of which holds the value, so depth and cycles need no recursion.
function serialize(root) {
  if (typeof root === "string" || (Number.isInteger(root) && !Object.is(root, -0)))
    return JSON.stringify(root);
  const numbers = new Map([[[root], 0]]);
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
    if (UNCOPYABLE.test(tag)) throw refuse(value, tag);
    const [kind, seed, items] = describe(value, tag);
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
  Boxed: Object,
  ArrayBuffer: (base64) => Uint8Array.fromBase64(base64).buffer,
};

function deserialize(text) {
  const table = JSON.parse(text);
  if (!Array.isArray(table)) return table;
  const objects = table.map(([kind, seed]) =>
    kind in MAKERS ? MAKERS[kind](seed) : new globalThis[kind](MAKERS.ArrayBuffer(seed)),
  );
  const decode = (item) => {
    if (!Array.isArray(item)) return item;
    if (item[0] === "bigint") return BigInt(item[1]);
    return item[0] === "number" ? Number(item[1]) : objects[item[0]];
  };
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
  return objects[0][0];
}

// The text of a message. Transferred buffers are copied like the rest, and then emptied.
function pack(value, options) {
  const transfer = [...(Array.isArray(options) ? options : (options?.transfer ?? []))];
  if (!transfer.every((item) => item instanceof ArrayBuffer)) {
    throw new TypeError("Transferring anything but an ArrayBuffer is not supported by loopglass");
  }
  const text = serialize(value);
  for (const buffer of transfer) buffer.transfer();
  return text;
}

const structuredClone = (value, options) => deserialize(pack(value, options));

module.exports = { pack, structuredClone, unpack: deserialize };
