// Node's `Buffer`.

const { checkInteger, checkType, coded, outOfRange, received, wrongType, wrongValue } =
  require("./arguments");
const { define } = require("./host");
const { checkEncoding, encodingNamed, fittingUtf8, isBinary, toBytes, toText } = require("./text");

const { fill, indexOf, lastIndexOf } = Uint8Array.prototype;

// A function and not a class, because old packages call it without `new`.
function Buffer(data, ...rest) {
  return typeof data === "number" ? Buffer.alloc(data) : Buffer.from(data, ...rest);
}
Object.setPrototypeOf(Buffer, Uint8Array);
Object.setPrototypeOf(Buffer.prototype, Uint8Array.prototype);

const adopted = (bytes) => Object.setPrototypeOf(bytes, Buffer.prototype);
const clamped = (index, length) => Math.min(Math.max(Math.trunc(index) || 0, 0), length);
const outOfBounds = (message) => coded(RangeError, "ERR_BUFFER_OUT_OF_BOUNDS", message);

function checkBytes(value, name) {
  if (value instanceof Uint8Array) return value;
  throw wrongType(name, "an instance of Buffer or Uint8Array", value);
}

function compare(a, b) {
  const [left, right] = [checkBytes(a, "buf1").toHex(), checkBytes(b, "buf2").toHex()];
  return left < right ? -1 : Number(left > right);
}

function from(data, encodingOrOffset, length) {
  if (typeof data === "string") {
    return adopted(toBytes(data, typeof encodingOrOffset === "string" ? encodingOrOffset : ""));
  }
  if (isBinary(data) && !ArrayBuffer.isView(data)) {
    const offset = +encodingOrOffset || 0;
    const room = data.byteLength - offset;
    const size = length === undefined ? room : Math.max(+length || 0, 0);
    if (room < 0 || size > room) {
      throw outOfBounds(`"${room < 0 ? "offset" : "length"}" is outside of buffer bounds`);
    }
    return adopted(new Uint8Array(data, offset, size));
  }
  if (typeof data === "object" && data !== null) {
    const plain = data.valueOf?.();
    if (plain !== data && (typeof plain === "string" || Object(plain) === plain)) {
      return from(plain, encodingOrOffset, length);
    }
    if (data.length !== undefined || isBinary(data.buffer)) {
      return adopted(new Uint8Array(typeof data.length === "number" ? data : 0));
    }
    if (data.type === "Buffer" && Array.isArray(data.data)) return from(data.data);
    const text = data[Symbol.toPrimitive]?.("string");
    if (typeof text === "string") return from(text, encodingOrOffset);
  }
  const wanted = "string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object";
  const message = `The first argument must be of type ${wanted}. Received ${received(data)}`;
  throw coded(TypeError, "ERR_INVALID_ARG_TYPE", message);
}

function alloc(size, filling = 0, encoding = undefined) {
  if (!(checkType(size, "number", "size") >= 0)) throw outOfRange("size", ">= 0", size);
  const buffer = adopted(new Uint8Array(size));
  return filling === 0 || !size ? buffer : buffer.fill(filling, 0, buffer.length, encoding);
}

Object.assign(Buffer, {
  alloc,
  allocUnsafe: (size) => alloc(size),
  allocUnsafeSlow: (size) => alloc(size),
  byteLength: (data, encoding) => toBytes(data, encodingNamed(encoding)).length,
  compare,
  concat(list, length) {
    if (!Array.isArray(list)) throw wrongType("list", "an instance of Array", list);
    let total = 0;
    for (const [index, chunk] of list.entries())
      total += checkBytes(chunk, `list[${index}]`).length;
    const whole = alloc(
      length === undefined || !list.length ? total : checkInteger(length, "length"),
    );
    let filled = 0;
    for (const chunk of list) filled += Buffer.prototype.copy.call(chunk, whole, filled);
    return whole;
  },
  from,
  isBuffer: (value) => value instanceof Buffer,
  isEncoding: (name) => typeof name === "string" && !!encodingNamed(name),
});
define(Buffer, "of", (...bytes) => from(bytes));
// The engine's own methods, such as `subarray` and `map`, make their results with this.
define(Buffer, Symbol.species, function Species(...args) {
  return adopted(new Uint8Array(...args));
});

function search(buffer, sought, args, isForward) {
  const [given, name] = typeof args[0] === "string" ? [undefined, args[0]] : args;
  let start = Number.isNaN(+given) ? (isForward ? 0 : buffer.length) : Math.trunc(given);
  if (start < 0) start += buffer.length;
  if (typeof sought !== "number" && typeof sought !== "string") checkBytes(sought, "value");
  const bytes = typeof sought === "number" ? Uint8Array.of(sought) : toBytes(sought, name);
  if (!bytes.length) return clamped(start, buffer.length);
  if (start < 0 && !isForward) return -1;
  const [find, step] = isForward ? [indexOf, 1] : [lastIndexOf, -1];
  const unit = typeof sought !== "number" && encodingNamed(name) === "utf16le" ? 2 : 1;
  for (let at = Math.max(start - (start % unit), 0); at >= 0; at += step) {
    at = find.call(buffer, bytes[0], at);
    if (at < 0) break;
    if (at % unit === 0 && bytes.every((byte, index) => buffer[at + index] === byte)) return at;
  }
  return -1;
}

// The encoding may take the place of any of the numbers before it.
function rangeAndEncoding(args) {
  const at = args.slice(0, 2).findIndex((one) => typeof one === "string");
  return at < 0 ? args : [at ? args[0] : undefined, undefined, args[at]];
}

Object.assign(Buffer.prototype, {
  compare(target, targetStart = 0, targetEnd = target?.length, start = 0, end = this.length) {
    checkBytes(target, "target");
    checkInteger(targetEnd, "targetEnd", 0, target.length);
    checkInteger(end, "sourceEnd", 0, this.length);
    const theirs = target.subarray(checkInteger(targetStart, "targetStart"), targetEnd);
    return compare(this.subarray(checkInteger(start, "sourceStart"), end), theirs);
  },
  copy(target, targetStart = 0, start = 0, end = this.length) {
    const whole = (value, name, most) => checkInteger(Math.floor(value) || 0, name, 0, most);
    const at = Math.min(whole(targetStart, "targetStart"), checkBytes(target, "target").length);
    const part = this.subarray(whole(start, "sourceStart", this.length), whole(end, "sourceEnd"));
    target.set(part.subarray(0, target.length - at), at);
    return Math.min(part.length, target.length - at);
  },
  equals(other) {
    return compare(this, checkBytes(other, "otherBuffer")) === 0;
  },
  fill(value, ...args) {
    const [start, end, encoding] = typeof value === "string" ? rangeAndEncoding(args) : args;
    if (typeof value === "string") checkEncoding(encoding);
    const last = start === undefined ? this.length : (end ?? this.length);
    checkInteger(start ?? 0, "offset");
    const part = this.subarray(start, checkInteger(last, "end", 0, this.length));
    if (!value || (typeof value !== "string" && !ArrayBuffer.isView(value))) {
      fill.call(part, value || 0);
      return this;
    }
    const pattern = toBytes(value, start === undefined && args[0] !== encoding ? "" : encoding);
    if (!pattern.length && part.length) throw wrongValue("value", value);
    part.set(pattern.subarray(0, part.length));
    for (let done = pattern.length; done < part.length; done *= 2) part.copyWithin(done, 0, done);
    return this;
  },
  includes(sought, ...args) {
    return search(this, sought, args, true) >= 0;
  },
  indexOf(sought, ...args) {
    return search(this, sought, args, true);
  },
  lastIndexOf(sought, ...args) {
    return search(this, sought, args, false);
  },
  slice(start, end) {
    return this.subarray(start, end);
  },
  toJSON() {
    return { type: "Buffer", data: Array.from(this) };
  },
  toString(encoding, start = 0, end = this.length) {
    const part = this.subarray(clamped(start, this.length), clamped(end, this.length));
    return part.length ? toText(part, encoding) : "";
  },
  write(text, ...args) {
    const [offset, length, name] = rangeAndEncoding(args);
    const start = checkInteger(offset ?? 0, "offset", 0, this.length);
    const most = offset === undefined ? this.length : (length ?? this.length);
    let room = Math.min(this.length - start, checkInteger(most, "length", 0, this.length));
    const encoding = checkEncoding(offset === undefined && args[0] !== name ? "" : name);
    if (encoding === "utf16le") room &= ~1;
    checkType(text, "string", "string");
    const bytes = encoding === "utf8" ? fittingUtf8(text, room) : toBytes(text, encoding);
    this.set(bytes.subarray(0, room), start);
    return Math.min(room, bytes.length);
  },
  [Symbol.for("nodejs.util.inspect.custom")]() {
    return `<Buffer ${require("./inspect").showBytes(this, 50)}>`;
  },
});
Buffer.prototype.toLocaleString = Buffer.prototype.toString;

function viewOf(buffer, offset, size) {
  if (Number.isInteger(offset) && buffer.length < size) {
    throw outOfBounds("Attempt to access memory outside buffer bounds");
  }
  checkInteger(offset, "offset", 0, buffer.length - size);
  return new DataView(buffer.buffer, buffer.byteOffset + offset, size);
}

// `readUInt16LE`, `writeDoubleBE` and the rest, each from its DataView method.
const NUMBERS = "Int8 Uint8 Int16 Uint16 Int32 Uint32 BigInt64 BigUint64 Float32 Float64";
for (const type of NUMBERS.split(" ")) {
  const bits = Number(/\d+/.exec(type)?.[0]);
  const span = type.startsWith("Big") ? 2n ** BigInt(bits) : 2 ** bits;
  const least = /Uint/.test(type) ? span - span : -span / (type.startsWith("Big") ? 2n : 2);
  const stem = { Float32: "Float", Float64: "Double" }[type];
  for (const order of bits === 8 ? [""] : ["LE", "BE"]) {
    for (const name of [stem ?? type, stem ?? type.replace("Uint", "UInt")]) {
      Buffer.prototype[`read${name}${order}`] = function (offset = 0) {
        return viewOf(this, offset, bits / 8)[`get${type}`](0, order === "LE");
      };
      Buffer.prototype[`write${name}${order}`] = function (value, offset = 0) {
        if (!stem && (value < least || value >= least + span)) {
          throw outOfRange("value", `>= ${least} and < ${least + span}`, value);
        }
        viewOf(this, offset, bits / 8)[`set${type}`](0, value, order === "LE");
        return offset + bits / 8;
      };
    }
  }
}

module.exports = { Buffer };
