// The first code in a new engine: `require` for the runtime's own files, and calls into Python.

const native = {};
for (const name of Object.keys(globalThis).filter((key) => key.startsWith("python "))) {
  native[name.slice("python ".length)] = globalThis[name];
  delete globalThis[name];
}

const { defineProperty, deleteProperty, ownKeys } = Reflect;
const objects = Object.prototype;
const arrays = Array.prototype;
const ORIGINAL = Symbol("original");

// In the runtime's files `list.map(` is compiled as `list[keys.map](`: see _pristine.py. That key
// is "map" until the program replaces the method. From then on it is one under which, for a single
// look, every object has the original in place of the replacement.
const keys = { __proto__: null };

function keyToOriginal(owner, name, original) {
  function get() {
    deleteProperty(objects, ORIGINAL);
    const found = this[name];
    return found === owner[name] ? original : found;
  }
  const once = { __proto__: null, get, configurable: true };
  return defineProperty(objects, ORIGINAL, once) ? ORIGINAL : name;
}

function keepMethods(owner, names = ownKeys(owner)) {
  for (let index = 0; index < names.length; index++) {
    const name = names[index];
    const original = owner[name];
    const get = () => (owner[name] === original ? name : keyToOriginal(owner, name, original));
    defineProperty(keys, name, { __proto__: null, get });
  }
}
keepMethods(arrays);
keepMethods(Function.prototype, ["apply", "bind", "call"]);

// Spreading and `for…of` name no method. This calls `action(argument)` with the original for those.
const { iterator } = Symbol;
const iterate = arrays[iterator];
function undisturbed(action, argument) {
  const replacement = arrays[iterator];
  if (replacement === iterate) return action(argument);
  arrays[iterator] = iterate;
  try {
    return action(argument);
  } finally {
    arrays[iterator] = replacement;
  }
}

const loaded = { "./boot": { exports: { keepMethods, native, undisturbed } } };

function load(name) {
  if (!loaded[name]) {
    const file = { exports: {} };
    const body = native.load(name.slice(2));
    loaded[name] = file;
    try {
      undisturbed(() => body(load, file, keys));
    } catch (error) {
      delete loaded[name]; // the stack overflowed, which a later try may not
      throw error;
    }
  }
  return loaded[name].exports;
}

module.exports = (file, name) => load(`./${file}`)[name];
