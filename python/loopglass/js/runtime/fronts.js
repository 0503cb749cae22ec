// Classes whose members pass straight through to a Python object's, in snake_case.

const { call, get, makers, set } = require("./bridge");
const { define } = require("./host");
const { accessor } = require("./members");

const snakeCase = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const words = (names) => names.split(/\s+/).filter(Boolean);

// `python` names the class whose objects get this front. Settable properties take text.
function passThrough(Front, { python = "", methods = "", properties = "", settable = "" }) {
  const { prototype } = Front;
  for (const name of words(python)) makers.set(name, () => Object.create(prototype));
  for (const name of words(methods)) {
    const method = snakeCase(name);
    define(prototype, name, function (...args) {
      return call(this, method, ...args);
    });
  }
  for (const name of words(`${properties} ${settable}`)) {
    const property = snakeCase(name);
    const write = (front, value) => set(front, property, `${value ?? ""}`);
    const read = (front) => get(front, property) ?? null;
    accessor(Front, name, read, words(settable).includes(name) ? write : undefined);
  }
}

// Python knows a listener by its wrapper, so each listener must always get the same one.
function wrappers(wrap) {
  const made = new WeakMap();
  return (listener) => {
    if (!made.has(listener)) made.set(listener, wrap(listener));
    return made.get(listener);
  };
}

module.exports = { passThrough, snakeCase, wrappers };
