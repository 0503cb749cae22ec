// `fetch`, which passes its work to `loop.fetch`, with `Headers`, `Request` and `Response`.

const { refuseOptions, wrongType } = require("./arguments");
const { adopt, call, get, helpers, keywords, loop, named } = require("./bridge");
const { isBinary, toBytes } = require("./text");
const { passThrough } = require("./fronts");
const {
  CONTENTS,
  define,
  defineAll,
  isNode,
  settings,
  unsupported,
  unsupportedMembers,
} = require("./host");
const { makeIterable, tagByName } = require("./members");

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

  [CONTENTS](show) {
    return [...this].map(([name, value]) => `${show(name)}: ${show(value)}`);
  }
}
makeIterable(Headers);
passThrough(Headers, { python: "Headers" });

// ---- Bodies ----

const decoded = (bytes) => new (require("./text").TextDecoder)().decode(bytes);
const READERS = {
  arrayBuffer: (bytes) => bytes.slice().buffer,
  blob: (bytes, type) => new (require("./blob").Blob)([bytes], { type }),
  bytes: (bytes) => new Uint8Array(bytes),
  json: (bytes) => JSON.parse(decoded(bytes)),
  text: decoded,
};

// For each request, and each response that Python does not read for us: `bytes`, which are null for
// no body and may be a promise, and `isUsed`.
const bodies = new WeakMap();

// Node takes two microtasks over a body that it has already. A page takes a task.
function readBytes(bytes, name, convert) {
  if (bytes instanceof Promise) return bytes.then(named(name, convert));
  if (!bytes) return new Promise((resolve) => resolve(convert(new Uint8Array())));
  if (!isNode) return require("./blob").inLaterTask("nextTask", name, () => convert(bytes));
  return Promise.resolve(bytes).then().then(named(name, convert));
}

const usedAlready = () =>
  new TypeError(
    isNode ? "Body is unusable: Body has already been read" : "body stream already read",
  );

class Body {
  get bodyUsed() {
    return bodies.get(this)?.isUsed ?? get(this, "body_used");
  }
}
for (const [name, reader] of Object.entries(READERS)) {
  define(Body.prototype, name, function () {
    if (this.bodyUsed) return Promise.reject(usedAlready());
    const type = name === "blob" ? (this.headers.get("content-type") ?? "") : "";
    const convert = (bytes) => reader(bytes, type);
    if (bodies.has(this)) return readBytes(takeBody(this), name, convert);
    const read = call(helpers, "read_as", this, name, convert);
    return isNode && this.url.startsWith("data:") ? read.then().then() : read;
  });
}
unsupportedMembers(Body.prototype, "response.", "body formData");

function giveBody(owner, given) {
  const [content, type] = given == null ? [] : bodyOf(given);
  if (type && !owner.headers.has("content-type")) owner.headers.set("content-type", type);
  bodies.set(owner, { bytes: given == null ? null : toBytes(content).slice(), isUsed: false });
}

function copyOf(original, fields) {
  if (original.bodyUsed) throw usedAlready();
  if (!bodies.has(original)) bodies.set(original, { bytes: original.bytes(), isUsed: false });
  const copy = Object.create(Object.getPrototypeOf(original));
  const { bytes } = bodies.get(original);
  bodies.set(copy, { bytes, isUsed: false });
  for (const name of fields) define(copy, name, original[name]);
  return defineAll(copy, { headers: new Headers(original.headers) });
}

class Response extends Body {
  constructor(body = null, options = {}) {
    super();
    const { headers, status = 200, statusText = "" } = options ?? {};
    if (!(status >= 200 && status <= 599)) {
      throw new RangeError(`A response's status must be from 200 to 599, not ${status}`);
    }
    if (body !== null && [204, 205, 304].includes(+status)) {
      throw new TypeError(`A response with the status ${status} can't have a body`);
    }
    defineAll(this, { status: +status, statusText: `${statusText}`, ok: status < 300 });
    defineAll(this, { headers: new Headers(headers), redirected: false, url: "" });
    giveBody(defineAll(this, { type: "default" }), body);
  }

  static json(value, options) {
    const headers = new Headers(options?.headers);
    if (!headers.has("content-type")) headers.set("content-type", "application/json");
    return new Response(JSON.stringify(value), { ...options, headers });
  }

  // These getters are for a response that was fetched.
  get headers() {
    return define(this, "headers", get(this, "headers"));
  }

  get url() {
    return absolute(get(this, "url"));
  }

  get type() {
    return "basic";
  }

  clone() {
    return copyOf(this, ["ok", "redirected", "status", "statusText", "type", "url"]);
  }

  [CONTENTS](show) {
    return ["status", "statusText", "ok", "url"].map((name) => `${name}: ${show(this[name])}`);
  }
}
passThrough(Response, { python: "Response", properties: "ok redirected status statusText" });
unsupportedMembers(Response, "Response.", "error redirect");

const absolute = (url) => (isNode ? url : new (require("./url").URL)(url, settings.url).href);
const UNSUPPORTED = ["dispatcher integrity referrer", { integrity: "", referrer: "" }];
const SETTINGS = { cache: "default", credentials: "same-origin", mode: "cors", redirect: "follow" };

class Request extends Body {
  constructor(input, options) {
    super();
    const model = input instanceof Request ? input : null;
    const option = (name, usual) => options?.[name] ?? model?.[name] ?? usual;
    refuseOptions("Request", options, ...UNSUPPORTED);
    const url = model?.url ?? new (require("./url").URL)(absolute(`${input}`)).href;
    const method = `${option("method", "GET")}`.replace(
      /^(delete|get|head|options|post|put)$/i,
      (name) => name.toUpperCase(),
    );
    const signal = option("signal") ?? new AbortController().signal;
    defineAll(this, { url, method, signal, headers: new Headers(option("headers")) });
    for (const [name, usual] of Object.entries(SETTINGS)) define(this, name, option(name, usual));
    const body = options?.body ?? (model && takeBody(model));
    if (body != null && /^(GET|HEAD)$/.test(method)) {
      throw new TypeError("Request with GET/HEAD method cannot have body.");
    }
    giveBody(this, body);
  }

  clone() {
    return copyOf(this, ["method", "signal", "url", ...Object.keys(SETTINGS)]);
  }

  [CONTENTS](show) {
    return ["method", "url"].map((name) => `${name}: ${show(this[name])}`);
  }
}
tagByName(Request, Response);

function takeBody(owner) {
  const body = bodies.get(owner);
  if (body.isUsed) throw usedAlready();
  body.isUsed = body.bytes !== null;
  return body.bytes;
}

// The body as Python takes it, and the content-type that it brings.
function bodyOf(body) {
  if (typeof body === "string") return [body.toWellFormed(), "text/plain;charset=UTF-8"];
  if (isBinary(body)) return [toBytes(body)];
  const bytes = require("./blob").bytesOf(body);
  if (bytes) return [bytes, body.type];
  if (body[Symbol.toStringTag] === "URLSearchParams") {
    return [`${body}`, "application/x-www-form-urlencoded;charset=UTF-8"];
  }
  if (body[Symbol.toStringTag] === "FormData") return require("./form-data").encode(body);
  if (body[Symbol.asyncIterator]) throw unsupported("A streamed body for fetch");
  return bodyOf(`${body}`);
}

// `cache`, `credentials`, `keepalive`, `mode` and `priority` hold as they are: there is no cache,
// cookie jar, CORS, page to leave or limit on connections for them to steer.
function fetch(input, options) {
  try {
    refuseOptions("fetch", options, ...UNSUPPORTED);
    const given = input instanceof Request ? new Request(input, options) : (options ?? {});
    const { method, headers, redirect, signal } = given;
    const body = given instanceof Request ? takeBody(given) : given.body;
    const url = input instanceof Request ? input.url : `${input}`;
    const request = { method, headers: pairsOf(headers), redirect, signal };
    if (body != null) {
      const [content, type] = bodyOf(body);
      const isStated = request.headers.some(([name]) => name.toLowerCase() === "content-type");
      if (type && !isStated) request.headers.push(["content-type", type]);
      request.body = content;
    }
    const address = url.startsWith("blob:") ? require("./blob").fetchable(url) : url;
    return call(loop, "fetch", address, keywords(request));
  } catch (error) {
    return Promise.reject(error);
  }
}

module.exports = { Headers, Request, Response, fetch };
