// Which host this is, and the errors for what it lacks.

const { native } = require("./boot");

const settings = JSON.parse(native.settings());
// Libraries and the language itself look for these on anything.
const PROBED = /^(then|toJSON|__esModule|default|browser|domain|type)$/;

function unsupported(name) {
  const error = new Error(`${name} is not supported by loopglass`);
  return Object.assign(error, { code: "ERR_LOOPGLASS_UNSUPPORTED" });
}

// It can be named and asked for its type. Any other use is an error.
function standIn(name) {
  const refuse = () => {
    throw unsupported(name);
  };
  return new Proxy(Object, { apply: refuse, construct: refuse, get: refuse, set: refuse });
}

// Makes using any of these names, given with spaces between them, an error that names it.
function unsupportedMembers(owner, prefix, names) {
  for (const name of names.split(/\s+/)) {
    const refuse = () => {
      throw unsupported(prefix + name);
    };
    // A program may ask for the type of such a global, or have one of its own by that name.
    if (owner === globalThis) define(owner, name, standIn(prefix + name));
    else Object.defineProperty(owner, name, { get: refuse, set: refuse, configurable: true });
  }
}

// Makes reading any name that a built-in module lacks an error that names it.
// Where all are functions, the error can wait for a call, which may never come.
function withNamedGaps(name, members, areFunctions = false) {
  const get = (inherited, key, receiver) => {
    if (key in inherited || typeof key === "symbol" || PROBED.test(key)) {
      return Reflect.get(inherited, key, receiver);
    }
    if (areFunctions) return standIn(`${name}.${key}`);
    throw unsupported(`${name}.${key}`);
  };
  const inherited = Object.create(Object.getPrototypeOf(members));
  return Object.setPrototypeOf(members, new Proxy(inherited, { get }));
}

function define(owner, name, value) {
  Object.defineProperty(owner, name, { value, writable: true, configurable: true });
  return value;
}

function defineLazily(owner, name, make) {
  Object.defineProperty(owner, name, {
    get: () => define(owner, name, make()),
    set(value) {
      define(this ?? owner, name, value);
    },
    configurable: true,
  });
}

function checkCallback(callback, name = "callback") {
  if (typeof callback === "function") return callback;
  const received = require("./inspect").inspect(callback, { depth: 0 });
  const message = `The "${name}" argument must be of type function. Received ${received}`;
  throw Object.assign(new TypeError(message), { code: "ERR_INVALID_ARG_TYPE" });
}

module.exports = {
  checkCallback,
  define,
  defineLazily,
  isNode: settings.host === "node",
  settings,
  unsupported,
  unsupportedMembers,
  withNamedGaps,
};
