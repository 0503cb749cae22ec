// Bytes and text: as much of Buffer, TextEncoder and TextDecoder as reading and writing needs.

const { call, helpers } = require("./bridge");
const { unsupportedMembers } = require("./host");

const CODECS = {
  utf8: "utf-8",
  utf16le: "utf-16-le",
  ucs2: "utf-16-le",
  latin1: "latin-1",
  binary: "latin-1",
  ascii: "ascii",
};

function codecOf(encoding) {
  const codec = CODECS[encoding.toLowerCase().replace("-", "")];
  if (codec) return codec;
  throw Object.assign(new TypeError(`Unknown encoding: ${encoding}`), {
    code: "ERR_UNKNOWN_ENCODING",
  });
}

// Text in an encoding, or the bytes that are already there.
function toBytes(data, encoding) {
  if (ArrayBuffer.isView(data))
    return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  if (typeof data !== "string") {
    const message = `The data must be a string, Buffer or TypedArray. Received ${typeof data}`;
    throw Object.assign(new TypeError(message), { code: "ERR_INVALID_ARG_TYPE" });
  }
  if (encoding === "hex") return Uint8Array.fromHex(data);
  if (encoding === "base64") return Uint8Array.fromBase64(data);
  return call(helpers, "encode", data.toWellFormed(), codecOf(encoding ?? "utf8"));
}

function toText(bytes, encoding) {
  if (encoding === "hex") return bytes.toHex();
  if (encoding === "base64") return bytes.toBase64();
  return call(helpers, "decode", bytes, codecOf(encoding ?? "utf8"));
}

// A function that decodes chunk after chunk, and keeps a character that is split between two.
function textStream(encoding) {
  const decoder = call(helpers, "decoder", codecOf(encoding));
  return (bytes, last = false) => call(decoder, "decode", bytes, last);
}

class Buffer extends Uint8Array {
  static from(data, encoding) {
    if (typeof data === "string") return new Buffer(toBytes(data, encoding).buffer);
    return new Buffer(data);
  }

  static alloc(size, fill = 0) {
    const pattern = typeof fill === "number" ? [fill] : toBytes(fill);
    const buffer = new Buffer(size);
    if (pattern.length === 1) return buffer.fill(pattern[0]);
    return buffer.map((_, index) => pattern[index % pattern.length]);
  }

  static concat(chunks, length = chunks.reduce((total, chunk) => total + chunk.length, 0)) {
    const whole = new Buffer(length);
    let filled = 0;
    for (const chunk of chunks) {
      whole.set(chunk.subarray(0, length - filled), filled);
      filled = Math.min(length, filled + chunk.length);
    }
    return whole;
  }

  static byteLength = (data, encoding) => toBytes(data, encoding).length;
  static isBuffer = (value) => value instanceof Buffer;

  toString(encoding, start, end) {
    return toText(this.subarray(start, end), encoding);
  }

  slice(start, end) {
    return this.subarray(start, end);
  }

  indexOf(sought, start = 0) {
    if (typeof sought === "number") return super.indexOf(sought, start);
    return this.toString("latin1").indexOf(toText(toBytes(sought), "latin1"), start);
  }

  includes(sought, start) {
    return this.indexOf(sought, start) >= 0;
  }

  equals(other) {
    return this.toHex() === other.toHex();
  }

  toJSON() {
    return { type: "Buffer", data: [...this] };
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    return `<Buffer ${require("./inspect").showBytes(this, 50)}>`;
  }
}
unsupportedMembers(Buffer.prototype, "buffer.", "compare copy write");

class TextEncoder {
  encoding = "utf-8";

  encode(text = "") {
    return new Uint8Array(toBytes(`${text}`));
  }
}

class TextDecoder {
  #decode;
  #atStart = true;

  constructor(encoding = "utf-8") {
    this.encoding = encoding;
    this.#decode = textStream(encoding);
  }

  decode(data = new Uint8Array(), { stream = false } = {}) {
    const text = this.#decode(toBytes(data), !stream);
    const atStart = this.#atStart;
    this.#atStart = !stream || (atStart && !text);
    return atStart ? text.replace(/^\ufeff/, "") : text;
  }
}

module.exports = { Buffer, TextDecoder, TextEncoder, textStream, toBytes, toText };
