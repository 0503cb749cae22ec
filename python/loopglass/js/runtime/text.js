// Between text and bytes: Node's encodings, `TextEncoder` and `TextDecoder`. Python has the codecs.

const { coded, wrongType } = require("./arguments");
const { call, helpers } = require("./bridge");

const ENCODINGS = /^(?:(utf-?8)|(utf-?16le|ucs-?2)|(latin1|binary)|ascii|hex|base64|base64url)$/;

// The usual name of an encoding, or undefined if Node has no such thing.
function encodingNamed(name) {
  const [whole, utf8, utf16, latin1] = ENCODINGS.exec(`${name}`.toLowerCase()) ?? [];
  return (utf8 && "utf8") || (utf16 && "utf16le") || (latin1 && "latin1") || whole;
}

function checkEncoding(name) {
  const encoding = !name || name === "utf8" ? "utf8" : encodingNamed(name);
  if (encoding) return encoding;
  throw coded(TypeError, "ERR_UNKNOWN_ENCODING", `Unknown encoding: ${name}`);
}

const TEXT_OR_BYTES = "of type string or an instance of Buffer, TypedArray, or DataView";
const isBuffer = (data) => data instanceof ArrayBuffer || data instanceof SharedArrayBuffer;
const isBinary = (data) => ArrayBuffer.isView(data) || isBuffer(data);

function codeUnits(Units, text) {
  const units = new Units(text.length);
  for (let index = 0; index < text.length; index++) units[index] = text.charCodeAt(index);
  return new Uint8Array(units.buffer);
}

function fromBase64(text) {
  const digits = text.split("=")[0].replace(/[^\w+/-]/g, "");
  const whole = digits.length % 4 === 1 ? digits.slice(0, -1) : digits;
  return Uint8Array.fromBase64(whole.replaceAll("-", "+").replaceAll("_", "/"));
}

// Node reads only the low byte of each character in the encodings that are meant for ASCII.
const narrowed = (text) =>
  /[^\0-\xff]/.test(text) ? toText(toBytes(text, "latin1"), "latin1") : text;

// Text in an encoding, or the bytes that are already there.
function toBytes(data, name) {
  if (ArrayBuffer.isView(data)) {
    return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  }
  if (isBuffer(data)) return new Uint8Array(data);
  if (typeof data !== "string") throw wrongType("data", TEXT_OR_BYTES, data);
  const encoding = checkEncoding(name);
  if (encoding === "utf8") return call(helpers, "encode", data.toWellFormed());
  if (encoding === "hex") {
    const digits = narrowed(data).split(/[^\da-f]/i, 1)[0];
    return Uint8Array.fromHex(digits.slice(0, digits.length & ~1));
  }
  if (encoding.startsWith("base64")) return fromBase64(narrowed(data));
  return codeUnits(encoding === "utf16le" ? Uint16Array : Uint8Array, data);
}

function toText(bytes, name) {
  const encoding = checkEncoding(name);
  if (encoding === "hex") return bytes.toHex();
  if (encoding === "base64") return bytes.toBase64();
  if (encoding === "base64url") return bytes.toBase64({ alphabet: encoding, omitPadding: true });
  if (encoding === "utf16le") {
    return call(
      helpers,
      "decode",
      bytes.subarray(0, bytes.length & ~1),
      "utf-16le",
      "surrogatepass",
    );
  }
  if (encoding === "utf8") return call(helpers, "decode", bytes, encoding, "replace");
  const units = encoding === "ascii" ? bytes.map((byte) => byte & 127) : bytes;
  return call(helpers, "decode", units, "latin1", "strict");
}

// Node's `string_decoder`: chunk after chunk, keeping a character that is split between two.
class StringDecoder {
  #decoder;
  #rest = new Uint8Array(); // of base64's groups of three

  constructor(name) {
    this.encoding = checkEncoding(name);
    if (this.encoding.startsWith("utf")) {
      this.#decoder = call(helpers, "decoder", this.encoding.replace("utf", "utf-"), "replace");
    }
  }

  write(data) {
    return typeof data === "string" ? data : this.#decode(toBytes(data), false);
  }

  end(data = "") {
    return this.write(data) + this.#decode(new Uint8Array(), true);
  }

  #decode(bytes, isLast) {
    if (this.#decoder) return call(this.#decoder, "decode", bytes, isLast);
    if (!this.encoding.startsWith("base64")) return toText(bytes, this.encoding);
    const all = require("./buffer").Buffer.concat([this.#rest, bytes]);
    this.#rest = all.subarray(all.length - (isLast ? 0 : all.length % 3));
    return toText(all.subarray(0, all.length - this.#rest.length), this.encoding);
  }
}

// The longest start of a text that fits into `room` bytes of UTF-8.
function fittingUtf8(text, room) {
  const bytes = toBytes(text);
  let end = Math.min(room, bytes.length);
  while ((bytes[end] & 0xc0) === 0x80) end--;
  return bytes.subarray(0, end);
}

class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  encode(text = "") {
    return new Uint8Array(toBytes(`${text}`));
  }

  encodeInto(text, target) {
    const bytes = fittingUtf8(text, target.length);
    target.set(bytes);
    return { read: toText(bytes).length, written: bytes.length };
  }
}

// The web's labels, each with its standard name.
const LABELS = Object.entries({
  "utf-8": /^(unicode-1-1-)?utf-?8$/,
  "utf-16le": /^(utf-16(le)?|ucs-2|unicode)$/,
  "utf-16be": /^utf-16be$/,
  "windows-1252": /^(latin1|l1|iso-?8859-?1|(us-)?ascii|(windows-|cp)1252)$/,
});

class TextDecoder {
  #decoder;
  #atStart = true;

  constructor(label = "utf-8", options = {}) {
    const name = `${label}`.trim().toLowerCase();
    this.encoding = LABELS.find(([, pattern]) => pattern.test(name))?.[0];
    if (!this.encoding) {
      const message = `The "${label}" encoding is not supported`;
      throw coded(RangeError, "ERR_ENCODING_NOT_SUPPORTED", message);
    }
    Object.assign(this, { fatal: !!options?.fatal, ignoreBOM: !!options?.ignoreBOM });
    this.#decoder = call(helpers, "decoder", this.encoding, this.fatal ? "strict" : "replace");
  }

  decode(data = new Uint8Array(), options = {}) {
    if (!isBinary(data)) throw wrongType("input", "an ArrayBuffer or a view of one", data);
    const [stream, atStart] = [!!options?.stream, this.#atStart];
    let text;
    try {
      text = call(this.#decoder, "decode", toBytes(data), !stream);
    } catch {
      call(this.#decoder, "reset");
      const message = `The encoded data was not valid for encoding ${this.encoding}`;
      throw coded(TypeError, "ERR_ENCODING_INVALID_ENCODED_DATA", message);
    }
    this.#atStart = !stream || (atStart && !text);
    return atStart && !this.ignoreBOM ? text.replace(/^\ufeff/, "") : text;
  }
}

module.exports = {
  StringDecoder,
  TEXT_OR_BYTES,
  TextDecoder,
  TextEncoder,
  checkEncoding,
  encodingNamed,
  fittingUtf8,
  isBinary,
  toBytes,
  toText,
};
