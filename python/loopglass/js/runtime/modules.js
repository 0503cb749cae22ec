// `require` and `import`: built-in modules, and the program's own files.

const { call, get, helpers, keywords, loader, loop, named } = require("./bridge");
const { builtIn } = require("./builtins");
const { isNode } = require("./host");
const { at, framed, placeAt } = require("./places");
const { awaitValue, capability } = require("./promise");
const { queueMicrotask } = require("./timers");

const records = new Map(); // by file name: CommonJS `module` objects and EsModules
let mainModule;

const failure = (message, code) => Object.assign(new Error(message), { code });

function locate(specifier, importer) {
  const filename = call(loader, "resolve", specifier, importer);
  if (filename) return filename;
  throw failure(`Cannot find module '${specifier}' from ${importer}`, "MODULE_NOT_FOUND");
}

// A CommonJS file runs here and now; an ES module waits for `link` and `evaluate`.
function open(filename) {
  if (records.has(filename)) return records.get(filename);
  if (filename.endsWith(".json")) {
    records.set(filename, { exports: JSON.parse(call(loader, "read", filename)) });
    return records.get(filename);
  }
  return define(call(loader, "load", filename));
}

function define({ filename, directory, url, kind, body }, isMain = false) {
  if (kind === "script") return require("./scripts").runScript({ filename });
  if (kind === "module") {
    return new EsModule(body, { filename, dirname: directory, url, main: isMain });
  }
  const record = { id: isMain ? "." : filename, filename, exports: {}, loaded: false };
  if (isMain) mainModule = record;
  record.require = Object.assign((specifier) => requireFrom(filename, specifier), {
    main: mainModule,
    resolve: (specifier) => locate(specifier, filename),
  });
  records.set(filename, record);
  try {
    const parameters = [record.exports, record.require, record, filename, directory];
    framed(isMain ? "script" : "module", filename, () => body.apply(record.exports, parameters));
  } catch (error) {
    records.delete(filename);
    throw error;
  }
  record.loaded = true;
  return record;
}

function requireFrom(importer, specifier) {
  const found = builtIn(specifier);
  if (found) return found;
  const record = open(locate(specifier, importer));
  if (!(record instanceof EsModule)) return record.exports;
  record.link();
  if (record.graph().some((member) => member.table.awaits)) {
    const message = `require() cannot load ${specifier}, which uses top-level await`;
    throw failure(message, "ERR_REQUIRE_ASYNC_MODULE");
  }
  record.evaluate();
  return record.namespace();
}

function namespaceOf(names, read) {
  const namespace = Object.create(null, { [Symbol.toStringTag]: { value: "Module" } });
  for (const name of [...new Set(names)].sort()) {
    Object.defineProperty(namespace, name, { get: () => read(name), enumerable: true });
  }
  return Object.preventExtensions(namespace);
}

// A built-in module or CommonJS file, as `import` sees it.
class Foreign {
  state = "done";

  constructor(load) {
    this.load = load;
  }

  link() {}

  evaluate() {
    this.exports ??= this.load();
  }

  names() {
    return ["default", ...Object.keys(this.load() ?? {})];
  }

  getter(name) {
    return () => (name === "default" ? this.load() : this.load()[name]);
  }

  namespace() {
    return namespaceOf(this.names(), (name) => this.getter(name)());
  }
}

function importable(specifier, importer) {
  const found = builtIn(specifier);
  if (found) return new Foreign(() => found);
  const filename = locate(specifier, importer);
  if (call(loader, "is_module", filename)) return open(filename);
  return new Foreign(() => open(filename).exports);
}

let evaluations = 0;

class EsModule {
  scope = Object.create(null);
  state = "new"; // then "running" (its imports or its first step), "waiting", "done", "failed"
  waiters = []; // modules that import this one and wait for it
  listeners = []; // of dynamic imports

  constructor(factory, meta) {
    this.meta = meta;
    this.body = factory(this)();
    this.table = this.body.next().value;
    records.set(meta.filename, this);
  }

  link() {
    if (this.sources) return;
    this.sources = this.table.requests.map((request) => importable(request, this.meta.filename));
    try {
      for (const source of this.sources) source.link();
      for (const entry of this.table.imports) this.bind(...entry);
    } catch (error) {
      this.sources = null;
      throw error;
    }
  }

  bind(request, name, local) {
    const get = this.getterFrom(request, name);
    if (!get) {
      const from = this.table.requests[request];
      throw new SyntaxError(
        `The requested module '${from}' does not provide an export named '${name}'`,
      );
    }
    const set = () => {
      throw new TypeError("Assignment to constant variable.");
    };
    Object.defineProperty(this.scope, local, { get, set, configurable: true });
  }

  getterFrom(request, name, seen = []) {
    const source = this.sources[request];
    return name === null ? () => source.namespace() : source.getter(name, seen);
  }

  getter(name, seen = []) {
    const own = this.table.exports.find(([exported]) => exported === name);
    if (own || seen.includes(this)) return own?.[1];
    const forward = this.table.forwards.find(([, , exported]) => exported === name);
    if (forward) return this.getterFrom(forward[0], forward[1], [...seen, this]);
    const star = this.stars().find((source) => source.names().includes(name));
    return name === "default" ? undefined : star?.getter(name, [...seen, this]);
  }

  stars() {
    const stars = this.table.forwards.filter(([, , exported]) => exported === null);
    return stars.map(([request]) => this.sources[request]);
  }

  names(seen = []) {
    if (seen.includes(this)) return [];
    const starred = this.stars().flatMap((source) => source.names([...seen, this]));
    return [
      ...this.table.exports.map(([name]) => name),
      ...this.table.forwards.map(([, , name]) => name).filter((name) => name !== null),
      ...starred.filter((name) => name !== "default"),
    ];
  }

  namespace() {
    this.exported ??= namespaceOf(this.names(), (name) => this.getter(name)());
    return this.exported;
  }

  graph() {
    const members = new Set([this]);
    for (const member of members) {
      for (const source of member.sources) if (source instanceof EsModule) members.add(source);
    }
    return [...members];
  }

  // Runs what can run now. A module that waits for an import does not hold up its siblings.
  evaluate() {
    if (this.state === "failed") throw this.error;
    if (this.state !== "new") return;
    this.state = "running";
    this.awaited = 0;
    try {
      for (const source of this.sources) {
        source.evaluate();
        if (source.state !== "waiting") continue;
        source.waiters.push(this);
        this.awaited += 1;
      }
      this.state = "waiting";
      this.rank = evaluations++;
      if (!this.awaited) this.execute();
    } catch (error) {
      this.fail(error);
      throw error;
    }
  }

  execute() {
    const { runAsync } = require("./coroutines");
    const { filename } = this.meta;
    const start = Object.defineProperties(() => this.body, {
      name: { value: "module" },
      fileName: { value: filename },
      lineNumber: { value: 1 },
    });
    if (this.table.awaits) {
      const finished = runAsync(start, undefined, []);
      const fail = (error) => this.fail(error);
      awaitValue(finished, () => this.finish(), fail, "module finished", placeAt(`1 ${filename}`));
    } else {
      framed("module", filename, () => this.body.next());
      this.succeed();
    }
  }

  succeed() {
    this.state = "done";
    for (const { resolve } of this.listeners) resolve();
  }

  // The modules that waited only for this one run now, in the order in which they were reached.
  finish() {
    const ready = new Set();
    const release = (finished) => {
      for (const waiter of finished.waiters) {
        if (--waiter.awaited) continue;
        ready.add(waiter);
        if (!waiter.table.awaits) release(waiter);
      }
    };
    this.succeed();
    release(this);
    for (const waiter of [...ready].sort((a, b) => a.rank - b.rank)) {
      try {
        if (waiter.state === "waiting") waiter.execute();
      } catch (error) {
        waiter.fail(error);
      }
    }
  }

  fail(error) {
    if (this.state === "failed") return;
    Object.assign(this, { state: "failed", error });
    for (const waiter of this.waiters) waiter.fail(error);
    for (const { reject } of this.listeners) reject(error);
  }
}

// Links and runs a module, and calls `resolve` or `reject` once it has finished.
function launch(record, resolve, reject) {
  record.link();
  record.evaluate();
  if (record.state === "done") resolve();
  else record.listeners.push({ resolve, reject });
}

// `import(specifier)`. Like Node, it reads a file in a later task and a built-in in a microtask.
function importLater(importer, specifier) {
  const { promise, resolve, reject } = capability();
  const name = `${specifier}`;
  const load = named(`import ${name}`, () => {
    try {
      const record = importable(name, importer);
      launch(record, () => resolve(record.namespace()), reject);
    } catch (error) {
      reject(error);
    }
  });
  if (!/^\.{0,2}\//.test(name)) queueMicrotask(load);
  else if (isNode) call(get(loop, "fs"), "stat", ".", keywords({ callback: load }));
  else call(loop, "post_task", load);
  return promise;
}

// The program's own file. An ES module's top level is a microtask.
function runMain() {
  const record = define(call(loader, "load_main"), true);
  if (!(record instanceof EsModule)) return;
  const crash = (error) =>
    queueMicrotask(
      named("module failed", () => {
        throw error;
      }),
    );
  const start = named("module", () => {
    let check;
    launch(record, () => check && call(loop, "off", "exit", check), crash);
    if (!isNode || record.state !== "waiting") return;
    const warn = named("unsettled await", (failed) => void (failed || warnIfUnfinished(record)));
    check = call(helpers, "listen", "exit", warn);
  });
  at(record.meta.filename, 1, () => queueMicrotask(start));
}

// Node's way of saying that the loop ran dry before the module could finish.
function warnIfUnfinished(record) {
  if (record.state !== "waiting") return;
  const { process } = require("./process");
  process.stderr.write(`Warning: Detected unsettled top-level await in ${record.meta.filename}\n`);
  process.exitCode ??= 13;
}

module.exports = { importLater, runMain };
