// `Blob`, and the addresses that `URL.createObjectURL` gives to blobs.

const { refuseOptions, wrongType } = require("./arguments");
const { named } = require("./bridge");
const { CONTENTS, isNode, settings, unsupportedMembers } = require("./host");
const { tagByName } = require("./members");
const { TextDecoder, isBinary, toBytes } = require("./text");

const registered = new Map();
let addresses = 0;
let bytesOf;

// A promise of what `make` gives, once a page has waited in this way: see page.js.
function inLaterTask(way, name, make) {
  const { promise, resolve, reject } = Promise.withResolvers();
  require("./page")[way](name)(() => {
    try {
      resolve(make());
    } catch (error) {
      reject(error);
    }
  });
  return promise;
}

class Blob {
  #bytes;
  #type;

  static {
    bytesOf = (value) => (#bytes in Object(value) ? value.#bytes : undefined);
  }

  constructor(parts = [], options = {}) {
    if (Object(parts) !== parts || !(Symbol.iterator in parts)) {
      throw wrongType("sources", "a sequence", parts);
    }
    refuseOptions("Blob", options, "endings", { endings: "transparent" });
    const pieces = Array.from(
      parts,
      (part) => bytesOf(part) ?? toBytes(isBinary(part) ? part : `${part}`),
    );
    this.#bytes = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
    let filled = 0;
    for (const piece of pieces) {
      this.#bytes.set(piece, filled);
      filled += piece.length;
    }
    const type = `${options?.type ?? ""}`;
    this.#type = /[^ -~]/.test(type) ? "" : type.toLowerCase();
  }

  get size() {
    return this.#bytes.length;
  }

  get type() {
    return this.#type;
  }

  slice(start, end, type = "") {
    return new Blob([this.#bytes.subarray(start, end)], { type });
  }

  #read(name, convert) {
    if (!isNode) return inLaterTask("arrival", name, () => convert(this.#bytes));
    const read = Promise.resolve(this.#bytes);
    return (name === "text" ? read.then() : read).then(named(name, convert));
  }

  text() {
    return this.#read("text", (bytes) => new TextDecoder().decode(bytes));
  }

  bytes() {
    return this.#read("bytes", (bytes) => bytes.slice());
  }

  arrayBuffer() {
    return this.#read("arrayBuffer", (bytes) => bytes.slice().buffer);
  }

  [CONTENTS](show) {
    return [`size: ${show(this.size)}`, `type: ${show(this.type)}`];
  }
}
unsupportedMembers(Blob.prototype, "Blob.", "stream");

class File extends Blob {
  constructor(parts, name, options) {
    super(parts, options);
    Object.assign(this, { name: `${name}`, lastModified: options?.lastModified ?? Date.now() });
  }
}

tagByName(Blob, File);

function register(blob) {
  if (!bytesOf(blob)) throw wrongType("obj", "an instance of Blob", blob);
  const address = `blob:${isNode ? "nodedata:" : `${settings.origin}/`}${++addresses}`;
  registered.set(address, blob);
  return address;
}

function textAt(address) {
  const bytes = bytesOf(registered.get(address));
  return bytes && new TextDecoder().decode(bytes);
}

// Python can't see the blobs, so it gets one's contents in place of its address.
function fetchable(url) {
  const blob = registered.get(url);
  return blob ? `data:${blob.type};base64,${bytesOf(blob).toBase64()}` : url;
}

module.exports = { Blob, File, bytesOf, fetchable, inLaterTask, register, registered, textAt };
