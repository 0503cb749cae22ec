// `fetch`, `Headers` and responses, which pass their work to `loop.fetch`.

const { refuseOptions, wrongType } = require("./arguments");
const { adopt, call, get, helpers, keywords, loop, named } = require("./bridge");
const { isBinary, toBytes } = require("./text");
const { passThrough } = require("./fronts");
const { checkCallback, define, unsupported, unsupportedMembers } = require("./host");
const { Promise } = require("./promise");

const CONTENTS = Symbol.for("loopglass.contents");

function pairsOf(fields = {}) {
  if (Object(fields) !== fields) throw wrongType("headers", "of type object", fields);
  const pairs = Symbol.iterator in fields ? Array.from(fields) : Object.entries(fields);
  return pairs.map((pair) => {
    if (typeof pair !== "string" && pair?.length === 2) return [`${pair[0]}`, `${pair[1]}`.trim()];
    throw new TypeError("Each header must be a pair of a name and a value");
  });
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
    call(this, "__setitem__", `${name}`, `${value}`.trim());
  }

  append(name, value) {
    call(this, "append", `${name}`, `${value}`.trim());
  }

  delete(name) {
    call(this, "pop", `${name}`, null);
  }

  getSetCookie() {
    return call(this, "get_all", "set-cookie");
  }

  entries() {
    const fields = call(helpers, "items", this).sort(([left], [right]) => (left < right ? -1 : 1));
    const apart = (field) =>
      field[0] === "set-cookie" ? this.getSetCookie().map((one) => [field[0], one]) : [field];
    return fields.flatMap(apart).values();
  }

  keys() {
    return this.entries().map((field) => field[0]);
  }

  values() {
    return this.entries().map((field) => field[1]);
  }

  forEach(callback, receiver) {
    checkCallback(callback);
    for (const [name, value] of this) callback.call(receiver, value, name, this);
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

  blob() {
    const type = this.headers.get("content-type") ?? "";
    return this.bytes().then(
      named("blob", (bytes) => new (require("./blob").Blob)([bytes], { type })),
    );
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
unsupportedMembers(Response.prototype, "response.", "body clone formData type");

// The body as Python takes it, and the content-type that it brings.
function bodyOf(body) {
  if (typeof body === "string") return [body.toWellFormed(), "text/plain;charset=UTF-8"];
  if (isBinary(body)) return [toBytes(body)];
  const bytes = require("./blob").bytesOf(body);
  if (bytes) return [bytes, body.type];
  if (body[Symbol.toStringTag] === "URLSearchParams") {
    return [`${body}`, "application/x-www-form-urlencoded;charset=UTF-8"];
  }
  if (body[Symbol.asyncIterator]) throw unsupported("A streamed body for fetch");
  return bodyOf(`${body}`);
}

// `cache`, `credentials`, `keepalive`, `mode` and `priority` hold as they are: there is no cache,
// cookie jar, CORS, page to leave or limit on connections for them to steer.
function fetch(url, options) {
  try {
    const { method, headers, body, redirect, signal } = options ?? {};
    refuseOptions("fetch", options, "dispatcher integrity referrer", {
      integrity: "",
      referrer: "",
    });
    const request = { method, headers: pairsOf(headers), redirect, signal };
    if (body != null) {
      const [content, type] = bodyOf(body);
      const isStated = request.headers.some(([name]) => name.toLowerCase() === "content-type");
      if (type && !isStated) request.headers.push(["content-type", type]);
      request.body = content;
    }
    return call(loop, "fetch", `${url}`, keywords(request));
  } catch (error) {
    return Promise.reject(error);
  }
}

module.exports = { Headers, bodyOf, fetch };
