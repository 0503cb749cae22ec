// Which host this is, and the errors for what it lacks.

const { native } = require("./boot");

const settings = JSON.parse(native.settings());
// What the program has lately looked for in vain, such as "fs.watch", with the latest last.
const gapsRead = new Map(); // each with the place where it was read
const MAX_GAPS_KEPT = 8;
// For objects that keep their contents out of sight: a method `(show) => [text, ...]` under this
// key gives inspect.js the entries between the braces.
const CONTENTS = Symbol.for("loopglass.contents");

function unsupported(name) {
  const error = new Error(`${name} is not supported by loopglass`);
  return Object.assign(error, { code: "ERR_LOOPGLASS_UNSUPPORTED" });
}

const placeOf = (error) => /\n {4}at .*/.exec(error.stack)?.[0];

// What we lack reads as undefined, so that feature tests work. If the program then uses it, the
// report of its error says what it was.
function noteGap(name) {
  if (name.includes("._")) return; // private names are only ever probed for
  gapsRead.delete(name);
  gapsRead.set(name, placeOf(new Error()));
  if (gapsRead.size > MAX_GAPS_KEPT) gapsRead.delete(gapsRead.keys().next().value);
}

// For names, given with spaces between them, that the real object has. Setting one is an error.
function unsupportedMembers(owner, prefix, names, onRead) {
  for (const name of names.split(/\s+/)) {
    const get = () => {
      noteGap(prefix + name);
      onRead?.(prefix + name);
    };
    const set = () => {
      throw unsupported(prefix + name);
    };
    Object.defineProperty(owner, name, { get, set, configurable: true });
  }
}

// For a built-in module: any name that it lacks may be one that the real module has.
function withNamedGaps(name, members) {
  const get = (inherited, key, receiver) => {
    if (typeof key === "string" && !(key in inherited)) noteGap(`${name}.${key}`);
    return Reflect.get(inherited, key, receiver);
  };
  const inherited = Object.create(Object.getPrototypeOf(members));
  return Object.setPrototypeOf(members, new Proxy(inherited, { get }));
}

function define(owner, name, value) {
  Object.defineProperty(owner, name, { value, writable: true, configurable: true });
  return value;
}

function defineAll(owner, values) {
  for (const [name, value] of Object.entries(values)) define(owner, name, value);
  return owner;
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
  throw require("./arguments").wrongType(name, "of type function", callback);
}

module.exports = {
  CONTENTS,
  checkCallback,
  define,
  defineAll,
  defineLazily,
  gapsRead,
  isNode: !settings.hasPage,
  placeOf,
  settings,
  unsupported,
  unsupportedMembers,
  withNamedGaps,
};
