// The headers of an HTTP message that the program writes: a server's response or a client's request.

const { checkType, coded } = require("./arguments");
const { mixInto } = require("./members");

// A message's Map of each name and value, by the name in lower case.
const FIELDS = Symbol("fields");
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;

const keyOf = (name) => checkType(name, "string", "name").toLowerCase();

function checkToken(text, what) {
  if (typeof text === "string" && TOKEN.test(text)) return text;
  const message = `${what} must be a valid HTTP token ["${text}"]`;
  throw coded(TypeError, "ERR_INVALID_HTTP_TOKEN", message);
}

function checkOpenHead({ headersSent }, verb) {
  if (!headersSent) return;
  const message = `Cannot ${verb} headers after they are sent to the client`;
  throw coded(Error, "ERR_HTTP_HEADERS_SENT", message);
}

class Methods {
  setHeader(name, value) {
    checkOpenHead(this, "set");
    checkToken(name, "Header name");
    if (value === undefined) {
      const message = `Invalid value "undefined" for header "${name}"`;
      throw coded(TypeError, "ERR_HTTP_INVALID_HEADER_VALUE", message);
    }
    if (/[^\t\x20-\x7e\x80-\xff]/.test(value)) {
      throw coded(TypeError, "ERR_INVALID_CHAR", `Invalid character in header content ["${name}"]`);
    }
    this[FIELDS].set(name.toLowerCase(), [name, value]);
    return this;
  }

  appendHeader(name, value) {
    const values = this.hasHeader(name) ? [this.getHeader(name), value].flat() : value;
    return this.setHeader(name, values);
  }

  removeHeader(name) {
    checkOpenHead(this, "remove");
    this[FIELDS].delete(keyOf(name));
  }

  getHeader(name) {
    return this[FIELDS].get(keyOf(name))?.[1];
  }

  hasHeader(name) {
    return this[FIELDS].has(keyOf(name));
  }

  getHeaderNames() {
    return Array.from(this[FIELDS].keys());
  }

  getHeaders() {
    const pairs = Array.from(this[FIELDS], ([key, [, value]]) => [key, value]);
    return Object.setPrototypeOf(Object.fromEntries(pairs), null);
  }

  flushHeaders() {
    this.write("");
  }
}

const giveHeaders = (Kind) => mixInto(Kind, Methods.prototype);

module.exports = { FIELDS, checkOpenHead, checkToken, giveHeaders };
