// The first code in a new engine: `require` for the runtime's own files, and calls into Python.

const native = {};
for (const name of Object.keys(globalThis).filter((key) => key.startsWith("python "))) {
  native[name.slice("python ".length)] = globalThis[name];
  delete globalThis[name];
}

const loaded = { "./boot": { exports: { native } } };

function load(name) {
  if (!loaded[name]) {
    const file = { exports: {} };
    const body = native.load(name.slice(2));
    loaded[name] = file;
    try {
      body(load, file);
    } catch (error) {
      delete loaded[name]; // the stack overflowed, which a later try may not
      throw error;
    }
  }
  return loaded[name].exports;
}

module.exports = (file, name) => load(`./${file}`)[name];
