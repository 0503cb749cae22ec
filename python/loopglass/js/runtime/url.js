// `URL`, `URLSearchParams` and `Blob`: enough to read a request's address and to start a worker.

const { call, helpers } = require("./bridge");
const { unsupported, withNamedGaps } = require("./host");

const blobs = new Map();

const encode = (text) => encodeURIComponent(text).replaceAll("%20", "+");

class URLSearchParams {
  #pairs;

  constructor(given = "") {
    if (Object(given) !== given)
      this.#pairs = call(helpers, "query", `${given}`.replace(/^\?/, ""));
    else this.#pairs = Symbol.iterator in given ? [...given] : Object.entries(given);
    this.#pairs = this.#pairs.map(([name, value]) => [`${name}`, `${value}`]);
  }

  getAll(name) {
    return this.#pairs.filter(([key]) => key === name).map(([, value]) => value);
  }

  get(name) {
    return this.getAll(name)[0] ?? null;
  }

  has(name) {
    return this.get(name) !== null;
  }

  toString() {
    return this.#pairs.map((pair) => pair.map(encode).join("=")).join("&");
  }

  [Symbol.iterator]() {
    return this.#pairs.values();
  }
}
withNamedGaps("URLSearchParams", URLSearchParams.prototype);

class Blob {
  constructor(parts = []) {
    blobs.set(this, parts.join(""));
  }
}
withNamedGaps("Blob", Blob.prototype);

class URL {
  constructor(url, base = "") {
    const parts = call(helpers, "url", `${url}`, `${base}`);
    parts.searchParams = new URLSearchParams(parts.search);
    for (const [name, part] of Object.entries(parts)) {
      const set = () => {
        throw unsupported(`Changing a URL's ${name}`);
      };
      Object.defineProperty(this, name, { get: () => part, set, enumerable: true });
    }
  }

  toString() {
    return this.href;
  }

  toJSON() {
    return this.href;
  }

  static createObjectURL(blob) {
    const address = `blob:${blobs.size}`;
    blobs.set(address, blobs.get(blob));
    return address;
  }

  static revokeObjectURL() {}
}

module.exports = { Blob, URL, URLSearchParams, textAt: (address) => blobs.get(address) };
