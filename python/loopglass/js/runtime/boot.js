// The first code in a new engine: `require` for the runtime's own files, and calls into Python.

const native = {};
for (const name of Object.keys(globalThis).filter((key) => key.startsWith("python "))) {
  native[name.slice("python ".length)] = globalThis[name];
  delete globalThis[name];
}

const arrays = Array.prototype;
const methodKeys = Reflect.ownKeys(arrays).filter((key) => typeof arrays[key] === "function");
const methods = methodKeys.map((key) => arrays[key]);

// Calls `action(argument)` with the array methods that the engine came with, whichever of them the
// program has replaced. Writing one's own `map` is a common exercise, and must not break printing.
function undisturbed(action, argument, from = 0) {
  for (let index = from; index < methods.length; index++) {
    if (arrays[methodKeys[index]] === methods[index]) continue;
    const replacement = arrays[methodKeys[index]];
    arrays[methodKeys[index]] = methods[index];
    try {
      return undisturbed(action, argument, index + 1);
    } finally {
      arrays[methodKeys[index]] = replacement;
    }
  }
  return action(argument);
}

const loaded = { "./boot": { exports: { native, undisturbed } } };

function load(name) {
  if (!loaded[name]) {
    const file = { exports: {} };
    const body = native.load(name.slice(2));
    loaded[name] = file;
    try {
      undisturbed(() => body(load, file));
    } catch (error) {
      delete loaded[name]; // the stack overflowed, which a later try may not
      throw error;
    }
  }
  return loaded[name].exports;
}

module.exports = (file, name) => load(`./${file}`)[name];
