// Ways to give a class members that many of the runtime's classes have alike.

const { checkCallback, define } = require("./host");

// A property that is `read(object)`. With `write(object, value)` it can be set.
function accessor(Kind, name, read, write) {
  function get() {
    return read(this);
  }
  function set(value) {
    write(this, value);
  }
  Object.defineProperty(Kind.prototype, name, { get, set: write && set, configurable: true });
}

// Each mixin is an object, or a class's prototype.
function mixInto(Kind, ...mixins) {
  for (const mixin of mixins) {
    const { constructor: _, ...members } = Object.getOwnPropertyDescriptors(mixin);
    Object.defineProperties(Kind.prototype, members);
  }
}

// Their objects then read as `[object Name]`.
function tagByName(...Kinds) {
  for (const Kind of Kinds) define(Kind.prototype, Symbol.toStringTag, Kind.name);
}

class Pairs {
  keys() {
    return this.entries().map((pair) => pair[0]);
  }

  values() {
    return this.entries().map((pair) => pair[1]);
  }

  forEach(callback, receiver) {
    checkCallback(callback);
    for (const [name, value] of this.entries()) callback.call(receiver, value, name, this);
  }

  [Symbol.iterator]() {
    return this.entries();
  }
}

// For a class whose `entries()` gives pairs of a name and a value.
const makeIterable = (Kind) => mixInto(Kind, Pairs.prototype);

module.exports = { accessor, makeIterable, mixInto, tagByName };
