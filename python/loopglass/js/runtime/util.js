// The parts of `util` and `path` that examples about the event loop use.

const { call, helpers } = require("./bridge");
const { withNamedGaps } = require("./host");
const { format, inspect } = require("./inspect");
const { Promise } = require("./promise");

function promisify(original) {
  if (typeof original !== "function") throw new TypeError("promisify needs a function");
  if (original[promisify.custom]) return original[promisify.custom];
  return function (...args) {
    return new Promise((resolve, reject) => {
      original.call(this, ...args, (error, value) => (error ? reject(error) : resolve(value)));
    });
  };
}
promisify.custom = Symbol.for("nodejs.util.promisify.custom");

function inherits(child, parent) {
  child.super_ = parent;
  Object.setPrototypeOf(child.prototype, parent.prototype);
}

const posixPath = (name, ...args) => call(helpers, "path", name, ...args);
const trimmed = (file) => file.replace(/(?<=.)\/+$/, "");

const path = {
  sep: "/",
  join: (...pieces) => posixPath("normpath", pieces.filter(Boolean).join("/")),
  normalize: (file) => posixPath("normpath", file),
  resolve: (...pieces) => posixPath("abspath", posixPath("join", "", ...pieces)),
  dirname: (file) => posixPath("dirname", trimmed(file)) || ".",
  extname: (file) => posixPath("splitext", file)[1],
  isAbsolute: (file) => file.startsWith("/"),
  basename(file, suffix) {
    const name = posixPath("basename", trimmed(file));
    return suffix && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name;
  },
};

module.exports = {
  path: withNamedGaps("path", path),
  util: withNamedGaps("util", { format, inherits, inspect, promisify }),
};
