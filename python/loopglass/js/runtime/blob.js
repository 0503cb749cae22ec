// `Blob`, and the addresses that `URL.createObjectURL` gives to blobs.

const { refuseOptions, wrongType } = require("./arguments");
const { named } = require("./bridge");
const { unsupportedMembers } = require("./host");
const { Promise } = require("./promise");
const { TextDecoder, isBinary, toBytes } = require("./text");

const registered = new Map();
let addresses = 0;
let bytesOf;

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
    return Promise.resolve(this.#bytes).then(named(name, convert));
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

  get [Symbol.toStringTag]() {
    return "Blob";
  }

  [Symbol.for("loopglass.contents")](show) {
    return [`size: ${show(this.size)}`, `type: ${show(this.type)}`];
  }
}
unsupportedMembers(Blob.prototype, "Blob.", "stream");

function register(blob) {
  if (!bytesOf(blob)) throw wrongType("obj", "an instance of Blob", blob);
  const address = `blob:${++addresses}`;
  registered.set(address, blob);
  return address;
}

function textAt(address) {
  const bytes = bytesOf(registered.get(address));
  return bytes && new TextDecoder().decode(bytes);
}

module.exports = { Blob, bytesOf, register, registered, textAt };
