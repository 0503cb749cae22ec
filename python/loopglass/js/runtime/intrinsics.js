// The language's own functions, taken before the program runs and can replace them.

const { apply, construct, ownKeys } = Reflect;
const { create, defineProperty, getOwnPropertyDescriptor, getPrototypeOf, setPrototypeOf } = Object;
const { bind, call } = Function.prototype;

// `uncurry(method)(object, ...args)` calls the method on the object.
const uncurry = bind.bind(call);

const isObject = (value) =>
  typeof value === "object" ? value !== null : typeof value === "function";

// Unlike an assignment, this meets no setter that the program has put on a prototype.
function defineItem(owner, key, value) {
  const flags = { __proto__: null, value, writable: true, enumerable: true, configurable: true };
  defineProperty(owner, key, flags);
}

// Copies methods and accessors as a built-in object has them: not enumerable.
function defineMembers(owner, members) {
  const keys = ownKeys(members);
  for (let index = 0; index < keys.length; index++) {
    const descriptor = setPrototypeOf(getOwnPropertyDescriptor(members, keys[index]), null);
    descriptor.enumerable = false;
    defineProperty(owner, keys[index], descriptor);
  }
}

function isConstructor(value) {
  try {
    construct(new Proxy(value, { construct: () => ({}) }), []);
    return true;
  } catch {
    return false;
  }
}

// A class that extends this one puts its private fields on an object that exists already.
function Existing(object) {
  return object;
}

// `new Field(object, value)` gives an object a private field, which the program can't see, and
// `Field.of(object)` reads it. Each class that this makes has a field of its own.
const newField = () =>
  class extends Existing {
    #value;

    constructor(object, value) {
      super(object);
      this.#value = value;
    }

    static of = (object) => (#value in object ? object.#value : undefined);
  };

const GeneratorFunctionPrototype = getPrototypeOf(function* () {});
const generators = GeneratorFunctionPrototype.prototype;

module.exports = {
  AggregateError,
  AsyncFunctionPrototype: getPrototypeOf($lg.samples[0]),
  AsyncGeneratorFunctionPrototype: getPrototypeOf($lg.samples[1]),
  Existing,
  FunctionPrototype: Function.prototype,
  GeneratorFunctionPrototype,
  apply,
  create,
  defineItem,
  defineMembers,
  defineProperty,
  functionText: uncurry(Function.prototype.toString),
  generatorNext: uncurry(generators.next),
  generatorReturn: uncurry(generators.return),
  generatorThrow: uncurry(generators.throw),
  getOwnPropertyDescriptor,
  getPrototypeOf,
  isConstructor,
  isObject,
  matchOf: uncurry(RegExp.prototype.exec),
  newField,
  ownKeys,
  push: uncurry(Array.prototype.push),
  setPrototypeOf,
  uncurry,
};
