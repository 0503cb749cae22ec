// `fetch`: a front on `loop.fetch`.

const { adopt, call, get, helpers, keywords, loop, named } = require("./bridge");
const { toBytes } = require("./text");
const { passThrough } = require("./fronts");
const { define, unsupportedMembers } = require("./host");
const { Promise } = require("./promise");

const CONTENTS = Symbol.for("loopglass.contents");

function pairsOf(fields = {}) {
  const pairs = Symbol.iterator in fields ? [...fields] : Object.entries(fields);
  return pairs.map(([name, value]) => [`${name}`, `${value}`]);
}

class Headers {
  constructor(fields) {
    adopt(this, call(helpers, "headers", pairsOf(fields)));
  }

  get(name) {
    return call(this, "get", `${name}`) ?? null;
  }

  has(name) {
    return this.get(name) !== null;
  }

  set(name, value) {
    call(this, "__setitem__", `${name}`, `${value}`);
  }

  append(name, value) {
    call(this, "append", `${name}`, `${value}`);
  }

  delete(name) {
    call(this, "pop", `${name}`, null);
  }

  entries() {
    return call(helpers, "items", this).sort().values();
  }

  forEach(callback) {
    for (const [name, value] of this) callback(value, name, this);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  [CONTENTS](show) {
    return [...this].map(([name, value]) => `${show(name)}: ${show(value)}`);
  }
}
passThrough(Headers, { python: "Headers" });

class Response {
  get headers() {
    return define(this, "headers", get(this, "headers"));
  }

  json() {
    return this.text().then(named("json", (text) => JSON.parse(text)));
  }

  arrayBuffer() {
    return this.bytes().then(named("arrayBuffer", (bytes) => bytes.buffer));
  }

  [CONTENTS](show) {
    return ["status", "statusText", "ok", "url"].map((name) => `${name}: ${show(this[name])}`);
  }
}
passThrough(Response, {
  python: "Response",
  methods: "bytes text",
  properties: "bodyUsed ok redirected status statusText url",
});
unsupportedMembers(Response.prototype, "response.", "blob body clone formData");

function fetch(url, { method, headers, body, redirect, signal } = {}) {
  try {
    const isBytes = ArrayBuffer.isView(body) || body instanceof ArrayBuffer;
    const options = { method, headers: pairsOf(headers), redirect, signal };
    if (body != null) options.body = isBytes ? toBytes(body) : `${body}`.toWellFormed();
    return call(loop, "fetch", `${url}`, keywords(options));
  } catch (error) {
    return Promise.reject(error);
  }
}

module.exports = { Headers, fetch };
