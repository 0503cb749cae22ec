// Running the program's file, and `require`. ES modules are loaded by imports.js.

const { call, loader } = require("./bridge");
const { builtIn, prepareProcess } = require("./builtins");
const { settings } = require("./host");
const { apply } = require("./intrinsics");
const { framed } = require("./places");

const cache = { __proto__: null }; // CommonJS's `module` objects, by file name
let mainModule;

const failure = (message, code) => Object.assign(new Error(message), { code });

// A file's name, or that of a built-in module after `node:`.
function locate(specifier, importer, isImport) {
  const found = call(loader, "resolve", specifier, importer, isImport);
  if (typeof found === "string") return found;
  throw failure(found.message, found.code);
}

function checkedSpecifier(specifier) {
  if (typeof specifier === "string") return specifier;
  const error = new TypeError(`The "id" argument must be of type string, not ${typeof specifier}`);
  throw Object.assign(error, { code: "ERR_INVALID_ARG_TYPE" });
}

// The `require` function of a file.
function requireFor(filename, parent = null) {
  const load = (specifier) => requireFrom(filename, checkedSpecifier(specifier), parent);
  const resolve = (specifier) =>
    builtIn(checkedSpecifier(specifier)) ? specifier : locate(specifier, filename, false);
  return Object.assign(load, { cache, main: mainModule, resolve });
}

function runCommonJs({ filename, directory, body }, parent, isMain = false) {
  const id = isMain ? "." : filename;
  const record = { id, path: directory, exports: {}, filename, loaded: false, children: [] };
  if (isMain) mainModule = record;
  Object.defineProperties(record, {
    parent: { value: parent, writable: true },
    require: { value: requireFor(filename, record), writable: true },
  });
  cache[filename] = record;
  try {
    const parameters = [record.exports, record.require, record, filename, directory];
    const run = () => apply(body, record.exports, parameters);
    framed(isMain ? "script" : "module", filename, run);
  } catch (error) {
    delete cache[filename];
    throw error;
  }
  parent?.children.push(record);
  record.loaded = true;
  return record;
}

function readJson(filename) {
  try {
    return JSON.parse(call(loader, "read", filename));
  } catch (error) {
    error.message = `${filename}: ${error.message}`;
    throw error;
  }
}

// What a CommonJS or JSON file exports. It runs here and now, unless it has before.
function exportsOf(filename, parent) {
  if (filename.endsWith(".json")) cache[filename] ??= { exports: readJson(filename) };
  return (cache[filename] ?? runCommonJs(call(loader, "load", filename), parent)).exports;
}

function requireFrom(importer, specifier, parent) {
  const found = builtIn(specifier);
  if (found) return found;
  const filename = locate(specifier, importer, false);
  if (filename.startsWith("node:")) return builtIn(filename);
  if (filename in cache || !call(loader, "is_module", filename)) return exportsOf(filename, parent);
  return require("./imports").requireModule(filename);
}

function runMain() {
  prepareProcess();
  for (const click of settings.clicks ?? []) require("./user").click(...click);
  if (settings.isHtml) return require("./loading").runPage();
  const file = call(loader, "load_main");
  if (file.kind === "script") require("./scripts").runScript(file);
  else if (file.kind === "module") require("./imports").runMainModule(file);
  else runCommonJs(file, null, true);
}

module.exports = { exportsOf, failure, locate, requireFor, runMain };
